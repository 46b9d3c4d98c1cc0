"""The annotations of the wrappers, as type checkers see them. A tensor's type has its dtype."""

# mypy: disable-error-code="import-untyped, import-not-found, attr-defined, misc, override"
# pyright: reportMissingImports=false, reportMissingModuleSource=false
# pyright: reportAttributeAccessIssue=false, reportGeneralTypeIssues=false
# pyright: reportInvalidTypeVarUse=false, reportIncompatibleMethodOverride=false

from collections.abc import Iterator, Sequence
from typing import Any, Generic, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from tensorflow import Operation as Operation
from tensorflow.core.framework.tensor_pb2 import TensorProto
from typing_extensions import TypeAlias, TypeVar

from . import bases

_T = TypeVar("_T", bound=np.generic, default=Any)
_T_co = TypeVar("_T_co", bound=np.generic, covariant=True)
_Item_co = TypeVar("_Item_co", covariant=True)

class Tensor(bases.Tensor, bases.Members, Protocol[_T]):
    """A `tf.Tensor` whose dtype is known.

    It is a protocol too, so that a plain tensor can be assigned to a variable that held a result,
    and so that the results of one generated package fit the inputs of another.
    """

    def numpy(self) -> NDArray[_T]: ...
    def __array__(self, dtype: Any = None) -> NDArray[_T]: ...

class StringTensor(Tensor[np.object_], Protocol):
    """A `tf.Tensor` of strings, whose `numpy()` is an array of bytes, or bytes for a scalar."""

    def numpy(self) -> Any: ...

class _NoDType(np.generic, Generic[_T_co]):
    """Only Any fits this. Its parameter keeps mypy from inferring it for a call like `np.ones`."""

class _OfUnknownDType(Protocol[_T_co]):
    """A plain tensor, a variable, a Keras tensor, or an array whose type does not say its dtype."""

    def __array__(self) -> NDArray[_NoDType[_T_co]]: ...

class _Array(Protocol[_T_co]):
    """NumPy's arrays and opwright's tensors. A result must not fit, or dtypes could be mixed."""

    def __array__(self) -> NDArray[_T_co]: ...
    def tolist(self) -> Any: ...

class _Rows(Protocol[_Item_co]):
    """A list or a tuple, but neither a string nor a list output, which is typed as a Sequence."""

    def __iter__(self) -> Iterator[_Item_co]: ...
    def __contains__(self, value: object, /) -> bool: ...
    def __mul__(self, times: int, /) -> object: ...
    @property
    def count(self) -> object: ...

class _Shape(Protocol):
    def as_list(self) -> Any: ...

class _Named(Protocol):
    @property
    def name(self) -> Any: ...

# The values that take the dtype of the input that they are given for.
BoolLike: TypeAlias = bool | np.bool_
IntLike: TypeAlias = int | np.integer[Any]
FloatLike: TypeAlias = float | np.floating[Any] | IntLike
ComplexLike: TypeAlias = complex | np.complexfloating[Any, Any] | FloatLike
StringLike: TypeAlias = str | bytes | NDArray[np.character] | Tensor[np.str_] | Tensor[np.bytes_]

_Value = TypeVar("_Value", default=ComplexLike | BoolLike | StringLike)

Input: TypeAlias = (
    Tensor[_T]
    | _OfUnknownDType[_T]
    | _Array[_T]
    | _Value
    | _Rows[Input[_T, _Value]]
    | _Shape
    | range
)
"""A tensor, a variable or an array of one dtype, a plain value of one kind, or a list of these."""

DTypeLike: TypeAlias = type[_T] | np.dtype[_T] | bases.DType
"""A dtype of NumPy or TensorFlow."""

# The names of dtypes by their kind, each with the class that TensorFlow also takes for one.
BoolName: TypeAlias = Literal["bool"] | type[bool]
IntName: TypeAlias = (
    Literal["int2", "int4", "int8", "int16", "int32", "int64"]
    | Literal["uint2", "uint4", "uint8", "uint16", "uint32", "uint64"]
    | Literal["qint8", "qint16", "qint32", "quint8", "quint16"]
    | type[int]
)
FloatName: TypeAlias = (
    Literal["float16", "float32", "float64", "half", "float", "double", "bfloat16"]
    | Literal["float8_e4m3fn", "float8_e4m3fnuz", "float8_e4m3b11fnuz"]
    | Literal["float8_e5m2", "float8_e5m2fnuz", "float4_e2m1fn"]
    | type[float]
)
ComplexName: TypeAlias = Literal["complex64", "complex128"] | type[complex]
StringName: TypeAlias = Literal["string"] | type[str] | type[bytes]
HandleName: TypeAlias = Literal["resource", "variant"]
DTypeName: TypeAlias = BoolName | IntName | FloatName | ComplexName | StringName | HandleName

ShapeLike: TypeAlias = _Shape | Sequence[IntLike | None] | None
"""A size for each axis, or None where a size or the whole rank is unknown."""
TensorLike: TypeAlias = Input | TensorProto
"""The value of a `tensor` attr."""
FunctionLike: TypeAlias = str | _Named
"""The value of a `func` attr: a concrete function, or its name."""
