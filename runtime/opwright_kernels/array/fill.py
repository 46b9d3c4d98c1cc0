"""Ops that make a tensor out of one or two values."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.array._filling import filled, zeros
from opwright_kernels.math._segments import given_count, known_given_count
from opwright_kernels.support.checks import require, require_rank, scalar, single, sizes
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.shapes import lenient_sizes, like_first

ow.shape_function("ZerosLike", "OnesLike")(like_first)
ow.not_differentiable("ZerosLike", "OnesLike", "Empty", "OneHot")


@ow.kernel("Fill")
def fill(dims: Array, value: Array) -> Array:
    require_rank(value, "value", 0, 1)
    single(value, "value")
    return filled(sizes(dims if dims.ndim else dims[None], "dims"), value.reshape(()))


@ow.shape_function("Fill")
def fill_shape(dims: Output, value: Output) -> Shape:
    require_rank(value, "value", 0, 1)
    return lenient_sizes(dims)


@ow.gradient("Fill")
def fill_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    total = ops.reduce_sum(ops.reshape(dy, [-1]), 0, keepdims=op.inputs[1].ndim == 1)
    return None, total


@ow.kernel("ZerosLike")
def zeros_like(x: Array, *, T: ow.DType[Any]) -> Any:
    if T.kind != "opaque":
        return filled(x.shape, zeros((), x.dtype))
    held = scalar(x, f"a {T} x")
    require(hasattr(held, "zeros_like"), f"x holds a {type(held).__name__}, which has no zero")
    return held.zeros_like()


@ow.kernel("OnesLike")
def ones_like(x: Array) -> Array:
    return filled(x.shape, np.ones((), x.dtype))


@ow.kernel("Empty")
def empty(shape: Array, *, dtype: ow.DType[Any]) -> Array:
    return filled(sizes(shape, "shape"), zeros((), dtype.numpy))


@ow.shape_function("Empty")
def empty_shape(shape: Output) -> Shape:
    return ow.static_sizes(shape)


def _new_axis(axis: int, rank: int) -> int:
    require(-1 <= axis <= rank, f"axis is {axis}, but must be -1 or in [0, {rank}]")
    return rank if axis == -1 else axis


@ow.kernel("OneHot")
def one_hot(indices: Array, depth: Array, on_value: Array, off_value: Array, *, axis: int) -> Array:
    axis, count = _new_axis(axis, indices.ndim), given_count(depth, "depth")
    require_rank(on_value, "on_value", 0)
    require_rank(off_value, "off_value", 0)
    flat = indices.ravel().astype(np.intp)
    marked = np.flatnonzero((flat >= 0) & (flat < count))
    rows = np.full((flat.size, count), off_value, off_value.dtype)
    rows[marked, flat[marked]] = on_value[None]
    return np.moveaxis(rows.reshape(*indices.shape, count), -1, axis)


@ow.shape_function("OneHot")
def one_hot_shape(
    indices: Output, depth: Output, on_value: Output, off_value: Output, *, axis: int
) -> Shape:
    for name, x in {"depth": depth, "on_value": on_value, "off_value": off_value}.items():
        require_rank(x, name, 0)
    if indices.shape is None:
        return None
    axis = _new_axis(axis, len(indices.shape))
    count = known_given_count(depth, "depth")
    return (*indices.shape[:axis], count, *indices.shape[axis:])
