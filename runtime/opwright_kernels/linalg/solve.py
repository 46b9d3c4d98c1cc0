"""Inverses and dense linear systems."""

from __future__ import annotations

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.linalg._matrices import (
    finite_only,
    hermitian_transpose,
    matrices,
    solution_shape,
    square_shape,
    square_solution_shape,
    squares,
    substitute,
)
from opwright_kernels.linalg._matrix_gradients import (
    adjoint_of,
    dot,
    identity_like,
    inner,
    matrix_gradient_factors,
    outer,
    triangle,
)
from opwright_kernels.support.checks import Shaped, require, require_rank, scalar
from opwright_kernels.support.gradients import Gradients, shape_of, unbroadcast
from opwright_kernels.support.numbers import in_float32


def _solved(matrix: Array, rhs: Array, name: str, adjoint: bool) -> Array:
    if not rhs.size:
        return rhs
    require(not np.isnan(matrix).any(), f"{name} is not invertible, as it holds NaN")
    try:
        return np.linalg.solve(hermitian_transpose(matrix) if adjoint else matrix, rhs)
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} is not invertible") from None


@ow.kernel("MatrixInverse")
@in_float32
def inverse(x: Array, *, adjoint: bool) -> Array:
    squares(x)
    identity = np.broadcast_to(np.eye(x.shape[-1], dtype=x.dtype), x.shape)
    return _solved(x, identity, "input", adjoint)


ow.shape_function("MatrixInverse")(square_shape)


@ow.gradient("MatrixInverse")
def inverse_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    y = op.outputs[0]
    dx = -inner(y, outer(dy, y))
    return [adjoint_of(dx) if op.attrs["adjoint"] else dx]


@ow.kernel("MatrixSolve")
@in_float32
def solve(matrix: Array, rhs: Array, *, adjoint: bool) -> Array:
    solve_shape(matrix, rhs)
    return _solved(matrix, rhs, "matrix", adjoint)


@ow.shape_function("MatrixSolve")
def solve_shape(matrix: Shaped, rhs: Shaped) -> Shape:
    return square_solution_shape(squares(matrix, "matrix"), rhs)


@ow.gradient("MatrixSolve")
def solve_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    d_rhs = ops.linalg.solve(op.inputs[0], dy, adjoint=not op.attrs["adjoint"])
    return outer(*matrix_gradient_factors(op, d_rhs)), d_rhs


@ow.kernel("MatrixTriangularSolve")
@in_float32
def triangular_solve(matrix: Array, rhs: Array, *, lower: bool, adjoint: bool) -> Array:
    triangular_solve_shape(matrix, rhs)
    return substitute(
        hermitian_transpose(matrix) if adjoint else matrix, rhs, lower=lower ^ adjoint
    )


@ow.shape_function("MatrixTriangularSolve")
def triangular_solve_shape(matrix: Shaped, rhs: Shaped) -> Shape:
    return square_solution_shape(squares(matrix, "matrix"), rhs, broadcasts=True)


@ow.gradient("MatrixTriangularSolve")
def triangular_solve_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    (matrix, rhs), lower = op.inputs, op.attrs["lower"]
    d_rhs = ops.linalg.triangular_solve(matrix, dy, lower=lower, adjoint=not op.attrs["adjoint"])
    d_matrix = triangle(outer(*matrix_gradient_factors(op, d_rhs)), lower=lower)
    return unbroadcast(d_matrix, matrix), unbroadcast(d_rhs, rhs)


def _solve_gram(gram: Array, rhs: Array, l2: float) -> Array:
    try:
        factor = np.linalg.cholesky(gram + l2 * np.eye(gram.shape[-1], dtype=gram.dtype))
    except np.linalg.LinAlgError:
        raise ValueError(
            "matrix is of too low a rank; pass fast=False or a larger l2_regularizer"
        ) from None
    return substitute(hermitian_transpose(factor), substitute(factor, rhs, lower=True), lower=False)


@ow.kernel("MatrixSolveLs")
@in_float32
def least_squares(matrix: Array, rhs: Array, l2_regularizer: Array, *, fast: bool) -> Array:
    least_squares_shape(matrix, rhs, l2_regularizer)
    l2 = scalar(l2_regularizer, "l2_regularizer")
    require(l2 >= 0, f"l2_regularizer must not be negative, but is {l2}")
    adjoint, (rows, columns) = hermitian_transpose(matrix), matrix.shape[-2:]
    if not matrix.size or not rhs.size:
        return adjoint @ rhs
    if not fast:
        matrix, is_finite = finite_only(matrix)
        inverse = np.linalg.pinv(matrix, np.finfo(matrix.dtype).eps * min(rows, columns))
        return np.where(is_finite, inverse @ rhs, np.nan)
    if rows >= columns:
        return _solve_gram(adjoint @ matrix, adjoint @ rhs, l2)
    return adjoint @ _solve_gram(matrix @ adjoint, rhs, l2)


@ow.shape_function("MatrixSolveLs")
def least_squares_shape(matrix: Shaped, rhs: Shaped, l2_regularizer: Shaped) -> Shape:
    require_rank(l2_regularizer, "l2_regularizer", 0)
    return solution_shape(matrices(matrix, "matrix"), rhs)


@ow.gradient("MatrixSolveLs")
def least_squares_gradient(op: ow.OpCall, dx: Output) -> Gradients:
    (a, b, l2), x, fast = op.inputs, op.outputs[0], op.attrs["fast"]
    db = ops.linalg.lstsq(adjoint_of(a), dx, l2, fast=fast)
    b_left_over, dx_left_over = b - dot(a, x), dx - inner(a, db)

    def solve_gram(gram: Output, rhs: Output) -> Output:
        return ops.linalg.solve(gram + identity_like(gram) * l2.astype(gram.dtype), rhs)

    def tall() -> Output:
        return outer(b_left_over, solve_gram(inner(a, a), dx))

    def wide() -> Output:
        return outer(solve_gram(outer(a, a), b), dx_left_over)

    _, rows, columns = matrices(a)
    if not fast:  # The derivative of the pseudoinverse, among matrices of one rank.
        da = outer(b_left_over, ops.linalg.lstsq(a, db, l2, fast=False))
        da += outer(ops.linalg.lstsq(adjoint_of(a), x, l2, fast=False), dx_left_over)
    elif rows is None or columns is None:
        da = ow.cond(shape_of(a)[-2] >= shape_of(a)[-1], tall, wide)
    else:
        da = tall() if rows >= columns else wide()
    return da - outer(db, x), db, None
