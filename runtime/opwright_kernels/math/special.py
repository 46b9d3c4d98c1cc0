"""The error function, its inverses, and other functions defined by an integral."""

from __future__ import annotations

import math

import numpy as np

import opwright_ops as ops
from opwright import Output
from opwright_kernels.math import _error_function as error_function
from opwright_kernels.math._elementwise import (
    Kernel,
    from_scipy,
    register_derivatives,
    register_elementwise,
)
from opwright_kernels.support.numbers import in_float32

_ROOT_PI = math.sqrt(math.pi)


def _by_precision(single: Kernel, double: Kernel) -> Kernel:
    return in_float32(lambda x: (double if x.dtype == np.float64 else single)(x))


register_elementwise(
    {
        "Erf": _by_precision(error_function.erf, from_scipy("erf")),
        "Erfc": _by_precision(error_function.erfc, from_scipy("erfc")),
        "Erfinv": from_scipy("erfinv"),
        "Ndtri": from_scipy("ndtri"),
        "Dawsn": from_scipy("dawsn"),
        "Expint": in_float32(lambda x: from_scipy("expi")(np.where(x < 0, np.nan, x))),
        "FresnelSin": lambda x: from_scipy("fresnel")(x)[0],
        "FresnelCos": lambda x: from_scipy("fresnel")(x)[1],
        "Spence": from_scipy("spence"),
    }
)


def _spence_derivative(x: Output, y: Output) -> Output:
    at_one = ops.equal(x, 1)
    return ops.where(at_one, -1, ops.math.log(x) / ops.where(at_one, 1, 1 - x))


register_derivatives(
    {
        "Erf": lambda x, y: 2 / _ROOT_PI * ops.exp(-x * x),
        "Erfc": lambda x, y: -2 / _ROOT_PI * ops.exp(-x * x),
        "Erfinv": lambda x, y: _ROOT_PI / 2 * ops.exp(y * y),
        "Ndtri": lambda x, y: math.sqrt(math.tau) * ops.exp(y * y / 2),
        "Dawsn": lambda x, y: 1 - 2 * x * y,
        "Expint": lambda x, y: ops.exp(x) / x,
        "FresnelSin": lambda x, y: ops.sin(math.pi / 2 * x * x),
        "FresnelCos": lambda x, y: ops.cos(math.pi / 2 * x * x),
        "Spence": _spence_derivative,
    }
)
