"""What the wrappers are annotated with."""

# TensorFlow ships no types, and the stubs that some users have leave out its inner modules.
# mypy: disable-error-code="import-untyped, import-not-found, attr-defined"
# pyright: reportMissingImports=false, reportMissingModuleSource=false
# pyright: reportAttributeAccessIssue=false

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from tensorflow import DType
from tensorflow import Operation as Operation
from tensorflow import Tensor as Tensor
from tensorflow.core.framework.tensor_pb2 import TensorProto


@runtime_checkable
class _TensorOrVariable(Protocol):
    """Without stubs `Tensor` is Any, and a union with it would accept everything."""

    def get_shape(self) -> Any: ...


@runtime_checkable
class _Array(Protocol):
    def __array__(self) -> Any: ...


@runtime_checkable
class _Rows(Protocol):
    """A list or a tuple, but not a list output, which is typed as a Sequence."""

    def __iter__(self) -> Iterator["Input"]: ...
    def __mul__(self, times: int, /) -> Any: ...
    def count(self, value: Any, /) -> int: ...


@runtime_checkable
class _Shape(Protocol):
    def as_list(self) -> Any: ...


@runtime_checkable
class _Named(Protocol):
    @property
    def name(self) -> Any: ...


_Scalar: TypeAlias = int | float | complex | str | bytes

Input: TypeAlias = _TensorOrVariable | _Array | _Scalar | _Rows | _Shape | range
"""What an op takes as a tensor: a tensor, a variable, an array, a number, a string or a list."""
DTypeLike: TypeAlias = DType | np.dtype[Any] | type | str
"""A dtype of TensorFlow or NumPy, or its name."""
ShapeLike: TypeAlias = _Shape | Sequence[int | None] | None
"""A size for each axis, or None where a size or the whole rank is unknown."""
TensorLike: TypeAlias = Input | TensorProto
"""The value of a `tensor` attr."""
FunctionLike: TypeAlias = str | _Named
"""The value of a `func` attr: a concrete function, or its name."""
