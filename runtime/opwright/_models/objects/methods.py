"""Calls a `tf.function` of a loaded model, by picking the trace that fits the arguments."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opwright import _proto
from opwright._base.cached import cached_property
from opwright._base.errors import (
    ArgumentTypeError,
    DataLossError,
    InvalidArgumentError,
    OpwrightError,
    located,
)
from opwright._graphs.function import Function
from opwright._models.calling.arguments import as_input
from opwright._models.calling.calls import Callee
from opwright._models.calling.structures import Record, Slot, Structure, nest_text
from opwright._models.state.runner import Runner
from opwright._models.state.values import State, state_of
from opwright._tensors import nest as _nest
from opwright._tensors.convert import Priority, claim
from opwright._tensors.tensor import Output, Tensor
from opwright._types.dtypes import DType
from opwright._types.shapes import compatible

_Parameter = inspect.Parameter
_ANY_ARGUMENTS = inspect.Signature(
    [_Parameter("args", _Parameter.VAR_POSITIONAL), _Parameter("kwargs", _Parameter.VAR_KEYWORD)]
)
_MAX_SHOWN = 300


class Method:
    """Stands for a saved `tf.function`. It takes the same arguments, and returns tensors."""

    def __init__(self, runner: Runner, number: int, name: str) -> None:
        self._state, self._number = state_of(runner), number
        self._described = self._state.described(number)
        self.__name__ = name

    @cached_property
    def __signature__(self) -> inspect.Signature:
        bare = self._described.bare_concrete_function
        try:
            if self._described.HasField("function"):
                return _parameters(self._described.function.function_spec)
            if bare.HasField("function_spec"):
                return _parameters(bare.function_spec)
            kind = _Parameter.POSITIONAL_OR_KEYWORD
            return inspect.Signature([_Parameter(name, kind) for name in bare.argument_keywords])
        except (TypeError, ValueError):  # Not every keyword is a name in Python.
            return _ANY_ARGUMENTS

    @cached_property
    def _traces(self) -> list[Trace]:
        names: Sequence[str] = self._described.function.concrete_functions
        if is_bare := self._described.HasField("bare_concrete_function"):
            names = [self._described.bare_concrete_function.concrete_function_name]
        return [Trace(self._state, name, self.__signature__, is_bare) for name in names]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            for may_convert in False, True:
                for trace in self._traces:
                    if (inputs := trace.inputs_for(args, kwargs, may_convert)) is not None:
                        return trace.call(inputs)
        except OpwrightError as error:
            raise located(error, self.__name__) from error.__cause__
        given = _call_text(args, kwargs)
        given = given if len(given) < _MAX_SHOWN else f"{given[:_MAX_SHOWN]}...)"
        traces = "".join(f"\n  {self.__name__}{text}" for text in self._texts())
        raise ArgumentTypeError(
            f"{self.__name__}{given} fits none of the traces that the model was saved with:{traces}"
            if traces
            else f"{self.__name__} has no trace; call it in TensorFlow before the model is saved"
        )

    def _texts(self) -> list[str]:
        """Describes each trace's arguments and results, without the repeats that Keras 2 saves."""
        return list(dict.fromkeys(map(str, self._traces)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Method, (self._state.runner, self._number, self.__name__)

    def __repr__(self) -> str:
        return f"<Method {' or '.join(self.__name__ + text for text in self._texts())}>"


class Trace:
    """Holds a method's graph function for one kind of arguments."""

    def __init__(
        self, state: State, name: str, parameters: inspect.Signature, is_bare: bool
    ) -> None:
        self._state, self._name = state, name
        described = state.concrete(name)
        self._takes = Structure(described.canonicalized_input_signature)
        self._gives = Structure(described.output_signature)
        match self._takes.nest:
            case [list() | tuple() as args, dict() as kwargs]:
                self._args, self._kwargs = args, kwargs
            case _:
                raise DataLossError(f'the arguments of function "{name}" are damaged')
        self._parameters, self._is_bare = parameters, is_bare
        self._expected = _bound(parameters, args, kwargs)
        if self._expected is None:
            self._parameters = _ANY_ARGUMENTS
            self._expected = _bound(_ANY_ARGUMENTS, args, kwargs)

    @property
    def function(self) -> Function:
        return self._state.graph._function(self._name)

    @property
    def captured(self) -> Sequence[int]:
        """Lists the numbers of the objects that a call passes besides its arguments."""
        return self._state.concrete(self._name).bound_inputs

    @cached_property
    def _callee(self) -> Callee:
        captures = list(map(self._state.value, self.captured))
        callee = Callee(self._state, self.function, captures, self._gives.shapes)
        if len(callee.arguments) != len(self._takes.shapes):
            raise DataLossError(f'function "{self._name}" does not fit its description')
        return callee

    def inputs_for(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], may_convert: bool
    ) -> list[Tensor] | None:
        """Returns the flat inputs, or None if the arguments do not fit."""
        expected = self._expected or {}
        # A concrete function knows its Python arguments, so a call may leave them out.
        known = {k: x for k, x in expected.items() if self._is_bare and not _has_slots(x)}
        values: list[Any] = [None] * len(self._takes.shapes)
        if not _fits(expected, _bound(self._parameters, args, kwargs, known), values):
            return None
        inputs = []
        for value, argument, shape in zip(
            values, self._callee.arguments, self._takes.shapes, strict=True
        ):
            tensor = _converted(value, argument._dtype, may_convert)
            if tensor is None or not compatible(tensor.shape, shape):
                return None
            inputs.append(tensor)
        return inputs

    def call(self, inputs: Sequence[Tensor]) -> Any:
        outputs = self._callee(inputs)
        return _nest.map_leaves(
            lambda leaf: leaf.take(outputs) if isinstance(leaf, Slot) else leaf, self._gives.nest
        )

    def __str__(self) -> str:
        given = self._parameters.bind_partial(*self._args, **self._kwargs)
        plain = _Parameter.POSITIONAL_OR_KEYWORD
        names = [name for name, each in self._parameters.parameters.items() if each.kind is plain]
        if len(given.args) > len(names):
            takes = _call_text(given.args, given.kwargs)
        else:
            takes = _call_text((), dict(zip(names, given.args, strict=False)) | given.kwargs)
        return f"{takes} -> {nest_text(self._gives.nest)}"


def _parameters(message: _proto.FunctionSpec) -> inspect.Signature:
    stored = Structure(message.fullargspec).nest
    spec = stored._asdict() if isinstance(stored, Record) else {}
    names = list(spec.get("args") or ())
    defaults = dict(zip(reversed(names), reversed(spec.get("defaults") or ()), strict=False))
    defaults |= spec.get("kwonlydefaults") or {}
    kinds = {
        _Parameter.POSITIONAL_OR_KEYWORD: names[message.is_method or names[:1] == ["self"] :],
        _Parameter.VAR_POSITIONAL: [spec.get("varargs")],
        _Parameter.KEYWORD_ONLY: spec.get("kwonlyargs") or (),
        _Parameter.VAR_KEYWORD: [spec.get("varkw")],
    }
    return inspect.Signature(
        [
            _Parameter(name, kind, default=defaults.get(name, _Parameter.empty))
            for kind, listed in kinds.items()
            for name in filter(None, listed)
        ]
    )


def _bound(
    parameters: inspect.Signature,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    known: Mapping[str, Any] | None = None,
) -> dict[str, Any] | None:
    """Returns the value of each parameter, or None if Python would refuse the call."""
    try:
        bound = parameters.bind_partial(*args, **kwargs)
    except TypeError:
        return None
    bound.arguments = {**(known or {}), **bound.arguments}
    bound.apply_defaults()
    return dict(bound.arguments)


def _has_slots(nest: object) -> bool:
    return any(isinstance(leaf, Slot) for leaf in _nest.flatten(nest)[0])


def _fits(expected: Any, given: Any, values: list[Any]) -> bool:
    """Tells whether all but the tensors match, and puts those at their places in `values`."""
    if isinstance(expected, Slot):
        parts = given if expected.is_composite else (given,)
        if fits := isinstance(parts, list | tuple) and len(parts) == len(expected.shapes):
            values[expected.start : expected.start + len(parts)] = parts
        return fits
    if isinstance(expected, dict):
        is_alike = isinstance(given, Mapping) and given.keys() == expected.keys()
        return is_alike and all(_fits(expected[key], given[key], values) for key in expected)
    if isinstance(expected, list | tuple):
        is_alike = isinstance(given, list | tuple) and len(given) == len(expected)
        return is_alike and all(_fits(*pair, values) for pair in zip(expected, given, strict=True))
    if isinstance(expected, Output) or isinstance(given, Output | np.ndarray):
        return given is expected
    return (expected == given) is True or (
        isinstance(given, np.generic) and given.item() == expected
    )


def _converted(value: object, dtype: DType[Any], may_convert: bool) -> Tensor | None:
    """Returns an argument as a tensor, or None if it does not fit or may not be converted."""
    try:
        priority, own = claim(value)
        is_exact = priority is Priority.TENSOR or (priority > Priority.PYTHON and own is dtype)
        return as_input(value, dtype) if is_exact or may_convert else None
    except InvalidArgumentError:
        return None


def _call_text(args: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
    named = (f"{name}={nest_text(value)}" for name, value in kwargs.items())
    return f"({', '.join([*map(nest_text, args), *named])})"
