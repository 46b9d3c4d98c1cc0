"""Traces branches and loop bodies, and adds the If, Case and While nodes that call them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from opwright._base.errors import ArgumentTypeError, OpwrightError, located
from opwright._executor.execute import execute
from opwright._functions.calls import announce_variables, arranged
from opwright._graphs.function import Function
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor
from opwright._ops.bound import bind_by_name
from opwright._tensors import nest as _nest
from opwright._tensors.tensor import Tensor
from opwright._tracing.body import Body
from opwright._tracing.trace import TensorSpec, spec_of, trace
from opwright._types.shapes import most_general


def add_branches(
    graph: Graph, op_name: str, selector: Tensor, branches: Sequence[Callable[[], Any]], name: str
) -> Any:
    """Adds an If or a Case node."""
    labels = ["true", "false"] if op_name == "If" else list(map(str, range(len(branches))))
    traced = [
        trace(f"{name}_{label}", branch, (), graph)
        for label, branch in zip(labels, branches, strict=True)
    ]
    first, captures = traced[0], _captures_of(traced)
    functions = []
    for label, function in zip(labels, traced, strict=True):
        try:
            results = results_like(
                first._arrange(first.results), function._arrange(function.results)
            )
        except OpwrightError as error:
            where = f'{name}: branch "{label}" must return what branch "{labels[0]}" does'
            raise located(error, where) from None
        functions.append(_taking(captures, function, results))
    columns = zip(*(function.results for function in functions), strict=True)
    bound = bind_by_name(
        _op_for(op_name, functions),
        Tin=tuple([x._dtype for x in captures]),
        Tout=tuple([y._dtype for y in first.results]),
        output_shapes=tuple([most_general(*(y._shape for y in ys)) for ys in columns]),
        **branch_attrs(op_name, functions),
        **({"Tcond": selector._dtype} if op_name == "If" else {}),
    )
    announce_variables(*traced)
    with graph.as_default():
        return arranged(first, *execute(bound, [selector, *captures], name))


def branch_attrs(op_name: str, functions: Sequence[Function]) -> dict[str, Any]:
    if op_name.endswith("If"):
        return {"then_branch": functions[0], "else_branch": functions[1]}
    return {"branches": tuple(functions)} if op_name.endswith("Case") else {"f": functions[0]}


def results_like(first: object, other: object) -> list[Any]:
    """Flattens a branch's results in the order of the first branch, and checks their dtypes."""
    wanted, structure = _nest.flatten(first)
    found = _nest.flatten_like(structure, other)
    for model, result in zip(wanted, found, strict=True):
        if _kind_of(model) != _kind_of(result):
            raise ArgumentTypeError(f"expected {_kind_of(model)}, but got {_kind_of(result)}")
    return [result for result in found if result is not None]


def _kind_of(result: object) -> str:
    return f"a tensor of {result._dtype}" if isinstance(result, Tensor) else repr(result)


def add_loop(
    graph: Graph,
    goes_on: Callable[..., Tensor],
    step: Callable[..., list[Tensor]],
    values: list[Tensor],
    name: str,
) -> Sequence[Tensor]:
    """Adds a While node, tracing its body again until the shapes of its variables are stable."""
    specs, widened = None, list(map(spec_of, values))
    while widened != specs:
        specs = widened
        body = trace(f"{name}_body", step, specs, graph)
        pairs = zip(specs, body.results, strict=True)
        widened = [TensorSpec(x.dtype, most_general(x.shape, y._shape)) for x, y in pairs]
    test = trace(f"{name}_cond", goes_on, widened, graph)
    announce_variables(test, body)
    captures = _captures_of([test, body])
    test, body = _taking(captures, test, test.results), _taking(captures, body, body.results)
    results = body.results + body.arguments[len(values) :]  # Captures go round unchanged.
    body = Function(body.name, body.graph, body.arguments, results, body.control_results)
    bound = bind_by_name(
        _op_for("While", [test, body]),
        T=tuple([x._dtype for x in body.arguments]),
        cond=test,
        body=body,
        output_shapes=tuple([x._shape for x in body.arguments]),
    )
    with graph.as_default():
        return execute(bound, [*values, *captures], name)[0][: len(values)]


def _op_for(op_name: str, functions: Sequence[Function]) -> str:
    return op_name if any(f._is_stateful for f in functions) else f"Stateless{op_name}"


def _captures_of(functions: Sequence[Function]) -> list[Tensor]:
    return list(dict.fromkeys(tensor for function in functions for tensor in function.captures))


def _taking(captures: list[Tensor], function: Function, results: Sequence[GraphTensor]) -> Function:
    """Returns the function with an argument for each capture that a node's functions share."""
    body = function.graph
    assert isinstance(body, Body)
    own = function.arguments[: len(function.arguments) - len(function.captures)]
    captured = [body.capture(tensor) for tensor in captures]
    return Function(
        function.name, body, [*own, *captured], results, function.control_results, captures
    )
