"""Batches of matrices, for the samples of the linear algebra families."""

import numpy as np

WIDE = "float32 float64 complex64 complex128"


def dtype(draw, complex_gradient=True):
    """Some of TensorFlow's complex gradients are not derivatives; test_linalg.py checks ours."""
    return draw.dtype(among=WIDE if complex_gradient or not draw.smooth else "float64")


def batch(draw):
    return draw.shape(draw.choice(0, 0, 1, 2))


def conditioned(draw, batch, rows, columns, dtype):
    """Matrices far from singular, as their diagonal outweighs the rest."""
    x = draw.tensor((*batch, rows, columns), dtype, low=-1, high=1)
    return x + (np.eye(rows, columns) * (4 + np.arange(columns))).astype(dtype)


def square(draw, dtype):
    """Rarely, they are not square."""
    size = draw.size()
    return conditioned(draw, batch(draw), size, size + draw.rarely(), dtype)


def rhs(draw, batch, rows, dtype):
    """Rarely, it does not fit."""
    return draw.tensor((*batch, rows + draw.rarely(), draw.size(1, 3)), dtype)
