"""Branches and loops over Python callables, eagerly and in graphs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from opwright import _nest
from opwright._context import current
from opwright._convert import as_tensor, to_tensor
from opwright._dispatch import execute, graph_for
from opwright._dtypes import BOOL, INT32, DType
from opwright._errors import ArgumentTypeError, InvalidArgumentError, OpwrightError, located
from opwright._functions.body import Body
from opwright._functions.calls import announce_variables, arranged, bound_op
from opwright._functions.function import Function
from opwright._functions.tracing import TensorSpec, spec_of, trace
from opwright._graph import Graph, GraphTensor
from opwright._shapes import compatible, most_general
from opwright._tensor import Tensor
from opwright._typing import Input

R = TypeVar("R")


def cond(
    pred: Input[np.bool_],
    true_fn: Callable[[], R],
    false_fn: Callable[[], R],
    *,
    name: str | None = None,
) -> R:
    """Returns what `true_fn` returns if the scalar `pred` is true, else what `false_fn` returns.

    In a graph both are traced, and must return tensors of the same dtypes, nested alike; a run
    computes only the one that it takes.
    """
    selector = _scalar(pred, BOOL, "cond: pred")
    if graph := graph_for(current.get(), [selector]):
        return cast(R, add_branches(graph, "If", selector, [true_fn, false_fn], name or "cond"))
    return cast(R, _as_tensors(true_fn() if selector else false_fn()))


def switch_case(
    branch_index: Input[np.int32],
    branch_fns: Sequence[Callable[[], R]],
    default: Callable[[], R] | None = None,
    *,
    name: str | None = None,
) -> R:
    """Returns what `branch_fns[branch_index]` returns; otherwise it is like `cond`.

    An index that is negative or too large selects `default`, or without one the last branch.
    """
    if not isinstance(branch_fns, Sequence) or not (branch_fns or default):
        raise ArgumentTypeError("switch_case: branch_fns must be a list of one or more functions")
    branches = [*branch_fns] if default is None else [*branch_fns, default]
    selector = _scalar(branch_index, INT32, "switch_case: branch_index")
    if graph := graph_for(current.get(), [selector]):
        return cast(R, add_branches(graph, "Case", selector, branches, name or "switch_case"))
    index = int(selector)
    return cast(R, _as_tensors(branches[index if 0 <= index < len(branches) else -1]()))


def while_loop(
    cond: Callable[..., Input[np.bool_]],
    body: Callable[..., Any],
    loop_vars: Any,
    *,
    name: str | None = None,
) -> Any:
    """Replaces `loop_vars` by `body(*loop_vars)` while `cond(*loop_vars)`, and returns the last.

    `loop_vars` is a list or a tuple, whose items may be nested; anything else is the only argument.
    Dtypes must stay the same. Shapes may change: a graph then traces `body` again, with the sizes
    that change unknown.
    """
    leaves, structure = _nest.flatten(loop_vars)
    try:
        values = [as_tensor(leaf) for leaf in leaves]
    except OpwrightError as error:
        raise located(error, "while_loop: loop_vars") from None
    is_spread = isinstance(loop_vars, list | tuple)

    def apply(function: Callable[..., Any], tensors: Sequence[Tensor]) -> Any:
        nested = _nest.pack(structure, tensors)
        return function(*nested) if is_spread else function(nested)

    def goes_on(*tensors: Tensor) -> Tensor:
        return _scalar(apply(cond, tensors), BOOL, "while_loop: what cond returned")

    def step(*tensors: Tensor) -> list[Tensor]:
        returned = apply(body, tensors)
        if is_spread and len(loop_vars) == 1 and not isinstance(returned, list | tuple):
            returned = [returned]
        try:
            found = _nest.flatten_like(structure, returned)
            return [to_tensor(y, x._dtype) for x, y in zip(tensors, found, strict=True)]
        except OpwrightError as error:
            raise located(error, "while_loop: what body returned for loop_vars") from None

    if graph := graph_for(current.get(), values):
        return _nest.pack(structure, _add_loop(graph, goes_on, step, values, name or "while"))
    while goes_on(*values):
        values = step(*values)
    return _nest.pack(structure, values)


def _scalar(value: object, dtype: DType[Any], what: str) -> Tensor:
    try:
        tensor = to_tensor(value, dtype)
    except OpwrightError as error:
        raise located(error, what) from None
    if not compatible(tensor.shape, ()):
        raise InvalidArgumentError(f"{what} must be a scalar, not of shape {tensor.shape}")
    return tensor


def _as_tensors(nest: object) -> Any:
    return _nest.map_leaves(lambda leaf: None if leaf is None else as_tensor(leaf), nest)


def add_branches(
    graph: Graph, op_name: str, selector: Tensor, branches: Sequence[Callable[[], Any]], name: str
) -> Any:
    """Adds an If or a Case node."""
    labels = ["true", "false"] if op_name == "If" else list(map(str, range(len(branches))))
    with graph._all_or_nothing():
        traced = [
            trace(f"{name}_{label}", branch, (), graph)
            for label, branch in zip(labels, branches, strict=True)
        ]
        first, captures = traced[0], _captures_of(traced)
        functions = []
        for label, function in zip(labels, traced, strict=True):
            try:
                results = _results_like(first, function)
            except OpwrightError as error:
                where = f'{name}: branch "{label}" must return what branch "{labels[0]}" does'
                raise located(error, where) from None
            functions.append(_taking(captures, function, results))
        columns = zip(*(function.results for function in functions), strict=True)
        bound = bound_op(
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


def _results_like(first: Function, function: Function) -> list[GraphTensor]:
    """A branch's results in the order of the first one's, whose dicts may be ordered otherwise."""
    wanted, structure = _nest.flatten(first._arrange(first.results))
    found = _nest.flatten_like(structure, function._arrange(function.results))
    for model, result in zip(wanted, found, strict=True):
        if _kind_of(model) != _kind_of(result):
            raise ArgumentTypeError(f"expected {_kind_of(model)}, but got {_kind_of(result)}")
    return [result for result in found if result is not None]


def _kind_of(result: object) -> str:
    return f"a tensor of {result._dtype}" if isinstance(result, Tensor) else repr(result)


def _add_loop(
    graph: Graph,
    goes_on: Callable[..., Tensor],
    step: Callable[..., list[Tensor]],
    values: list[Tensor],
    name: str,
) -> Sequence[Tensor]:
    with graph._all_or_nothing():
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
        bound = bound_op(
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
    """The function with an argument for each of the captures that it shares with others."""
    body = function.graph
    assert isinstance(body, Body)
    own = function.arguments[: len(function.arguments) - len(function.captures)]
    captured = [body.capture(tensor) for tensor in captures]
    return Function(
        function.name, body, [*own, *captured], results, function.control_results, captures
    )
