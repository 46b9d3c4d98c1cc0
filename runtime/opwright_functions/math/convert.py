"""Casts, and conversions between real and complex numbers."""

from __future__ import annotations

import math
from typing import Any, overload

import numpy as np

from opwright import DTypeLike, Input, Output
from opwright_functions._arguments import is_complex, require_kind, shaped, tensor, tensors_alike
from opwright_functions._op_calls import or_op
from opwright_functions._types import FloatT, NumberT, RealT, T, Typed
from opwright_ops import raw_ops

_PART_DTYPES: dict[str, Any] = {"complex64": np.float32, "complex128": np.float64}


@or_op("Cast")
def cast(x: Input[Any], dtype: DTypeLike[T], name: str | None = None) -> Output[T]:
    """Converts each element to another dtype.

    A float becomes an integer by rounding toward zero; the result is unspecified if it does not
    fit. Integers wrap around. A complex number loses its imaginary part. Strings cannot be cast.
    A gradient flows only between floats and complex numbers.
    """
    return raw_ops.Cast(x, dtype, name=name)


@overload
def complex(
    real: Typed[np.float32], imag: Input[np.float32], name: str | None = None
) -> Output[np.complex64]: ...
@overload
def complex(
    real: Typed[np.float64], imag: Input[np.float64], name: str | None = None
) -> Output[np.complex128]: ...
@overload
def complex(real: Input[FloatT], imag: Input[FloatT], name: str | None = None) -> Output[Any]: ...
@or_op("Complex")
def complex(real: Input[Any], imag: Input[Any], name: str | None = None) -> Output[Any]:
    """Makes complex64 numbers from float32 parts, and complex128 from float64. They broadcast."""
    is_wide = tensors_alike(real, imag)[0].dtype == np.float64
    return raw_ops.Complex(real, imag, Tout="complex128" if is_wide else "complex64", name=name)


@overload
def real(input: Typed[np.complex64], name: str | None = None) -> Output[np.float32]: ...
@overload
def real(input: Typed[np.complex128], name: str | None = None) -> Output[np.float64]: ...
@overload
def real(input: Input[RealT], name: str | None = None) -> Output[RealT]: ...
@or_op("Real")
def real(input: Input[Any], name: str | None = None) -> Output[Any]:
    """Takes the real part of each element, in the same precision."""
    if is_complex(x := tensor(input)):
        return raw_ops.Real(x, Tout=_PART_DTYPES[x.dtype.name], name=name)
    return raw_ops.Identity(x, name=name)


@overload
def imag(input: Typed[np.complex64], name: str | None = None) -> Output[np.float32]: ...
@overload
def imag(input: Typed[np.complex128], name: str | None = None) -> Output[np.float64]: ...
@overload
def imag(input: Input[RealT], name: str | None = None) -> Output[RealT]: ...
@or_op("Imag")
def imag(input: Input[Any], name: str | None = None) -> Output[Any]:
    """Takes the imaginary part of each element, in the same precision. That of a real one is 0."""
    if is_complex(x := tensor(input)):
        return raw_ops.Imag(x, Tout=_PART_DTYPES[x.dtype.name], name=name)
    return raw_ops.ZerosLike(x, name=name)


@overload
def angle(input: Typed[np.complex64], name: str | None = None) -> Output[np.float32]: ...
@overload
def angle(input: Typed[np.complex128], name: str | None = None) -> Output[np.float64]: ...
@overload
def angle(input: Input[FloatT], name: str | None = None) -> Output[FloatT]: ...
@or_op("Angle")
def angle(input: Input[Any], name: str | None = None) -> Output[Any]:
    """Finds each element's angle from the positive real axis, in radians from -pi to pi."""
    if is_complex(x := tensor(input)):
        return raw_ops.Angle(x, Tout=_PART_DTYPES[x.dtype.name], name=name)
    x = x.astype(np.float32) if x.dtype.kind == "int" else x
    require_kind(x, "angle", "input", "float", "complex")
    return raw_ops.Mul((x < 0).astype(x.dtype), math.pi, name=name)


@overload
def abs(x: Typed[np.complex64], name: str | None = None) -> Output[np.float32]: ...
@overload
def abs(x: Typed[np.complex128], name: str | None = None) -> Output[np.float64]: ...
@overload
def abs(x: Input[RealT], name: str | None = None) -> Output[RealT]: ...
def abs(x: Input[Any], name: str | None = None) -> Output[Any]:
    """Takes the magnitude of each element. That of a complex number is real."""
    if is_complex(given := shaped(x)):
        return raw_ops.ComplexAbs(given, Tout=_PART_DTYPES[given.dtype.name], name=name)
    return raw_ops.Abs(given, name=name)


@or_op("Conj")
def conj(x: Input[NumberT], name: str | None = None) -> Output[NumberT]:
    """Negates the imaginary part of each element. Real numbers stay as they are."""
    given = tensor(x)
    is_real = given.dtype.kind in ("int", "float")
    return raw_ops.Identity(given, name=name) if is_real else raw_ops.Conj(given, name=name)


ENDPOINTS = {
    cast: ["cast"],
    complex: ["complex"],
    real: ["math.real"],
    imag: ["math.imag"],
    angle: ["math.angle"],
    abs: ["math.abs", "abs"],
    conj: ["math.conj"],
}
