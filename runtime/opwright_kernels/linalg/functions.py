"""Functions of square matrices: determinants, square roots and logarithms."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.linalg._matrices import each_matrix, square_shape, squares
from opwright_kernels.linalg._matrix_gradients import adjoint_of, identity_like, outer
from opwright_kernels.support.gradients import Gradients, conjugate, shape_of
from opwright_kernels.support.numbers import in_float32


@ow.kernel("MatrixDeterminant")
@in_float32
def determinant(x: Array) -> Any:
    squares(x)
    return np.linalg.det(x)


@ow.shape_function("MatrixDeterminant")
def determinant_shape(x: Output) -> Shape:
    return squares(x).batch


@ow.gradient("MatrixDeterminant")
def determinant_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    # The cofactors come from the singular values, as an inverse would fail where the result is 0.
    s, u, v = ops.raw_ops.Svd(op.inputs[0])
    before = ops.math.cumprod(s, -1, exclusive=True)
    after = ops.math.cumprod(s, -1, exclusive=True, reverse=True)
    scale = dy * conjugate(ops.linalg.det(outer(u, v)))
    return [outer(u * (scale[..., None] * before * after)[..., None, :], v)]


@ow.kernel("LogMatrixDeterminant")
@in_float32
def log_determinant(x: Array) -> tuple[Any, Any]:
    squares(x)
    sign, logarithm = np.linalg.slogdet(x)
    return np.where(np.isnan(logarithm), np.nan, sign), logarithm.astype(x.dtype)


@ow.shape_function("LogMatrixDeterminant")
def log_determinant_shapes(x: Output) -> tuple[Shape, Shape]:
    return (determinant_shape(x),) * 2


@ow.gradient("LogMatrixDeterminant")
def log_determinant_gradient(op: ow.OpCall, d_sign: Output, dy: Output) -> Gradients:
    x = op.inputs[0]
    pseudoinverse = ops.linalg.lstsq(adjoint_of(x), identity_like(x), 0.0, fast=False)
    return [dy[..., None, None] * pseudoinverse]


def _matrix_function(function: Callable[[Array], Any], x: Array) -> Array:
    """Applies a function to matrices, with NaN for one that is not finite or has no real result."""
    squares(x)

    def apply(matrix: Array) -> Any:
        result = function(matrix) if np.isfinite(matrix).all() else np.nan
        return result if np.iscomplexobj(x) or np.isrealobj(result) else np.nan

    with warnings.catch_warnings(action="ignore"):  # SciPy remarks on singular matrices.
        return each_matrix(apply, x)


@ow.kernel("MatrixSquareRoot")
@in_float32
def square_root(x: Array) -> Array:
    from scipy.linalg import sqrtm

    return _matrix_function(sqrtm, x)


@ow.gradient("MatrixSquareRoot")
def square_root_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    # The corner of f([[A, E], [0, A]]) is the derivative of f at A in the direction E.
    adjoint, size = adjoint_of(op.inputs[0]), shape_of(dy)[-1]
    top, bottom = ops.concat([adjoint, dy], -1), ops.concat([ops.zeros_like(dy), adjoint], -1)
    return [ops.linalg.sqrtm(ops.concat([top, bottom], -2))[..., :size, size:]]


@ow.kernel("MatrixLogarithm")
def logarithm(x: Array) -> Array:
    from scipy.linalg import logm

    # SciPy would nudge a singular matrix, which has no logarithm, until it has one.
    return _matrix_function(lambda a: logm(a) if np.linalg.slogdet(a).sign else np.nan, x)


ow.shape_function("MatrixSquareRoot", "MatrixLogarithm")(square_shape)
