"""Pieces of gradient functions. They call ops, so they work eagerly and in graphs alike."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright._tensor import EagerTensor
from opwright_kernels.support.shapes import Tensor

Gradients: TypeAlias = Sequence[Tensor | None]


def to_first(op: ow.OpCall, gradient: Tensor) -> Gradients:
    """Gives a gradient to the first input and none to the others; also the identity's gradient."""
    return [gradient, *[None] * (len(op.inputs) - 1)]


def is_static(x: Tensor) -> bool:
    return (shape := x.shape) is not None and None not in shape


def shape_of(x: Tensor) -> Tensor:
    """The shape as an int32 tensor: a constant where it is known."""
    return _sizes(x.shape) if is_static(x) else ops.shape(x)


@functools.lru_cache(1024)
def _sizes(shape: ow.Shape) -> Tensor:
    return EagerTensor(np.array(shape, np.int32), ow.as_dtype("int32"))


def conjugate(x: Tensor) -> Tensor:
    """A holomorphic function's gradient is the incoming one times its conjugated derivative."""
    return ops.math.conj(x) if x.dtype.kind == "complex" else x


def unbroadcast(gradient: Tensor, like: Tensor) -> Tensor:
    """Sums a gradient over the axes along which an input was broadcast."""
    if is_static(like) and like.shape == gradient.shape:
        return gradient
    shape = shape_of(like)
    axes, _ = ops.broadcast_gradient_args(shape, shape_of(gradient))
    return ops.reshape(ops.reduce_sum(gradient, axes), shape)


def rows_or_zeros(rows: Tensor, ids: Tensor) -> Tensor:
    """Gathers rows, with zeros for a negative id."""
    zeros = ops.reduce_sum(rows[:0], 0, keep_dims=True)
    return ops.gather(ops.concat([zeros, rows], 0), ops.maximum(ids, -1) + 1, 0)
