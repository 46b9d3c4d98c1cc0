"""Gradients of linear algebra where TensorFlow's cannot serve as the expected ones."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from kernels import draw_matrices
from kernels.draw import Draw
from opwright_ops import raw_ops


def matrix(rows, columns, dtype=np.complex128):
    return draw_matrices.conditioned(
        Draw("Svd", 0, smooth=True), (), rows, columns, np.dtype(dtype)
    )


def test_eigenvectors_of_a_complex_matrix_have_the_numeric_gradient():
    def rebuilt(x):  # The phases of the vectors cancel.
        values, vectors = ops.linalg.eigh(x)
        return ops.matmul(vectors * ops.exp(values), ops.math.conj(vectors), transpose_b=True)

    ow.testing.check_gradient(rebuilt, [matrix(3, 3)])


@pytest.mark.parametrize("shape", [(3, 3), (2, 3), (3, 2)])
def test_singular_vectors_of_a_complex_matrix_have_the_numeric_gradient(shape):
    def rebuilt(x):
        s, u, v = ops.raw_ops.Svd(x)
        return ops.matmul(u * s * s, ops.math.conj(v), transpose_b=True)

    ow.testing.check_gradient(rebuilt, [matrix(*shape)])


def test_general_eigenvectors_have_the_numeric_gradient():
    def magnitudes(x):
        _, vectors = ops.linalg.eig(x, np.complex128)
        return vectors * ops.math.conj(vectors)

    ow.testing.check_gradient(magnitudes, [matrix(3, 3)])


def test_a_complex_tridiagonal_system_has_the_numeric_gradient():
    ow.testing.check_op(raw_ops.TridiagonalSolve, diagonals=matrix(3, 4) + 2, rhs=matrix(4, 2))


def test_a_single_band_has_the_numeric_gradient():
    ow.testing.check_op(raw_ops.BandedTriangularSolve, matrix=matrix(1, 3) + 2, rhs=matrix(3, 2))


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_the_cholesky_factor_of_a_hermitian_matrix_has_the_numeric_gradient(dtype):
    def factor(x):
        conjugated = ops.math.conj(x) if dtype == np.complex128 else x
        return ops.linalg.cholesky(ops.matmul(x, conjugated, transpose_b=True))

    ow.testing.check_gradient(factor, [matrix(3, 3, dtype)])


def test_only_the_matrix_without_a_cholesky_factor_gives_nan():
    factors = ops.linalg.cholesky(np.array([[[4]], [[-4]]], np.complex64))
    np.testing.assert_array_equal(factors, [[[2]], [[np.nan]]])


def gradient(function, x):
    x = ow.constant(x)
    with ow.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x)


def test_a_nan_spoils_only_the_gradient_of_its_own_determinant():
    found = gradient(lambda x: raw_ops.LogMatrixDeterminant(input=x)[1], [[[2.0]], [[np.nan]]])
    np.testing.assert_array_equal(found, [[[0.5]], [[np.nan]]])


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_a_failed_cholesky_factor_has_a_gradient_of_nan(dtype):
    assert np.isnan(gradient(ops.linalg.cholesky, -np.eye(5, dtype=dtype))).all()


def test_the_unused_end_of_a_band_gets_no_gradient_from_an_infinity():
    ones, rhs = np.ones((1, 2)), np.array([[1], [np.inf]])
    found = gradient(lambda above: ops.linalg.tridiagonal_matmul(above, ones, ones, rhs), ones)
    assert found.tolist() == [[np.inf, 0]]


def test_a_singular_matrix_has_no_logarithm():
    x = np.array([np.eye(2), np.ones((2, 2))], np.complex128)
    found = raw_ops.MatrixLogarithm(input=x).numpy()
    assert not found[0].any()
    assert np.isnan(found[1]).all()
