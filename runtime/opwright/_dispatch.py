"""Takes a wrapper's arguments to a kernel or a graph."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from opwright._arrays import Array
from opwright._attrs import convert_attr
from opwright._bound import BoundOp
from opwright._context import PLAIN, Context, current
from opwright._dtypes import DType
from opwright._errors import InvalidArgumentError, OpwrightError, located
from opwright._graph import Graph
from opwright._inputs import Signature, convert_inputs, infer_attrs
from opwright._kernel_call import QUIET, checked_output, kernel_context, run_eagerly
from opwright._nodes import GraphTensor, Operation
from opwright._output_list import OutputList
from opwright._registry import kernels
from opwright._spec import REQUIRED, OpSpec, parse_spec
from opwright._state import NO_LIMITS, run_options
from opwright._tensor import EagerTensor, Output, Tensor

_CACHE_SIZE = 512
_NDARRAY, _new = np.ndarray, object.__new__
_PLAIN_TYPES = (int, float, str, bytes, type, DType, np.dtype, np.generic)
Values = tuple[Any, ...]


class Op:
    """An op that can be called. Its inputs and its given attrs come in the definition's order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._bound: dict[Any, BoundOp] = {}

    @property
    def name(self) -> str:
        return self._text.split(maxsplit=1)[0]

    @cached_property
    def spec(self) -> OpSpec:
        return parse_spec(self._text)

    def call(self, inputs: Values, attrs: Values, name: str | None) -> Any:
        key: list[Any] = []
        arrays = []
        try:  # Tensors and attrs like those of an earlier call need no second look.
            for x in inputs:
                key.append(x._dtype)
                if type(x) is EagerTensor:
                    arrays.append(x._array)
            bound = self._bound[(*key, attrs, *map(type, attrs)) if attrs else tuple(key)]
        except (AttributeError, KeyError, TypeError):
            bound = None
        if bound is None or (attrs and bound.spellings and not _is_spelt_alike(bound, attrs)):
            return self._convert_and_execute(inputs, attrs, name)
        context = current.get()
        version, _, function, dtype, storage = bound.eager_kernel
        is_eager = context is PLAIN or (context.graph is None and context.device is None)
        if not (is_eager and function and version == kernels.version and len(arrays) == len(key)):
            return _returned(bound, *execute(bound, inputs, name))
        # What `execute` would do, spelt out for the commonest case, which halves its time.
        quiet = QUIET.copy() if run_options.get() is NO_LIMITS else kernel_context()
        try:
            array = quiet.run(function, *arrays)
            if type(array) is not _NDARRAY or array.dtype is not storage:
                array = checked_output(array, bound, 0)
        except Exception as error:
            raise located(error, bound.spec.name) from error
        array.setflags(False)
        output = _new(EagerTensor)
        output._array, output._dtype = array, dtype
        if context is not PLAIN:
            for recorder in context.recorders:
                recorder.record(bound, inputs, (output,))
        return output

    if TYPE_CHECKING:

        def output(self, inputs: Values, attrs: Values, name: str | None) -> Output[Any]: ...
        def output_list(
            self, inputs: Values, attrs: Values, name: str | None
        ) -> OutputList[Any]: ...
        def outputs(self, inputs: Values, attrs: Values, name: str | None) -> Values: ...
        def run(self, inputs: Values, attrs: Values, name: str | None) -> Operation | None: ...

    else:
        output = output_list = outputs = run = call
        call.autograph_info__ = None  # Keeps tf.function from rewriting it and all that it calls.

    def _convert_and_execute(self, inputs: Values, attrs: Values, name: str | None) -> Any:
        context = current.get()
        if context.graph is not None:
            # Packing a list or reading a variable adds nodes.
            with context.graph._all_or_nothing():
                tensors, signature = convert_inputs(self.spec, inputs, None)
                bound = self._bind(signature, attrs)
                return _returned(bound, *execute(bound, tensors, name))
        # Copying a large array can cost more than the op, so it is put off until it proves needed.
        lent: list[Array] = []
        may_borrow = context is PLAIN and self._keeps_nothing
        tensors, signature = convert_inputs(self.spec, inputs, lent if may_borrow else None)
        bound = self._bind(signature, attrs)
        if lent and not all(type(tensor) is EagerTensor for tensor in tensors):
            tensors, lent = _unshared(tensors, lent), []
        outputs, node = execute(bound, tensors, name)
        return _returned(bound, _unshared(outputs, lent) if lent else outputs, node)

    @cached_property
    def _keeps_nothing(self) -> bool:
        """Whether the op can hold on to an input only by returning a view of it."""
        args = (*self.spec.inputs, *self.spec.outputs)
        is_opaque = any(a.types_attr or (a.dtype and a.dtype.kind == "opaque") for a in args)
        return not is_opaque and not self.spec.is_stateful

    def _bind(self, signature: Signature, attrs: Values) -> BoundOp:
        frozen = attrs
        if list in map(type, attrs):
            frozen = tuple([tuple(value) if type(value) is list else value for value in attrs])
        key = (*signature, frozen, *map(type, frozen)) if attrs else signature
        try:
            bound = self._bound[key]
            if not bound.spellings or _is_spelt_alike(bound, frozen):
                return bound
        except (KeyError, TypeError):
            pass
        bound = bind(self.spec, signature, attrs)
        if _is_plain(frozen) and not any(a.kind == "tensor" for a in self.spec.given_attrs):
            if len(self._bound) >= _CACHE_SIZE:
                self._bound.clear()
            bound.spellings = tuple(
                [(i, x, repr(x)) for i, x in enumerate(frozen) if _has_twins(x)]
            )
            self._bound[key] = bound
        return bound


