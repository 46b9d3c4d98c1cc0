"""Reductions of sparse tensors."""

from __future__ import annotations

import numpy as np

from opwright import Input, Output
from opwright_functions._types import NumberT, RealT
from opwright_ops import SparseReduceMaxSparseResult, SparseReduceSumSparseResult, raw_ops


def reduce_sum(
    input_indices: Input[np.int64],
    input_values: Input[NumberT],
    input_shape: Input[np.int64],
    reduction_axes: Input[np.int32],
    *,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[NumberT]:
    """Adds up a sparse tensor along some axes, and gives a dense one.

    Args:
        input_indices: The position of each value, as the rows of a matrix.
        input_values: The values, a vector.
        input_shape: The dense shape.
        reduction_axes: An axis or a vector of axes.
        keepdims: Whether the reduced axes stay, with size 1.
        name: A name for the node, in a graph.
    """
    return raw_ops.SparseReduceSum(
        input_indices, input_values, input_shape, reduction_axes, keep_dims=keepdims, name=name
    )


def reduce_max(
    input_indices: Input[np.int64],
    input_values: Input[RealT],
    input_shape: Input[np.int64],
    reduction_axes: Input[np.int32],
    *,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[RealT]:
    """Finds the highest stored values, as `sparse.reduce_sum` adds. Where none is, it gives 0."""
    return raw_ops.SparseReduceMax(
        input_indices, input_values, input_shape, reduction_axes, keep_dims=keepdims, name=name
    )


def reduce_sum_sparse(
    input_indices: Input[np.int64],
    input_values: Input[NumberT],
    input_shape: Input[np.int64],
    reduction_axes: Input[np.int32],
    *,
    keepdims: bool = False,
    name: str | None = None,
) -> SparseReduceSumSparseResult[NumberT]:
    """Does as `sparse.reduce_sum`, and gives the parts of a sparse tensor."""
    return raw_ops.SparseReduceSumSparse(
        input_indices, input_values, input_shape, reduction_axes, keep_dims=keepdims, name=name
    )


def reduce_max_sparse(
    input_indices: Input[np.int64],
    input_values: Input[RealT],
    input_shape: Input[np.int64],
    reduction_axes: Input[np.int32],
    *,
    keepdims: bool = False,
    name: str | None = None,
) -> SparseReduceMaxSparseResult[RealT]:
    """Does as `sparse.reduce_max`, and gives the parts of a sparse tensor."""
    return raw_ops.SparseReduceMaxSparse(
        input_indices, input_values, input_shape, reduction_axes, keep_dims=keepdims, name=name
    )


ENDPOINTS = {
    reduce_sum: ["sparse.reduce_sum"],
    reduce_max: ["sparse.reduce_max"],
    reduce_sum_sparse: ["sparse.reduce_sum_sparse"],
    reduce_max_sparse: ["sparse.reduce_max_sparse"],
}
