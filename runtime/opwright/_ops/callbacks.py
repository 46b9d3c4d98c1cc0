"""The calling convention that kernels and shape functions share."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable, Mapping
from types import FunctionType, MappingProxyType
from typing import Any

import numpy as np

from opwright._base.errors import InternalError, did_you_mean
from opwright._ops.bound import BoundOp
from opwright._ops.file_ops import ACCESS
from opwright._ops.registry import find_op
from opwright._ops.spec import REQUIRED, OpSpec, TensorValue

STATE_KEYWORD = "node_state"


@functools.cache
def keywords_of(function: Callable[..., Any], spec: OpSpec) -> dict[str, str]:
    """Maps each keyword that a function is to get to its attr, or raises if it does not fit."""
    if isinstance(function, np.ufunc):  # Its `dtype` and `axis` are not attrs.
        return {}
    signature = inspect.signature(function)
    known = {STATE_KEYWORD: STATE_KEYWORD} | {name: name for name in _standard_defaults(spec)}
    known |= {attr.parameter: attr.name for attr in spec.attrs.values()}
    known |= {name: name for name in spec.attrs}
    try:
        taken = signature.bind_partial(*spec.inputs).arguments
    except TypeError:
        names = ", ".join(arg.name for arg in spec.inputs)
        raise InternalError(f"{signature} cannot take the inputs ({names}) by position") from None
    keywords: dict[str, str] = {}
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            keywords |= {attr: attr for attr in spec.attrs if attr not in taken}
        elif name in taken or parameter.kind is parameter.VAR_POSITIONAL:
            continue
        elif name in known:
            keywords[name] = known[name]
        elif parameter.default is parameter.empty:
            hint = did_you_mean(name, spec.attrs)
            raise InternalError(f'the parameter "{name}" is neither an input nor an attr{hint}')
    return keywords


def _standard_defaults(spec: OpSpec) -> dict[str, Any]:
    """Returns the standard op's defaults, for attrs that an older definition of it may lack."""
    standard = find_op(spec.name)
    attrs = standard.spec.attrs.values() if standard else ()
    return {attr.name: attr.default for attr in attrs if attr.default is not REQUIRED}


class _Attrs(dict[str, Any]):
    """A dict of attrs that also finds each under its Python parameter, such as `lambda_`."""

    def __init__(self, spec: OpSpec, values: dict[str, Any]) -> None:
        super().__init__(values)
        self._spec = spec

    def __missing__(self, key: str) -> Any:
        for attr in self._spec.attrs.values():
            if attr.parameter == key != attr.name:
                return self[attr.name]
        raise KeyError(key)

    # These two go through `__getitem__`, which those of a dict do not.
    get = Mapping.get  # type: ignore[assignment]
    __contains__ = Mapping.__contains__


def all_attrs(bound: BoundOp) -> Mapping[str, Any]:
    """Returns the attrs as kernels, shape functions and gradients see them."""
    if bound.plain_attrs is None:
        attrs = {**_standard_defaults(bound.spec), **bound.attrs}
        attrs.pop(ACCESS, None)
        bound.plain_attrs = _Attrs(bound.spec, {k: _unwrapped(v) for k, v in attrs.items()})
    return MappingProxyType(bound.plain_attrs)


class UseOfOp:
    """Gives an op's name and attrs to the public classes that describe one use of it."""

    __slots__ = ()
    _bound: BoundOp

    @property
    def type(self) -> str:
        """The name of the op, such as "MatMul"."""
        return self._bound.spec.name

    @property
    def attrs(self) -> Mapping[str, Any]:
        """The value of every attr, as a kernel gets it."""
        return all_attrs(self._bound)


def _unwrapped(value: Any) -> Any:
    if isinstance(value, TensorValue):
        return value.array
    if isinstance(value, tuple) and value and isinstance(value[0], TensorValue):
        return tuple(item.array for item in value)
    return value


def with_attrs(function: Callable[..., Any], bound: BoundOp, state: object) -> Callable[..., Any]:
    """Fills in the attrs that a function names, and returns a function of the flat inputs."""
    if keywords := keywords_of(function, bound.spec):
        values = {STATE_KEYWORD: state, **all_attrs(bound)}
        function = _with_keywords(function, {k: values[v] for k, v in keywords.items()})
    if not bound.spec.has_list_inputs:
        return function
    if len(bound.input_layout) == 1:
        return lambda *inputs: function(list(inputs))
    grouped = operator.itemgetter(*bound.input_layout)
    return lambda *inputs: function(*grouped(list(inputs)))


def _with_keywords(function: Callable[..., Any], keywords: dict[str, Any]) -> Callable[..., Any]:
    """Binds keywords as `partial` does, but by copying the function with new defaults.

    A `partial` with keywords takes as long as a small kernel, while defaults cost nothing.
    """
    if type(function) is not FunctionType or not keywords.keys() <= _keyword_only(function):
        return functools.partial(function, **keywords)
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = (function.__kwdefaults__ or {}) | keywords
    return copy


def _keyword_only(function: FunctionType) -> set[str]:
    code = function.__code__
    return set(code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount])


def flat_results(result: Any, bound: BoundOp, noun: str) -> list[Any]:
    """Flattens what a function returned, which must have the form of the op's outputs."""
    args = bound.spec.outputs
    if len(args) != 1 and not (_has_length(result, len(args)) or (not args and result is None)):
        wanted = f"a tuple ({', '.join(arg.name for arg in args)})" if args else "None"
        raise InternalError(f"the {noun} returned {describe(result)}, but must return {wanted}")
    flat = []
    values = [result] if len(args) == 1 else result or ()
    for arg, at, value in zip(args, bound.output_layout, values, strict=True):
        if isinstance(at, int):
            flat.append(value)
        elif _has_length(value, at.stop - at.start):
            flat += value
        else:
            raise InternalError(
                f'the {noun} returned {describe(value)} for output "{arg.name}", '
                f"which is a list of {at.stop - at.start}"
            )
    return flat


def _has_length(value: Any, length: int) -> bool:
    return isinstance(value, (list, tuple)) and len(value) == length


def describe(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"{len(value)} values"
    return "None" if value is None else "one value"
