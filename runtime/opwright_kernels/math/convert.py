"""Conversions between dtypes, and between complex numbers and their parts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output
from opwright_kernels.math._elementwise import Kernel, per_input, register_elementwise
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.half_floats import converted
from opwright_kernels.support.numbers import FLOAT32, from_parts, is_narrow_float
from opwright_kernels.support.shapes import like_first

_INEXACT = ("float", "complex")


@ow.kernel("Cast")
def cast(x: Array, *, SrcT: ow.DType[Any], DstT: ow.DType[Any], Truncate: bool) -> Array:
    if SrcT is DstT:
        return x
    if x.dtype.hasobject or DstT.numpy.hasobject:
        raise ow.UnimplementedError(f"{SrcT} cannot be cast to {DstT}")
    if SrcT.kind == "complex" and DstT.kind != "complex":
        x = x.real
    if Truncate and _can_truncate(SrcT, DstT):
        x = _truncated(x, DstT.numpy)
    # Narrow dtypes convert by way of float32, as in TensorFlow; not all pairs have a direct way.
    if is_narrow_float(DstT.numpy) or is_narrow_float(x.dtype):
        x = converted(x, FLOAT32)
    elif SrcT.kind == "int" and x.dtype.kind not in "iu":
        x = x.astype(np.int8)
    return converted(x, DstT.numpy)


def _can_truncate(source: ow.DType[Any], target: ow.DType[Any]) -> bool:
    if target.name == "bfloat16":  # From any other dtype, TensorFlow rounds all the same.
        return source.name == "float32"
    return source.kind in _INEXACT and target.kind in _INEXACT


def _digits(dtype: np.dtype[Any]) -> int:
    """Returns the length of a float's fraction in bits. np.finfo lacks the narrow floats."""
    import ml_dtypes

    return int(ml_dtypes.finfo(dtype).nmant)  # type: ignore[no-untyped-call]


def _truncated(x: Array, dtype: np.dtype[Any]) -> Array:
    """Clears the digits that a narrower float has no room for."""
    if x.dtype.kind == "c":
        return from_parts(_truncated(x.real, dtype), _truncated(x.imag, dtype), x.dtype)
    extra = max(_digits(x.dtype) - _digits(dtype), 0)
    bits = np.asarray(x.view(f"u{x.itemsize}") >> extra << extra)
    return np.where(np.isnan(x), x, bits.view(x.dtype))


@ow.gradient("Cast")
def cast_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    dtype = op.inputs[0].dtype
    return [dy.astype(dtype) if dtype.kind in _INEXACT and dy.dtype.kind in _INEXACT else None]


def _real_valued(function: Kernel) -> Kernel:
    return lambda x, *, Tout: function(x).astype(Tout, copy=False)


ow.shape_function("Cast")(like_first)
register_elementwise(
    {
        "Complex": lambda real, imag, *, Tout: from_parts(real, imag, Tout),
        "Real": _real_valued(np.real),
        "Imag": _real_valued(np.imag),
        "Angle": _real_valued(np.angle),
        "ComplexAbs": _real_valued(np.absolute),
        "Conj": np.conjugate,
    }
)


@ow.gradient("Complex")
def from_parts_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    dtype = op.inputs[0].dtype
    return per_input(
        op, lambda: ops.raw_ops.Real(dy, Tout=dtype), lambda: ops.raw_ops.Imag(dy, Tout=dtype)
    )


# For each real function of a complex number, the direction and the rate of its steepest rise.
_ASCENTS: dict[str, Callable[[Output, Output], Output | complex]] = {
    "Real": lambda x, y: 1,
    "Imag": lambda x, y: 1j,
    "Angle": lambda x, y: 1j / ops.math.conj(x),
    "ComplexAbs": lambda x, y: ops.math.divide_no_nan(x, y.astype(x.dtype)),
}


@ow.gradient(*_ASCENTS)
def real_valued_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x = op.inputs[0]
    return [dy.astype(x.dtype) * _ASCENTS[op.type](x, op.outputs[0])]


@ow.gradient("Conj")
def conjugate_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [ops.math.conj(dy)]
