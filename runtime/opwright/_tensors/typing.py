"""The type aliases that wrappers and kernels are annotated with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar, runtime_checkable

import numpy as np

from opwright._tensors.tensor import Output
from opwright._types.dtypes import DType

T = TypeVar("T", bound=np.generic)
Item_co = TypeVar("Item_co", covariant=True)


class _Nested(Protocol[Item_co]):
    """Matches a list or a tuple. It is covariant, unlike `list`, and it excludes OutputList."""

    def __iter__(self) -> Iterator[Item_co]: ...
    def __mul__(self, times: int, /) -> Any: ...
    def count(self, value: Any, /) -> int: ...


@runtime_checkable
class _Named(Protocol):
    @property
    def name(self) -> str: ...


@runtime_checkable
class _TensorFlowTensor(Protocol):
    """Matches a tf.Tensor or a tf.Variable, without importing TensorFlow."""

    def get_shape(self) -> Any: ...


if TYPE_CHECKING:
    Item_contra = TypeVar("Item_contra", contravariant=True)

    class _DTypeName(Protocol[Item_contra]):
        """Matches a dtype's name, and makes the result's dtype Any, as `str.__mod__` takes Any.

        With `str` itself, type checkers would take the default dtype, whichever was named.
        """

        def __mod__(self, value: Item_contra, /) -> str: ...


# What says nothing of its dtype.
_Untyped: TypeAlias = int | float | complex | str | bytes | np.generic | _TensorFlowTensor
_Element: TypeAlias = "_Untyped | np.ndarray[Any, Any] | Output[Any] | _Nested[_Element]"

# A bare T among the members would spoil mypy's inference, so NumPy scalars go unchecked.
Input: TypeAlias = Output[T] | np.ndarray[Any, np.dtype[T]] | _Untyped | _Nested[_Element] | range
"""What an op takes as a tensor of dtype T: a tensor, an array, a number, a string or a list."""
if not TYPE_CHECKING:
    # For tools that read hints at run time, which can follow neither quoted names nor T in a dtype.
    Input = Output[T] | np.ndarray | _Untyped | list | tuple | range
if TYPE_CHECKING:
    DTypeLike: TypeAlias = type[T] | np.dtype[T] | DType[T] | _DTypeName[T]
    """What names the dtype T: its scalar type, NumPy's dtype, ours, or a name such as "int32"."""
else:
    DTypeLike = type[T] | np.dtype[T] | DType[T] | str
ShapeLike: TypeAlias = Sequence[int | None] | None
"""A size for each axis, or None where a size or the whole rank is unknown."""
TensorLike: TypeAlias = Input[Any]
"""The value of a `tensor` attr."""
FunctionLike: TypeAlias = str | _Named
"""The value of a `func` attr: a function, or its name."""
