"""Calls graph functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opwright._base.errors import ArgumentTypeError, InvalidArgumentError, OpwrightError, located
from opwright._executor.execute import execute
from opwright._executor.inlining import run_openly
from opwright._graphs.function import Function
from opwright._graphs.nodes import Operation, graph_for
from opwright._tensors.context import current
from opwright._tensors.convert import to_tensor
from opwright._tensors.tensor import Tensor
from opwright._tracing.trace import variables_among
from opwright._types.shapes import compatible


def call_with_values(function: Function, values: Sequence[object], name: str | None) -> Any:
    """Converts a caller's values to a function's arguments, checks their shapes, and calls it."""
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
    if context.recorders and graph_for(context, inputs) is None:
        return function._arrange(run_openly(function._call, inputs))
    node_name = name or function.name.lstrip("_") or None
    return arranged(function, *execute(function._call, inputs, node_name))


def announce_variables(*functions: Function) -> None:
    """Tells the tapes of the variables that the functions use and that are trainable now."""
    for variable in variables_among(x for function in functions for x in function.captures):
        if variable.trainable:
            for recorder in current.get().recorders:
                recorder.watch_variable(variable)


def arranged(function: Function, outputs: Sequence[Tensor], node: Operation | None) -> Any:
    """Returns a call's results, nested.

    A function without results gives its node, as an op does.
    """
    results = function._arrange(outputs)
    return node if results is None else results
