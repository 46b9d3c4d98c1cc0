"""erf and erfc in float32, from NumPy's vector instructions.

Every GELU activation calls one of them, and SciPy's are scalar loops that are slow to import. The
polynomials are fitted to the standard library's functions on first use.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from opwright import Array

_BLOCK = 2**15  # Elements whose temporaries fit in the processor's cache together.
_ERF_LIMIT = 4.0  # From here on, erf rounds to 1.
_ERFC_LIMIT = 10.1  # From here on, erfc rounds to 0.
_SHIFT = 2.5  # erfc(x) * exp(x**2) is nearly a polynomial in 1 / (x + _SHIFT).


def _blockwise(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    def run(x: Array) -> Array:
        flat = x.ravel()
        result = np.empty_like(flat)
        for start in range(0, flat.size, _BLOCK):
            result[start : start + _BLOCK] = function(flat[start : start + _BLOCK])
        return result.reshape(x.shape)

    return run


def _polynomial(coefficients: Array, x: Array) -> Array:
    """np.polyval without its temporaries."""
    y: Array = x * coefficients[0]
    for coefficient in coefficients[1:-1]:
        y += coefficient
        y *= x
    y += coefficients[-1]
    return y


@functools.cache
def _erf_coefficients() -> Array:
    """Of P in erf(x) = tanh(x * P(x**2)), weighted by how much an error of P shows in erf."""
    x = np.linspace(0.001, _ERF_LIMIT, 400)
    y = np.array([math.erf(point) for point in x])
    return np.polyfit(x * x, np.arctanh(y) / x, 6, w=x / y - x * y).astype(np.float32)


@functools.cache
def _erfc_coefficients() -> Array:
    """Of Q in erfc(x) = exp(-x**2) * Q(1 / (x + _SHIFT)), for the least relative error."""
    t = np.linspace(1 / (_ERFC_LIMIT + _SHIFT), 1 / _SHIFT, 400)
    y = np.array([math.erfc(x) * math.exp(x * x) for x in 1 / t - _SHIFT])
    return np.polyfit(t, y, 9, w=1 / y).astype(np.float32)


@_blockwise
def erf(x: Array) -> Array:
    x = x.clip(-_ERF_LIMIT, _ERF_LIMIT)
    y = _polynomial(_erf_coefficients(), x * x)
    y *= x
    return np.tanh(y, out=y)


@_blockwise
def erfc(x: Array) -> Array:
    tail = _polynomial(_erfc_coefficients(), 1 / (abs(x) + _SHIFT))
    tail *= np.exp(-x * x)
    tail -= (x < 0) * np.float32(2)  # erfc(-x) = 2 - erfc(x)
    return np.abs(tail, out=tail)
