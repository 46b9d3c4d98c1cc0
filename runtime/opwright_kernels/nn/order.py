"""Ops on the order of the values along the last axis."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.support.checks import Shaped, require, require_min_rank, require_rank, scalar
from opwright_kernels.support.gradients import Gradients, shape_of, to_first
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import Size, joined, merge_sizes, part, with_rank
from opwright_ops import raw_ops

_ROUNDING = 1e-13
_SHORT_ROW = 64  # Up to this length, sorting a row is quicker than narrowing it down first.


def _smallest(keys: Array, k: int) -> Array:
    """Returns the positions of each row's k smallest keys, in order. Ties go to the earlier."""
    if k and keys.shape[-1] > max(2 * k, _SHORT_ROW):
        limit = np.partition(keys, k - 1)[..., k - 1 : k]
        if not np.isnan(limit).any():
            chosen = keys <= limit
            if np.count_nonzero(chosen) > limit.size * k:
                ties = keys == limit
                room = k - (chosen ^ ties).sum(-1, keepdims=True)
                chosen ^= ties & (ties.cumsum(-1) > room)
            positions = np.flatnonzero(chosen).reshape(*keys.shape[:-1], k) % keys.shape[-1]
            order = np.take_along_axis(keys, positions, -1).argsort(stable=True)
            return np.take_along_axis(positions, order, -1)
    return keys.argsort(stable=True)[..., :k]


@ow.kernel("TopK")
@in_float32
def top_k(x: Array, *, k: int, index_type: Any = np.int32) -> tuple[Array, Array]:
    top_k_shape(x, k=k)
    fits = x.shape[-1] - 1 <= np.iinfo(np.dtype(index_type)).max
    require(fits, f"index_type cannot hold the positions in a row of {x.shape[-1]}")
    positions = _smallest(-x if x.dtype.kind == "f" else ~x, k)
    return np.take_along_axis(x, positions, -1), positions.astype(index_type)


@ow.shape_function("TopK")
def top_k_shape(x: Shaped, *, k: Size) -> tuple[Shape, Shape]:
    require_min_rank(x, "input", 1)
    if k is not None:
        require(k >= 0, f"k must not be negative, but is {k}")
        length = x.shape[-1] if x.shape else None
        require(length is None or k <= length, f"k is {k}, but the rows hold only {length}")
    shape = joined(part(x.shape, stop=-1), [k])
    return shape, shape


@ow.kernel("TopKV2")
def top_k_v2(x: Array, k: Array, *, index_type: ow.DType[Any]) -> Any:
    return top_k(x, k=scalar(k, "k"), index_type=index_type)


@ow.shape_function("TopKV2")
def top_k_v2_shape(x: Output, k: Output) -> tuple[Shape, Shape]:
    require_rank(k, "k", 0)
    value = ow.static_value(k)
    return top_k_shape(x, k=None if value is None else value.item())


def _row_starts(x: Output) -> Output:
    """Returns the flat position at which each row starts, in a shape that broadcasts to `x`."""
    shape = shape_of(x)
    rows = ops.range(0, ops.reduce_prod(shape[:-1], 0), 1)
    return ops.reshape(rows * shape[-1], ops.concat([shape[:-1], [1]], 0))


@ow.gradient("TopK", "TopKV2", zeros=False)
def top_k_gradient(op: ow.OpCall, dy: Output, _: Output | None) -> Gradients:
    x = op.inputs[0]
    positions = op.outputs[1].astype(np.int32) + _row_starts(x)
    flat = raw_ops.UnsortedSegmentSum(data=dy, segment_ids=positions, num_segments=ops.size(x))
    return to_first(op, ops.reshape(flat, shape_of(x)))


@ow.kernel("InTopK")
def in_top_k(predictions: Array, targets: Array, *, k: int) -> Any:
    in_top_k_shape(predictions, targets)
    found = (targets >= 0) & (targets < predictions.shape[1]) & np.isfinite(predictions).all(1)
    scores = np.zeros((len(targets), 1), predictions.dtype)
    scores[found, 0] = predictions[found, targets[found]]
    better = np.bitwise_count(np.packbits(predictions > scores, 1))  # Adding bools is slow.
    return found & (better.sum(1) < k)


@ow.kernel("InTopKV2")
def in_top_k_v2(predictions: Array, targets: Array, k: Array) -> Any:
    return in_top_k(predictions, targets, k=scalar(k, "k"))


@ow.shape_function("InTopK", "InTopKV2")
def in_top_k_shape(predictions: Shaped, targets: Shaped, *_: Output) -> Shape:
    rows = with_rank(predictions, "predictions", 2)[0], *with_rank(targets, "targets", 1)
    return (merge_sizes(*rows, what="the rows of predictions and targets"),)


ow.not_differentiable("InTopK", "InTopKV2")


@ow.kernel("NthElement")
@in_float32
def nth_element(x: Array, n: Array, *, reverse: bool) -> Array:
    nth_element_shape(x, n)
    require(0 <= n < x.shape[-1], f"n is {n}, but must be in [0, {x.shape[-1]})")
    position = ~int(n) if reverse else int(n)
    return np.partition(x, position)[..., position].copy()


@ow.shape_function("NthElement")
def nth_element_shape(x: Shaped, n: Shaped) -> Shape:
    require_min_rank(x, "input", 1)
    require_rank(n, "n", 0)
    return part(x.shape, stop=-1)


@ow.gradient("NthElement")
def nth_element_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    ties = ops.equal(op.inputs[0], op.outputs[0][..., None]).astype(dy.dtype)
    return ties / ops.reduce_sum(ties, -1, keepdims=True) * dy[..., None], None


@ow.kernel("IsotonicRegression")
def isotonic_regression(x: Array, *, output_dtype: ow.DType[Any]) -> tuple[Array, Array]:
    from scipy.optimize import isotonic_regression as fit

    isotonic_regression_shape(x)
    rows = x.astype(np.float64).reshape(math.prod(x.shape[:-1]), x.shape[-1])
    fitted = np.array([fit(row, increasing=False).x for row in rows if row.size]).reshape(x.shape)
    # SciPy joins runs that merely have equal means. TensorFlow ends a run wherever it is complete.
    surplus = (rows.reshape(x.shape) - fitted).cumsum(-1)
    ends = abs(surplus) <= _ROUNDING * abs(fitted).max(-1, keepdims=True, initial=1)
    ends |= np.diff(fitted, append=fitted[..., -1:]) != 0
    return fitted.astype(output_dtype), ends.cumsum(-1, np.int32) - ends


@ow.shape_function("IsotonicRegression")
def isotonic_regression_shape(x: Shaped) -> tuple[Shape, Shape]:
    require_min_rank(x, "input", 1)
    return x.shape, x.shape


@ow.gradient("IsotonicRegression", zeros=False)
def isotonic_regression_gradient(op: ow.OpCall, dy: Output, _: Output | None) -> Gradients:
    runs = op.outputs[1] + _row_starts(dy)
    totals, lengths = (
        ops.gather(raw_ops.UnsortedSegmentSum(terms, runs, ops.size(dy)), runs, axis=0)
        for terms in (dy, ops.ones_like(dy))
    )
    return [(totals / lengths).astype(op.inputs[0].dtype)]
