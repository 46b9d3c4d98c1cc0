"""Ops that make the rows of a ragged tensor, or pick some."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.ragged._splits import nested_lengths, of_similar_length, ranges, splits_of
from opwright_kernels.support.checks import Shaped, require, require_indices, require_rank
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.shapes import Size, joined, merge_sizes, part


def _row_count(*bounds: Shaped) -> Size:
    for name, x in zip(("starts", "limits", "deltas"), bounds, strict=True):
        require_rank(x, name, 0, 1)
    lengths = [None if x.shape is None else x.shape[0] for x in bounds if x.shape != ()]
    return merge_sizes(*lengths or [1], what="the lengths of starts, limits and deltas")


def _range_lengths(starts: Array, limits: Array, deltas: Array, most: int) -> Array:
    require(deltas.all(), "deltas must not hold 0")
    low, high = np.where(deltas > 0, starts, limits), np.where(deltas > 0, limits, starts)
    if starts.dtype.kind == "i":  # The distance between two integers may need the sign's bit.
        spans = (high.astype(np.int64) - low).astype(np.uint64)
        steps = (spans - 1) // np.abs(deltas.astype(np.int64)).astype(np.uint64) + 1
    else:
        steps = np.ceil((high - low) / np.abs(deltas)).astype(np.float64)
    lengths = np.where(low >= high, 0, steps)
    require(lengths.sum(dtype=np.float64) < most, "there are too many steps from starts to limits")
    return lengths.astype(np.int64)


@ow.kernel("RaggedRange")
def range_(*bounds: Array, Tsplits: ow.DType[Any]) -> tuple[Array, Array]:
    _row_count(*bounds)
    starts, limits, deltas = np.broadcast_arrays(*map(np.atleast_1d, bounds))
    lengths = _range_lengths(starts, limits, deltas, np.iinfo(Tsplits.numpy).max)
    splits = splits_of(lengths, Tsplits.numpy)
    values = np.empty(splits[-1], starts.dtype)
    for rows in of_similar_length(lengths):
        # Unlike Range, this op adds step by step, so that rounding errors add up too.
        is_used = np.arange(lengths[rows].max()) < lengths[rows, None]
        terms = np.empty(is_used.shape, starts.dtype)
        terms[:, :1], terms[:, 1:] = starts[rows, None], deltas[rows, None]
        values[ranges(splits[rows], lengths[rows])] = terms.cumsum(1, terms.dtype)[is_used]
    return splits, values


@ow.shape_function("RaggedRange")
def range_shapes(*bounds: Output) -> tuple[Shape, Shape]:
    count = _row_count(*bounds)
    return (None if count is None else count + 1,), (None,)


ow.not_differentiable("RaggedRange")


@ow.kernel("RaggedGather")
def gather(
    nested_splits: list[Array], values: Array, indices: Array, *, OUTPUT_RAGGED_RANK: int
) -> tuple[list[Array], Array]:
    levels, dtype = nested_lengths(nested_splits, values, "params_"), nested_splits[0].dtype
    require_indices(indices, len(levels[0]))
    result = [
        splits_of(np.full(math.prod(indices.shape[:axis]), indices.shape[axis]), dtype)
        for axis in range(1, indices.ndim)
    ]
    rows = indices.ravel()
    for splits, lengths in zip(nested_splits, levels, strict=True):
        result.append(splits_of(lengths[rows], dtype))
        rows = ranges(splits[rows], lengths[rows])
    result = result[indices.ndim == 0 :]  # A lone row has no list of rows around it.
    require(
        len(result) == OUTPUT_RAGGED_RANK,
        f"OUTPUT_RAGGED_RANK is {OUTPUT_RAGGED_RANK}, but these inputs make it {len(result)}",
    )
    return result, values[rows]


@ow.shape_function("RaggedGather")
def gather_shapes(
    nested_splits: list[Output], values: Output, indices: Output, *, OUTPUT_RAGGED_RANK: int
) -> tuple[list[Shape], Shape]:
    return [(None,)] * OUTPUT_RAGGED_RANK, joined([None], part(values.shape, 1))


@ow.gradient("RaggedGather")
def gather_gradient(op: ow.OpCall, *dys: Output) -> Gradients:
    *nested_splits, values, indices = op.inputs
    count = shape_of(values)[0]
    _, origins = ops.ragged.gather(
        nested_splits, ops.range(0, count, 1), indices, op.attrs["OUTPUT_RAGGED_RANK"]
    )
    d_values = ops.math.unsorted_segment_sum(dys[-1], origins, count)
    return *[None] * len(nested_splits), d_values, None
