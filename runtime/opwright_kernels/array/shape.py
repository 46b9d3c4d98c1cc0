"""Ops that measure a shape, or change it and keep the elements."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.support.checks import axis_of, require_rank, single
from opwright_kernels.support.gradients import Gradients, shape_of, to_first
from opwright_kernels.support.shapes import (
    Size,
    lenient_sizes,
    product,
    scalar_output,
    unknown_sizes,
)

ow.shape_function("Size", "Rank")(scalar_output)
ow.not_differentiable("Shape", "ShapeN", "Size", "Rank")


@ow.kernel("Shape")
def shape(x: Array, *, out_type: ow.DType[Any]) -> Array:
    return np.array(x.shape, out_type.numpy)


@ow.shape_function("Shape")
def shape_shape(x: Output) -> Shape:
    return (x.ndim,)


@ow.kernel("ShapeN")
def shape_n(inputs: list[Array], *, out_type: ow.DType[Any]) -> list[Array]:
    return [shape(x, out_type=out_type) for x in inputs]


@ow.shape_function("ShapeN")
def shape_n_shape(inputs: list[Output]) -> list[Shape]:
    return [shape_shape(x) for x in inputs]


@ow.kernel("Size")
def size(x: Array, *, out_type: ow.DType[Any]) -> Array:
    return np.array(x.size, out_type.numpy)


@ow.kernel("Rank")
def rank(x: Array) -> Array:
    return np.array(x.ndim, np.int32)


def _completed(have: Shape, want: Sequence[Size]) -> Any:
    """Returns the shape that Reshape gives, with its -1 worked out where that is possible."""
    known = [size for size in want if size is not None and size != -1]
    if min(known, default=0) < 0 or want.count(-1) > 1:
        raise ValueError(f"shape may hold one -1 and no other negative size, but is {list(want)}")
    if have is None or None in have or None in want:
        return tuple(None if size == -1 else size for size in want)
    # Beside a 0, any size would do for the -1. TensorFlow then leaves out the zeros on both sides.
    count = math.prod(size or 0 for size in have if size or 0 not in known)
    missing = count // math.prod(size for size in known if size)
    result = tuple(missing if size == -1 else size for size in want)
    if product(result) != product(have) or (-1 in want and count % math.prod(filter(None, known))):
        raise ValueError(f"a tensor of shape {have} cannot be given the shape {list(want)}")
    return result


@ow.kernel("Reshape")
def reshape(tensor: Array, shape: Array) -> Array:
    require_rank(shape, "shape", 1, 0)
    wanted = shape.ravel().tolist()
    if not wanted or min(wanted) >= -1:  # NumPy would take any negative size for -1.
        try:
            return tensor.reshape(wanted)
        except ValueError:
            pass  # Either an empty tensor, where TensorFlow allows more, or a mistake to explain.
    return tensor.reshape(_completed(tensor.shape, wanted))


@ow.shape_function("Reshape")
def reshaped_shape(tensor: Output, shape: Output) -> Any:
    wanted = lenient_sizes(shape)
    return None if wanted is None else _completed(tensor.shape, wanted)


@ow.gradient("Reshape", "ExpandDims", "Squeeze")
def reshape_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return to_first(op, ops.reshape(dy, shape_of(op.inputs[0])))


@ow.kernel("ExpandDims")
def expand_dims(x: Array, dim: Array) -> Array:
    axis = axis_of(single(dim, "axis"), x.ndim + 1)
    return x.reshape((*x.shape[:axis], 1, *x.shape[axis:]))


@ow.shape_function("ExpandDims")
def expanded_shape(x: Output, dim: Output) -> Shape:
    if x.shape is None:
        return None
    if (given := ow.static_value(dim)) is None:
        return unknown_sizes(len(x.shape) + 1)
    axis = axis_of(single(given, "axis"), len(x.shape) + 1)
    return (*x.shape[:axis], 1, *x.shape[axis:])


@ow.kernel("Squeeze")
def squeeze(x: Array, *, squeeze_dims: tuple[int, ...]) -> Array:
    return x.reshape(_squeezed(x.shape, squeeze_dims))


@ow.shape_function("Squeeze")
def squeezed_shape(x: Output, *, squeeze_dims: tuple[int, ...]) -> Any:
    return None if x.shape is None else _squeezed(x.shape, squeeze_dims)


@functools.lru_cache(1024)
def _squeezed(shape: tuple[Any, ...], squeeze_dims: tuple[int, ...]) -> Any:
    if not squeeze_dims:
        return None if None in shape else tuple(size for size in shape if size != 1)
    axes = [axis_of(axis, len(shape)) for axis in squeeze_dims]
    for axis in axes:
        if shape[axis] not in (1, None):
            raise ValueError(f"axis {axis} of input must have size 1, but the shape is {shape}")
    return tuple(size for axis, size in enumerate(shape) if axis not in axes)
