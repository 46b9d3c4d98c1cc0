"""What all tensors share: a dtype, a shape and NumPy's operators."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast, overload

import numpy as np

from opwright._base.errors import ArgumentTypeError, FailedPreconditionError
from opwright._base.public import public
from opwright._ops.registry import call_op
from opwright._tensors import operators
from opwright._types.dtypes import RESOURCE, DType

if TYPE_CHECKING:
    import typing_extensions

    from opwright._graphs.nodes import Operation
    from opwright._tensors.typing import DTypeLike, Input

    # The default lets an annotation be a bare `Output`.
    E = typing_extensions.TypeVar("E", bound=np.generic, default=Any)
else:
    E = TypeVar("E", bound=np.generic)

U = TypeVar("U", bound=np.generic)
Int = TypeVar("Int", bound="np.integer[Any]")


@public
class Output(Generic[E]):
    """A tensor: a value when it was computed eagerly, or an edge of a graph.

    Tensors never change. Operators and indexing work as in NumPy, except that operands are not
    cast: Python numbers take the tensor's dtype, and arrays and tensors must already have it.
    """

    __slots__ = ()
    __array_priority__ = 100  # Makes `array + tensor` ours.

    @property
    def dtype(self) -> DType[E]:
        """The type of the elements."""
        raise NotImplementedError

    # Any stands where None can, so that eager code need not check before `x.shape[0] + 1`.
    @property
    def shape(self) -> tuple[int | Any, ...] | Any:
        """The sizes. In a graph, None stands for an unknown size or for an unknown rank."""
        raise NotImplementedError

    @property
    def ndim(self) -> int | Any:
        """The number of axes, or None if a graph does not know it."""
        return None if (shape := self.shape) is None else len(shape)

    @property
    def size(self) -> int | Any:
        """The number of elements, or None if a graph does not know it."""
        return None if (shape := self.shape) is None or None in shape else math.prod(shape)

    @property
    def op(self) -> Operation:
        """The node that computes a graph tensor."""
        raise AttributeError("only a graph tensor has an op")

    @property
    def index(self) -> int:
        """A graph tensor's position among the outputs of its node."""
        raise AttributeError("only a graph tensor has an index")

    @property
    def name(self) -> str:
        """A graph tensor's name for feeds and fetches, such as "y:0"."""
        return f"{self.op.name}:{self.index}"

    def astype(self, dtype: DTypeLike[U]) -> Output[U]:
        """Casts the elements to another dtype."""
        result: Output[U] = call_op("Cast", self, DstT=dtype)
        return result

    def numpy(self) -> np.ndarray[Any, np.dtype[E]]:
        """Returns the value, as a read-only array."""
        raise NotImplementedError

    def item(self) -> Any:
        """Returns the only element, as a Python value."""
        array = self.numpy()
        if array.size != 1:
            raise ArgumentTypeError(
                f"a tensor of shape {array.shape} has no single value or truth value; "
                "index it, reduce it, or use tolist()"
            )
        return array.item()

    def tolist(self) -> Any:
        """Returns the value, as nested Python lists."""
        return self.numpy().tolist()

    def _operand(self, dtype: DType[Any]) -> Tensor:
        """Returns the tensor to pass for an input. A variable gives its value or its handle."""
        raise NotImplementedError

    def __array__(
        self, dtype: Any = None, copy: bool | None = None
    ) -> np.ndarray[Any, np.dtype[E]]:
        return np.array(self.numpy(), dtype, copy=copy)

    @property
    def __numpy_dtype__(self) -> np.dtype[E]:
        return self.dtype.numpy

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        """Exports a copy by default, since PyTorch ignores the flag for read-only memory."""
        array: Any = self.numpy()
        if copy is not False:
            return array.copy().__dlpack__(**options)
        if min(array.strides, default=0) < 0:  # PyTorch aborts the process on them.
            raise BufferError("a reversed tensor cannot be shared; leave out copy=False")
        return array.__dlpack__(copy=False, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        array: Any = self.numpy()
        return tuple(array.__dlpack_device__())

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.dtype.kind != "int" or self.shape != ():
            raise ArgumentTypeError(f"only an integer scalar can be an index, not {self!r}")
        return int(self)

    def __format__(self, spec: str) -> str:
        return format(self.numpy()[()], spec) if spec else str(self)

    def __len__(self) -> int:
        if self.shape == ():
            raise ArgumentTypeError("a scalar tensor has no length")
        if self.shape is None or self.shape[0] is None:
            raise FailedPreconditionError(f"the length of {self!r} is unknown until it is run")
        return self.shape[0]

    def __iter__(self) -> Iterator[Output[E]]:
        rows: tuple[Output[E], ...] = call_op("Unpack", self, num=len(self))
        return iter(rows)

    def __contains__(self, value: object) -> bool:
        return bool(np.any(self == value))

    def __divmod__(self, other: Input[E]) -> tuple[Output[E], Output[E]]:
        return self // other, self % other

    def __rdivmod__(self, other: Input[E]) -> tuple[Output[E], Output[E]]:
        return self.__rfloordiv__(other), self.__rmod__(other)

    def __getitem__(self, key: Any) -> Output[E]:
        from opwright._calls.indexing import index

        result: Output[E] = index(self, key)
        return result

    @property
    def T(self) -> Output[E]:
        """The tensor with its axes reversed."""
        result: Output[E] = operators.transposed(self)
        return result

    __hash__ = object.__hash__

    if TYPE_CHECKING:

        def __neg__(self) -> Output[E]: ...
        def __pos__(self) -> Output[E]: ...
        def __invert__(self) -> Output[E]: ...
        @overload
        def __abs__(self: Output[np.complex64]) -> Output[np.float32]: ...  # type: ignore[overload-overlap]
        @overload
        def __abs__(self: Output[np.complex128]) -> Output[np.float64]: ...
        @overload
        def __abs__(self) -> Output[E]: ...
        def __abs__(self) -> Output[Any]: ...
        def __add__(self, other: Input[E]) -> Output[E]: ...
        def __radd__(self, other: Input[E]) -> Output[E]: ...
        def __sub__(self, other: Input[E]) -> Output[E]: ...
        def __rsub__(self, other: Input[E]) -> Output[E]: ...
        def __mul__(self, other: Input[E]) -> Output[E]: ...
        def __rmul__(self, other: Input[E]) -> Output[E]: ...
        @overload
        def __truediv__(self: Output[Int], other: Input[Any]) -> Output[np.float64]: ...
        @overload
        def __truediv__(self, other: Input[E]) -> Output[E]: ...
        def __truediv__(self, other: Input[Any]) -> Output[Any]: ...
        @overload
        def __rtruediv__(self: Output[Int], other: Input[Any]) -> Output[np.float64]: ...
        @overload
        def __rtruediv__(self, other: Input[E]) -> Output[E]: ...
        def __rtruediv__(self, other: Input[Any]) -> Output[Any]: ...
        def __floordiv__(self, other: Input[E]) -> Output[E]: ...
        def __rfloordiv__(self, other: Input[E]) -> Output[E]: ...
        def __mod__(self, other: Input[E]) -> Output[E]: ...
        def __rmod__(self, other: Input[E]) -> Output[E]: ...
        def __pow__(self, other: Input[E]) -> Output[E]: ...
        def __rpow__(self, other: Input[E]) -> Output[E]: ...
        def __matmul__(self, other: Input[E]) -> Output[E]: ...
        def __rmatmul__(self, other: Input[E]) -> Output[E]: ...
        def __and__(self, other: Input[E]) -> Output[E]: ...
        def __rand__(self, other: Input[E]) -> Output[E]: ...
        def __or__(self, other: Input[E]) -> Output[E]: ...
        def __ror__(self, other: Input[E]) -> Output[E]: ...
        def __xor__(self, other: Input[E]) -> Output[E]: ...
        def __rxor__(self, other: Input[E]) -> Output[E]: ...
        def __lshift__(self, other: Input[E]) -> Output[E]: ...
        def __rlshift__(self, other: Input[E]) -> Output[E]: ...
        def __rshift__(self, other: Input[E]) -> Output[E]: ...
        def __rrshift__(self, other: Input[E]) -> Output[E]: ...
        def __lt__(self, other: Input[E]) -> Output[np.bool_]: ...
        def __le__(self, other: Input[E]) -> Output[np.bool_]: ...
        def __gt__(self, other: Input[E]) -> Output[np.bool_]: ...
        def __ge__(self, other: Input[E]) -> Output[np.bool_]: ...
        def __eq__(self, other: object) -> Any: ...
        def __ne__(self, other: object) -> Any: ...


for _name, _method in operators.METHODS.items():
    setattr(Output, _name, _method)


class Tensor(Output[Any]):
    """Any `Output` but a variable, which must be read before an op can take it."""

    __slots__ = ("__weakref__", "_dtype")
    _dtype: DType[Any]

    @property
    def dtype(self) -> DType[Any]:
        return self._dtype

    def _operand(self, dtype: DType[Any]) -> Tensor:
        return self

    def __copy__(self) -> Tensor:
        """Returns the tensor itself, as for a tuple: it never changes, and tapes know it by id."""
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        """Copies only a handle, with the state behind it."""
        if self._dtype is not RESOURCE:
            return self
        import copy  # Its caller has loaded it, and a first result need not.

        rebuild, arguments = cast(tuple[Any, Any], self.__reduce__())
        return cast(Tensor, rebuild(*copy.deepcopy(arguments, memo)))


class EagerTensor(Tensor):
    """A tensor that holds its value. Nobody else may be able to write to the array."""

    __slots__ = ("_array",)

    def __init__(self, array: np.ndarray[Any, np.dtype[Any]], dtype: DType[Any]) -> None:
        array.setflags(False)  # type: ignore[call-arg]  # As a keyword it is much slower.
        self._array = array
        self._dtype = dtype

    @property
    def shape(self) -> tuple[int, ...]:
        shape: tuple[int, ...] = self._array.shape
        return shape

    @property
    def ndim(self) -> int:
        return self._array.ndim

    def numpy(self) -> np.ndarray[Any, np.dtype[Any]]:
        return self._array.view()  # Its own object, so that setting `.shape` on it harms nothing.

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_tensor, (self._array, self._dtype)

    def __str__(self) -> str:
        return str(self._array)

    def __repr__(self) -> str:
        values = np.array2string(self._array, separator=", ", prefix="Output(")
        is_whole = 0 < self._array.size <= np.get_printoptions()["threshold"]
        shape = "" if is_whole else f"shape={self.shape}, "
        return f"Output({values}, {shape}dtype={self._dtype})"


@public
def _unpickle_tensor(array: np.ndarray[Any, np.dtype[Any]], dtype: DType[Any]) -> EagerTensor:
    return EagerTensor(array, dtype)
