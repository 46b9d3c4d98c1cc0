"""Reads stored ops that we do not define as the few ops that they stand for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from opwright._models.attrs import StoredAttrs, substituted
from opwright._models.rewrites import fused, version_1
from opwright._models.rewrites.parts import Parts, UnknownFormError
from opwright._proto import FunctionDef, NodeDef

_REWRITES = version_1.REWRITES | fused.REWRITES


def rewritten(nodes: Iterable[NodeDef]) -> Iterator[NodeDef]:
    for node in nodes:
        if node.op in _REWRITES and (parts := _parts_of(node, in_function=False)):
            yield from parts.nodes
        else:
            yield node


def rewrite_function(function: FunctionDef, attrs: StoredAttrs) -> None:
    """Rewrites a function's nodes, and renames their outputs where other nodes read them."""
    replaced = {
        node.name: parts
        for node in function.node_def
        if node.op in _REWRITES and (parts := _parts_of(_settled(node, attrs), in_function=True))
    }
    if not replaced:
        return

    def renamed(tensor: str) -> str:
        node, _, output = tensor.partition(":")
        return f"{node}:{replaced[node].renamed(output)}" if output and node in replaced else tensor

    for position in reversed(range(len(function.node_def))):
        if function.node_def[position].name in replaced:
            del function.node_def[position]
    function.node_def.extend(node for parts in replaced.values() for node in parts.nodes)
    for node in function.node_def:
        node.input[:] = list(map(renamed, node.input))
    function.ret.update({name: renamed(tensor) for name, tensor in function.ret.items()})


def _settled(node: NodeDef, attrs: StoredAttrs) -> NodeDef:
    return NodeDef(name=node.name, op=node.op, input=node.input, attr=substituted(node.attr, attrs))


def _parts_of(node: NodeDef, in_function: bool) -> Parts | None:
    """Returns the nodes that replace one, or None to leave it as an unknown op."""
    rewrite, count = _REWRITES[node.op]
    inputs = [name for name in node.input if not name.startswith("^")]
    if len(inputs) < count or (len(inputs) > count and node.op not in fused.WITH_ARGUMENTS):
        return None
    parts = Parts(node, in_function)
    try:
        rewrite(parts, *inputs)
    except UnknownFormError:
        return None
    parts.nodes[-1].name = node.name
    return parts
