"""Draws a model in Graphviz's DOT language."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import opwright as ow
from opwright._doors.models import LOADING, Entry, functions_called, has_kernel
from opwright_codegen._diagnostics import printable


def dot(entries: Sequence[Entry]) -> Iterator[str]:
    """Draws each function as a box, control edges dashed, calls dotted, and missing ops in red."""
    nodes = dict.fromkeys(
        node for entry in entries if entry.title != LOADING for node in entry.nodes
    )
    calls = [(node, function) for node in nodes for function in functions_called(node)]
    nodes |= dict.fromkeys(x.op for node in nodes for x in node.inputs)  # Feeds and arguments.
    ids = {node: f"n{number}" for number, node in enumerate(nodes)}
    titles = {function.graph: function.name for _, function in calls}
    groups: dict[ow.Graph, list[ow.Operation]] = {}
    for node in nodes:
        groups.setdefault(node.graph, []).append(node)
    yield "digraph {"
    yield "  node [shape=box, style=rounded]"
    for number, (graph, members) in enumerate(groups.items()):
        yield f"  subgraph {'cluster' if graph in titles else 'main'}_{number} {{"
        yield f"    label={_label(titles.get(graph, ''))}"
        for node in members:
            colour = "" if has_kernel(node.type) else ", color=red, fontcolor=red"
            yield f"    {ids[node]} [label={_label(node.name, node.type)}{colour}]"
        yield "  }"
    for node, target in ids.items():
        yield from (f"  {ids[x.op]} -> {target}" for x in node.inputs if x.op in ids)
        yield from (
            f"  {ids[c]} -> {target} [style=dashed]" for c in node.control_inputs if c in ids
        )
    for node, function in calls:
        if function.graph in groups:
            yield f"  {ids[groups[function.graph][0]]} -> {ids[node]} [style=dotted]"
    yield "}"


def _label(*lines: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'
