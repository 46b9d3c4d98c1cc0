"""TensorFlow's dtypes, and how each is stored in NumPy."""

from __future__ import annotations

import importlib
import reprlib
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np

from opwright._base.cached import cached_property
from opwright._base.errors import ArgumentTypeError, did_you_mean
from opwright._base.public import public

T = TypeVar("T", bound=np.generic)
if TYPE_CHECKING:  # The default lets an annotation be a bare `DType`.
    import typing_extensions

    T_co = typing_extensions.TypeVar("T_co", bound=np.generic, covariant=True, default=Any)
else:
    T_co = TypeVar("T_co", bound=np.generic, covariant=True)


@public
class DType(Generic[T_co]):
    """The type of a tensor's elements; get one from `as_dtype`.

    It equals every other spelling of itself, and NumPy takes it wherever it takes a dtype.

    Attributes:
        name: TensorFlow's name, such as "float32" or "string".
        kind: "bool", "int", "float", "complex", "string", "quantized" or "opaque".
    """

    def __init__(self, number: int, name: str, kind: str, storage: str | None = None) -> None:
        self._number = number
        self.name = name
        self.kind = kind
        self._storage = storage or f"numpy.{name}"

    @cached_property
    def numpy(self) -> np.dtype[T_co]:
        """The dtype of the arrays that hold such elements."""
        module, _, name = self._storage.partition(".")
        dtype: np.dtype[T_co] = np.dtype(getattr(importlib.import_module(module), name))
        return dtype

    @property
    def dtype(self) -> np.dtype[T_co]:
        """The same as `numpy`, under the name that NumPy looks for."""
        return self.numpy

    __numpy_dtype__ = dtype

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DType):
            return self is other
        try:
            return self is as_dtype(other)
        except ArgumentTypeError:
            return False

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return self.name


def _from_ml_dtypes(number: int, name: str) -> DType[Any]:
    return DType(number, name, "float" if "float" in name else "int", f"ml_dtypes.{name}")


def _quantized(number: int, name: str) -> DType[Any]:
    return DType(number, name, "quantized", f"numpy.{name.removeprefix('q')}")


_ALL: list[DType[Any]] = [
    DType(1, "float32", "float"),
    DType(2, "float64", "float"),
    DType(3, "int32", "int"),
    DType(4, "uint8", "int"),
    DType(5, "int16", "int"),
    DType(6, "int8", "int"),
    DType(7, "string", "string", "numpy.object_"),
    DType(8, "complex64", "complex"),
    DType(9, "int64", "int"),
    DType(10, "bool", "bool"),
    _quantized(11, "qint8"),
    _quantized(12, "quint8"),
    _quantized(13, "qint32"),
    _from_ml_dtypes(14, "bfloat16"),
    _quantized(15, "qint16"),
    _quantized(16, "quint16"),
    DType(17, "uint16", "int"),
    DType(18, "complex128", "complex"),
    DType(19, "float16", "float"),
    DType(20, "resource", "opaque", "numpy.object_"),
    DType(21, "variant", "opaque", "numpy.object_"),
    DType(22, "uint32", "int"),
    DType(23, "uint64", "int"),
    _from_ml_dtypes(24, "float8_e5m2"),
    _from_ml_dtypes(25, "float8_e4m3fn"),
    _from_ml_dtypes(26, "float8_e4m3fnuz"),
    _from_ml_dtypes(27, "float8_e4m3b11fnuz"),
    _from_ml_dtypes(28, "float8_e5m2fnuz"),
    _from_ml_dtypes(29, "int4"),
    _from_ml_dtypes(30, "uint4"),
    _from_ml_dtypes(31, "int2"),
    _from_ml_dtypes(32, "uint2"),
    _from_ml_dtypes(33, "float4_e2m1fn"),
]
BY_NUMBER = {dtype._number: dtype for dtype in _ALL}
BY_NAME = {dtype.name: dtype for dtype in _ALL}
BOOL = BY_NAME["bool"]
COMPLEX128 = BY_NAME["complex128"]
FLOAT32 = BY_NAME["float32"]
FLOAT64 = BY_NAME["float64"]
INT32 = BY_NAME["int32"]
INT64 = BY_NAME["int64"]
RESOURCE = BY_NAME["resource"]
STRING = BY_NAME["string"]
UINT64 = BY_NAME["uint64"]
VARIANT = BY_NAME["variant"]
REF_OFFSET = 100  # DT_FLOAT_REF is DT_FLOAT + 100, and so on.

_ALIASES = {"float": FLOAT32, "double": FLOAT64, "half": BY_NAME["float16"]}
_PYTHON_TYPES: dict[type, DType[Any]] = {float: FLOAT32, int: INT32}
_by_numpy: dict[np.dtype[Any], DType[Any]] = {}


def from_numpy(dtype: np.dtype[Any]) -> DType[Any]:
    """Returns the dtype that a tensor gets from an array of this NumPy dtype."""
    if found := _by_numpy.get(dtype):
        return found
    if dtype.kind in "OSUT":
        return STRING
    if dtype.name not in BY_NAME:
        raise ArgumentTypeError(f"NumPy's {dtype} is not a dtype of tensors; convert it first")
    return _by_numpy.setdefault(dtype, BY_NAME[dtype.name])


@overload
def as_dtype(spelling: type[T] | np.dtype[T] | DType[T]) -> DType[T]: ...
@overload
def as_dtype(spelling: object) -> DType[Any]: ...
@public
def as_dtype(spelling: object) -> DType[Any]:
    """Returns the dtype for one of TensorFlow's names, a NumPy dtype or a scalar type.

    As in TensorFlow, "float" and `float` mean float32, `int` means int32, and `object`, `bytes`
    and `str` mean string.
    """
    if isinstance(spelling, DType):
        return spelling
    if isinstance(spelling, np.dtype):
        return from_numpy(spelling)
    if isinstance(spelling, str):
        if found := BY_NAME.get(spelling) or _ALIASES.get(spelling):
            return found
        raise ArgumentTypeError(f'"{spelling}" is not a dtype{did_you_mean(spelling, BY_NAME)}')
    if isinstance(spelling, type):
        if found := _PYTHON_TYPES.get(spelling) or BY_NAME.get(spelling.__name__):
            return found
        is_concrete = spelling in np.sctypeDict.values()  # Not such as np.floating.
        if is_concrete or spelling in (object, complex, bytes, str):
            return from_numpy(np.dtype(spelling))
    if type(spelling).__module__.startswith("tensorflow.") and hasattr(spelling, "base_dtype"):
        return as_dtype(spelling.base_dtype.name)
    raise ArgumentTypeError(
        f'{reprlib.repr(spelling)} is not a dtype; give one like np.float32 or "int64"'
    )
