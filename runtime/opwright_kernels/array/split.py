"""Ops that take a tensor apart along an axis."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.support.checks import Shaped, axis_of, scalar, single
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.shapes import Size, replaced, static_axis, unknown_sizes, with_rank

_ALL: tuple[Any, ...] = (slice(None),)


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
def unpacked_shapes(value: Output, *, num: int, axis: int) -> list[Shape]:
    if value.shape is None:
        return [None] * num
    return [replaced(value.shape, _unpacked_axis(value.shape, num, axis))] * num


@ow.gradient("Unpack")
def unpack_gradient(op: ow.OpCall, *dys: Output) -> Gradients:
    return [ops.stack(dys, axis=op.attrs["axis"])]


def _equal_part(size: int, count: int) -> int:
    if size % count:
        raise ValueError(f"num_split is {count}, which does not divide the axis's size {size}")
    return size // count


@ow.kernel("Split")
def split(axis: Array, value: Array, *, num_split: int) -> list[Array]:
    return [*map(value.__getitem__, _equal_parts(scalar(axis, "axis"), value.shape, num_split))]


@functools.lru_cache(64)
def _equal_parts(axis: int, shape: tuple[int, ...], count: int) -> list[tuple[slice, ...]]:
    along = axis_of(axis, len(shape))
    step, before = _equal_part(shape[along], count), _ALL * along
    return [(*before, slice(i * step, (i + 1) * step)) for i in range(count)]


@ow.shape_function("Split")
def split_shapes(axis: Output, value: Output, *, num_split: int) -> list[Shape]:
    if value.shape is None or (along := static_axis(axis, value.ndim)) is None:
        return [value.shape if num_split == 1 else unknown_sizes(value.ndim)] * num_split
    size = value.shape[along]
    return [replaced(value.shape, along, size and _equal_part(size, num_split))] * num_split


def _rejoined(dys: Sequence[Output], axis: Output) -> Output:
    return ops.concat(dys, axis) if len(dys) > 1 else dys[0]


@ow.gradient("Split")
def split_gradient(op: ow.OpCall, *dys: Output) -> Gradients:
    return None, _rejoined(dys, op.inputs[0])


def _part_sizes(given: Sequence[Size], size: Size) -> list[Any]:
    """Returns the sizes of SplitV's parts, with the -1 worked out where that is possible."""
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
    value: Output, size_splits: Output, axis: Output, *, num_split: int
) -> list[Shape]:
    _require_length(size_splits, num_split)
    if value.shape is None or (along := static_axis(axis, value.ndim)) is None:
        return [unknown_sizes(value.ndim)] * num_split
    lengths = _part_sizes(ow.static_sizes(size_splits) or [None] * num_split, value.shape[along])
    return [replaced(value.shape, along, length) for length in lengths]


@ow.gradient("SplitV")
def split_sizes_gradient(op: ow.OpCall, *dys: Output) -> Gradients:
    return _rejoined(dys, op.inputs[2]), None, None
