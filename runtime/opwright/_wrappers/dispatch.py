"""Dispatches a wrapper's call: runs the kernel, adds a node to a graph, or asks a device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from opwright._base.cached import cached_property
from opwright._base.errors import InvalidArgumentError, OpwrightError, located
from opwright._executor.eager import in_kernel
from opwright._executor.execute import execute
from opwright._graphs.nodes import Operation
from opwright._ops.bound import BoundOp, Spelling
from opwright._ops.kernel_call import QUIET, checked_output, kernel_context
from opwright._ops.registry import kernels
from opwright._ops.spec import REQUIRED, OpSpec, parse_spec
from opwright._resources.limits import NO_LIMITS, run_options
from opwright._tensors.attrs import convert_attr
from opwright._tensors.context import PLAIN, current, in_tf_function
from opwright._tensors.convert import cached_array, claim
from opwright._tensors.inputs import (
    InputDtypes,
    Lengths,
    choose_dtypes,
    convert_inputs,
    flattened,
    in_input,
    infer_attrs,
)
from opwright._tensors.output_list import OutputList
from opwright._tensors.tensor import EagerTensor, Output, Tensor
from opwright._types.arrays import Array
from opwright._types.dtypes import DType

_CACHE_SIZE = 512
_NDARRAY, _new = np.ndarray, object.__new__
_PLAIN_TYPES = (int, float, str, bytes, type, DType, np.dtype, np.generic)
Values = tuple[Any, ...]


class Op:
    """Calls one op for its wrapper. The inputs and attrs come in the definition's order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._bound: dict[Any, BoundOp] = {}
        self._may_take_lists = True  # Until the first call has parsed the spec.

    @property
    def name(self) -> str:
        return self._text.split(maxsplit=1)[0]

    @cached_property
    def spec(self) -> OpSpec:
        return parse_spec(self._text)

    @cached_property
    def _lists(self) -> list[int]:
        return [i for i, arg in enumerate(self.spec.inputs) if arg.is_list]

    def call(self, inputs: Sequence[Any], attrs: Values, name: str | None) -> Any:
        """Finds the bound op, converts the inputs that are not tensors, and runs it."""
        lengths: Lengths = ()
        if self._may_take_lists:
            self._may_take_lists = bool(self._lists)
            inputs, lengths = flattened(self.spec, self._lists, inputs)
        key: list[Any] = []  # Each input's kind, the lengths of lists, and each attr with its type.
        arrays = []
        unconverted = []
        try:
            for x in inputs:
                if type(x) is EagerTensor:
                    key.append(x._dtype)
                    arrays.append(x._array)
                elif isinstance(x, Tensor):
                    key.append(x._dtype)
                else:
                    unconverted.append(len(key))
                    key.append(claim(x))
        except OpwrightError as error:
            raise in_input(error, self.spec, lengths, len(key)) from None
        if attrs or lengths:
            key += lengths
            for attr in attrs:
                key.append(tuple(attr) if type(attr) is list else attr)
                key.append(type(attr))
        try:
            bound = self._bound[tuple(key)]
        except (KeyError, TypeError):
            bound = None
        if bound is None or (attrs and bound.spellings and not _has_same_reprs(bound, attrs)):
            input_dtypes = choose_dtypes(self.spec, lengths, key[: len(inputs)])
            bound = self._bind(tuple(key), input_dtypes, attrs)

        context = current.get()
        if not unconverted:
            pass
        elif (
            context is PLAIN and len(unconverted) == 1 and type(inputs[at := unconverted[0]]) is int
        ):
            # Such as an axis. The kernel needs only its array, and no tape needs a tensor.
            try:
                arrays.insert(at, cached_array(inputs[at], bound.input_dtypes[at]))
            except OpwrightError as error:
                raise in_input(error, self.spec, lengths, at) from None
        else:
            if context.graph is not None:
                with context.graph._all_or_nothing():  # Packing a list or a read adds nodes.
                    return _call(bound, convert_inputs(bound, lengths, inputs, unconverted), name)
            # Copying a large array can cost more than the op, so that waits until it is needed.
            lent: list[Array] | None = [] if context is PLAIN and self._may_borrow else None
            inputs = convert_inputs(bound, lengths, inputs, unconverted, lent)
            if lent:
                return _call_borrowing(bound, inputs, name, lent)
            for index in unconverted:
                if type(x := inputs[index]) is EagerTensor:
                    arrays.insert(index, x._array)

        kernel, count = bound.eager_kernel, len(arrays)
        if (
            (context is not PLAIN and (context.graph is not None or context.device is not None))
            or kernel.version != kernels.version
            or count != len(inputs)
            or (bound.may_have_state and in_tf_function())
        ):
            if unconverted and context is PLAIN:
                inputs = convert_inputs(bound, lengths, inputs, unconverted)
            return _call(bound, inputs, name)
        # What `execute` would do, inlined for the commonest case, which halves its time.
        quiet = QUIET.copy() if run_options.get() is NO_LIMITS else kernel_context()
        try:
            if kernel.bare is None:
                arrays = quiet.run(kernel.checked, *arrays)
                outputs = [*map(EagerTensor, arrays, bound.output_dtypes)]
            else:
                if count == 2:  # A call with `*` would add a tenth to the time.
                    array = quiet.run(kernel.bare, arrays[0], arrays[1])
                else:
                    array = quiet.run(kernel.bare, *arrays)
                if type(array) is not _NDARRAY or array.dtype is not kernel.storage:
                    array = checked_output(array, bound, 0)
                array.setflags(False)
                output = _new(EagerTensor)
                output._array, output._dtype = array, bound.output_dtypes[0]
                if context is PLAIN:
                    return output
                outputs = [output]
        except Exception as error:
            raise in_kernel(error, bound) from error
        for recorder in context.recorders:
            recorder.record(bound, inputs, outputs)
        return outputs[0] if kernel.bare else _returned(bound, outputs, None)

    if TYPE_CHECKING:

        def output(self, inputs: Values, attrs: Values, name: str | None) -> Output[Any]: ...
        def output_list(self, inputs: Values, attrs: Values, name: str | None) -> OutputList: ...
        def outputs(self, inputs: Values, attrs: Values, name: str | None) -> Values: ...
        def run(self, inputs: Values, attrs: Values, name: str | None) -> Operation | None: ...

    else:
        output = output_list = outputs = run = call
        call.autograph_info__ = None  # Keeps tf.function from rewriting it and all that it calls.

    @cached_property
    def _may_borrow(self) -> bool:
        """Tells whether the op cannot store a caller's array, and so may read it uncopied."""
        args = (*self.spec.inputs, *self.spec.outputs)
        is_opaque = any(a.type_list_attr or (a.dtype and a.dtype.kind == "opaque") for a in args)
        return not is_opaque and not self.spec.is_stateful

    def _bind(self, key: Values, input_dtypes: InputDtypes, attrs: Values) -> BoundOp:
        bound = bind(self.spec, input_dtypes, attrs)
        frozen = tuple([tuple(value) if type(value) is list else value for value in attrs])
        if _is_cacheable(frozen) and not any(a.kind == "tensor" for a in self.spec.explicit_attrs):
            if len(self._bound) >= _CACHE_SIZE:
                self._bound.clear()
            bound.spellings = tuple(
                Spelling(i, x, repr(attrs[i])) for i, x in enumerate(frozen) if _is_ambiguous_key(x)
            )
            self._bound[key] = bound
        return bound


