"""The gamma function and its kin."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

import opwright as ow
import opwright_ops as ops
from opwright import Array, Shape
from opwright_kernels.support.checks import (
    Shaped,
)
from opwright_kernels.support.elementwise import (
    Kernel,
    per_input,
    register_derivatives,
    register_elementwise,
)
from opwright_kernels.support.gradients import (
    Gradients,
)
from opwright_kernels.support.numbers import (
    in_float32,
)
from opwright_kernels.support.shapes import (
    Tensor,
    broadcast,
    merge,
)

_MAX_TERMS = 2000


def _is_whole(x: Array) -> Array:
    is_whole: Array = x == np.floor(x)
    return is_whole


def digamma(x: Array) -> Array:
    return np.where((x < 0) & _is_whole(x), np.nan, special.psi(x + 0))  # -0 + 0 is 0.


def zeta(x: Array, q: Array) -> Array:
    # At a pole the sum has a limit only if it comes from both sides with one sign.
    has_no_limit = (q <= 0) & _is_whole(q) & (x != 1) & ~_is_whole(x / 2)
    return np.where(has_no_limit, np.nan, special.zeta(x, q))


def polygamma(a: Array, x: Array) -> Array:
    higher = (-1) ** (a + 1) * special.gamma(a + 1) * zeta(a + 1, x)
    return np.where((a < 0) | ~_is_whole(a), np.nan, np.where(a == 0, digamma(x), higher))


def _in_domain(a: Array, x: Array, values: Any) -> Array:
    return np.where((a > 0) & (x >= 0), values, np.nan)


def _lower_by_series(a: Array, x: Array, terms: int) -> Any:
    """Differentiates igamma = x**a * exp(-x) / gamma(a + 1) * (1 + x / (a + 1) * (1 + ...))."""
    series, slope = np.ones_like(x), np.zeros_like(x)
    for n in range(terms, 0, -1):
        ratio = x / (a + n)
        series, slope = 1 + ratio * series, ratio * (slope - series / (a + n))
    scale = np.exp(a * np.log(x) - x - special.gammaln(a + 1))
    return scale * (series * (np.log(x) - special.psi(a + 1)) + slope)


def _upper_by_fraction(a: Array, x: Array, terms: int) -> Any:
    """Differentiates igammac = x**a * exp(-x) / gamma(a) / Legendre's continued fraction."""
    fraction, slope = x + 2 * terms + 1 - a, np.zeros_like(x)
    for n in range(terms, 0, -1):
        step = n * (n - a) / fraction
        fraction, slope = x + 2 * n - 1 - a - step, (n + step * slope) / fraction - 1
    scale = np.exp(a * np.log(x) - x - special.gammaln(a))
    return scale / fraction * (np.log(x) - special.psi(a) - slope / fraction)


def igamma_grad_a(a: Array, x: Array) -> Array:
    dtype = a.dtype
    a, x = np.broadcast_arrays(a.astype(np.float64), x.astype(np.float64))
    # Both converge slowest near x = a, within some standard deviations of a gamma variate.
    terms = int(min(100 + 10 * np.sqrt(a.max(initial=0, where=a > 0)), _MAX_TERMS))
    far = x > np.maximum(a, 1)
    result = np.empty(a.shape, dtype)
    result[far] = -_upper_by_fraction(a[far], x[far], terms)
    result[~far] = _lower_by_series(a[~far], x[~far], terms)
    return np.where(x == 0, 0, _in_domain(a, x, np.where(np.isinf(a + x), 0, result)))


_KERNELS: dict[str, Kernel] = {
    "Lgamma": lambda x: special.gammaln(np.where(x == -np.inf, np.inf, x)),
    "Digamma": digamma,
    "Polygamma": polygamma,
    "Zeta": zeta,
    "Igamma": lambda a, x: np.where(x == 0, 0, _in_domain(a, x, special.gammainc(a, x))),
    "Igammac": lambda a, x: _in_domain(a, x, special.gammaincc(a, x)),
    "IgammaGradA": igamma_grad_a,
}
register_elementwise({name: in_float32(kernel) for name, kernel in _KERNELS.items()})
register_derivatives(
    {"Lgamma": lambda x, y: ops.math.digamma(x), "Digamma": lambda x, y: ops.math.polygamma(1, x)}
)


@ow.gradient("Polygamma")
def polygamma_gradient(op: ow.OpCall, dz: Tensor) -> Gradients:
    a, x = op.inputs
    return per_input(op, None, lambda: dz * ops.math.polygamma(a + 1, x))


@ow.gradient("Zeta")
def zeta_gradient(op: ow.OpCall, dz: Tensor) -> Gradients:
    x, q = op.inputs
    return per_input(op, None, lambda: dz * -x * ops.math.zeta(x + 1, q))


@ow.gradient("Igamma", "Igammac")
def igamma_gradient(op: ow.OpCall, dz: Tensor) -> Gradients:
    a, x = op.inputs
    dz = dz if op.type == "Igamma" else -dz
    return per_input(
        op,
        lambda: dz * ops.math.igamma_grad_a(a, x),
        lambda: dz * ops.exp(ops.math.xlogy(a - 1, x) - x - ops.math.lgamma(a)),
    )


@ow.shape_function("Betainc")
def betainc_shape(*inputs: Shaped) -> Shape:
    if shapes := [x.shape for x in inputs if x.ndim]:
        return merge(*shapes, what="the shapes of those of a, b and x that are not scalars")
    return broadcast(*(x.shape for x in inputs))


@ow.kernel("Betainc")
def betainc(a: Array, b: Array, x: Array) -> Array:
    betainc_shape(a, b, x)
    is_outside = (a < 0) | (b < 0) | (x < 0) | (x > 1) | ((a == 0) & (b == 0))
    # With a parameter of 0, all of the distribution lies at one end.
    limits = np.array([np.nan, 1, 0], x.dtype)
    return np.select([is_outside, a == 0, b == 0], list(limits), special.betainc(a, b, x))


@ow.gradient("Betainc")
def betainc_gradient(op: ow.OpCall, dz: Tensor) -> Gradients:
    a, b, x = op.inputs
    log_beta = ops.math.lgamma(a) + ops.math.lgamma(b) - ops.math.lgamma(a + b)
    density = ops.exp(ops.math.xlogy(a - 1, x) + ops.math.xlog1py(b - 1, -x) - log_beta)
    return per_input(op, None, None, lambda: dz * density)
