"""Reads from a TensorFlow 1 graph under which keys its saver keeps the variables."""

from __future__ import annotations

from dataclasses import dataclass, field

from opwright._checkpoints.slices import Part, parse_part
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import needed_nodes
from opwright._graphs.static_values import static_value

VARIABLE_OPS = ("VarHandleOp", "VariableV2", "Variable")

Place = tuple[bytes, Part | None]
"""A key in a checkpoint, and for a partitioned variable its part of the tensor there."""

_READS = ("RestoreV2", "Restore", "RestoreSlice")
_ASSIGNMENTS = ("Assign", "AssignVariableOp")


@dataclass
class Saver:
    """What a graph's restore op does.

    Attributes:
        filename: The tensor that is fed the checkpoint's prefix.
        places: By node name, the variables to which it assigns a stored tensor as it is.
        other_steps: What else it restores, such as tables, with the keys that each step reads.
    """

    filename: str = ""
    places: dict[str, Place] = field(default_factory=dict)
    other_steps: dict[Operation, list[bytes]] = field(default_factory=dict)


def read_saver(graph: Graph) -> Saver:
    """It is empty unless the graph came from a MetaGraphDef that has a saver."""
    if graph._source.saver is None:
        return Saver()
    filename, restore_op = graph._source.saver
    saver = Saver(filename)
    for node in needed_nodes(graph, (), (), [graph._own_node(restore_op)]):
        state = _behind(node._inputs[0], "Identity")._op if node._inputs else node
        sources = (_place_of(_behind(x, "Identity", "Reshape")) for x in node._inputs[1:])
        places = [place for place in sources if place]
        if not places or not (node.type in _ASSIGNMENTS or node._bound.spec.is_stateful):
            continue
        is_plain = node.type in _ASSIGNMENTS and _place_of(_behind(node._inputs[1], "Identity"))
        if is_plain and state.type in VARIABLE_OPS:
            saver.places[state.name] = places[0]
        else:
            saver.other_steps[node] = [key for key, _ in places]
    return saver


def _behind(tensor: GraphTensor, *ops: str) -> GraphTensor:
    while tensor._op.type in ops:
        tensor = tensor._op._inputs[0]
    return tensor


def _place_of(tensor: GraphTensor) -> Place | None:
    if tensor._op.type not in _READS:
        return None
    texts = []
    for argument in tensor._op._inputs[1:3]:
        values = static_value(argument)
        if values is None or values.dtype != object or values.size <= tensor._index:
            return None
        texts.append(values.flat[tensor._index])
    return (texts[0], parse_part(texts[1]) if texts[1:] else None) if texts else None
