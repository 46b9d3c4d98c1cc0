"""Batches of matrices, for the kernels and shape functions of linear algebra."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright import Array, Shape
from opwright_kernels.support.checks import Shaped, require_min_rank
from opwright_kernels.support.shapes import Size, broadcast, joined, merge, merge_sizes

_SMALL_TRIANGLE = 32


class Matrices(NamedTuple):
    """Reads a shape as that of a batch of matrices."""

    batch: Shape
    rows: Size
    columns: Size

    @property
    def shorter(self) -> Size:
        return None if self.rows is None or self.columns is None else min(self.rows, self.columns)

    def shaped(self, *sizes: Size) -> Shape:
        """Returns the shape of a tensor with the same batch."""
        return joined(self.batch, sizes)


def matrices(x: Shaped, name: str = "input") -> Matrices:
    require_min_rank(x, name, 2)
    shape = x.shape
    return Matrices(None, None, None) if shape is None else Matrices(shape[:-2], *shape[-2:])


def squares(x: Shaped, name: str = "input") -> Matrices:
    batch, rows, columns = matrices(x, name)
    size = merge_sizes(rows, columns, what=f"the numbers of rows and of columns of {name}")
    return Matrices(batch, size, size)


def square_shape(x: Shaped) -> Shape:
    """Gives the output shape of an op from square matrices to others of their size."""
    found = squares(x)
    return found.shaped(found.rows, found.rows)


def solution_shape(system: Matrices, rhs: Shaped, *, broadcasts: bool = False) -> Shape:
    """Returns the shape of x in `system @ x = rhs`."""
    batch, rows, columns = matrices(rhs, "rhs")
    merge_sizes(system.rows, rows, what="the numbers of rows of the matrix and of rhs")
    if broadcasts:
        batch = broadcast(system.batch, batch)
    else:
        batch = merge(system.batch, batch, what="the batch shapes of the matrix and of rhs")
    return joined(batch, (system.columns, columns))


def square_solution_shape(system: Matrices, rhs: Shaped, *, broadcasts: bool = False) -> Shape:
    size = matrices(rhs, "rhs").rows if system.rows is None else system.rows
    return solution_shape(Matrices(system.batch, size, size), rhs, broadcasts=broadcasts)


def hermitian_transpose(x: Array) -> Array:
    return x.mT.conj() if x.dtype.kind == "c" else x.mT


def finite_only(x: Array) -> tuple[Array, Array]:
    """Returns `x` with zeros for each matrix that is not finite, and a mask of the finite ones.

    For one such matrix, LAPACK's SVD would fail the whole batch.
    """
    is_finite = np.asarray(np.isfinite(x).all((-2, -1), keepdims=True))
    return np.where(is_finite, x, 0), is_finite


def each_matrix(function: Callable[..., Any], *batches: Array) -> Array:
    """Applies a function whose result is shaped like its last matrix. The batches broadcast."""
    batch = np.broadcast_shapes(*(x.shape[:-2] for x in batches))
    results = np.empty(batch + batches[-1].shape[-2:], batches[-1].dtype)
    spread = [np.broadcast_to(x, batch + x.shape[-2:]) for x in batches]
    for at in np.ndindex(batch) if results.size else ():
        results[at] = function(*(x[at] for x in spread))
    return results


def substitute(triangles: Array, rhs: Array, *, lower: bool) -> Array:
    """Solves triangular systems. A zero on a diagonal gives infinities, and no error."""
    if lower:
        upper, reversed_rhs = triangles[..., ::-1, ::-1], rhs[..., ::-1, :]
        return np.ascontiguousarray(substitute(upper, reversed_rhs, lower=False)[..., ::-1, :])
    return _substitute_backwards(np.triu(triangles), rhs)


def _substitute_backwards(upper: Array, rhs: Array) -> Array:
    """Solves upper triangular systems by halving them, since NumPy has no triangular solver."""
    size, half = upper.shape[-1], upper.shape[-1] // 2
    if size == 1:
        return np.asarray(rhs / upper)
    if size <= _SMALL_TRIANGLE and upper.diagonal(0, -2, -1).all() and np.isfinite(upper).all():
        return np.linalg.solve(upper, rhs)
    bottom = _substitute_backwards(upper[..., half:, half:], rhs[..., half:, :])
    rest = rhs[..., :half, :] - upper[..., :half, half:] @ bottom
    return np.concatenate([_substitute_backwards(upper[..., :half, :half], rest), bottom], -2)