def _call(bound: BoundOp, inputs: Sequence[Tensor], name: str | None) -> Any:
    return _returned(bound, *execute(bound, inputs, name))


def _call_borrowing(
    bound: BoundOp, inputs: Sequence[Tensor], name: str | None, lent: list[Array]
) -> Any:
    if not all(type(x) is EagerTensor for x in inputs):
        return _call(bound, _unshared(inputs, lent), name)
    outputs, node = execute(bound, inputs, name)
    return _returned(bound, _unshared(outputs, lent), node)


def _returned(bound: BoundOp, outputs: Sequence[Tensor], node: Operation | None) -> Any:
    if bound.has_one_output:
        return outputs[0]
    if len(bound.output_layout) < 2:
        return OutputList(outputs) if bound.output_layout else node
    layout = bound.output_layout
    return tuple([outputs[at] if isinstance(at, int) else OutputList(outputs[at]) for at in layout])


def _is_cacheable(value: Any) -> bool:
    """Tells whether an attr may key the cache. Variables change, and functions hold graphs."""
    if isinstance(value, tuple):
        return all(map(_is_cacheable, value))
    return value is None or isinstance(value, _PLAIN_TYPES)


def _is_ambiguous_key(value: Any) -> bool:
    """Tells whether an attr equals another that means something else, as 0.0 equals -0.0."""
    if isinstance(value, tuple):
        return any(isinstance(item, int | float | np.generic | tuple) for item in value)
    return isinstance(value, float | np.floating) and value == 0


def _has_same_reprs(bound: BoundOp, attrs: Values) -> bool:
    for position, value, text in bound.spellings:
        if attrs[position] is not value and repr(attrs[position]) != text:
            return False
    return True


def bind(spec: OpSpec, input_dtypes: InputDtypes, given: Values) -> BoundOp:
    """Converts a call's attrs, infers the rest from its inputs, and returns the bound op."""
    attrs = infer_attrs(spec, input_dtypes)
    for attr, value in zip(spec.explicit_attrs, given, strict=True):
        try:
            attrs[attr.name] = convert_attr(attr, value)
        except OpwrightError as error:
            raise located(error, f'{spec.name}: attr "{attr.parameter}"') from None
    for name in spec.attrs.keys() - attrs.keys():  # The dtype of a list that is empty.
        if spec.attrs[name].api_default is REQUIRED:
            arg = next(arg for arg in spec.inputs if arg.type_attr == name)
            raise InvalidArgumentError(
                f'{spec.name}: input "{arg.parameter}" is empty, so nothing tells its dtype'
            )
        attrs[name] = spec.attrs[name].api_default
    return BoundOp(spec, attrs)


def _unshared(tensors: Sequence[Tensor], lent: list[Array]) -> list[Tensor]:
    """Copies the tensors that are views of a caller's array, which the caller may yet write to."""
    results = list(tensors)
    for index, x in enumerate(tensors):
        if type(x) is EagerTensor and any(np.may_share_memory(x._array, array) for array in lent):
            results[index] = EagerTensor(x._array.copy(), x._dtype)
    return results
