"""The gradients of calls and branches, and SymbolicGradient."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from opwright._autodiff.backward import DIFFERENTIABLE
from opwright._autodiff.call import OpCall
from opwright._autodiff.graph import graph_gradients
from opwright._autodiff.tape import GradientTape
from opwright._base.errors import UnimplementedError
from opwright._executor.inlining import inline, run_openly
from opwright._functions.backward import (
    Backward,
    Gradients,
    Site,
    building,
    copy_of,
    differentiating,
    empty_list,
    extended,
    zeros_like,
)
from opwright._functions.calls import call
from opwright._functions.control_nodes import add_branches, branch_attrs
from opwright._graphs.function import Function, with_callees
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._ops.registry import call_op
from opwright._ops.spec import BRANCHES, CALLS, PLAYABLE
from opwright._tensors.context import current_graph
from opwright._tensors.tensor import Tensor
from opwright._tracing.trace import spec_of, trace
from opwright._types.dtypes import VARIANT, DType
from opwright._types.shapes import most_general

_REPEATABLE = {*PLAYABLE, "Assert", "ReadVariableOp", "ResourceGather"}


def call_gradient(op: OpCall, *dys: Tensor | None) -> Gradients:
    """Returns the gradients of a call, an If or a Case. A call is treated as a single branch."""
    if not isinstance(op.outputs[0], GraphTensor):
        return repeated_gradient(op, dys)
    site = Site(op, dys)
    node, attrs = site.node, site.node._bound.attrs
    names = [attrs[key] for key in ("f", "then_branch", "else_branch") if key in attrs]
    functions = [node.graph._function(name) for name in names or attrs["branches"]]
    with differentiating(node.graph, *functions):
        if node.type in CALLS and functions[0]._gradient is not None:
            filled = [site.dys.get(y._index) for y in node._outputs]
            pairs = zip(node._outputs, filled, strict=True)
            given = [zeros_like(y) if dy is None else dy for y, dy in pairs]
            return list(call(gradient_of(functions[0]), [*site.inputs, *given]))
        first = int(node.type in BRANCHES)
        found = _branch_gradients(site, list(map(copy_of, functions)), first)
    return [found.get(position - first) for position in range(len(op.inputs))]


def _branch_gradients(site: Site, branches: list[Function], first: int) -> dict[int, Any]:
    inputs, dys = site.inputs[first:], list(site.dys.values())
    seeds = {index: dy._dtype for index, dy in site.dys.items()}
    sources = [index for index, is_needed in enumerate(site.needs[first:]) if is_needed]
    backwards = [
        Backward(branch, seeds, sources, dict(zip(branch.arguments, inputs, strict=True)))
        for branch in branches
    ]
    dtypes = {index: dtype for backward in backwards for index, dtype in backward.dtypes.items()}
    if not dtypes:
        return {}
    wanted = [tensor for backward in backwards for tensor in backward.saved]
    grown = [_also_returning(branch, wanted) for branch in branches]
    columns = list(zip(*(branch.results for branch in grown), strict=True))
    outputs = site.grow(
        branch_attrs(site.node.type, grown) | {"Tout": tuple(ys[0]._dtype for ys in columns)},
        [most_general(*(y._shape for y in ys)) for ys in columns[len(site.node._outputs) :]],
    )
    saved = dict(zip(wanted, outputs, strict=True))

    def run(backward: Backward) -> dict[int, Any]:
        found = backward.inline(dys, [saved[tensor] for tensor in backward.saved])
        return {
            i: zeros_like(inputs[i], dtype) if found[i] is None else found[i]
            for i, dtype in dtypes.items()
        }

    if site.node.type in CALLS:
        return dict(call(backwards[0].function, backwards[0].inputs(dys, outputs)))
    graph, op_name = current_graph("gradients"), site.node.type.removeprefix("Stateless")
    runs = [functools.partial(run, backward) for backward in backwards]
    return dict(add_branches(graph, op_name, site.inputs[0], runs, f"{site.node.name}_gradient"))


def _also_returning(branch: Function, tensors: Sequence[GraphTensor]) -> Function:
    """Returns a branch with extra results. A tensor of another branch gets a stand-in."""
    with building(branch.graph):
        results = [x if x._op.graph is branch.graph else _stand_in(x._dtype) for x in tensors]
    return extended(branch, (), results)


def _stand_in(dtype: DType[Any]) -> GraphTensor:
    if dtype is VARIANT:  # A gradient of higher order takes zeros like it.
        return empty_list(dtype)
    fake: GraphTensor = call_op("FakeParam", dtype=dtype, shape=())
    return fake


def repeated_gradient(op: OpCall, dys: Gradients) -> Gradients:
    """Differentiates an eager call by running it again on a tape, as it saved no values."""
    functions = [value for value in op.attrs.values() if isinstance(value, Function)]
    nodes = [node for f in (*functions, *op.attrs.get("branches", ())) for node in f._nodes]
    require_repeatable(
        nodes,
        "under a tape, call the function itself, or use ow.cond, ow.switch_case or ow.while_loop",
    )
    inputs = [call_op("Identity", x) for x in op.inputs]  # One tensor may be two inputs.
    with GradientTape(watch_variables=False) as tape:
        tape.watch([x for x, is_needed in zip(inputs, op.needs, strict=True) if is_needed])
        outputs = run_openly(op._bound, inputs)
    given = [index for index, dy in enumerate(dys) if dy is not None]
    found: Gradients = tape.gradient([outputs[i] for i in given], inputs, [dys[i] for i in given])
    return found


def require_repeatable(nodes: Sequence[Operation], advice: str) -> None:
    """Raises if running the nodes a second time would repeat a side effect or a random draw."""
    for node in with_callees(nodes):
        if node._bound.spec.is_stateful and node.type not in _REPEATABLE:
            raise UnimplementedError(f"it would run {node.type} again; {advice}")


def gradient_of(function: Function) -> Function:
    """Returns the function from arguments and results' gradients to the arguments' gradients."""
    if function._gradient is not None:
        return function.graph._function(function._gradient)
    count = len(function.arguments)

    def run(*inputs: Tensor) -> list[Any]:
        xs, dys = inputs[:count], inputs[count:]
        ys = inline(function, *xs)
        given = [i for i, y in enumerate(ys) if y._dtype in DIFFERENTIABLE]
        found = graph_gradients([ys[i] for i in given], [dys[i] for i in given], xs)
        return [zeros_like(x) if dx is None else dx for x, dx in zip(xs, found, strict=True)]

    specs = [spec_of(x) for x in (*function.arguments, *function.results)]
    return trace(f"{function.name}_gradient", run, specs)
