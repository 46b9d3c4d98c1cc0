"""Finds the nodes that a run needs, and an order to run them in."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable
from typing import TYPE_CHECKING, Protocol, TypeVar

from opwright._base.errors import InvalidArgumentError
from opwright._base.ordering import depth_first
from opwright._graphs.nodes import GraphTensor, Operation

if TYPE_CHECKING:
    from opwright._graphs.graph import Graph

BACK_EDGES = ("NextIteration", "RefNextIteration")
PLACEHOLDERS = ("Placeholder", "PlaceholderV2")


class _Named(Hashable, Protocol):
    name: str


Item = TypeVar("Item", bound=_Named)


def needed_nodes(
    graph: Graph,
    given: Collection[GraphTensor],
    results: Iterable[GraphTensor],
    targets: Iterable[Operation],
) -> list[Operation]:
    """Returns the nodes that the results and targets need, in the graph's order where possible."""
    fed = set(given)
    replaced = {x._op for x in fed if x._op.type in PLACEHOLDERS}
    sources: dict[Operation, list[Operation]] = {}
    pending = [*(y._op for y in results if y not in fed), *targets]
    while pending:
        node = pending.pop()
        if node not in sources and node not in replaced:
            found = [x._op for x in node._inputs if x not in fed]
            found += [other for other in node._control_inputs if other not in replaced]
            pending += found
            if node.type in ("Merge", "RefMerge"):
                found = [other for other in found if other.type not in BACK_EDGES]
            sources[node] = found
    return in_order([node for node in graph.operations if node in sources], sources.__getitem__)


def in_order(items: Iterable[Item], sources_of: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """Moves each item's sources ahead of it, and otherwise keeps the order."""
    return depth_first(items, sources_of, _cycle)


def _cycle(items: list[Item]) -> InvalidArgumentError:
    names = [f'"{item.name}"' for item in items[:8]] + ["..."] * (len(items) > 8)
    return InvalidArgumentError(
        f"the graph has a cycle that is not a loop: {' needs '.join([*names, names[0]])}"
    )
