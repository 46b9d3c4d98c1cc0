"""Adds the nodes that compute gradients to a graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from opwright._autodiff.backward import RecordedCall, backpropagate
from opwright._autodiff.request import Unconnected, answer, identity_of, tensors_in, upstream_for
from opwright._autodiff.tape import Tensors
from opwright._base.checks import require_type
from opwright._base.errors import AlreadyExistsError, InvalidArgumentError, UnimplementedError
from opwright._base.ordering import depth_first
from opwright._base.public import public
from opwright._graphs.assumptions import adding_gradients
from opwright._graphs.graph import Graph
from opwright._graphs.names import check_name, first_free
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._ops.bound import bind_by_name
from opwright._tensors.context import changed, current
from opwright._tensors.convert import as_tensor
from opwright._tensors.tensor import Output


@public
def gradients(
    ys: Tensors,
    xs: Tensors,
    grad_ys: Any = None,
    *,
    prefix: str | None = None,
    unconnected: Unconnected = "none",
) -> Any:
    """Adds nodes for the gradient of the sum of `ys` for each of `xs`, arranged like `xs`.

    If it fails, the graph stays as it was.

    Args:
        ys: A graph tensor, or lists, tuples and dicts of them.
        xs: Likewise, with variables too.
        grad_ys: What each of `ys` is weighted by; ones by default.
        prefix: The name scope of the new nodes, which must be free. The default is "gradients",
            with a number if that is taken.
        unconnected: Whether one of `xs` that no `ys` depends on gets None or zeros.
    """
    targets = tensors_in(ys, "ys")
    if not targets or not all(isinstance(y, GraphTensor) for y in targets):
        raise InvalidArgumentError("ys must be graph tensors; eagerly, use ow.GradientTape")
    graph, inner = targets[0].op.graph, current.get().graph
    if inner is not None and graph in inner._outers:
        graph = inner
    sources = [identity_of(x) for x in tensors_in(xs, "xs")]
    for tensor in (*targets, *sources):
        if isinstance(tensor, GraphTensor) and tensor._op.graph not in graph._outers:
            graph._own_tensor(tensor)
    with graph._all_or_nothing(), graph.as_default():
        scope = _free_scope(graph, prefix)
        with changed(name_scope=scope), adding_gradients(graph):
            found = graph_gradients(targets, upstream_for(ys, grad_ys), sources)
            # A weight that was given as an array may come through untouched.
            found = [dx if dx is None else graph._edge(as_tensor(dx), scope) for dx in found]
            return answer(xs, found, unconnected)


def graph_gradients(
    targets: Sequence[Output[Any]], upstream: Sequence[Any], sources: Sequence[Output[Any]]
) -> list[Output[Any] | None]:
    """Backpropagates through the nodes behind the targets, adding nodes to the current graph."""
    steps = _behind(targets)
    exits = [step.inputs[0] for step in steps if step.bound.spec.name in ("Exit", "RefExit")]
    in_loops = {id(x) for step in _behind(exits) for x in step.inputs}
    if not in_loops.isdisjoint(map(id, sources)):
        raise UnimplementedError(
            "a loop of Switch and Merge nodes has no gradient; build it with ow.while_loop"
        )
    return backpropagate(steps, targets, upstream, sources)


def _behind(targets: Iterable[Output[Any]]) -> list[RecordedCall]:
    """Returns the calls that the targets depend on, each after those of its inputs."""
    calls: dict[Operation, RecordedCall] = {}

    def sources_of(node: Operation) -> list[Operation]:
        calls[node] = _as_call(node)
        return _makers(calls[node].inputs)

    return [calls[node] for node in depth_first(_makers(targets), sources_of)]


def _makers(tensors: Iterable[Output[Any]]) -> list[Operation]:
    return [x._op for x in tensors if isinstance(x, GraphTensor)][::-1]


def _as_call(node: Operation) -> RecordedCall:
    """Returns a node as a call. One that stands for an outer tensor becomes an Identity of that."""
    for output in node._outputs[:1]:
        if (origin := node.graph._origin(output)) is not None:
            return RecordedCall(bind_by_name("Identity", T=output._dtype), [origin], [output])
    return RecordedCall(node._bound, node._inputs, node._outputs)


def _free_scope(graph: Graph, prefix: str | None) -> str:
    require_type(prefix, str | None, "gradients: prefix", "a string")
    wanted = current.get().name_scope + ("gradients" if prefix is None else prefix.rstrip("/"))
    check_name(wanted, "gradients")
    similar = [f"{name}/" for name in graph._nodes if name.startswith(wanted)]
    taken = {name[: name.index("/", len(wanted))] for name in similar}
    if prefix is not None and wanted in taken:
        raise AlreadyExistsError(f'the prefix "{prefix}" is taken in this graph; choose another')
    scope = first_free(wanted, taken, {})
    graph._reserve_scope(scope)
    return f"{scope}/"
