"""Ops that join tensors or take them apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Shape
from opwright_kernels.support.checks import Shaped, axis_of, require_rank, scalar, single, sizes
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.shapes import (
    Size,
    Tensor,
    merge,
    merge_sizes,
    product,
    replaced,
    total,
    unknown_sizes,
    with_rank,
)

_ALL: tuple[Any, ...] = (slice(None),)


def _static_axis(axis: Tensor, rank: int | None) -> int | None:
    given = ow.static_value(axis)
    return None if given is None or rank is None else axis_of(single(given, "axis"), rank)


@ow.kernel("Pack")
def pack(values: list[Array], *, axis: int) -> Array:
    first = values[0]
    axis = axis_of(axis, first.ndim + 1)
    try:
        if axis == 0 and not first.dtype.hasobject:
            return np.array(values)  # Several times faster on small tensors.
        return np.concatenate([x[(*_ALL * axis, None)] for x in values], axis)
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
def pack_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    return ops.unstack(dy, len(op.inputs), axis=op.attrs["axis"])


def _unpacked_axis(shape: tuple[Size, ...], num: int, axis: int) -> int:
    axis = axis_of(axis, len(shape))
    if shape[axis] not in (num, None):
        raise ValueError(f"num is {num}, but axis {axis} of value has size {shape[axis]}")
    return axis


@ow.kernel("Unpack")
def unpack(value: Array, *, num: int, axis: int) -> list[Array]:
    before = _ALL * _unpacked_axis(value.shape, num, axis)
    return [value[(*before, i, ...)] for i in range(num)]


@ow.shape_function("Unpack")
def unpacked_shapes(value: Tensor, *, num: int, axis: int) -> list[Shape]:
    if value.shape is None:
        return [None] * num
    return [replaced(value.shape, _unpacked_axis(value.shape, num, axis))] * num


@ow.gradient("Unpack")
def unpack_gradient(op: ow.OpCall, *dys: Tensor) -> Gradients:
    return [ops.stack(dys, axis=op.attrs["axis"])]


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
    require_rank(axis, "axis", 0, 1)
    along = axis_of(single(axis, "axis"), values[0].ndim)
    try:
        return np.concatenate(values, along)
    except ValueError:
        _common_rank(values)  # These say what is wrong in the op's own terms.
        _concatenated([x.shape for x in values], along)
        raise


@ow.shape_function("ConcatV2")
def concat_shape(values: list[Tensor], axis: Tensor) -> Shape:
    rank = _common_rank(values)
    if (along := _static_axis(axis, rank)) is None:
        return unknown_sizes(rank)
    return _concatenated([x.shape for x in values], along)


ow.kernel("Concat")(lambda axis, values: concat(values, axis))
ow.shape_function("Concat")(lambda axis, values: concat_shape(values, axis))


def _cut_like(dy: Tensor, values: Sequence[Tensor], axis: Tensor) -> Sequence[Tensor]:
    along = _static_axis(axis, _common_rank(values))
    lengths = [None if along is None or x.shape is None else x.shape[along] for x in values]
    if along is not None and None not in lengths:
        return ops.split_sizes(dy, np.array(lengths, np.int64), along, len(values))
    position = ops.reshape(axis, []).astype(np.int32) % ops.rank(dy)
    measured = ops.gather(ops.stack([shape_of(x) for x in values]), position, 1)
    parts = ops.split_sizes(dy, measured, position, len(values))
    return [ops.ensure_shape(part, x.shape) for part, x in zip(parts, values, strict=True)]


@ow.gradient("ConcatV2")
def concat_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    return [*_cut_like(dy, op.inputs[:-1], op.inputs[-1]), None]


@ow.gradient("Concat")
def legacy_concat_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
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


def _equal_part(size: int, count: int) -> int:
    if size % count:
        raise ValueError(f"num_split is {count}, which does not divide the axis's size {size}")
    return size // count


@ow.kernel("Split")
def split(axis: Array, value: Array, *, num_split: int) -> list[Array]:
    along = axis_of(scalar(axis, "axis"), value.ndim)
    step, before = _equal_part(value.shape[along], num_split), _ALL * along
    return [value[(*before, slice(i * step, (i + 1) * step))] for i in range(num_split)]


@ow.shape_function("Split")
def split_shapes(axis: Tensor, value: Tensor, *, num_split: int) -> list[Shape]:
    if value.shape is None or (along := _static_axis(axis, value.ndim)) is None:
        return [value.shape if num_split == 1 else unknown_sizes(value.ndim)] * num_split
    size = value.shape[along]
    return [replaced(value.shape, along, size and _equal_part(size, num_split))] * num_split


def _rejoined(dys: Sequence[Tensor], axis: Tensor) -> Tensor:
    return ops.concat(dys, axis) if len(dys) > 1 else dys[0]


@ow.gradient("Split")
def split_gradient(op: ow.OpCall, *dys: Tensor) -> Gradients:
    return None, _rejoined(dys, op.inputs[0])


def _part_sizes(given: Sequence[Size], size: Size) -> list[Any]:
    """The sizes of SplitV's parts, with the -1 worked out where that is possible."""
    known = [length for length in given if length is not None and length != -1]
    if min(known, default=0) < 0 or given.count(-1) > 1:
        raise ValueError(f"size_splits may hold one -1 and no other negative size: {list(given)}")
    rest = None if size is None or None in given else size - sum(known)
    if rest and (rest < 0 or -1 not in given):
        raise ValueError(f"size_splits is {list(given)}, but must add up to {size}")
    return [rest if length == -1 else length for length in given]


