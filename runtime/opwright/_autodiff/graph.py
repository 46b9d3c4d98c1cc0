"""Adds the nodes that compute gradients to a graph."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from opwright._autodiff.backward import Step, backpropagate
from opwright._autodiff.request import Unconnected, answer, identity_of, tensors_in, upstream_for
from opwright._autodiff.tape import Tensors
from opwright._context import changed, current
from opwright._convert import as_tensor
from opwright._errors import (
    AlreadyExistsError,
    InvalidArgumentError,
    OpwrightError,
    UnimplementedError,
    located,
)
from opwright._graph import Graph, GraphTensor, Operation
from opwright._tensor import Output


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
    graph = targets[0].op.graph
    sources = [identity_of(x) for x in tensors_in(xs, "xs")]
    with graph._all_or_nothing(), graph.as_default():
        with changed(name_scope=(scope := _free_scope(graph, prefix))):
            try:
                edges = [graph._edge(as_tensor(x), scope) for x in (*targets, *sources)]
            except OpwrightError as error:
                raise located(error, "gradients") from None
            found = graph_gradients(targets, upstream_for(ys, grad_ys), edges[len(targets) :])
            # A weight that was given as an array may come through untouched.
            found = [dx if dx is None else graph._edge(as_tensor(dx), scope) for dx in found]
            return answer(xs, found, unconnected)


def graph_gradients(
    targets: Sequence[Output[Any]], upstream: Sequence[Any], sources: Sequence[Output[Any]]
) -> list[Output[Any] | None]:
    """`backpropagate` over the nodes behind the targets. New nodes go to the current graph."""
    steps = [Step(node._bound, node._inputs, node._outputs) for node in _behind(targets)]
    return backpropagate(steps, targets, upstream, sources)


def _behind(targets: Iterable[Output[Any]]) -> list[Operation]:
    """The nodes that the targets depend on, each after its inputs."""
    order: list[Operation] = []
    seen: set[Operation] = set()
    stack = [(target.op, False) for target in targets]
    while stack:
        node, is_ready = stack.pop()
        if is_ready:
            order.append(node)
        elif node not in seen:
            if node.type in ("NextIteration", "RefNextIteration"):
                raise UnimplementedError(
                    f'"{node.name}" is in a loop of Switch and Merge nodes, which has no gradient; '
                    "build the loop with ow.while_loop"
                )
            seen.add(node)
            stack.append((node, True))
            stack += [(x.op, False) for x in node.inputs]
    return order


def _free_scope(graph: Graph, prefix: str | None) -> str:
    outer = current.get().name_scope

    def is_taken(scope: str) -> bool:
        return any(f"{name}/".startswith(scope) for name in graph._nodes)

    if prefix is None:
        names = itertools.chain(["gradients"], (f"gradients_{n}" for n in itertools.count(1)))
        return next(scope for name in names if not is_taken(scope := f"{outer}{name}/"))
    if is_taken(scope := f"{outer}{prefix.rstrip('/')}/"):
        raise AlreadyExistsError(f'the prefix "{prefix}" is taken in this graph; choose another')
    return scope
