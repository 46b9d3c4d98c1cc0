"""Ops that give each empty row of a sparse or ragged tensor one entry."""

from __future__ import annotations

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._segments import given_count, known_given_count, sum_rows
from opwright_kernels.sparse._tensors import count_and_rank
from opwright_kernels.support.checks import require, require_indices, require_rank
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.shapes import merge_sizes, with_rank


def _filled(
    indices: Array, values: Array, row_count: int, default: Array, name: str
) -> tuple[Array, Array, Array, Array]:
    require_rank(default, "default_value", 0)
    rows = np.ascontiguousarray(indices[:, 0])
    require_indices(rows, row_count, name)
    is_empty = np.bincount(rows, minlength=row_count) == 0
    places = np.arange(len(rows), dtype=np.int64)
    if (rows[:-1] > rows[1:]).any():
        places[np.argsort(rows, kind="stable")] = places.copy()
    elif not is_empty.any():
        return indices, values, is_empty, places
    places += is_empty.cumsum()[rows]
    all_rows = np.sort(np.concatenate([rows, np.flatnonzero(is_empty)]), kind="stable")
    all_indices = np.zeros((len(all_rows), indices.shape[1]), np.int64)
    all_values = np.full(len(all_rows), default, values.dtype)
    all_indices[:, 0] = all_rows
    all_indices[places], all_values[places] = indices, values
    return all_indices, all_values, is_empty, places


@ow.kernel("SparseFillEmptyRows")
def fill_sparse(indices: Array, values: Array, shape: Array, default: Array) -> tuple[Array, ...]:
    require(count_and_rank(indices, values, shape)[1], "dense_shape must not be empty")
    row_count = given_count(shape[0, ...], "dense_shape[0]")
    return _filled(indices, values, row_count, default, "the first column of indices")


@ow.shape_function("SparseFillEmptyRows")
def fill_sparse_shapes(
    indices: Output, values: Output, shape: Output, default: Output
) -> tuple[Shape, ...]:
    count, rank = count_and_rank(indices, values, shape)
    return (None, rank), (None,), (ow.static_sizes(shape) or (None,))[:1], (count,)


@ow.kernel("RaggedFillEmptyRows")
def fill_ragged(rows: Array, values: Array, nrows: Array, default: Array) -> tuple[Array, ...]:
    require_rank(rows, "value_rowids", 1)
    require_rank(values, "values", 1)
    merge_sizes(len(rows), len(values), what="the lengths of value_rowids and values")
    row_count = given_count(nrows, "nrows")
    indices, *others = _filled(rows[:, None], values, row_count, default, "value_rowids")
    return indices[:, 0], *others


@ow.shape_function("RaggedFillEmptyRows")
def fill_ragged_shapes(
    rows: Output, values: Output, nrows: Output, default: Output
) -> tuple[Shape, ...]:
    row_count = known_given_count(nrows, "nrows")
    return (None,), (None,), (row_count,), with_rank(rows, "value_rowids", 1)


@ow.gradient("SparseFillEmptyRows", "RaggedFillEmptyRows")
def fill_gradient(op: ow.OpCall, _: Output, dy: Output, *__: Output) -> Gradients:
    d_values, d_default = ops.sparse.fill_empty_rows_grad(op.outputs[3], dy)
    return None, d_values, None, d_default


@ow.kernel("SparseFillEmptyRowsGrad", "RaggedFillEmptyRowsGrad")
def fill_grad(places: Array, dy: Array) -> tuple[Array, Array]:
    require_rank(places, "reverse_index_map", 1)
    require_rank(dy, "grad_values", 1)
    require_indices(places, len(dy), "reverse_index_map")
    of_default = np.delete(dy, places)
    return dy[places], sum_rows(of_default, np.zeros(len(of_default), np.intp), 1).reshape(())


@ow.shape_function("SparseFillEmptyRowsGrad", "RaggedFillEmptyRowsGrad")
def fill_grad_shapes(places: Output, dy: Output) -> tuple[Shape, Shape]:
    return with_rank(places, "reverse_index_map", 1), ()


ow.not_differentiable("SparseFillEmptyRowsGrad", "RaggedFillEmptyRowsGrad")
