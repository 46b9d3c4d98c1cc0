"""Reductions over the rows that share a segment id."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._elementwise import Kernel
from opwright_kernels.math._segments import (
    combine_rows,
    divided,
    given_count,
    known_given_count,
    known_sorted_count,
    sorted_count,
)
from opwright_kernels.ragged._splits import of_similar_length
from opwright_kernels.support.blocks import BLOCK, row_blocks
from opwright_kernels.support.checks import Shaped, require_indices, require_min_rank, require_rank
from opwright_kernels.support.gradients import Gradients, conjugate, rows_or_zeros, to_first
from opwright_kernels.support.numbers import extremes, finite_extremes, in_float32, widened
from opwright_kernels.support.shapes import joined, part, slice_shape

_WIDE_ROW = 32  # From here on, NumPy is quicker by rows than by elements.
_SORTED = ("SegmentSum", "SegmentMean", "SegmentProd", "SegmentMax", "SegmentMin")
_UNSORTED = (
    "UnsortedSegmentSum",
    "UnsortedSegmentProd",
    "UnsortedSegmentMax",
    "UnsortedSegmentMin",
)


def _row_shape(data: Shaped, segment_ids: Shaped) -> Shape:
    require_rank(segment_ids, "segment_ids", 1)
    require_min_rank(data, "data", 1)
    slice_shape(data, segment_ids, "segment_ids")
    return part(data.shape, 1)


@ow.shape_function(*_SORTED)
def sorted_shape(data: Output, segment_ids: Output) -> Shape:
    row = _row_shape(data, segment_ids)
    return joined([known_sorted_count(segment_ids)], row)


@ow.shape_function(*_UNSORTED)
def unsorted_shape(data: Output, segment_ids: Output, num_segments: Output) -> Shape:
    count = known_given_count(num_segments, "num_segments")
    return joined([count], slice_shape(data, segment_ids, "segment_ids"))


def _sorted(combine: np.ufunc, initial: Callable[[Array], Any], if_empty: int) -> Kernel:
    def kernel(data: Array, segment_ids: Array) -> Array:
        _row_shape(data, segment_ids)
        result = combine_rows(combine, data, segment_ids, sorted_count(segment_ids), initial(data))
        result[np.bincount(segment_ids) == 0] = if_empty
        return result

    return kernel


def _sorted_extreme(combine: np.ufunc, initial: Callable[[Array], Any]) -> Kernel:
    by_element = _sorted(combine, initial, 0)

    def kernel(data: Array, segment_ids: Array) -> Array:
        if data.size < BLOCK or data[0].size < _WIDE_ROW:
            return np.asarray(by_element(data, segment_ids))
        _row_shape(data, segment_ids)
        result = np.zeros((sorted_count(segment_ids), *data.shape[1:]), data.dtype)
        starts = np.flatnonzero(np.diff(segment_ids, prepend=-1))
        lasts = np.append(starts[1:], len(data)) - 1
        for group in of_similar_length(lasts - starts):
            # Repeats of a segment's last row, which change no extreme, make all equally long.
            steps = np.arange((lasts - starts)[group].max() + 1)[:, None]
            for block in row_blocks(len(group), len(steps) * data[0].size):
                picks = np.minimum(starts[group[block]] + steps, lasts[group[block]])
                result[segment_ids[picks[0]]] = combine.reduce(widened(data[picks]))
        return result

    return kernel


segment_sum = ow.kernel("SegmentSum")(_sorted(np.add, lambda x: 0, 0))
ow.kernel("SegmentProd")(_sorted(np.multiply, lambda x: 1, 1))
ow.kernel("SegmentMax")(_sorted_extreme(np.maximum, lambda x: extremes(x)[0]))
ow.kernel("SegmentMin")(_sorted_extreme(np.minimum, lambda x: extremes(x)[1]))


@ow.kernel("SegmentMean")
@in_float32
def segment_mean(data: Array, segment_ids: Array) -> Array:
    return divided(segment_sum(data, segment_ids), np.bincount(segment_ids).clip(1))


def _unsorted(combine: np.ufunc, initial: Callable[[Array], Any]) -> Kernel:
    def kernel(data: Array, segment_ids: Array, num_segments: Array) -> Array:
        count = given_count(num_segments, "num_segments")
        slice_shape(data, segment_ids, "segment_ids")
        ids = segment_ids.ravel()
        rows = data.reshape(ids.size, *data.shape[segment_ids.ndim :])
        if not (kept := ids >= 0).all():
            rows, ids = rows[kept], ids[kept]
        if data.size:
            require_indices(ids, count, "segment_ids")
        return combine_rows(combine, rows, ids, count, initial(data))

    return kernel


ow.kernel("UnsortedSegmentSum")(_unsorted(np.add, lambda x: 0))
ow.kernel("UnsortedSegmentProd")(_unsorted(np.multiply, lambda x: 1))
ow.kernel("UnsortedSegmentMax")(_unsorted(np.maximum, lambda x: finite_extremes(x.dtype)[0]))
ow.kernel("UnsortedSegmentMin")(_unsorted(np.minimum, lambda x: finite_extremes(x.dtype)[1]))


def _spread(op: ow.OpCall, by_segment: Output) -> Output:
    """Gives each slice of the data its segment's value, or 0 if it is in none."""
    ids = op.inputs[1]
    return (
        ops.gather(by_segment, ids, axis=0)
        if op.type in _SORTED
        else rows_or_zeros(by_segment, ids)
    )


def _reduced(op: ow.OpCall, how: str, data: Output) -> Output:
    """Reduces other data over the same segments."""
    ids, *count = op.inputs[1:]
    name = f"unsorted_segment_{how}" if count else f"segment_{how}"
    reduced: Output = getattr(ops.math, name)(data, ids, *count)
    return reduced


@ow.gradient("SegmentSum", "UnsortedSegmentSum")
def sum_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return to_first(op, _spread(op, dy))


def _shared(op: ow.OpCall, dy: Output, takers: Output) -> Gradients:
    """Splits each segment's gradient evenly among the elements for which `takers` is 1."""
    return to_first(
        op, takers * _spread(op, ops.math.divide_no_nan(dy, _reduced(op, "sum", takers)))
    )


@ow.gradient("SegmentMean")
def mean_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return _shared(op, dy, ops.ones_like(op.inputs[0]))


@ow.gradient("SegmentMax", "SegmentMin", "UnsortedSegmentMax", "UnsortedSegmentMin")
def extreme_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return _shared(op, dy, ops.equal(op.inputs[0], _spread(op, op.outputs[0])).astype(dy.dtype))


@ow.gradient("SegmentProd", "UnsortedSegmentProd")
def prod_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    data = op.inputs[0]
    is_zero = ops.equal(data, 0)
    zeros = is_zero.astype(np.int32)
    nonzero = ops.where(is_zero, 1, conjugate(data))
    # The product of an element's fellows is 0 if one of them is, and otherwise a quotient.
    has_zero_fellow = _spread(op, _reduced(op, "sum", zeros)) > zeros
    gradient = _spread(op, dy * _reduced(op, "prod", nonzero)) / nonzero
    return to_first(op, ops.where(has_zero_fellow, 0, gradient))
