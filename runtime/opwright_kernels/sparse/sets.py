"""Ops on the sets, or the sequences, that lie along the last axis of a tensor."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.ragged._splits import of_similar_length, ranges, splits_of
from opwright_kernels.sparse._tensors import (
    Sparse,
    as_sparse,
    count_and_rank,
    distinct,
    offsets,
    require_ascending,
    require_inside,
    sparse_shapes,
    union,
)
from opwright_kernels.support.checks import require, require_min_rank
from opwright_kernels.support.shapes import Size, merge, merge_sizes, part, unknown_sizes

ow.not_differentiable("DenseToDenseSetOperation", "DenseToSparseSetOperation")
ow.not_differentiable("SparseToSparseSetOperation", "SetSize", "EditDistance")

_OPERATIONS: dict[str, Callable[[Array, Array], Array]] = {
    "a-b": lambda in_a, in_b: in_a & ~in_b,
    "b-a": lambda in_a, in_b: in_b & ~in_a,
    "intersection": np.logical_and,
    "union": np.logical_or,
}


def _rows(indices: Array, values: Array, shape: Array, prefix: str) -> Sparse:
    x = as_sparse(indices, values, shape, prefix)
    require(len(x.shape) >= 2, f"{prefix}shape must hold 2 sizes or more, but is {x.shape}")
    return x


def _sparse_sets(indices: Array, values: Array, shape: Array, name: str, ordered: bool) -> Sparse:
    x = _rows(indices, values, shape, f"{name}_")
    require_inside(indices, x.shape, f"{name}_indices")
    if ordered:
        require_ascending(indices, f"{name}_indices")
    return x


def _dense_sets(x: Array, name: str) -> Sparse:
    require_min_rank(x, name, 2)
    return Sparse(np.argwhere(np.ones(x.shape, bool)), x.ravel(), x.shape)


def _members(x: Sparse, codes: Array) -> Array:
    """Returns, for each value, the index of its set and then the code of the value."""
    return np.column_stack([x.indices[:, :-1], codes])


def _coded(a: Sparse, b: Sparse) -> tuple[Array, Array, Array]:
    """Returns the sorted values of both tensors, and the place in them of the values of each."""
    elements, codes = np.unique(np.concatenate([a.values, b.values]), return_inverse=True)
    return elements, codes[: len(a.values)], codes[len(a.values) :]


def _combined(a: Sparse, b: Sparse, operation: str) -> tuple[Array, ...]:
    choose = _OPERATIONS.get(operation.lower())
    if choose is None:
        raise ValueError(f'set_operation is "{operation}", but must be one of {list(_OPERATIONS)}')
    merge(a.shape[:-1], b.shape[:-1], what="the shapes of set1 and set2, but for the last size,")
    elements, a_codes, b_codes = _coded(a, b)
    members, *places = union(_members(a, a_codes), _members(b, b_codes))
    indices = members[choose(*(np.bincount(x, minlength=len(members)) > 0 for x in places))]
    values, lengths = elements[indices[:, -1]], np.bincount(distinct(indices[:, :-1])[1])
    indices[:, -1] = ranges(0, lengths)
    return Sparse(indices, values, (*a.shape[:-1], int(lengths.max(initial=0)))).outputs()


@ow.kernel("DenseToDenseSetOperation")
def dense_with_dense(a: Array, b: Array, *, set_operation: str) -> tuple[Array, ...]:
    return _combined(_dense_sets(a, "set1"), _dense_sets(b, "set2"), set_operation)


@ow.kernel("DenseToSparseSetOperation")
def dense_with_sparse(
    a: Array,
    indices: Array,
    values: Array,
    shape: Array,
    *,
    set_operation: str,
    validate_indices: bool,
) -> tuple[Array, ...]:
    b = _sparse_sets(indices, values, shape, "set2", validate_indices)
    return _combined(_dense_sets(a, "set1"), b, set_operation)


@ow.kernel("SparseToSparseSetOperation")
def sparse_with_sparse(*x: Array, set_operation: str, validate_indices: bool) -> tuple[Array, ...]:
    a = _sparse_sets(x[0], x[1], x[2], "set1", validate_indices)
    b = _sparse_sets(x[3], x[4], x[5], "set2", validate_indices)
    return _combined(a, b, set_operation)


def _result_shapes(*ranks: Size) -> tuple[Shape, ...]:
    return sparse_shapes(merge_sizes(*ranks, what="the ranks of set1 and set2"))


@ow.shape_function("DenseToDenseSetOperation")
def dense_with_dense_shapes(a: Output, b: Output) -> tuple[Shape, ...]:
    return _result_shapes(a.ndim, b.ndim)


@ow.shape_function("DenseToSparseSetOperation")
def dense_with_sparse_shapes(a: Output, *b: Output) -> tuple[Shape, ...]:
    return _result_shapes(a.ndim, count_and_rank(b[0], b[1], b[2], "set2_")[1])


@ow.shape_function("SparseToSparseSetOperation")
def sparse_with_sparse_shapes(*x: Output) -> tuple[Shape, ...]:
    a, b = count_and_rank(x[0], x[1], x[2], "set1_"), count_and_rank(x[3], x[4], x[5], "set2_")
    return _result_shapes(a[1], b[1])


@ow.kernel("SetSize")
def size(indices: Array, values: Array, shape: Array, *, validate_indices: bool) -> Array:
    x = _sparse_sets(indices, values, shape, "set", validate_indices)
    members, _ = distinct(_members(x, np.unique(values, return_inverse=True)[1]))
    outer = x.shape[:-1]
    counts = np.bincount(offsets(members[:, :-1], outer), minlength=math.prod(outer))
    return counts.astype(np.int32).reshape(outer)


@ow.shape_function("SetSize")
def size_shape(indices: Output, values: Output, shape: Output) -> Shape:
    count_and_rank(indices, values, shape, "set_")
    return part(ow.static_sizes(shape), 0, -1)


def _sequences(x: Sparse, groups: Array, count: int) -> tuple[Array, Callable[[Array], Array]]:
    """Returns the length of each sequence, and a function that gives some as rows, padded with
    anything.
    """
    lengths = np.bincount(groups, minlength=count)
    starts, items = splits_of(lengths), x.values[np.lexsort((x.indices[:, -1], groups))]
    return lengths, lambda rows: items.take(
        starts[rows, None] + np.arange(lengths[rows].max()), mode="clip"
    )


def _levenshtein(a: Array, a_lengths: Array, b: Array, b_lengths: Array) -> Array:
    """Returns the distance between each row of `a` and that of `b`, in one pass along `a`."""
    columns = np.arange(b.shape[1] + 1)
    costs, distances = np.tile(columns, (len(b), 1)), b_lengths.copy()
    for done, items in enumerate(a.T, 1):
        costs[:, 1:] = np.minimum(costs[:, 1:] + 1, costs[:, :-1] + (b != items[:, None]))
        costs[:, 0] = done
        # Insertions cost 1 a column, so with that taken off they are a running minimum.
        costs = np.minimum.accumulate(costs - columns, axis=1) + columns
        ends = a_lengths == done
        distances[ends] = costs[ends, b_lengths[ends]]
    return distances


@ow.kernel("EditDistance")
def edit_distance(*x: Array, normalize: bool) -> Array:
    a, b = _rows(x[0], x[1], x[2], "hypothesis_"), _rows(x[3], x[4], x[5], "truth_")
    merge_sizes(len(a.shape), len(b.shape), what="the ranks of hypothesis and truth")
    shape = tuple(map(max, a.shape[:-1], b.shape[:-1]))
    require(0 not in shape, f"hypothesis_shape and truth_shape hold no sequence: {shape}")
    pairs, a_groups, b_groups = union(a.indices[:, :-1], b.indices[:, :-1])
    require_inside(pairs, shape, "hypothesis_indices or truth_indices")
    a_lengths, a_rows = _sequences(a, a_groups, len(pairs))
    b_lengths, b_rows = _sequences(b, b_groups, len(pairs))
    distances = np.empty(len(pairs))
    for rows in of_similar_length(np.maximum(a_lengths, b_lengths)):
        distances[rows] = _levenshtein(a_rows(rows), a_lengths[rows], b_rows(rows), b_lengths[rows])
    result = np.zeros(math.prod(shape), np.float32)
    result[offsets(pairs, shape)] = distances / b_lengths if normalize else distances
    return result.reshape(shape)


@ow.shape_function("EditDistance")
def edit_distance_shape(*x: Output) -> Shape:
    a = count_and_rank(x[0], x[1], x[2], "hypothesis_")
    b = count_and_rank(x[3], x[4], x[5], "truth_")
    rank = merge_sizes(a[1], b[1], what="the ranks of hypothesis and truth")
    first, second = ow.static_value(x[2]), ow.static_value(x[5])
    if first is None or second is None:
        return part(unknown_sizes(rank), 0, -1)
    return tuple(np.maximum(first, second)[:-1].tolist())
