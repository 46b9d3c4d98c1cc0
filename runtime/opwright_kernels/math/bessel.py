"""Bessel functions of orders 0 and 1."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

import opwright_ops as ops
from opwright import Output
from opwright_kernels.math._elementwise import (
    Kernel,
    from_scipy,
    register_derivatives,
    register_elementwise,
)
from opwright_ops.math import special


def _over_x(x: Output, y: Output) -> Output:
    """Returns y / x for the functions of the first kind and order 1, which start like x / 2."""
    at_zero = ops.equal(x, 0)
    return ops.where(at_zero, 0.5, y / ops.where(at_zero, 1, x))


_DERIVATIVES: dict[str, Callable[[Output, Output], Output]] = {
    "BesselI0": lambda x, y: special.bessel_i1(x),
    "BesselI0e": lambda x, y: special.bessel_i1e(x) - ops.sign(x) * y,
    "BesselI1": lambda x, y: special.bessel_i0(x) - _over_x(x, y),
    "BesselI1e": lambda x, y: special.bessel_i0e(x) - _over_x(x, y) - ops.sign(x) * y,
    "BesselJ0": lambda x, y: -special.bessel_j1(x),
    "BesselJ1": lambda x, y: special.bessel_j0(x) - _over_x(x, y),
    "BesselK0": lambda x, y: -special.bessel_k1(x),
    "BesselK0e": lambda x, y: y - special.bessel_k1e(x),
    "BesselK1": lambda x, y: -special.bessel_k0(x) - y / x,
    "BesselK1e": lambda x, y: y - special.bessel_k0e(x) - y / x,
    "BesselY0": lambda x, y: -special.bessel_y1(x),
    "BesselY1": lambda x, y: special.bessel_y0(x) - y / x,
}


def _kernel(name: str) -> Kernel:
    function = from_scipy(name.removeprefix("Bessel").lower())
    if name.startswith(("BesselK", "BesselY")):  # Below 0, TensorFlow gives their value at 0.
        return lambda x: function(np.maximum(x, np.zeros((), x.dtype)))
    return function


register_elementwise({name: _kernel(name) for name in _DERIVATIVES})
register_derivatives(_DERIVATIVES)
