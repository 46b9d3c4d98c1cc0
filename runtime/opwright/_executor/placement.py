"""Decides which device runs an eager op, and moves its inputs there."""

from __future__ import annotations

from collections.abc import Sequence

from opwright._base.errors import InvalidArgumentError
from opwright._executor.eager import run_eagerly
from opwright._ops.bound import BoundOp
from opwright._tensors.context import current
from opwright._tensors.device import (
    NUMPY,
    Device,
    DeviceOp,
    DeviceTensor,
    checked_execute,
    handle_on,
)
from opwright._tensors.tensor import EagerTensor, Tensor


def choose_device(op_name: str, inputs: Sequence[Tensor]) -> Device:
    asked = current.get().device
    homes = list(dict.fromkeys(x._device for x in inputs if isinstance(x, DeviceTensor)))
    if len(homes) > 1 or (homes and asked and asked._home not in (NUMPY, homes[0])):
        first, second, *_ = [*homes, asked]
        raise InvalidArgumentError(
            f"{op_name}: one op cannot use both {first!r} and {second!r}; "
            "copy a tensor to the host first, with .numpy()"
        )
    if any(isinstance(x, EagerTensor) and x._dtype.kind == "opaque" for x in inputs):
        # State on the host, such as an ow.Variable, cannot be copied, so the op comes to it.
        return asked if asked and asked._home is NUMPY else NUMPY
    return asked or homes[0]


def run_on(
    target: Device, bound: BoundOp, inputs: Sequence[Tensor], name: str | None
) -> list[Tensor]:
    home = target._home
    handles = [handle_on(home, x) for x in inputs]
    op = DeviceOp(bound, name, lambda *arrays: run_eagerly(bound, arrays))
    results = checked_execute(target, op, handles)
    return list(map(home._wrap, results, bound.output_dtypes))
