"""The gamma function and its kin."""

from __future__ import annotations

import numpy as np
from scipy import special

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._digamma import digamma as in_single_precision
from opwright_kernels.math._elementwise import (
    Kernel,
    per_input,
    register_derivatives,
    register_elementwise,
)
from opwright_kernels.math._incomplete_gamma import in_domain, slope_by_a
from opwright_kernels.support.checks import Shaped
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import broadcast, merge


def _is_whole(x: Array) -> Array:
    is_whole: Array = x == np.floor(x)
    return is_whole


def digamma(x: Array) -> Array:
    y = in_single_precision(x) if x.dtype == np.float32 else special.psi(x + 0)  # -0 + 0 is 0.
    return np.where((x < 0) & _is_whole(x), np.nan, y)


def zeta(x: Array, q: Array) -> Array:
    # At a pole the sum has a limit only if it comes from both sides with one sign.
    has_no_limit = (q <= 0) & _is_whole(q) & (x != 1) & ~_is_whole(x / 2)
    return np.where(has_no_limit, np.nan, special.zeta(x, q))


def polygamma(a: Array, x: Array) -> Array:
    higher = (-1) ** (a + 1) * special.gamma(a + 1) * zeta(a + 1, x)
    is_undefined = (a < 0) | ~_is_whole(a) | ((a == 0) & (x == 0))
    return np.where(is_undefined, np.nan, np.where(a == 0, digamma(x), higher))


_KERNELS: dict[str, Kernel] = {
    "Lgamma": lambda x: special.gammaln(np.where(x == -np.inf, np.inf, x)),
    "Digamma": digamma,
    "Polygamma": polygamma,
    "Zeta": zeta,
    "Igamma": lambda a, x: np.where(x == 0, 0, in_domain(a, x, special.gammainc(a, x))),
    "Igammac": lambda a, x: in_domain(a, x, special.gammaincc(a, x)),
    "IgammaGradA": slope_by_a,
}
register_elementwise({name: in_float32(kernel) for name, kernel in _KERNELS.items()})
register_derivatives(
    {"Lgamma": lambda x, y: ops.math.digamma(x), "Digamma": lambda x, y: ops.math.polygamma(1, x)}
)


@ow.gradient("Polygamma")
def polygamma_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    a, x = op.inputs
    return per_input(op, None, lambda: dz * ops.math.polygamma(a + 1, x))


@ow.gradient("Zeta")
def zeta_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    x, q = op.inputs
    return per_input(op, None, lambda: dz * -x * ops.math.zeta(x + 1, q))


@ow.gradient("Igamma", "Igammac")
def igamma_gradient(op: ow.OpCall, dz: Output) -> Gradients:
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
def betainc_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    a, b, x = op.inputs
    log_beta = ops.math.lgamma(a) + ops.math.lgamma(b) - ops.math.lgamma(a + b)
    density = ops.exp(ops.math.xlogy(a - 1, x) + ops.math.xlog1py(b - 1, -x) - log_beta)
    return per_input(op, None, None, lambda: dz * density)
