"""Ops that join tensors, or copies of one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.state._elements import end_to_end
from opwright_kernels.support.checks import Shaped, axis_of, require_rank, scalar, single, sizes
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.shapes import (
    merge,
    merge_sizes,
    product,
    replaced,
    static_axis,
    total,
    unknown_sizes,
    with_rank,
)


@ow.kernel("Pack")
def pack(values: list[Array], *, axis: int) -> Array:
    first = values[0]
    axis = axis_of(axis, first.ndim + 1)
    if len(values) == 1:
        return first.reshape(*first.shape[:axis], 1, *first.shape[axis:])
    try:
        if axis == 0 and not first.dtype.hasobject:
            return np.array(values)  # Several times faster on small tensors.
        new_axis: tuple[Any, ...] = (*[slice(None)] * axis, None)
        return np.concatenate([x[new_axis] for x in values], axis)
    except (ValueError, IndexError):
        packed_shape(values, axis=axis)  # Says what is wrong in the op's own terms.
        raise


@ow.shape_function("Pack")
def packed_shape(values: Sequence[Shaped], *, axis: int) -> Shape:
    if (shape := merge(*(x.shape for x in values), what="the shapes of values")) is None:
        return None
    axis = axis_of(axis, len(shape) + 1)
    return (*shape[:axis], len(values), *shape[axis:])


@ow.gradient("Pack")
def pack_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return ops.unstack(dy, len(op.inputs), axis=op.attrs["axis"])


def _concatenated(shapes: Sequence[Shape], axis: int) -> Shape:
    """Merges shapes of one rank, except along an axis, where their sizes add up."""
    rest = [replaced(shape, axis, None) for shape in shapes]
    try:
        merged = merge(*rest)
    except ValueError:
        raise ValueError(f"the shapes {list(shapes)} may differ only along axis {axis}") from None
    return replaced(merged, axis, total(None if shape is None else shape[axis] for shape in shapes))


def _common_rank(values: Sequence[Shaped]) -> int | None:
    return merge_sizes(*(x.ndim for x in values), what="the ranks of values")


@ow.kernel("ConcatV2")
def concat(values: list[Array], axis: Array) -> Array:
    if axis.ndim:
        require_rank(axis, "axis", 0, 1)
        single(axis, "axis")
    along = axis_of(axis.item(), values[0].ndim)
    try:
        return end_to_end(values, along)
    except (ValueError, IndexError):
        _common_rank(values)  # These say what is wrong in the op's own terms.
        _concatenated([x.shape for x in values], along)
        raise


@ow.shape_function("ConcatV2")
def concat_shape(values: list[Output], axis: Output) -> Shape:
    rank = _common_rank(values)
    if (along := static_axis(axis, rank)) is None:
        return unknown_sizes(rank)
    return _concatenated([x.shape for x in values], along)


ow.kernel("Concat")(lambda axis, values: concat(values, axis))
ow.shape_function("Concat")(lambda axis, values: concat_shape(values, axis))


def _cut_like(dy: Output, values: Sequence[Output], axis: Output) -> Sequence[Output]:
    along = static_axis(axis, _common_rank(values))
    lengths = [None if along is None or x.shape is None else x.shape[along] for x in values]
    if along is not None and None not in lengths:
        return ops.split_sizes(dy, np.array(lengths, np.int64), along, len(values))
    position = ops.reshape(axis, []).astype(np.int32) % ops.rank(dy)
    measured = ops.gather(ops.stack([shape_of(x) for x in values]), position, axis=1)
    parts = ops.split_sizes(dy, measured, position, len(values))
    return [ops.ensure_shape(part, x.shape) for part, x in zip(parts, values, strict=True)]


@ow.gradient("ConcatV2")
def concat_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [*_cut_like(dy, op.inputs[:-1], op.inputs[-1]), None]


@ow.gradient("Concat")
def legacy_concat_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [None, *_cut_like(dy, op.inputs[1:], op.inputs[0])]


@ow.kernel("ConcatOffset")
def concat_offset(concat_dim: Array, shapes: list[Array]) -> list[Array]:
    concat_offset_shapes(concat_dim, shapes)
    axis = axis_of(scalar(concat_dim, "concat_dim"), shapes[0].size, "concat_dim")
    _concatenated([tuple(shape.tolist()) for shape in shapes], axis)
    offsets = np.zeros_like(shapes)
    offsets[1:, axis] = np.cumsum([shape[axis] for shape in shapes[:-1]])
    return list(offsets)


@ow.shape_function("ConcatOffset")
def concat_offset_shapes(concat_dim: Shaped, shapes: Sequence[Shaped]) -> list[Shape]:
    vectors = [with_rank(shape, "shape", 1) for shape in shapes]
    return [merge(*vectors, what="the lengths of the shapes")] * len(shapes)


ow.not_differentiable("ConcatOffset")


@ow.kernel("ParallelConcat")
def parallel_concat(values: list[Array], *, shape: Shape) -> Array:
    parallel_concat_shape(values, shape=shape)
    return end_to_end(values, 0)


@ow.shape_function("ParallelConcat")
def parallel_concat_shape(values: Sequence[Shaped], *, shape: Shape) -> Shape:
    if not shape or None in shape or shape[0] != len(values):
        raise ValueError(f"shape must be known and begin with {len(values)}, but is {shape}")
    merge((1, *shape[1:]), *(x.shape for x in values), what="one row of shape and the values")
    return shape


ow.not_differentiable("ParallelConcat")


def _tiled(shape: Shape, multiples: Shape) -> Any:
    ranks = [None if given is None else len(given) for given in (shape, multiples)]
    rank = merge_sizes(*ranks, what="the rank of input and the length of multiples")
    if shape is None or multiples is None:
        return unknown_sizes(rank)
    return tuple(map(product, zip(shape, multiples, strict=True)))


@ow.kernel("Tile")
def tile(x: Array, multiples: Array) -> Array:
    if multiples.tolist() == [1] * x.ndim:  # As Keras's recurrent layers ask in every step.
        return x
    counts = sizes(multiples, "multiples")
    shape = _tiled(x.shape, counts)
    if all(size == 1 or count == 1 for size, count in zip(x.shape, counts, strict=True)):
        return np.broadcast_to(x, shape)
    return np.tile(x, counts)


@ow.shape_function("Tile")
def tiled_shape(x: Output, multiples: Output) -> Any:
    return _tiled(x.shape, ow.static_sizes(multiples))


@ow.gradient("Tile")
def tile_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x, multiples = op.inputs
    # Each axis becomes two: which copy, and where in that copy.
    paired = ops.reshape(ops.stack([multiples.astype(np.int32), shape_of(x)], axis=1), [-1])
    summed = ops.reduce_sum(ops.reshape(dy, paired), ops.range(0, ops.size(paired), 2))
    return ops.ensure_shape(summed, x.shape), None
