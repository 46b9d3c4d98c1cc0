"""Decides which device runs an eager op, and moves its inputs there."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from opwright._autodiff.backward import DIFFERENTIABLE
from opwright._base.errors import InvalidArgumentError, UnimplementedError
from opwright._executor.eager import run_eagerly
from opwright._ops.bound import BoundOp
from opwright._ops.file_ops import must_stay_on_host
from opwright._tensors.context import current, in_tf_function
from opwright._tensors.convert import as_tensor
from opwright._tensors.device import (
    NUMPY,
    Device,
    DeviceOp,
    DeviceTensor,
    checked_execute,
    handle_on,
)
from opwright._tensors.tensor import EagerTensor, Tensor


def run_on_device(bound: BoundOp, inputs: Sequence[Tensor], name: str | None) -> list[Tensor]:
    """Runs an eager op on the device that the context and its inputs call for."""
    if bound.spec.name == "IdentityN" and any(map(_is_host_state, inputs)):
        return _identities(bound, inputs, name)
    target = choose_device(bound.spec.name, inputs)
    is_confined = (target._home is not NUMPY or in_tf_function()) and must_stay_on_host(bound)
    if is_confined:
        target = NUMPY
    if target._home is NUMPY and (bound.may_have_state or is_confined) and in_tf_function():
        from opwright._tensorflow.device import DEVICE
        from opwright._tensorflow.host_calls import add_host_call, needs_host

        if is_confined or needs_host(bound):
            return add_host_call(bound, inputs, partial(run_on, target, bound, name=name))
        target = DEVICE
    if target._home is NUMPY and not DIFFERENTIABLE.isdisjoint(bound.output_dtypes):
        _require_unwatched(bound.spec.name, inputs)
    return run_on(target, bound, inputs, name)


def _require_unwatched(op_name: str, inputs: Sequence[Tensor]) -> None:
    for x in inputs:
        if isinstance(x, DeviceTensor) and x._device._is_watched(x._handle):
            raise UnimplementedError(
                f"{op_name}: the op runs on NumPy, where the tape of {x._device!r} cannot follow "
                "its input; make its state on that device, or pass x.numpy() to drop the gradient"
            )


def _is_host_state(tensor: Tensor) -> bool:
    return isinstance(tensor, EagerTensor) and tensor._dtype.kind == "opaque"


def _identities(bound: BoundOp, inputs: Sequence[Tensor], name: str | None) -> list[Tensor]:
    """Runs an IdentityN, as of a custom gradient, on the device of its numbers.

    State cannot leave the host, and bringing the numbers there would drop them off TensorFlow's
    tape. So a zero takes the place of each handle.
    """
    stand_ins = [as_tensor(0) if _is_host_state(x) else x for x in inputs]
    inner = BoundOp(bound.spec, {"T": tuple(x._dtype for x in stand_ins)})
    inner.own_gradient = bound.own_gradient
    pairs = zip(inputs, run_on_device(inner, stand_ins, name), strict=True)
    return [EagerTensor(x.numpy(), x._dtype) if _is_host_state(x) else y for x, y in pairs]


def choose_device(op_name: str, inputs: Sequence[Tensor]) -> Device:
    asked = current.get().device
    homes = list(dict.fromkeys(x._device for x in inputs if isinstance(x, DeviceTensor)))
    if len(homes) > 1 or (homes and asked and asked._home not in (NUMPY, homes[0])):
        first, second, *_ = [*homes, asked]
        raise InvalidArgumentError(
            f"{op_name}: one op cannot use both {first!r} and {second!r}; "
            "copy a tensor to the host first, with .numpy()"
        )
    if any(map(_is_host_state, inputs)):
        # State on the host, such as an ow.Variable, cannot be copied, so the op comes to it.
        return asked if asked and asked._home is NUMPY else NUMPY
    return asked or (homes[0] if homes else NUMPY)


def run_on(
    target: Device, bound: BoundOp, inputs: Sequence[Tensor], name: str | None
) -> list[Tensor]:
    home = target._home
    handles = [handle_on(home, x) for x in inputs]
    op = DeviceOp(bound, name, lambda *arrays: run_eagerly(bound, arrays))
    results = checked_execute(target, op, handles)
    return list(map(home._wrap, results, bound.output_dtypes))
