"""Quotients and remainders, element by element."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output
from opwright_kernels.math._elementwise import (
    Kernel,
    per_input,
    register_elementwise,
    zero_where_zero,
)
from opwright_kernels.support.checks import require
from opwright_kernels.support.gradients import Gradients, conjugate
from opwright_kernels.support.numbers import quotient_toward_zero


def _division(of_integers: Kernel, of_floats: Kernel) -> Kernel:
    def kernel(x: Array, y: Array) -> Any:
        if x.dtype.kind not in "iu":
            return of_floats(x, y)
        require(y.all() or not x.size, "y holds 0, and integers cannot be divided by it")
        return of_integers(x, y)

    return kernel


def _rounded(rounding: np.ufunc) -> Kernel:
    def kernel(x: Array, y: Array) -> Any:
        if x.dtype.kind == "c":
            raise ow.UnimplementedError("a complex quotient cannot be rounded")
        return rounding(x / y)

    return kernel


_divide = _division(quotient_toward_zero, np.divide)
_truncated_remainder = _division(np.fmod, np.fmod)

register_elementwise(
    {
        "Div": _divide,
        "RealDiv": _divide,
        "TruncateDiv": _division(quotient_toward_zero, _rounded(np.trunc)),
        # The quotient is rounded before its floor is taken: 1 // 0.1 is 10, and NumPy says 9.
        "FloorDiv": _division(np.floor_divide, _rounded(np.floor)),
        "DivNoNan": zero_where_zero(1, np.divide),
        "Xdivy": zero_where_zero(0, np.divide),
        "FloorMod": _division(np.remainder, np.remainder),
        "Mod": _truncated_remainder,
        "TruncateMod": _truncated_remainder,
    }
)
ow.not_differentiable("FloorDiv", "TruncateDiv")


@ow.gradient("Div", "RealDiv", "DivNoNan")
def divide_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    over = ops.math.divide_no_nan if op.type == "DivNoNan" else ops.realdiv
    y, z = op.inputs[1], op.outputs[0]
    return per_input(op, lambda: over(dz, conjugate(y)), lambda: dz * conjugate(over(z, -y)))


@ow.gradient("Xdivy")
def xdivy_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    x, y = op.inputs
    return per_input(
        op,
        lambda: dz * conjugate(ops.math.xdivy(ops.not_equal(x, 0).astype(x.dtype), y)),
        lambda: dz * conjugate(ops.math.xdivy(-x, y * y)),
    )


@ow.gradient("FloorMod")
def remainder_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    x, y = op.inputs
    return per_input(op, lambda: dz, lambda: -dz * (x // y))
