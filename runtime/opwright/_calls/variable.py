"""Tensors whose value can be replaced."""

from __future__ import annotations

import contextlib
import sys
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, overload

import numpy as np

from opwright._base.checks import require_type
from opwright._base.errors import ArgumentTypeError, FailedPreconditionError, OpwrightError, located
from opwright._base.public import public
from opwright._calls.sources import constant
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._ops.registry import call_op, require_op
from opwright._tensors.context import PLAIN, changed, current
from opwright._tensors.convert import to_tensor
from opwright._tensors.tensor import E, Output, Tensor
from opwright._tensors.typing import DTypeLike, Input
from opwright._types.dtypes import RESOURCE, DType
from opwright._types.shapes import compatible, is_known

BY_HANDLE: weakref.WeakValueDictionary[int, Variable[Any]] = weakref.WeakValueDictionary()
"""Each variable by the id of its handle, which is all that a graph keeps of it."""


@public
class Variable(Output[E]):
    """A tensor whose value can be replaced, though not its dtype or shape.

    Any op that takes it reads its present value, and a resource input gets its handle. One that
    is made eagerly has its value at once, and graphs and traced functions may use it. One that is
    made in a graph has a value in each session, once `initializer` has run there.

    Attributes:
        trainable: Whether gradient tapes watch it without being asked.
    """

    __slots__ = (
        "__weakref__",
        "_element",
        "_handle",
        "_initializer",
        "_name",
        "_shape",
        "trainable",
    )

    @overload
    def __init__(
        self, value: object, dtype: DTypeLike[E], *, trainable: bool = ..., name: str | None = ...
    ) -> None: ...
    @overload
    def __init__(
        self,
        value: Output[E] | np.ndarray[Any, np.dtype[E]],
        dtype: None = None,
        *,
        trainable: bool = ...,
        name: str | None = ...,
    ) -> None: ...
    @overload
    def __init__(
        self: Variable[Any],
        value: object,
        dtype: str | None = None,
        *,
        trainable: bool = ...,
        name: str | None = ...,
    ) -> None: ...
    def __init__(
        self, value: object, dtype: Any = None, *, trainable: bool = True, name: str | None = None
    ) -> None:
        """Makes a variable from a first value, which is read as `ow.constant` reads it."""
        require_type(name, str | None, "the name of a variable", "a string")
        self.trainable = trainable
        graph = current.get().graph
        with graph._all_or_nothing() if graph else contextlib.nullcontext():
            self._create(constant(value, dtype), name)
        BY_HANDLE[id(self._handle)] = self

    def _create(self, first: Output[E], name: str | None) -> None:
        self._element: DType[E] = first.dtype
        self._shape = first.shape
        self._name = name or "Variable"
        naming: dict[str, Any] = {"debug_name": self._name}
        if graph := first.op.graph if isinstance(first, GraphTensor) else None:
            if graph._is_body:
                raise FailedPreconditionError(
                    f'variable "{self._name}" would start anew in each call of the function, '
                    "branch or loop body; make it outside, and use it inside"
                )
            self._name = graph._unique_name(current.get().name_scope + self._name)
            naming = {"shared_name": self._name}  # TensorFlow tells variables apart by this alone.
        with changed(graph=graph, name_scope="", control_inputs=(), recorders=(), device=None):
            self._handle: Tensor = call_op(
                "VarHandleOp", dtype=first.dtype, shape=first.shape, name=self._name, **naming
            )
            self._initializer: Operation | None = call_op(
                "AssignVariableOp", self._handle, first, name=f"{self._name}/Assign"
            )

    @property
    def dtype(self) -> DType[E]:
        return self._element

    @property
    def shape(self) -> tuple[int | Any, ...] | Any:
        return self._shape

    @property
    def name(self) -> str:
        """The name that it was given; in a graph, that of its node, which is unique there."""
        return self._name

    @property
    def handle(self) -> Output[Any]:
        """The resource that ops on variables take."""
        return self._handle

    @property
    def initializer(self) -> Operation:
        """The node that gives a graph's variable its first value."""
        if self._initializer is None:
            raise FailedPreconditionError(
                f'variable "{self.name}" was made eagerly, so it has a value and no initializer'
            )
        return self._initializer

    def read(self) -> Output[E]:
        """Returns the present value, as a tensor that later assignments do not change."""
        return self._operand(self._element)

    def numpy(self) -> np.ndarray[Any, np.dtype[E]]:
        if self._initializer is not None:
            raise ArgumentTypeError(
                f'variable "{self.name}" belongs to a graph; fetch its value with Session.run'
            )
        with changed(**PLAIN._asdict()):
            return self.read().numpy()

    def assign(self, value: Input[E]) -> Output[E]:
        """Replaces the value, and returns the new one. In a graph, fetch that to make it happen."""
        return self._update("AssignVariableOp", value, validate_shape=is_known(self._shape))

    def assign_add(self, delta: Input[E]) -> Output[E]:
        """Adds a tensor of the same shape in one atomic step, and returns the new value."""
        return self._update("AssignAddVariableOp", delta)

    def assign_sub(self, delta: Input[E]) -> Output[E]:
        """Subtracts a tensor of the same shape in one atomic step, and returns the new value."""
        return self._update("AssignSubVariableOp", delta)

    def _update(self, op: str, value: Input[E], **attrs: Any) -> Output[E]:
        try:
            tensor = to_tensor(value, self._element)
            if not compatible(tensor.shape, self._shape):
                raise ValueError(f"has shape {tensor.shape}, but must have {self._shape}")
        except (OpwrightError, ValueError) as error:
            raise located(error, f'the value for variable "{self.name}"') from None
        with changed(recorders=()) if current.get().recorders else contextlib.nullcontext():
            node = call_op(op, self._handle, tensor, **attrs)  # No gradient flows through it.
        if node is None:
            return self.read()
        with node.graph.as_default(), changed(control_inputs=(node,)):
            return self.read()

    def _operand(self, dtype: DType[Any]) -> Tensor:
        if self.trainable:
            for recorder in current.get().recorders:
                recorder.watch_variable(self)
        if dtype is RESOURCE:
            return self._handle
        value: Tensor = require_op("ReadVariableOp").call((self._handle,), (self._element,), None)
        if isinstance(value, GraphTensor):  # Within a function, the handle does not tell.
            value._set_shape(self._shape)
        return value

    def __tf_tensor__(self, dtype: object = None, name: str | None = None) -> Any:
        """Lets TensorFlow's own functions read it, which inside `tf.function` is in each call."""
        return sys.modules["tensorflow"].convert_to_tensor(self.read(), dtype)

    def _refuse_in_place(self, other: object) -> NoReturn:
        raise ArgumentTypeError(
            f'an operator like += would put a tensor in the place of variable "{self.name}"; '
            "call assign, assign_add or assign_sub to change it, or write `x = x + ...`"
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = _refuse_in_place
    __ipow__ = __imatmul__ = __iand__ = __ior__ = __ixor__ = _refuse_in_place
    __ilshift__ = __irshift__ = _refuse_in_place

    def __reduce__(self) -> tuple[Callable[..., Variable[Any]], tuple[Any, ...]]:
        return _unpickle_variable, (self.numpy(), self._element, self.trainable, self._name)

    def __repr__(self) -> str:
        if self._initializer is not None:
            return f'Variable("{self.name}", shape={self._shape}, dtype={self._element})'
        values = np.array2string(self._handle.item().read(), separator=", ", prefix="Variable(")
        return f'Variable({values}, dtype={self._element}, name="{self.name}")'


@public
def _unpickle_variable(value: object, dtype: DType[E], trainable: bool, name: str) -> Variable[E]:
    with changed(**PLAIN._asdict()):
        return Variable(value, dtype, trainable=trainable, name=name)
