"""Sums of picked rows by segment, as embeddings of bags of ids need them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._elementwise import Kernel
from opwright_kernels.math._segments import (
    divided,
    given_count,
    known_given_count,
    known_sorted_count,
    sorted_count,
    sum_picked_rows,
)
from opwright_kernels.support.checks import Shaped, require_indices, require_min_rank, require_rank
from opwright_kernels.support.gradients import Gradients, shape_of, to_first
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import joined, merge, part


def _row_shape(data: Shaped, indices: Shaped, segment_ids: Shaped, name: str) -> Shape:
    require_min_rank(data, name, 1)
    require_rank(indices, "indices", 1)
    require_rank(segment_ids, "segment_ids", 1)
    merge(indices.shape, segment_ids.shape, what="the shapes of indices and segment_ids")
    return part(data.shape, 1)


def _scaled(rows: Array, segment_ids: Array, divisor: Kernel | None) -> Array:
    """Divides each segment's row by a function of the segment's size."""
    if divisor is None:
        return rows
    return divided(rows, divisor(np.bincount(segment_ids, minlength=len(rows)).clip(1)))


def _forward(divisor: Kernel | None) -> Kernel:
    def kernel(data: Array, indices: Array, segment_ids: Array, *num_segments: Array) -> Array:
        _row_shape(data, indices, segment_ids, "data")
        require_indices(indices, len(data))
        count = sorted_count(segment_ids)
        if num_segments:
            count = given_count(num_segments[0], "num_segments")
            require_indices(segment_ids, count, "segment_ids")
        totals = sum_picked_rows(data, indices, segment_ids, count)
        return _scaled(totals, segment_ids, divisor).astype(data.dtype, copy=False)

    return kernel


def forward_shape(data: Output, indices: Output, ids: Output, *num_segments: Output) -> Shape:
    row = _row_shape(data, indices, ids, "data")
    if num_segments:
        return joined([known_given_count(num_segments[0], "num_segments")], row)
    return joined([known_sorted_count(ids)], row)


def _segment_gradients(
    grad: Array, indices: Array, ids: Array, rows: int, divisor: Kernel | None
) -> Array:
    """Returns, for each segment, the gradient of each row that it picks from the data."""
    _row_shape(grad, indices, ids, "grad")
    require_indices(indices, rows)
    require_indices(ids, len(grad), "segment_ids")
    return _scaled(grad, ids, divisor)


def _backward(divisor: Kernel | None) -> Kernel:
    def kernel(grad: Array, indices: Array, segment_ids: Array, output_dim0: Array) -> Array:
        rows = given_count(output_dim0, "output_dim0")
        shares = _segment_gradients(grad, indices, segment_ids, rows, divisor)
        return sum_picked_rows(shares, segment_ids, indices, rows)

    return in_float32(kernel)


def backward_shape(grad: Output, indices: Output, ids: Output, output_dim0: Output) -> Shape:
    rows = known_given_count(output_dim0, "output_dim0")
    return joined([rows], _row_shape(grad, indices, ids, "grad"))


def _compact_backward(divisor: Kernel | None) -> Kernel:
    def kernel(grad: Array, indices: Array, ids: Array, dim0: Array) -> tuple[Array, Array]:
        rows = given_count(dim0, "dense_output_dim0")
        shares = _segment_gradients(grad, indices, ids, rows, divisor)
        distinct, positions = np.unique(indices, return_inverse=True)
        return sum_picked_rows(shares, ids, positions, len(distinct)), distinct

    return in_float32(kernel)


def compact_backward_shape(
    grad: Output, indices: Output, ids: Output, dim0: Output
) -> tuple[Shape, Shape]:
    require_rank(dim0, "dense_output_dim0", 0)
    return joined([None], _row_shape(grad, indices, ids, "grad")), (None,)


def _register(name: str, divisor: Kernel | None, backward: Callable[..., Output]) -> None:
    def gradient(op: ow.OpCall, dy: Output) -> Gradients:
        data, indices, segment_ids = op.inputs[:3]
        return to_first(op, backward(dy, indices, segment_ids, shape_of(data)[0]))

    forward = (name, f"{name}WithNumSegments")
    ow.kernel(*forward)(_forward(divisor))
    ow.shape_function(*forward)(forward_shape)
    ow.gradient(*forward)(gradient)
    ow.kernel(f"{name}Grad")(_backward(divisor))
    ow.shape_function(f"{name}Grad")(backward_shape)
    ow.kernel(f"{name}GradV2")(_compact_backward(divisor))
    ow.shape_function(f"{name}GradV2")(compact_backward_shape)


_register("SparseSegmentSum", None, ops.sparse.segment_sum_grad)
_register("SparseSegmentMean", lambda sizes: sizes, ops.sparse.segment_mean_grad)
_register("SparseSegmentSqrtN", np.sqrt, ops.sparse.segment_sqrt_n_grad)
