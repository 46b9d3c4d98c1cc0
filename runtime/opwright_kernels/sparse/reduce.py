"""Reductions and the softmax over the values that a sparse tensor stores."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._segments import combine_rows, sum_rows
from opwright_kernels.sparse._tensors import (
    Sparse,
    as_sparse,
    count_and_rank,
    distinct,
    offsets,
    require_inside,
    sparse_shapes,
)
from opwright_kernels.support.checks import axis_of, require, require_rank
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.numbers import extremes, in_float32

Fold = Callable[[Array, Array, int], Array]


def _max_rows(values: Array, groups: Array, count: int) -> Array:
    return combine_rows(np.maximum, values, groups, count, extremes(values)[0])


def _reduced_axes(axes: Array, rank: int) -> set[int]:
    require_rank(axes, "reduction_axes", 0, 1)
    return {axis_of(axis, rank, "reduction_axes") for axis in axes.ravel().tolist()}


def _without(shape: tuple[Any, ...], axes: set[int], keep_dims: bool) -> tuple[Any, ...]:
    return tuple(1 if i in axes else n for i, n in enumerate(shape) if keep_dims or i not in axes)


def _reduced(fold: Fold, x: Sparse, reduction_axes: Array, keep_dims: bool) -> Sparse:
    axes = _reduced_axes(reduction_axes, len(x.shape))
    is_kept = np.array([axis not in axes for axis in range(len(x.shape))], bool)
    indices, groups = distinct(x.indices * is_kept if keep_dims else x.indices[:, is_kept])
    return Sparse(indices, fold(x.values, groups, len(indices)), _without(x.shape, axes, keep_dims))


def _register(name: str, fold: Fold) -> None:
    @ow.kernel(f"{name}Sparse")
    def to_sparse(
        indices: Array, values: Array, shape: Array, axes: Array, *, keep_dims: bool
    ) -> tuple[Array, ...]:
        x = as_sparse(indices, values, shape, "input_")
        return _reduced(fold, x, axes, keep_dims).outputs()

    @ow.kernel(name)
    def to_dense(
        indices: Array, values: Array, shape: Array, axes: Array, *, keep_dims: bool
    ) -> Array:
        y = _reduced(fold, as_sparse(indices, values, shape, "input_"), axes, keep_dims)
        require_inside(y.indices, y.shape, "input_indices, once reduced,")
        dense = np.zeros(math.prod(y.shape), values.dtype)
        dense[offsets(y.indices, y.shape)] = y.values
        return dense.reshape(y.shape)


_register("SparseReduceSum", sum_rows)
_register("SparseReduceMax", _max_rows)
ow.not_differentiable("SparseReduceMax", "SparseReduceSumSparse", "SparseReduceMaxSparse")


@ow.shape_function("SparseReduceSum", "SparseReduceMax")
def dense_shape(
    indices: Output, values: Output, shape: Output, axes: Output, *, keep_dims: bool
) -> Shape:
    count_and_rank(indices, values, shape, "input_")
    if (sizes := ow.static_sizes(shape)) is None or (known := ow.static_value(axes)) is None:
        return None
    return _without(sizes, _reduced_axes(known, len(sizes)), keep_dims)


@ow.shape_function("SparseReduceSumSparse", "SparseReduceMaxSparse")
def reduced_sparse_shapes(
    indices: Output, values: Output, shape: Output, axes: Output, *, keep_dims: bool
) -> tuple[Shape, ...]:
    sizes = dense_shape(indices, values, shape, axes, keep_dims=keep_dims)
    return sparse_shapes(None if sizes is None else len(sizes))


@ow.gradient("SparseReduceSum")
def sum_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    indices, _, shape, axes = op.inputs
    rank = ops.size(shape)
    is_reduced = ops.reduce_any(
        ops.equal(ops.reshape(axes, [-1, 1]) % rank, ops.range(0, rank, 1)), 0
    )
    with_kept_axes = ops.reshape(dy, ops.where(is_reduced, 1, shape))
    return None, ops.gather_nd(with_kept_axes, ops.where(is_reduced, 0, indices)), None, None


@ow.kernel("SparseSoftmax")
@in_float32
def softmax(indices: Array, values: Array, shape: Array) -> Array:
    x = as_sparse(indices, values, shape, "sp_").sorted()
    require(len(x.shape) >= 2, f"sp_shape must hold 2 sizes or more, but is {x.shape}")
    rows, groups = distinct(x.indices[:, :-1])
    powers: Array = np.exp(x.values - _max_rows(x.values, groups, len(rows))[groups])
    powers /= sum_rows(powers, groups, len(rows))[groups]
    return powers


@ow.shape_function("SparseSoftmax")
def softmax_shape(indices: Output, values: Output, shape: Output) -> Shape:
    return count_and_rank(indices, values, shape, "sp_")[:1]


@ow.gradient("SparseSoftmax")
def softmax_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    (indices, _, shape), y = op.inputs, op.outputs[0]
    count = ops.size(y)
    ordered, origins = ops.sparse.reorder(indices, ops.range(0, count, 1), shape)
    _, groups = ops.unique_slices(ordered[:, :-1], [0])
    totals = ops.gather(ops.math.unsorted_segment_sum(dy * y, groups, count), groups, axis=0)
    return None, ops.math.unsorted_segment_sum((dy - totals) * y, origins, count), None
