"""Computes erf and erfc in float32, with NumPy's vector instructions.

Every GELU activation calls one of them, and SciPy's are scalar loops that are slow to import. The
polynomials are fitted to the standard library's functions on first use.
"""

import functools
import math

import numpy as np

from opwright import Array
from opwright_kernels.support.blocks import blockwise

_ERF_LIMIT = 4.2  # Well before this, erf rounds to 1.
_ERFC_LIMIT = 10.1  # From here on, erfc rounds to 0.
_SCALE = 2.5  # erfc(x) * exp(x**2) is nearly a polynomial in t = _SCALE / (x + _SCALE).


def _polynomial(coefficients: Array, x: Array) -> Array:
    """Does what `np.polyval` does, without its temporaries."""
    y = np.asarray(x * coefficients[0])
    for coefficient in coefficients[1:-1]:
        y += coefficient
        y *= x
    y += coefficients[-1]
    return y


@functools.cache
def _erf_coefficients() -> Array:
    """Fits P in erf(x) = tanh(x * P(x**2)), weighted by how much an error of P shows in erf."""
    x = np.linspace(0.001, _ERF_LIMIT, 400)
    y = np.array([math.erf(point) for point in x])
    return np.polyfit(x * x, np.arctanh(y) / x, 6, w=x / y - x * y).astype(np.float32)


@functools.cache
def _erfc_coefficients() -> Array:
    """Fits Q in erfc(x) = exp(-x**2) * t * Q(1 - t).

    Q(0) is held at 1, so that erfc(0) is exact.
    """
    t = np.linspace(_SCALE / (_ERFC_LIMIT + _SCALE), 0.999, 400)
    q = np.array([math.erfc(x) * math.exp(x * x) for x in _SCALE / t - _SCALE]) / t
    return np.append(np.polyfit(1 - t, (q - 1) / (1 - t), 7, w=(1 - t) / q), 1).astype(np.float32)


@blockwise
def erf(x: Array) -> Array:
    x = x.clip(-_ERF_LIMIT, _ERF_LIMIT)
    y = _polynomial(_erf_coefficients(), x * x)
    y *= x
    return np.tanh(y, out=y)


@blockwise
def erfc(x: Array) -> Array:
    t = _SCALE / (abs(x) + _SCALE)
    tail = _polynomial(_erfc_coefficients(), 1 - t)
    tail *= t
    tail *= np.exp(-x * x)
    tail -= (x < 0) * np.float32(2)  # erfc(-x) = 2 - erfc(x)
    return np.abs(tail, out=tail)
