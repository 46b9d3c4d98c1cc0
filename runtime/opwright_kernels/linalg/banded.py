"""Systems and products with banded matrices.

Such a matrix is stored with one band a row, the highest first, and column r holds its row r.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.linalg._matrices import Matrices, each_matrix, matrices, square_solution_shape
from opwright_kernels.linalg._matrix_gradients import matrix_gradient_factors
from opwright_kernels.support.checks import Shaped, require
from opwright_kernels.support.gradients import Gradients, conjugate, shape_of, unbroadcast
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import merge, merge_sizes


def _system(bands: Shaped, name: str, count: int | None = None) -> Matrices:
    batch, found, size = matrices(bands, name)
    merge_sizes(found, count, what=f"the number of rows of {name} and of its bands")
    return Matrices(batch, size, size)


def _bands_of_outer(x: Output, y: Output, offsets: Output) -> Output:
    """Returns the bands of x yᴴ that lie the given distances above the diagonal."""
    size = shape_of(y)[-2]
    columns = offsets[:, None] + ops.range(0, size, 1)
    inside = ops.clip_by_value(columns, 0, size - 1)
    bands = ops.einsum("...rc,...brc->...br", x, ops.gather(conjugate(y), inside, axis=-2))
    return ops.where(ops.equal(columns, inside), bands, 0)


def _three_bands_of_outer(x: Output, y: Output) -> Output:
    return _bands_of_outer(x, y, ow.constant([1, 0, -1]))


def _adjoint_bands(above: Output, main: Output, below: Output) -> list[Output]:
    unused = ops.zeros_like(main[..., :1])
    new_above = ops.concat([below[..., 1:], unused], -1)
    new_below = ops.concat([unused, above[..., :-1]], -1)
    return [conjugate(band) for band in (new_above, main, new_below)]


def _three_rows(bands: Output) -> list[Output]:
    return [bands[..., row : row + 1, :] for row in range(3)]


@ow.kernel("BandedTriangularSolve")
@in_float32
def banded_solve(matrix: Array, rhs: Array, *, lower: bool, adjoint: bool) -> Array:
    banded_solve_shape(matrix, rhs)
    require(matrix.size and rhs.size, "matrix and rhs must not be empty")
    require(matrix[..., 0 if lower else -1, :].all(), "matrix is not invertible")
    solve: Any = get_lapack_funcs("tbtrs", [matrix])
    # Upside down, the bands are LAPACK's storage of the transpose.
    transposed = (matrix.conj() if adjoint else matrix)[..., ::-1, :]
    options = {"uplo": "U" if lower else "L", "trans": "N" if adjoint else "T"}
    return each_matrix(lambda bands, b: solve(bands, b, **options)[0], transposed, rhs)


@ow.shape_function("BandedTriangularSolve")
def banded_solve_shape(matrix: Shaped, rhs: Shaped) -> Shape:
    return square_solution_shape(_system(matrix, "matrix"), rhs, broadcasts=True)


@ow.gradient("BandedTriangularSolve")
def banded_solve_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    (matrix, rhs), lower, adjoint = op.inputs, op.attrs["lower"], op.attrs["adjoint"]
    d_rhs = ops.linalg.banded_triangular_solve(matrix, dy, lower=lower, adjoint=not adjoint)
    count = shape_of(matrix)[-2]
    offsets = ops.range(0, -count, -1) if lower else ops.range(count - 1, -1, -1)
    d_matrix = _bands_of_outer(*matrix_gradient_factors(op, d_rhs), offsets)
    return unbroadcast(d_matrix, matrix), unbroadcast(d_rhs, rhs)


@ow.kernel("TridiagonalSolve")
def tridiagonal_solve(
    diagonals: Array, rhs: Array, *, partial_pivoting: bool, perturb_singular: bool
) -> Array:
    tridiagonal_solve_shape(diagonals, rhs)
    require(partial_pivoting or not perturb_singular, "perturb_singular needs partial_pivoting")
    routines: Any = get_lapack_funcs(["gbtrf", "gbtrs"], [diagonals])
    factor, substitute = routines
    limits = np.finfo(rhs.dtype)

    def solve(bands: Array, b: Array) -> Array:
        lu, swaps, is_singular = factor(bands, 1, 1)
        if is_singular:
            if not perturb_singular:
                return np.full_like(b, np.nan)
            lu[2, lu[2] == 0] = max(limits.eps * np.abs(lu[:3]).max(), limits.tiny)
        solution: Array = substitute(lu, 1, 1, b, swaps)[0]
        return solution

    # LAPACK stores the bands by column, under a spare one that row swaps fill.
    stored = np.zeros((*diagonals.shape[:-2], 4, diagonals.shape[-1]), diagonals.dtype)
    stored[..., 1, 1:] = diagonals[..., 0, :-1]
    stored[..., 2, :] = diagonals[..., 1, :]
    stored[..., 3, :-1] = diagonals[..., 2, 1:]
    return each_matrix(solve, stored, rhs)


@ow.shape_function("TridiagonalSolve")
def tridiagonal_solve_shape(diagonals: Shaped, rhs: Shaped) -> Shape:
    return square_solution_shape(_system(diagonals, "diagonals", 3), rhs)


@ow.gradient("TridiagonalSolve")
def tridiagonal_solve_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    adjoint = ops.concat(_adjoint_bands(*_three_rows(op.inputs[0])), -2)
    d_rhs = ops.linalg.tridiagonal_solve(adjoint, dy, perturb_singular=op.attrs["perturb_singular"])
    return _three_bands_of_outer(*matrix_gradient_factors(op, d_rhs)), d_rhs


@ow.kernel("TridiagonalMatMul")
def tridiagonal_matmul(superdiag: Array, maindiag: Array, subdiag: Array, rhs: Array) -> Array:
    tridiagonal_matmul_shape(superdiag, maindiag, subdiag, rhs)
    product: Array = maindiag.mT * rhs
    product[..., :-1, :] += superdiag[..., :-1].mT * rhs[..., 1:, :]
    product[..., 1:, :] += subdiag[..., 1:].mT * rhs[..., :-1, :]
    return product


@ow.shape_function("TridiagonalMatMul")
def tridiagonal_matmul_shape(
    superdiag: Shaped, maindiag: Shaped, subdiag: Shaped, rhs: Shaped
) -> Shape:
    bands = {"superdiag": superdiag, "maindiag": maindiag, "subdiag": subdiag}
    return merge(*(square_solution_shape(_system(x, name, 1), rhs) for name, x in bands.items()))


@ow.gradient("TridiagonalMatMul")
def tridiagonal_matmul_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    above, main, below = _adjoint_bands(*op.inputs[:3])
    d_bands = _three_rows(_three_bands_of_outer(dy, op.inputs[3]))
    return *d_bands, ops.linalg.tridiagonal_matmul(above, main, below, dy)
