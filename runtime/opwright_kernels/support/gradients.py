"""Pieces of gradient functions. They call ops, so they work eagerly and in graphs alike."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Output
from opwright._doors.ops import EagerTensor

Gradients: TypeAlias = Sequence[Output | None]


def to_first(op: ow.OpCall, gradient: Output) -> Gradients:
    """Gives a gradient to the first input and none to the others."""
    return [gradient, *[None] * (len(op.inputs) - 1)]


def is_static(x: Output) -> bool:
    return (shape := x.shape) is not None and None not in shape


def shape_of(x: Output) -> Output:
    """Returns the shape as an int32 tensor: a constant where it is known."""
    return _sizes(x.shape) if is_static(x) else ops.shape(x)


@functools.lru_cache(1024)
def _sizes(shape: ow.Shape) -> Output:
    return EagerTensor(np.array(shape, np.int32), ow.as_dtype("int32"))


def conjugate(x: Output) -> Output:
    """Conjugates a complex tensor, as the gradient of a holomorphic function needs."""
    return ops.math.conj(x) if x.dtype.kind == "complex" else x


def unbroadcast(gradient: Output, like: Output) -> Output:
    """Sums a gradient over the axes along which an input was broadcast."""
    if is_static(like) and like.shape == gradient.shape:
        return gradient
    shape = shape_of(like)
    axes, _ = ops.broadcast_gradient_args(shape, shape_of(gradient))
    return ops.reshape(ops.reduce_sum(gradient, axes), shape)


def rows_or_zeros(rows: Output, ids: Output) -> Output:
    """Gathers rows, with zeros for a negative id."""
    zeros = ops.reduce_sum(rows[:0], 0, keepdims=True)
    return ops.gather(ops.concat([zeros, rows], 0), ops.maximum(ids, -1) + 1, axis=0)
