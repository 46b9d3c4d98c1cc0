"""Ops that turn a ragged tensor into a sparse or a dense one."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._segments import given_count
from opwright_kernels.ragged._splits import lengths_of, nested_lengths, ranges, rows_of
from opwright_kernels.sparse._tensors import Sparse, sparse_shapes
from opwright_kernels.support.checks import require, require_indices, require_min_rank, require_rank
from opwright_kernels.support.gradients import Gradients, shape_of, unbroadcast
from opwright_kernels.support.shapes import joined, merge, part, product

_FIRST_SIZE, _ROW_IDS, _SPLITS = "FIRST_DIM_SIZE", "VALUE_ROWIDS", "ROW_SPLITS"


@ow.kernel("RaggedTensorToSparse")
def to_sparse(nested_splits: list[Array], values: Array) -> tuple[Array, ...]:
    levels = nested_lengths(nested_splits, values, "rt_")
    shape = (len(levels[0]), *(int(x.max(initial=0)) for x in levels), *values.shape[1:])
    for axis in range(1, values.ndim):  # A dense axis is a ragged one with rows of one length.
        levels.append(np.full(math.prod(values.shape[:axis]), values.shape[axis]))
    indices = np.arange(shape[0], dtype=np.int64)[:, None]
    for lengths in levels:
        indices = np.column_stack([indices.repeat(lengths, 0), ranges(0, lengths)])
    return Sparse(indices, values.ravel(), shape).outputs()


@ow.shape_function("RaggedTensorToSparse")
def to_sparse_shapes(nested_splits: list[Output], values: Output) -> tuple[Shape, ...]:
    require_min_rank(values, "rt_dense_values", 1)
    rank = None if values.ndim is None else len(nested_splits) + values.ndim
    return sparse_shapes(rank, product(values.shape))


@ow.gradient("RaggedTensorToSparse")
def to_sparse_gradient(op: ow.OpCall, _: Output, dy: Output, __: Output) -> Gradients:
    return *[None] * (len(op.inputs) - 1), ops.reshape(dy, shape_of(op.inputs[-1]))


class _Level(NamedTuple):
    """Holds, for each item of a ragged axis, its row and its place in that row."""

    rows: Array
    places: Array


def _ragged_rank(types: tuple[str, ...], partition_count: int) -> int:
    ragged = types[1:] if types[:1] == (_FIRST_SIZE,) else types
    require(
        ragged and types[0] != _ROW_IDS and set(ragged) <= {_ROW_IDS, _SPLITS},
        f"row_partition_types is {list(types)}, but must be {_SPLITS} or {_ROW_IDS} for each "
        f"ragged axis, after {_FIRST_SIZE} if the first is {_ROW_IDS}",
    )
    require(len(types) == partition_count, "row_partition_types must match row_partition_tensors")
    return len(ragged)


def _levels(types: tuple[str, ...], partitions: list[Array]) -> tuple[int, list[_Level]]:
    """Returns the number of outer rows, and the ragged axes from the outside in."""
    name = "row_partition_tensors[0]"
    if types[0] == _FIRST_SIZE:
        first = given_count(partitions[0], name)
    else:
        first = len(lengths_of(partitions[0], None, name))
    levels: list[_Level] = []
    for index, (kind, partition) in enumerate(zip(types, partitions, strict=True)):
        name = f"row_partition_tensors[{index}]"
        if kind == _SPLITS:
            lengths = lengths_of(partition, None, name)
            rows = rows_of(lengths)
        elif kind == _ROW_IDS:
            require_rank(partition, name, 1)
            rows = partition.astype(np.int64)
            require((rows[:-1] <= rows[1:]).all(), f"{name} must be sorted")
            lengths = np.diff(np.flatnonzero(np.diff(rows, prepend=-1, append=-1)))
        else:
            continue
        require_indices(rows, len(levels[-1].rows) if levels else first, f"a row id of {name}")
        levels.append(_Level(rows, ranges(0, lengths)))
    return first, levels


def _dense_shape(wanted: Shape, values: Shape, ragged_rank: int) -> Shape:
    natural = joined([None] * (ragged_rank + 1), part(values, 1))
    return merge(wanted, natural, what="shape and the shape of the ragged tensor")


def _wanted(shape: Array) -> Shape:
    if shape.ndim == 0 and shape == -1:
        return None
    require(shape.ndim == 1 and (shape >= -1).all(), f"shape must be -1 or sizes, but is {shape}")
    return tuple(None if size < 0 else size for size in shape.tolist())


@ow.kernel("RaggedTensorToTensor")
def to_tensor(
    shape: Array,
    values: Array,
    default: Array,
    partitions: list[Array],
    *,
    row_partition_types: tuple[str, ...],
) -> Array:
    require_min_rank(values, "values", 1)
    ragged_rank, inner = _ragged_rank(row_partition_types, len(partitions)), values.shape[1:]
    wanted = _dense_shape(_wanted(shape), values.shape, ragged_rank) or ()
    pairs = zip(default.shape[::-1], inner[::-1], strict=False)
    require(
        default.ndim <= len(inner) and all(size in (1, full) for size, full in pairs),
        f"default_value has shape {default.shape}, which does not broadcast to {inner}",
    )
    first, levels = _levels(row_partition_types, partitions)
    require(len(levels[-1].rows) <= len(values), "row_partition_tensors needs more values")
    natural = [first, *(int(level.places.max(initial=-1)) + 1 for level in levels)]
    outer = [full if size is None else size for size, full in zip(wanted, natural, strict=False)]
    dense = np.full((math.prod(outer), *inner), default, values.dtype)
    targets, is_kept = levels[0].rows, levels[0].rows < outer[0]
    for depth, (level, width) in enumerate(zip(levels, outer[1:], strict=True)):
        if depth:
            targets, is_kept = targets[level.rows], is_kept[level.rows]
        targets, is_kept = targets * width + level.places, is_kept & (level.places < width)
    kept = slice(None) if is_kept.all() else is_kept
    dense[targets[kept]] = values[: len(targets)][kept]
    return dense.reshape(*outer, *inner)


@ow.shape_function("RaggedTensorToTensor")
def to_tensor_shape(
    shape: Output,
    values: Output,
    default: Output,
    partitions: list[Output],
    *,
    row_partition_types: tuple[str, ...],
) -> Shape:
    wanted = None if (known := ow.static_value(shape)) is None else _wanted(known)
    return _dense_shape(wanted, values.shape, _ragged_rank(row_partition_types, len(partitions)))


@ow.gradient("RaggedTensorToTensor")
def to_tensor_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    _, values, default, *partitions = op.inputs
    types, count = op.attrs["row_partition_types"], shape_of(values)[0]
    outer = shape_of(dy)[: _ragged_rank(types, len(partitions)) + 1]
    origins = ops.ragged.to_tensor(outer, ops.range(0, count, 1), count, partitions, types)
    totals = ops.math.unsorted_segment_sum(dy, origins, count + 1)
    return None, totals[:-1], unbroadcast(totals[-1], default), *[None] * len(partitions)