def _returned(bound: BoundOp, outputs: Sequence[Tensor], node: Operation | None) -> Any:
    """What a wrapper returns."""
    if bound.has_one_output:
        return outputs[0]
    return bound.group_outputs(outputs) if bound.spec.outputs else node


def _is_plain(value: Any) -> bool:
    """Whether an attr may be a key: a variable can change, and a function holds a whole graph."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, _PLAIN_TYPES)


def _has_twins(value: Any) -> bool:
    """Whether an equal value of the same type can mean another thing: -0.0, or (True,) for (1,)."""
    if isinstance(value, tuple):
        return any(isinstance(item, int | float | np.generic | tuple) for item in value)
    return isinstance(value, float | np.floating) and value == 0


def _is_spelt_alike(bound: BoundOp, attrs: Values) -> bool:
    for position, value, text in bound.spellings:
        if attrs[position] is not value and repr(attrs[position]) != text:
            return False
    return True


def bind(spec: OpSpec, signature: Signature, given: Values) -> BoundOp:
    attrs = infer_attrs(spec, signature)
    for attr, value in zip(spec.given_attrs, given, strict=True):
        try:
            attrs[attr.name] = convert_attr(attr, value)
        except OpwrightError as error:
            raise located(error, f'{spec.name}: attr "{attr.parameter}"') from None
    for name in spec.attrs.keys() - attrs.keys():  # The dtype of a list that is empty.
        if spec.attrs[name].call_default is REQUIRED:
            arg = next(arg for arg in spec.inputs if arg.type_attr == name)
            raise InvalidArgumentError(
                f'{spec.name}: input "{arg.parameter}" is empty, so nothing tells its dtype'
            )
        attrs[name] = spec.attrs[name].call_default
    return BoundOp(spec, attrs)


def execute(
    bound: BoundOp, inputs: Sequence[Tensor], name: str | None
) -> tuple[Sequence[Tensor], Operation | None]:
    """Runs an op or adds it to a graph, and returns its flat outputs and its node, if any."""
    context = current.get()
    node = None
    outputs: Sequence[Tensor]
    arrays = [x._array for x in inputs if type(x) is EagerTensor]
    if len(arrays) == len(inputs) and context.graph is None and context.device is None:
        outputs = list(map(EagerTensor, run_eagerly(bound, arrays), bound.output_dtypes))
    elif graph := graph_for(context, inputs):
        node = graph._add_op(bound, inputs, name, context)
        outputs = node._outputs
    else:
        from opwright._devices.calls import execute_on_device

        outputs = execute_on_device(bound, inputs, name)
    for recorder in context.recorders:
        recorder.record(bound, inputs, outputs)
    return outputs, node


def graph_for(context: Context, inputs: Sequence[Tensor]) -> Graph | None:
    if context.graph is None:
        for tensor in inputs:
            if isinstance(tensor, GraphTensor):
                return tensor.op.graph
    return context.graph


def _unshared(tensors: Sequence[Tensor], lent: list[Array]) -> list[Tensor]:
    """Copies the tensors that are views of a caller's array, which the caller may yet write to."""
    return [
        (
            EagerTensor(x._array.copy(), x._dtype)
            if type(x) is EagerTensor
            and any(np.may_share_memory(x._array, array) for array in lent)
            else x
        )
        for x in tensors
    ]
