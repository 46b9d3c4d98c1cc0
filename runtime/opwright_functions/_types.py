"""The type variables and aliases of the functions' signatures."""

from typing import Any, TypeAlias

import numpy as np

from opwright import Input, Output, dtypes
from opwright.abi import TypeVar

_Float: TypeAlias = dtypes.bfloat16 | np.float16 | np.float32 | np.float64
_Complex: TypeAlias = np.complex64 | np.complex128
_Signed: TypeAlias = np.int8 | np.int16 | np.int32 | np.int64
_Unsigned: TypeAlias = np.uint8 | np.uint16 | np.uint32 | np.uint64
_Quantized: TypeAlias = (
    dtypes.qint8 | dtypes.qint16 | dtypes.qint32 | dtypes.quint8 | dtypes.quint16
)
_Real: TypeAlias = _Signed | _Unsigned | _Float

T = TypeVar("T", bound=np.generic, default=Any)
NumberT = TypeVar("NumberT", bound=_Real | _Complex | _Quantized, default=Any)
OrderedT = TypeVar("OrderedT", bound=_Real | _Quantized, default=Any)
RealT = TypeVar("RealT", bound=_Real, default=Any)
FloatT = TypeVar("FloatT", bound=_Float, default=Any)
WideFloatT = TypeVar("WideFloatT", bound=np.float32 | np.float64, default=Any)
ComplexT = TypeVar("ComplexT", bound=_Complex, default=Any)
InexactT = TypeVar("InexactT", bound=_Float | _Complex, default=Any)
MatrixT = TypeVar("MatrixT", bound=np.float16 | np.float32 | np.float64 | _Complex, default=Any)
ScoreT = TypeVar("ScoreT", bound=np.float16 | np.float32, default=Any)
SignedT = TypeVar("SignedT", bound=_Signed | np.uint8, default=Any)
ShortIntegerT = TypeVar(
    "ShortIntegerT", bound=np.int8 | np.int16 | np.uint8 | np.uint16, default=Any
)
LongIntegerT = TypeVar(
    "LongIntegerT", bound=np.int32 | np.int64 | np.uint32 | np.uint64, default=Any
)
LongNumberT = TypeVar(
    "LongNumberT", bound=np.int32 | np.int64 | np.float32 | np.float64, default=Any
)
IndexT = TypeVar("IndexT", bound=np.int16 | np.int32 | np.int64, default=Any)
AxisT = TypeVar("AxisT", bound=np.int32 | np.int64, default=Any)

# These are for a parameter that names a dtype. Each stands for its default if that is left out.
AnyOrFloat32 = TypeVar("AnyOrFloat32", bound=np.generic, default=np.float32)
FloatOrFloat32 = TypeVar("FloatOrFloat32", bound=_Float, default=np.float32)
RealOrFloat32 = TypeVar("RealOrFloat32", bound=_Real, default=np.float32)
RealOrInt32 = TypeVar("RealOrInt32", bound=_Real, default=np.int32)
RealOrInt64 = TypeVar("RealOrInt64", bound=_Real, default=np.int64)
IndexOrInt32 = TypeVar("IndexOrInt32", bound=np.int16 | np.int32 | np.int64, default=np.int32)
IndexOrInt64 = TypeVar(
    "IndexOrInt64", bound=np.int16 | np.uint16 | np.int32 | np.int64, default=np.int64
)

Integers: TypeAlias = Input[np.int32] | Input[np.int64]
"""Sizes, counts or axes."""
Typed: TypeAlias = Output[T] | np.ndarray[Any, np.dtype[T]]
"""An input that is known to have the dtype T, for overloads whose result depends on that."""
