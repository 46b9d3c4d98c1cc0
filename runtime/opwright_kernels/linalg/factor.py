"""Triangular factorisations: Cholesky, LU and QR."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.linalg._matrices import (
    each_matrix,
    hermitian_transpose,
    matrices,
    square_shape,
    squares,
    substitute,
)
from opwright_kernels.linalg._matrix_gradients import (
    adjoint_of,
    diagonal_only,
    dot,
    inner,
    leading_columns,
    outer,
    triangle,
)
from opwright_kernels.support.checks import Shaped, require
from opwright_kernels.support.gradients import Gradients, conjugate, shape_of
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import merge


@ow.kernel("Cholesky")
@in_float32
def cholesky(x: Array) -> Array:
    squares(x)
    try:
        return np.linalg.cholesky(x)
    except np.linalg.LinAlgError:  # Only the matrices that are not positive definite become NaN.
        return np.tril(np.full_like(x, np.nan)) if x.ndim == 2 else each_matrix(cholesky, x)


ow.shape_function("Cholesky")(square_shape)


@ow.gradient("Cholesky")
def cholesky_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    factor = op.outputs[0]
    product = inner(factor, dy)
    half = triangle(product) - 0.5 * diagonal_only(product)
    left = ops.linalg.triangular_solve(factor, half + adjoint_of(half), adjoint=True)
    return [0.5 * ops.linalg.triangular_solve(factor, adjoint_of(left), adjoint=True)]


@ow.kernel("CholeskyGrad")
@in_float32
def cholesky_grad(factor: Array, grad: Array) -> Array:
    cholesky_grad_shape(factor, grad)
    upper = hermitian_transpose(np.tril(factor))
    lower = np.tril(upper @ np.tril(grad))
    left = substitute(upper, lower + np.tril(lower, -1).mT, lower=False)
    return substitute(upper, left.mT, lower=False) / 2


@ow.shape_function("CholeskyGrad")
def cholesky_grad_shape(factor: Shaped, grad: Shaped) -> Shape:
    return merge(square_shape(factor), grad.shape, what="the shapes of l and grad")


@ow.kernel("Lu")
@in_float32
def lu(x: Array, *, output_idx_type: ow.DType[Any]) -> tuple[Array, Array]:
    import scipy.linalg

    squares(x)
    if not x.size:
        return x, np.empty(x.shape[:-1], output_idx_type)
    rows, lower, upper = scipy.linalg.lu(x, p_indices=True, check_finite=False)
    require((np.abs(upper.diagonal(0, -2, -1)) > 0).all(), "input is not invertible")
    return np.tril(lower, -1) + upper, np.argsort(rows).astype(output_idx_type)


@ow.shape_function("Lu")
def lu_shapes(x: Output) -> tuple[Shape, Shape]:
    found = squares(x)
    return square_shape(x), found.shaped(found.rows)


@ow.kernel("Qr")
@in_float32
def qr(x: Array, *, full_matrices: bool) -> tuple[Array, Array]:
    matrices(x)
    return np.linalg.qr(x, "complete" if full_matrices else "reduced")


@ow.shape_function("Qr")
def qr_shapes(x: Output, *, full_matrices: bool) -> tuple[Shape, Shape]:
    found = matrices(x)
    between = found.rows if full_matrices else found.shorter
    return found.shaped(found.rows, between), found.shaped(between, found.columns)


@ow.gradient("Qr")
def qr_gradient(op: ow.OpCall, dq: Output, dr: Output) -> Gradients:
    x, (q, r) = op.inputs[0], op.outputs
    size = ops.reduce_min(shape_of(x)[-2:], 0)
    q, dq = leading_columns(q, dq, size)
    # The extra columns of a wide matrix do not move q: r holds just qᴴ times them.
    d_extra, square = dr[..., :size, size:], r[..., :size, :size]
    dq += outer(x[..., size:], d_extra)
    product = outer(square, dr[..., :size, :size]) - inner(dq, q)
    diagonal = diagonal_only(product)
    below = triangle(product) - diagonal
    hermitian = below + adjoint_of(below) + 0.5 * (diagonal + conjugate(diagonal))
    solved = ops.linalg.triangular_solve(square, adjoint_of(dq + dot(q, hermitian)), lower=False)
    return [ops.concat([adjoint_of(solved), dot(q, d_extra)], -1)]
