"""Stores what a graph's gradients depend on as attrs of its nodes, and reads that back.

TensorFlow itself marks a node whose gradient is not that of its op. The other marks are ours, and
TensorFlow passes them over: they keep a stored gradient from being run with other constants than
it was built for.
"""

from __future__ import annotations

import functools
from typing import Any

from opwright import _proto
from opwright._autodiff.backward import zeros_for
from opwright._autodiff.call import OpCall
from opwright._base.errors import UnimplementedError
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.shape_functions import infer_late
from opwright._graphs.static_values import value_to_check
from opwright._ops.registry import gradients
from opwright._ops.spec import PLAYABLE

_GRADIENT_NAME = "_gradient_op_type"
_IN_GRADIENT = "_in_gradient"
_ASSUMED = "_assumed_outputs"  # Those whose values were relied on.
_BAKED = "_assumed_by_program"  # Those of them that were asked for outside any gradient.
_FOR_SHAPES = "_assumed_for_shapes"  # Those of them on which only the graph's shapes rest.


def write_marks(node: Operation, message: _proto.NodeDef) -> None:
    if node._bound.own_gradient and node.type not in PLAYABLE and not gradient_name(node):
        message.attr[_GRADIENT_NAME].s = b"CustomGradient"  # A reader must not take the op's own.
    if node in node.graph._assumptions.gradient_nodes:
        message.attr[_IN_GRADIENT].b = True


def write_assumptions(node: Operation, message: _proto.NodeDef, has_gradients: bool) -> None:
    """Marks the outputs that were relied on. Without gradients, shapes do not count."""
    assumptions = node.graph._assumptions
    relevant = assumptions.values if has_gradients else assumptions.baked
    if assumed := [y for y in node._outputs if y in relevant]:
        message.attr[_ASSUMED].list.i[:] = [y._index for y in assumed]
        message.attr[_BAKED].list.i[:] = [y._index for y in assumed if y in assumptions.baked]
        message.attr[_FOR_SHAPES].list.i[:] = [y._index for y in assumed if _only_for_shapes(y)]


def _only_for_shapes(tensor: GraphTensor) -> bool:
    graph = tensor._op.graph
    readers = graph._assumptions.readers[tensor]
    return all(reader and all(x.op.graph is graph for x in reader.inputs) for reader in readers)


def read_marks(graph: Graph) -> None:
    """Gives the nodes of a graph that was just read the gradients and assumptions of its file."""
    assumed = []
    for name, extras in graph._source.extras.items():
        node = graph._nodes[name]
        if gradient := gradient_name(node):
            bound = node._bound.with_gradient(functools.partial(named_gradient, gradient))
            node._redefine(bound, node._inputs, node._outputs)
        if _IN_GRADIENT.encode() in extras and _stored(node, _IN_GRADIENT).b:
            graph._assumptions.gradient_nodes.add(node)
        if _ASSUMED.encode() in extras:
            assumed.append(node)
    if any(_stored(node, _FOR_SHAPES).list.i for node in assumed):
        for node in graph.operations:
            infer_late(node)  # Shape functions note again what they rely on.
    for node in assumed:
        _assume_again(node)


def _assume_again(node: Operation) -> None:
    assumptions = node.graph._assumptions
    names = _ASSUMED, _BAKED, _FOR_SHAPES
    assumed, baked, for_shapes = (set(_stored(node, name).list.i) for name in names)
    for tensor in (y for y in node._outputs if y._index in assumed):
        value = value_to_check(tensor)
        if value is None or tensor._index not in for_shapes or tensor not in assumptions.values:
            assumptions.note(tensor, value, None)
        if tensor._index not in baked:
            assumptions.baked.discard(tensor)


def gradient_name(node: Operation) -> str | None:
    """Returns the name of the gradient that a node's file gave it in place of its op's."""
    extras = node.graph._source.extras.get(node.name, b"")
    if _GRADIENT_NAME.encode() not in extras or node.type in PLAYABLE:  # TensorFlow names each.
        return None
    name = _stored(node, _GRADIENT_NAME).s.decode("utf-8", "replace")
    return None if name == node.type else name


def named_gradient(name: str, op: OpCall, *dys: Any) -> Any:
    """Applies the gradient that is registered under a name, as `gradient_override_map` asks."""
    if (entry := gradients.entry(name)) is None:
        raise UnimplementedError(
            f'its gradient "{name}" was Python code that the file does not hold; register one with '
            f'@ow.gradient("{name}"), or export the model from TensorFlow 2 with '
            "experimental_custom_gradients"
        )
    pairs = zip(op.outputs, dys, strict=True)
    given = [zeros_for(y) if dy is None and entry.wants_zeros else dy for y, dy in pairs]
    return entry.function(op, *given)


def _stored(node: Operation, name: str) -> _proto.AttrValue:
    return _proto.NodeDef.FromString(node.graph._source.extras[node.name]).attr[name]
