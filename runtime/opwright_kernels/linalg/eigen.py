"""Eigenvalues and singular values, with their vectors."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.linalg._matrices import (
    finite_only,
    hermitian_transpose,
    matrices,
    square_shape,
    squares,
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
from opwright_kernels.support.checks import require
from opwright_kernels.support.gradients import Gradients, conjugate, shape_of
from opwright_kernels.support.numbers import in_float32


def _reciprocal(x: Output) -> Output:
    """Returns 1 / x, fading to 0 near 0, so that repeated values give a finite gradient."""
    return ops.math.divide_no_nan(conjugate(x), x * conjugate(x) + 1e-20)


def _inverse_gaps(values: Output) -> Output:
    inverses = _reciprocal(values[..., None, :] - values[..., None])
    # The diagonal is 0 already, but its huge slope would drown a gradient of the second order.
    return inverses - diagonal_only(inverses)


@ow.kernel("SelfAdjointEigV2")
@in_float32
def eigh(x: Array, *, compute_v: bool) -> tuple[Array, Array]:
    squares(x)
    require(np.isfinite(np.tril(x)).all(), "input must be finite")
    values, vectors = np.linalg.eigh(x) if compute_v else (np.linalg.eigvalsh(x), np.zeros(()))
    return values.astype(x.dtype), vectors.astype(x.dtype, copy=False)


@ow.kernel("Eig")
def eig(x: Array, *, compute_v: bool, Tout: ow.DType[Any]) -> tuple[Array, Array]:
    squares(x)
    wanted = np.result_type(x.dtype, np.complex64)
    require(Tout.numpy == wanted, f"Tout must be {wanted} for {x.dtype} input, not {Tout}")
    require(np.isfinite(x).all(), "input must be finite")
    values, vectors = np.linalg.eig(x) if compute_v else (np.linalg.eigvals(x), np.zeros(()))
    return values.astype(wanted), vectors.astype(wanted, copy=False)


@ow.shape_function("SelfAdjointEigV2", "Eig")
def eigen_shapes(x: Output, *, compute_v: bool) -> tuple[Shape, Shape]:
    found = squares(x)
    return found.shaped(found.rows), square_shape(x) if compute_v else ()


@ow.gradient("SelfAdjointEigV2")
def eigh_gradient(op: ow.OpCall, de: Output, dv: Output) -> Gradients:
    e, v = op.outputs if op.attrs["compute_v"] else ops.linalg.eigh(op.inputs[0])
    left = v * de[..., None, :]
    if op.attrs["compute_v"]:
        left += dot(v, _inverse_gaps(e) * inner(v, dv))
    dx = outer(left, v)
    dx += adjoint_of(dx)  # Only the lower triangle is read, so it gets the gradient of both.
    return [triangle(dx) - 0.5 * diagonal_only(dx)]


@ow.gradient("Eig")
def eig_gradient(op: ow.OpCall, de: Output, dv: Output) -> Gradients:
    x = op.inputs[0]
    e, v = op.outputs if op.attrs["compute_v"] else ops.linalg.eig(x, op.attrs["Tout"])
    middle = ops.einsum("...i->...ii", de)
    if op.attrs["compute_v"]:
        product = inner(v, dv)
        stretch = 0.5 * diagonal_only(product + conjugate(product))  # The vectors keep length 1.
        middle += conjugate(_inverse_gaps(e)) * (product - dot(inner(v, v), stretch))
    return [ops.linalg.solve(v, outer(middle, v), adjoint=True).astype(x.dtype)]


@ow.kernel("Svd")
@in_float32
def svd(x: Array, *, compute_uv: bool, full_matrices: bool) -> tuple[Array, Array, Array]:
    matrices(x)
    x, is_finite = finite_only(x)
    if compute_uv:
        u, s, v_adjoint = np.linalg.svd(x, full_matrices)
        u, v = (np.where(is_finite, each, np.nan) for each in (u, hermitian_transpose(v_adjoint)))
    else:
        s, u, v = np.linalg.svdvals(x), np.zeros((), x.dtype), np.zeros((), x.dtype)
    return np.where(is_finite[..., 0], s, np.nan).astype(x.dtype), u, v


@ow.shape_function("Svd")
def svd_shapes(x: Output, *, compute_uv: bool, full_matrices: bool) -> tuple[Shape, ...]:
    found = matrices(x)
    bases = [
        found.shaped(size, size if full_matrices else found.shorter) if compute_uv else ()
        for size in (found.rows, found.columns)
    ]
    return found.shaped(found.shorter), *bases


def _through_vectors(s: Output, u: Output, du: Output) -> Output:
    """Returns the y for which y vᴴ is what the gradient of u adds to that of the matrix."""
    product = inner(u, du)
    turn = product - adjoint_of(product)
    within = _inverse_gaps(s * s) * turn * s[..., None, :]
    if u.dtype.kind == "complex":  # A pair of vectors shares a phase, so each takes half.
        within += 0.25 * diagonal_only(turn) * _reciprocal(s)[..., None, :]
    _, rows, columns = matrices(u)
    if rows is not None and rows == columns:
        return dot(u, within)
    return dot(u, within) + (du - dot(u, product)) * _reciprocal(s)[..., None, :]


@ow.gradient("Svd")
def svd_gradient(op: ow.OpCall, ds: Output, du: Output, dv: Output) -> Gradients:
    ds = 0.5 * (ds + conjugate(ds))  # The values are real, whatever their dtype.
    if not op.attrs["compute_uv"]:
        _, u, v = ops.linalg.svd(op.inputs[0])
        return [outer(u * ds[..., None, :], v)]
    s, u, v = op.outputs
    if op.attrs["full_matrices"]:
        size = shape_of(s)[-1]
        (u, du), (v, dv) = leading_columns(u, du, size), leading_columns(v, dv, size)
    left = u * ds[..., None, :] + _through_vectors(s, u, du)
    return [outer(left, v) + outer(u, _through_vectors(s, v, dv))]
