"""Has `tf.GradientTape` follow the gradients that users give to opwright."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import tensorflow as tf

from opwright._autodiff.backward import DIFFERENTIABLE, RecordedCall, backpropagate
from opwright._ops.bound import BoundOp
from opwright._ops.registry import gradients
from opwright._tensors.device import Device, DeviceTensor, handle_on
from opwright._tensors.tensor import Tensor

prefers_tensorflows = ContextVar("prefers_tensorflows", default=False)
"""Is set while a parity check wants TensorFlow's own gradient, to compare ours with."""


def has_users_gradient(bound: BoundOp) -> bool:
    """Tells whether a call has a custom gradient, or its op one that is not the standard one."""
    name = bound.spec.name
    if bound.own_gradient:
        return True
    is_users = gradients.find(name) is not None and not gradients.is_standard(name)
    return is_users and not prefers_tensorflows.get()


def with_our_gradient(
    device: Device, bound: BoundOp, inputs: Sequence[Tensor], forward: Callable[..., list[Any]]
) -> list[Any]:
    """Calls `forward` on the inputs that are TensorFlow's, and gives it the op's gradient there."""
    placed = [x for x in inputs if isinstance(x, DeviceTensor)]
    handles = [x._handle for x in placed]
    sources = [x for x in placed if x._dtype in DIFFERENTIABLE and _may_be_watched(x)]
    if not sources or DIFFERENTIABLE.isdisjoint(bound.output_dtypes):
        return forward(*handles)
    outputs: list[Tensor] = []

    def kept(results: Sequence[Any]) -> list[Any]:
        outputs[:] = map(device._wrap, results, bound.output_dtypes)
        return list(results)

    def backward(*upstream: Any) -> list[Any]:
        given = {
            y: device._wrap(tf.convert_to_tensor(dy), y._dtype)
            for y, dy in zip(outputs, upstream, strict=True)
            if y._dtype in DIFFERENTIABLE and dy is not None
        }
        call = RecordedCall(bound, inputs, outputs)
        found = dict(
            zip(sources, backpropagate([call], [*given], [*given.values()], sources), strict=True)
        )
        dxs = [found.pop(x, None) for x in placed]  # An input that stands twice gets the sum once.
        return [None if dx is None else handle_on(device, dx) for dx in dxs]

    # Forward mode calls `backward` at once. Higher orders need the outputs as the caller gets them.
    return kept(tf.custom_gradient(lambda *xs: (kept(forward(*xs)), backward))(*handles))


def _may_be_watched(tensor: DeviceTensor) -> bool:
    """Tells whether TensorFlow may ask for a tensor's gradient, which in a trace comes later."""
    if tf.is_symbolic_tensor(handle := tensor._handle):
        return bool(handle.op.type != "Const")
    is_captured = not tf.executing_eagerly()
    return is_captured or tensor._device._is_watched(handle)
