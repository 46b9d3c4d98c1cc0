"""Ops that measure a shape, or change it and keep the elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Shape
from opwright_kernels.support.checks import (
    Shaped,
    axes_of,
    axis_of,
    require,
    require_indices,
    require_rank,
    single,
    sizes,
)
from opwright_kernels.support.gradients import Gradients, shape_of, to_first, unbroadcast
from opwright_kernels.support.shapes import (
    Size,
    Tensor,
    broadcast,
    lenient_sizes,
    merge_sizes,
    product,
    scalar_output,
    unknown_sizes,
    with_rank,
)

ow.shape_function("Size", "Rank")(scalar_output)
ow.not_differentiable("Shape", "ShapeN", "Size", "Rank", "InvertPermutation")
ow.not_differentiable("BroadcastArgs", "BroadcastGradientArgs")


@ow.kernel("Shape")
def shape(x: Array, *, out_type: ow.DType[Any]) -> Array:
    return np.array(x.shape, out_type.numpy)


@ow.shape_function("Shape")
def shape_shape(x: Tensor) -> Shape:
    return (x.ndim,)


@ow.kernel("ShapeN")
def shape_n(inputs: list[Array], *, out_type: ow.DType[Any]) -> list[Array]:
    return [shape(x, out_type=out_type) for x in inputs]


@ow.shape_function("ShapeN")
def shape_n_shape(inputs: list[Tensor]) -> list[Shape]:
    return [shape_shape(x) for x in inputs]


@ow.kernel("Size")
def size(x: Array, *, out_type: ow.DType[Any]) -> Array:
    return np.array(x.size, out_type.numpy)


@ow.kernel("Rank")
def rank(x: Array) -> Array:
    return np.array(x.ndim, np.int32)


def _completed(have: Shape, want: Sequence[Size]) -> Any:
    """The shape that Reshape gives, with its -1 worked out where that is possible."""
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
def reshaped_shape(tensor: Tensor, shape: Tensor) -> Any:
    wanted = lenient_sizes(shape)
    return None if wanted is None else _completed(tensor.shape, wanted)


@ow.gradient("Reshape", "ExpandDims", "Squeeze")
def reshape_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    return to_first(op, ops.reshape(dy, shape_of(op.inputs[0])))


@ow.kernel("ExpandDims")
def expand_dims(x: Array, dim: Array) -> Array:
    axis = axis_of(single(dim, "axis"), x.ndim + 1)
    return x.reshape((*x.shape[:axis], 1, *x.shape[axis:]))


@ow.shape_function("ExpandDims")
def expanded_shape(x: Tensor, dim: Tensor) -> Shape:
    if x.shape is None:
        return None
    if (given := ow.static_value(dim)) is None:
        return unknown_sizes(len(x.shape) + 1)
    axis = axis_of(single(given, "axis"), len(x.shape) + 1)
    return (*x.shape[:axis], 1, *x.shape[axis:])


@ow.kernel("Squeeze")
def squeeze(x: Array, *, squeeze_dims: tuple[int, ...]) -> Array:
    return x.reshape(squeezed_shape(x, squeeze_dims=squeeze_dims))


@ow.shape_function("Squeeze")
def squeezed_shape(x: Shaped, *, squeeze_dims: tuple[int, ...]) -> Any:
    if (shape := x.shape) is None:
        return None
    if not squeeze_dims:
        return None if None in shape else [size for size in shape if size != 1]
    axes = [axis_of(axis, len(shape)) for axis in squeeze_dims]
    for axis in axes:
        if shape[axis] not in (1, None):
            raise ValueError(f"axis {axis} of input must have size 1, but the shape is {shape}")
    return [size for axis, size in enumerate(shape) if axis not in axes]


@ow.kernel("BroadcastTo")
def broadcast_to(x: Array, shape: Array) -> Array:
    wanted = sizes(shape, "shape")
    if x.shape == wanted:
        return x
    return np.broadcast_to(x, _broadcast_to(x.shape, wanted))


@ow.shape_function("BroadcastTo")
def broadcast_to_shape(x: Tensor, shape: Tensor) -> Any:
    wanted = ow.static_sizes(shape)
    return wanted if wanted is None or x.shape is None else _broadcast_to(x.shape, wanted)


def _broadcast_to(have: Sequence[Size], want: Sequence[Size]) -> Any:
    pairs = list(zip([1] * (len(want) - len(have)) + list(have), want, strict=False))
    if len(have) > len(want) or any(a not in (1, None, b) and b is not None for a, b in pairs):
        raise ValueError(f"input has shape {have}, which does not broadcast to {want}")
    return tuple(a if b is None and a != 1 else b for a, b in pairs)


@ow.gradient("BroadcastTo")
def broadcast_to_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    return unbroadcast(dy, op.inputs[0]), None


def _given_shape(x: Array, name: str) -> tuple[int, ...]:
    require_rank(x, name, 1)
    return tuple(x.tolist())


@ow.kernel("BroadcastArgs")
def broadcast_args(s0: Array, s1: Array) -> Array:
    return np.array(broadcast(_given_shape(s0, "s0"), _given_shape(s1, "s1")), s0.dtype)


@ow.shape_function("BroadcastArgs")
def broadcast_args_shape(s0: Tensor, s1: Tensor) -> Shape:
    (first,), (second,) = with_rank(s0, "s0", 1), with_rank(s1, "s1", 1)
    return (None if first is None or second is None else max(first, second),)


@ow.kernel("BroadcastGradientArgs")
def broadcast_gradient_args(s0: Array, s1: Array) -> tuple[Array, ...]:
    shapes = _given_shape(s0, "s0"), _given_shape(s1, "s1")
    if shapes[0] == shapes[1]:
        return s0[:0], s1[:0]
    rank = len(broadcast(*shapes) or ())
    padded = [(1,) * (rank - len(shape)) + shape for shape in shapes]
    return tuple(np.array([i for i in range(rank) if shape[i] == 1], s0.dtype) for shape in padded)


@ow.shape_function("BroadcastGradientArgs")
def broadcast_gradient_args_shape(s0: Tensor, s1: Tensor) -> tuple[Shape, Shape]:
    require_rank(s0, "s0", 1)
    require_rank(s1, "s1", 1)
    if (first := ow.static_value(s0)) is None or (second := ow.static_value(s1)) is None:
        return (None,), (None,)
    r0, r1 = broadcast_gradient_args(first, second)
    return r0.shape, r1.shape


def _permutation(perm: Array, rank: int) -> tuple[int, ...]:
    if perm.shape != (rank,):
        raise ValueError(f"perm must list the {rank} axes of x, but is {perm.tolist()}")
    return axes_of(perm.tolist(), rank, "perm")


@ow.kernel("Transpose")
def transpose(x: Array, perm: Array) -> Array:
    return x.transpose(_permutation(perm, x.ndim))


@ow.kernel("ConjugateTranspose")
def conjugate_transpose(x: Array, perm: Array) -> Array:
    return transpose(x, perm).conj() if x.dtype.kind == "c" else transpose(x, perm)


@ow.shape_function("Transpose", "ConjugateTranspose")
def transposed_shape(x: Tensor, perm: Tensor) -> Shape:
    rank = merge_sizes(x.ndim, *with_rank(perm, "perm", 1), what="x's rank and perm's length")
    if x.shape is None or (given := ow.static_value(perm)) is None:
        return unknown_sizes(rank)
    return tuple(x.shape[axis] for axis in _permutation(given, len(x.shape)))


@ow.gradient("Transpose", "ConjugateTranspose")
def transpose_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    perm = op.inputs[1]
    if (given := ow.static_value(perm)) is None:
        inverse = ops.math.invert_permutation(perm % ops.size(perm, out_type=perm.dtype))
    else:
        inverse = ow.constant(np.argsort(_permutation(given, given.size)))
    undo = ops.transpose if op.type == "Transpose" else ops.linalg.conjugate_transpose
    return undo(dy, inverse), None


@ow.kernel("InvertPermutation")
def invert_permutation(x: Array) -> Array:
    require_rank(x, "x", 1)
    require_indices(x, x.size, "x")
    inverse = np.full_like(x, -1)
    inverse[x] = np.arange(x.size)
    require(inverse.min(initial=0) == 0, "x holds a number twice, so it is not a permutation")
    return inverse


@ow.shape_function("InvertPermutation")
def invert_permutation_shape(x: Tensor) -> Shape:
    return with_rank(x, "x", 1)
