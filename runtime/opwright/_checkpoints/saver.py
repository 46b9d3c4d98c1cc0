"""Reads from a TensorFlow 1 graph under which keys its saver keeps the variables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from opwright._base.errors import FailedPreconditionError
from opwright._base.ordering import depth_first
from opwright._checkpoints.reader import shown
from opwright._checkpoints.slices import Part, parse_part
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import BACK_EDGES, needed_nodes
from opwright._graphs.static_values import value_to_check

VARIABLE_OPS = ("VarHandleOp", "VariableV2", "Variable")

Place = tuple[bytes, Part | None]
"""A key in a checkpoint, and for a partitioned variable its part of the tensor there."""

_READS = ("RestoreV2", "Restore", "RestoreSlice")
_ASSIGNMENTS = ("Assign", "AssignVariableOp")


@dataclass
class Saver:
    """Describes what a graph's restore op does.

    Attributes:
        filename: The tensor that is fed the checkpoint's prefix.
        places: By node name, the variables to which it assigns a stored tensor as it is.
        other_steps: The nodes that restore anything else, such as tables.
        other_reads: The tensors that those take from the checkpoint, each with its place there.
    """

    filename: str = ""
    places: dict[str, Place] = field(default_factory=dict)
    other_steps: list[Operation] = field(default_factory=list)
    other_reads: dict[GraphTensor, Place] = field(default_factory=dict)


def state_name(node: Operation) -> str:
    """Returns the name under which a session keeps a node's variable or table."""
    return node._bound.attrs.get("shared_name") or node.name


def read_saver(graph: Graph) -> Saver:
    """Returns the saver of a graph from a MetaGraphDef, and an empty one for any other graph."""
    if graph._source.saver is None:
        return Saver()
    filename, restore_op = graph._source.saver
    saver = Saver(filename)
    for node in needed_nodes(graph, (), (), [graph._own_node(restore_op)]):
        if node.type in _READS or not (node.type in _ASSIGNMENTS or node._bound.spec.is_stateful):
            continue
        if node.type in _ASSIGNMENTS:
            variable, value = (_behind_identities(x) for x in node._inputs)
            if variable._op.type in VARIABLE_OPS and (place := _place_of(value)):
                saver.places[variable._op.name] = place
                continue
        if reads := {
            x: place for x in depth_first(node._inputs, _sources) if (place := _place_of(x))
        }:
            saver.other_steps.append(node)
            saver.other_reads |= reads
    return saver


def keys_read(nodes: Iterable[Operation]) -> set[bytes]:
    """Returns the keys that some nodes read from a checkpoint, as far as they are known."""
    places = (_place_of(y) for node in nodes if node.type in _READS for y in node._outputs)
    return {key for key, _ in filter(None, places)}


def other_writes(graph: Graph, saver: Saver) -> dict[Place, GraphTensor]:
    """Finds the tensors that the saver would store at the places which its other steps read."""
    found: dict[Place | None, GraphTensor] = {}
    wanted = set(saver.other_reads.values())
    for node in graph.operations if wanted else ():
        if node.type != "SaveV2":
            continue
        if graph._own_tensor(saver.filename) in depth_first(node._inputs[:1], _sources):
            found |= {_place_at(node, i): x for i, x in enumerate(node._inputs[3:])}
    if missing := sorted(key for key, _ in wanted - found.keys()):
        raise FailedPreconditionError(
            f'the graph\'s saver restores "{shown(missing[0])}", but has no node that saves it, so '
            "the checkpoint would lack it; export the graph with its whole saver"
        )
    return {place: found[place] for place in saver.other_reads.values()}


def _sources(tensor: GraphTensor) -> Sequence[GraphTensor]:
    return () if tensor._op.type in (*_READS, *BACK_EDGES) else tensor._op._inputs


def _behind_identities(tensor: GraphTensor) -> GraphTensor:
    while tensor._op.type == "Identity":
        tensor = tensor._op._inputs[0]
    return tensor


def _place_of(tensor: GraphTensor) -> Place | None:
    return _place_at(tensor._op, tensor._index) if tensor._op.type in _READS else None


def _place_at(node: Operation, index: int) -> Place | None:
    """Returns where a node that saves or restores keeps one of its tensors, if that is known."""
    texts = []
    for argument in node._inputs[1:3]:
        values = value_to_check(argument)
        if values is None or values.dtype != object or values.size <= index:
            return None
        texts.append(values.flat[index])
    return (texts[0], parse_part(texts[1]) if texts[1:] else None) if texts else None
