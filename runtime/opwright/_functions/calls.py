"""Calls graph functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opwright._bound import BoundOp
from opwright._context import current
from opwright._convert import to_tensor
from opwright._dispatch import execute, graph_for
from opwright._errors import ArgumentTypeError, InvalidArgumentError, OpwrightError, located
from opwright._functions.function import Function
from opwright._functions.inlining import run_openly
from opwright._nodes import Operation
from opwright._registry import require_op
from opwright._shapes import compatible
from opwright._tensor import Tensor


def call_with_values(function: Function, values: Sequence[object], name: str | None) -> Any:
    count = len(function.arguments) - len(function.captures)
    if len(values) != count:
        raise ArgumentTypeError(f"{function.name} takes {count} tensors, not {len(values)}")
    inputs = []
    try:
        for argument, value in zip(function.arguments, values, strict=False):
            inputs.append(tensor := to_tensor(value, argument._dtype))
            if not compatible(tensor.shape, argument._shape):
                raise InvalidArgumentError(
                    f"has shape {tensor.shape}, but must have {argument._shape}"
                )
    except OpwrightError as error:
        raise located(error, f'{function.name}: argument "{argument._op.name}"') from None
    return call(function, [*inputs, *function.captures], name)


def call(function: Function, inputs: Sequence[Tensor], name: str | None = None) -> Any:
    """Calls a function on inputs that include its captures, and nests its results."""
    context = current.get()
    if context.recorders:
        announce_variables(function)
    if function._call_op is None:
        function._call_op = bound_op(
            "StatefulPartitionedCall" if function._is_stateful else "PartitionedCall",
            Tin=tuple([x._dtype for x in function.arguments]),
            Tout=tuple([y._dtype for y in function.results]),
            f=function,
        )
    if context.recorders and graph_for(context, inputs) is None:
        return function._arrange(run_openly(function._call_op, inputs))
    node_name = name or function.name.lstrip("_") or None
    return arranged(function, *execute(function._call_op, inputs, node_name))


def announce_variables(*functions: Function) -> None:
    for recorder in current.get().recorders:
        for function in functions:
            for variable in function._variables:
                recorder.watch_variable(variable)


def bound_op(op_name: str, **attrs: Any) -> BoundOp:
    spec = require_op(op_name).spec
    return BoundOp(spec, {name: attr.default for name, attr in spec.attrs.items()} | attrs)


def arranged(function: Function, outputs: Sequence[Tensor], node: Operation | None) -> Any:
    """A function that returns nothing is like an op without outputs: in a graph, its node."""
    results = function._arrange(outputs)
    return node if results is None else results