def _require_length(size_splits: Shaped, num_split: int) -> None:
    if with_rank(size_splits, "size_splits", 1)[0] not in (num_split, None):
        raise ValueError(f"num_split is {num_split}, but size_splits has shape {size_splits.shape}")


@ow.kernel("SplitV")
def split_sizes(value: Array, size_splits: Array, axis: Array, *, num_split: int) -> list[Array]:
    _require_length(size_splits, num_split)
    along = axis_of(single(axis, "axis"), value.ndim)
    parts, start = [], 0
    for length in _part_sizes(size_splits.tolist(), value.shape[along]):
        parts.append(value[(*_ALL * along, slice(start, start + length))])
        start += length
    return parts


@ow.shape_function("SplitV")
def split_sizes_shapes(
    value: Tensor, size_splits: Tensor, axis: Tensor, *, num_split: int
) -> list[Shape]:
    _require_length(size_splits, num_split)
    if value.shape is None or (along := _static_axis(axis, value.ndim)) is None:
        return [unknown_sizes(value.ndim)] * num_split
    lengths = _part_sizes(ow.static_sizes(size_splits) or [None] * num_split, value.shape[along])
    return [replaced(value.shape, along, length) for length in lengths]


@ow.gradient("SplitV")
def split_sizes_gradient(op: ow.OpCall, *dys: Tensor) -> Gradients:
    return _rejoined(dys, op.inputs[2]), None, None


def _tiled(shape: Shape, multiples: Shape) -> Any:
    ranks = [None if given is None else len(given) for given in (shape, multiples)]
    rank = merge_sizes(*ranks, what="the rank of input and the length of multiples")
    if shape is None or multiples is None:
        return unknown_sizes(rank)
    return tuple(map(product, zip(shape, multiples, strict=True)))


@ow.kernel("Tile")
def tile(x: Array, multiples: Array) -> Array:
    counts = sizes(multiples, "multiples")
    shape = _tiled(x.shape, counts)
    if all(size == 1 or count == 1 for size, count in zip(x.shape, counts, strict=True)):
        return np.broadcast_to(x, shape)
    return np.tile(x, counts)


@ow.shape_function("Tile")
def tiled_shape(x: Tensor, multiples: Tensor) -> Any:
    return _tiled(x.shape, ow.static_sizes(multiples))


@ow.gradient("Tile")
def tile_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    x, multiples = op.inputs
    # Each axis becomes two: which copy, and where in that copy.
    paired = ops.reshape(ops.stack([multiples.astype(np.int32), shape_of(x)], axis=1), [-1])
    summed = ops.reduce_sum(ops.reshape(dy, paired), ops.range(0, ops.size(paired), 2))
    return ops.ensure_shape(summed, x.shape), None
