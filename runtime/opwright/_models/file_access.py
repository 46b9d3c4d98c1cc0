"""Puts the nodes of a loaded graph under the folder rule, and keeps them there in a pickle."""

from __future__ import annotations

from collections.abc import Iterable

from opwright._graphs.function import function_names
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import Operation
from opwright._ops.file_ops import access_of, needs_access, with_access
from opwright._resources.paths import FileAccess

Exceptions = dict[tuple[str | None, str], FileAccess | None]
"""The access of single nodes, by the names of their function, if any, and of the node."""


def confine(nodes: Iterable[Operation], access: FileAccess | None) -> None:
    """Ties the nodes that could open a file to what they may reach. None frees them."""
    for node in nodes:
        if needs_access(node._bound) and access_of(node._bound) is not access:
            node._redefine(with_access(node._bound, access), node._inputs, node._outputs)


def exceptions_in(graph: Graph, usual: FileAccess | None) -> Exceptions:
    """Lists the nodes with another access, as a program may mix its own nodes and loaded ones."""
    graphs = {None: graph} | {name: f.graph for f, name in function_names(graph).items()}
    return {
        (name, node.name): access_of(node._bound)
        for name, each in graphs.items()
        for node in each.operations
        if needs_access(node._bound) and access_of(node._bound) is not usual
    }


def apply_exceptions(graph: Graph, exceptions: Exceptions) -> None:
    for (function, node), access in exceptions.items():
        holder = graph if function is None else graph._function(function).graph
        confine([holder.operation(node)], access)
