"""Circular and hyperbolic functions and their inverses."""

from __future__ import annotations

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Output
from opwright_kernels.math._elementwise import (
    per_input,
    register_derivatives,
    register_elementwise,
)
from opwright_kernels.support.gradients import Gradients

register_elementwise(
    {
        "Sin": np.sin,
        "Cos": np.cos,
        "Tan": np.tan,
        "Asin": np.arcsin,
        "Acos": np.arccos,
        "Atan": np.arctan,
        "Atan2": np.arctan2,
        "Sinh": np.sinh,
        "Cosh": np.cosh,
        "Asinh": np.arcsinh,
        "Acosh": np.arccosh,
        "Atanh": np.arctanh,
    }
)
register_derivatives(
    {
        "Sin": lambda x, y: ops.cos(x),
        "Cos": lambda x, y: -ops.sin(x),
        "Tan": lambda x, y: 1 + y * y,
        "Asin": lambda x, y: ops.math.rsqrt(1 - x * x),
        "Acos": lambda x, y: -ops.math.rsqrt(1 - x * x),
        "Atan": lambda x, y: 1 / (1 + x * x),
        "Sinh": lambda x, y: ops.cosh(x),
        "Cosh": lambda x, y: ops.sinh(x),
        "Asinh": lambda x, y: 1 / ops.cosh(y),
        "Acosh": lambda x, y: 1 / ops.sinh(y),
        "Atanh": lambda x, y: 1 / (1 - x * x),
    }
)


@ow.gradient("Atan2")
def atan2_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    y, x = op.inputs
    scaled = dz / (x * x + y * y)
    return per_input(op, lambda: x * scaled, lambda: -y * scaled)
