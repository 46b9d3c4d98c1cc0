"""Sparse tensors: a matrix of indices, the value at each, and the dense shape.

Nothing here takes time or memory in proportion to the dense shape.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from opwright import Array, Shape
from opwright_kernels.support.checks import Shaped, require, sizes
from opwright_kernels.support.shapes import Size, merge_sizes, with_rank


class Sparse(NamedTuple):
    indices: Array
    values: Array
    shape: tuple[int, ...]

    def outputs(self) -> tuple[Array, Array, Array]:
        return self.indices, self.values, np.array(self.shape, np.int64)

    def selected(self, entries: Array) -> Sparse:
        return Sparse(self.indices[entries], self.values[entries], self.shape)

    def sorted(self) -> Sparse:
        ranks = keys(self.indices)
        is_sorted = (ranks[:-1] <= ranks[1:]).all()
        return self if is_sorted else self.selected(np.argsort(ranks, kind="stable"))


def count_and_rank(
    indices: Shaped, values: Shaped, shape: Shaped, prefix: str = ""
) -> tuple[Size, Size]:
    """Checks that three inputs, whose names share a prefix, make up a sparse tensor."""
    count, rank = with_rank(indices, f"{prefix}indices", 2)
    (value_count,) = with_rank(values, f"{prefix}values", 1)
    (size_count,) = with_rank(shape, f"{prefix}shape", 1)
    return (
        merge_sizes(count, value_count, what=f"the lengths of {prefix}indices and {prefix}values"),
        merge_sizes(rank, size_count, what=f"the ranks in {prefix}indices and {prefix}shape"),
    )


def as_sparse(indices: Array, values: Array, shape: Array, prefix: str = "") -> Sparse:
    count_and_rank(indices, values, shape, prefix)
    return Sparse(indices, values, sizes(shape, f"{prefix}shape"))


def sparse_shapes(rank: Size, count: Size = None) -> tuple[Shape, Shape, Shape]:
    """Returns the shapes of the three outputs that make up a sparse tensor."""
    return (count, rank), (count,), (rank,)


def require_inside(indices: Array, shape: tuple[int, ...], name: str = "indices") -> None:
    if (outside := (indices < 0) | (indices >= np.array(shape, np.int64))).any():
        culprit = indices[outside.any(1).argmax()].tolist()
        raise ValueError(f"{name} holds {culprit}, which is outside the shape {shape}")


def require_ascending(indices: Array, name: str = "indices") -> None:
    if (steps := np.diff(keys(indices))).min(initial=1) <= 0:
        at = int((steps <= 0).argmax())
        fault = "is repeated" if steps[at] == 0 else "is out of order; sort with sparse.reorder"
        raise ValueError(f"{name}[{at + 1}] = {indices[at + 1].tolist()} {fault}")


def strides(shape: tuple[int, ...]) -> Array:
    require(math.prod(filter(None, shape)) < 2**63, f"the shape {shape} has too many elements")
    return np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], np.int64)


def offsets(indices: Array, shape: tuple[int, ...]) -> Array:
    """Returns where each index lies in the flattened dense tensor."""
    return np.asarray(indices @ strides(shape))


def keys(indices: Array) -> Array:
    """Returns one integer for each index. They compare as the indices do in row-major order."""
    if not indices.size:
        return np.zeros(len(indices), np.int64)
    spans = tuple(int(column.max()) + 1 for column in indices.T)
    if indices.min() >= 0 and math.prod(spans) < 2**63:
        return offsets(indices, spans)
    return np.unique(indices, axis=0, return_inverse=True)[1].ravel()


def distinct(indices: Array) -> tuple[Array, Array]:
    """Returns the different indices in row-major order, and for each given one its place among
    them.
    """
    _, first, places = np.unique(keys(indices), return_index=True, return_inverse=True)
    return indices[first], places


def union(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Applies `distinct` to two matrices of indices, and returns the places of each apart."""
    indices, places = distinct(np.concatenate([first, second]))
    return indices, places[: len(first)], places[len(first) :]


def values_at(wanted: Array, indices: Array, values: Array) -> Array:
    """Looks indices up among stored ones. Those that are not there have the value 0."""
    both, wanted_places, places = union(wanted, indices)
    table = np.zeros(len(both), values.dtype)
    table[places] = values
    found: Array = table[wanted_places]
    return found
