"""Ops that count integers row by row, where the input or the result is not dense."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.math._segments import given_count, known_given_count, sum_rows
from opwright_kernels.ragged._splits import lengths_of, rows_of
from opwright_kernels.sparse._tensors import (
    Sparse,
    as_sparse,
    count_and_rank,
    distinct,
    require_inside,
    sparse_shapes,
)
from opwright_kernels.support.checks import require, require_indices, require_rank
from opwright_kernels.support.shapes import Size, with_rank


class _Items(NamedTuple):
    """Holds integers, the row that each is in, and the number of rows: `()` for a lone vector."""

    values: Array
    rows: Array
    batch: tuple[int, ...]

    def below(self, limit: int | None, weights: Array) -> tuple[Array, Array, Array]:
        """Returns the row, value and weight of each item that is counted."""
        require(
            weights.shape == self.values.shape or not weights.size,
            f"weights must be empty or of shape {self.values.shape}, not {weights.shape}",
        )
        values = self.values.ravel().astype(np.int64)
        require(values.min(initial=0) >= 0, "values must not hold negative integers")
        weights = weights.ravel() if weights.size else np.ones(len(values), weights.dtype)
        kept = slice(None) if limit is None else values < limit
        return self.rows[kept], values[kept], weights[kept]


def _dense_items(values: Array) -> _Items:
    require_rank(values, "values", 1, 2)
    return _Items(values, np.arange(values.size) // values.shape[-1], values.shape[:-1])


def _sparse_items(indices: Array, values: Array, dense_shape: Array) -> _Items:
    shape = as_sparse(indices, values, dense_shape).shape
    require(shape, "dense_shape must not be empty")
    if len(shape) == 1:
        return _Items(values, np.zeros(len(values), np.int64), ())
    require_indices(indices[:, 0], shape[0], "the first column of indices")
    return _Items(values, indices[:, 0], shape[:1])


def _sparse_items_inside(indices: Array, values: Array, dense_shape: Array) -> _Items:
    require_inside(indices, as_sparse(indices, values, dense_shape).shape)
    return _sparse_items(indices, values, dense_shape)


def _ragged_items(splits: Array, values: Array) -> _Items:
    lengths = lengths_of(splits, values.size, "splits")
    return _Items(values, rows_of(lengths), lengths.shape)


def _bincount(read: Callable[..., _Items]) -> Callable[..., Array]:
    def kernel(*inputs: Array, binary_output: bool) -> Array:
        items, size = read(*inputs[:-2]), given_count(inputs[-2], "size")
        rows, values, weights = items.below(size, inputs[-1])
        bins = np.zeros((*items.batch, size), weights.dtype)
        if binary_output:
            bins.ravel()[rows * size + values] = 1
        else:
            np.add.at(bins.ravel(), rows * size + values, weights)
        return bins

    return kernel


def _sparse_count(read: Callable[..., _Items]) -> Callable[..., tuple[Array, ...]]:
    def kernel(
        *inputs: Array, minlength: int, maxlength: int, binary_output: bool
    ) -> tuple[Array, ...]:
        items, limit = read(*inputs[:-1]), None if maxlength < 0 else maxlength
        require(items.batch != (0,), "there must be at least one row of values")
        rows, values, weights = items.below(limit, inputs[-1])
        indices, places = distinct(np.stack([rows, values] if items.batch else [values], 1))
        totals = sum_rows(weights, places, len(indices))
        size = max(int(values.max(initial=0)) + 1, minlength) if limit is None else limit
        require(size < 2**63, "values holds an integer that is too large to have a bin")
        counts = np.ones_like(totals) if binary_output else totals
        return Sparse(indices, counts, (*items.batch, size)).outputs()

    return kernel


ow.kernel("SparseBincount")(_bincount(_sparse_items))
ow.kernel("RaggedBincount")(_bincount(_ragged_items))
ow.kernel("DenseCountSparseOutput")(_sparse_count(_dense_items))
ow.kernel("SparseCountSparseOutput")(_sparse_count(_sparse_items_inside))
ow.kernel("RaggedCountSparseOutput")(_sparse_count(_ragged_items))
ow.not_differentiable("SparseBincount", "RaggedBincount", "DenseCountSparseOutput")
ow.not_differentiable("SparseCountSparseOutput", "RaggedCountSparseOutput")


def _result_rank(indices: Output, values: Output, shape: Output) -> Size:
    rank = count_and_rank(indices, values, shape)[1]
    return None if rank is None else min(rank, 2)


@ow.shape_function("SparseBincount")
def sparse_bincount_shape(
    indices: Output, values: Output, shape: Output, size: Output, weights: Output
) -> Shape:
    bins = known_given_count(size, "size")
    if not (rank := _result_rank(indices, values, shape)):
        return None
    return *(ow.static_sizes(shape) or (None,))[: rank - 1], bins


@ow.shape_function("RaggedBincount")
def ragged_bincount_shape(splits: Output, values: Output, size: Output, weights: Output) -> Shape:
    (count,) = with_rank(splits, "splits", 1)
    return count - 1 if count else None, known_given_count(size, "size")


@ow.shape_function("DenseCountSparseOutput")
def dense_count_shapes(values: Output, weights: Output) -> tuple[Shape, ...]:
    require_rank(values, "values", 1, 2)
    return sparse_shapes(values.ndim)


@ow.shape_function("SparseCountSparseOutput")
def sparse_count_shapes(
    indices: Output, values: Output, shape: Output, weights: Output
) -> tuple[Shape, ...]:
    return sparse_shapes(_result_rank(indices, values, shape))


@ow.shape_function("RaggedCountSparseOutput")
def ragged_count_shapes(splits: Output, values: Output, weights: Output) -> tuple[Shape, ...]:
    return sparse_shapes(2)
