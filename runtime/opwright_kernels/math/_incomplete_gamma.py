"""The derivative of the incomplete gamma function by its parameter, which SciPy lacks."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from opwright import Array

_MAX_TERMS = 2000


def in_domain(a: Array, x: Array, values: Any) -> Array:
    return np.where((a > 0) & (x >= 0), values, np.nan)


def _lower_by_series(a: Array, x: Array, terms: int) -> Any:
    """Differentiates igamma = factor / a * (1 + x / (a + 1) * (1 + ...))."""
    series, slope = np.ones_like(x), np.zeros_like(x)
    for n in range(terms, 0, -1):
        ratio = x / (a + n)
        series, slope = 1 + ratio * series, ratio * (slope - series / (a + n))
    return (series * (np.log(x) - special.psi(a + 1)) + slope) / a


def _upper_by_fraction(a: Array, x: Array, terms: int) -> Any:
    """Differentiates igammac = factor / Legendre's continued fraction."""
    fraction, slope = x + 2 * terms + 1 - a, np.zeros_like(x)
    for n in range(terms, 0, -1):
        step = n * (n - a) / fraction
        fraction, slope = x + 2 * n - 1 - a - step, (n + step * slope) / fraction - 1
    return (np.log(x) - special.psi(a) - slope / fraction) / fraction


def slope_by_a(a: Array, x: Array, *, of_sample: bool = False) -> Array:
    """Returns the slope of igamma by a at a fixed x, or with `of_sample` that of x at a fixed
    igamma.
    """
    dtype = a.dtype
    a, x = np.broadcast_arrays(a.astype(np.float64), x.astype(np.float64))
    # Both converge slowest near x = a, within some standard deviations of a gamma variate.
    terms = int(min(100 + 10 * np.sqrt(a.max(initial=0, where=a > 0)), _MAX_TERMS))
    far = x > np.maximum(a, 1)
    slope = np.empty(a.shape)
    slope[far] = -_upper_by_fraction(a[far], x[far], terms)
    slope[~far] = _lower_by_series(a[~far], x[~far], terms)
    # Both leave out the factor x**a * exp(-x) / gamma(a), which is x times the density.
    log_factor = a * np.log(x) - x - special.gammaln(a)
    if of_sample:  # TensorFlow gives 0 for a value that the dtype makes impossible.
        slope *= np.where(log_factor < -np.log(np.finfo(dtype).max), 0, -x)
    else:
        slope *= np.exp(log_factor)
    return np.where(x == 0, 0, in_domain(a, x, np.where(np.isinf(a + x), 0, slope))).astype(dtype)
