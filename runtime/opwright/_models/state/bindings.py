"""Finds the handles in a model's graph that stand for the variables and tables of its objects.

A SavedModel does not list them. They show in what the graph passes to the objects' functions, and
in the keys under which its saver restores them.
"""

from __future__ import annotations

from collections.abc import Iterator

from opwright import _proto
from opwright._base.ordering import depth_first
from opwright._checkpoints.saver import state_name
from opwright._graphs.function import functions_called
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import needed_nodes
from opwright._graphs.static_values import value_to_check
from opwright._ops.bound import BoundOp
from opwright._ops.spec import CALLS
from opwright._types.dtypes import RESOURCE


def handles_by_object(graph: Graph, message: _proto.MetaGraphDef) -> dict[int, GraphTensor]:
    """Maps the number of each variable and resource to its handle, where the graph has one."""
    found = [*_restored(graph, message), *_captured(graph, message.object_graph_def)]
    return {number: handle for number, handle in found if _is_for(message, number, handle)}


def join_copies_of_variables(graph: Graph, message: _proto.MetaGraphDef) -> None:
    """Makes all the nodes that stand for one variable share it, in the graph and in its message.

    A Keras 3 variable is exported as two: the model's functions read one, and its saver restores
    the other. TensorFlow never notices, since it makes one variable for each object.
    """
    captured = list(_captured(graph, message.object_graph_def))
    restored = {x for node in _restore_nodes(graph, message) for x in node._inputs}
    if all(x in restored or x._op.type != "VarHandleOp" for _, x in captured):
        return
    first: dict[int, Operation] = {}
    stored = {node.name: node for node in message.graph_def.node}
    for number, handle in [*captured, *_restored(graph, message)]:
        node = handle._op
        if node.type != "VarHandleOp" or not _is_for(message, number, handle):
            continue
        if (other := first.setdefault(number, node)) is not node:
            name = state_name(other)
            bound = BoundOp(node._bound.spec, {**node._bound.attrs, "shared_name": name})
            node._redefine(bound, node._inputs, node._outputs)
            stored[node.name].attr["shared_name"].s = name.encode("utf-8", "surrogateescape")


def _is_for(message: _proto.MetaGraphDef, number: int, handle: GraphTensor) -> bool:
    """Says whether the model has such an object, and it is of the handle's kind."""
    objects = message.object_graph_def.nodes
    kind = "variable" if handle._op.type == "VarHandleOp" else "resource"
    return 0 <= number < len(objects) and objects[number].WhichOneof("kind") == kind


def _captured(graph: Graph, objects: _proto.SavedObjectGraph) -> Iterator[tuple[int, GraphTensor]]:
    """Yields the objects that the graph's calls pass to functions, each with its handle."""
    for node in graph.operations:
        name = node._bound.attrs["f"] if node.type in CALLS else None
        if isinstance(name, str) and name in objects.concrete_functions:
            numbers = objects.concrete_functions[name].bound_inputs
            pairs = zip(reversed(numbers), reversed(node._inputs), strict=False)
            yield from ((number, x) for number, x in pairs if x._dtype is RESOURCE)


def _restore_nodes(graph: Graph, message: _proto.MetaGraphDef) -> list[Operation]:
    target = graph._nodes.get(message.saver_def.restore_op_name.partition(":")[0])
    return needed_nodes(graph, (), (), [target] if target else [])


def _restored(graph: Graph, message: _proto.MetaGraphDef) -> Iterator[tuple[int, GraphTensor]]:
    """Yields the objects that the saver restores, each with the handle that it assigns to."""
    paths = ObjectPaths(message.object_graph_def)
    for step in _restore_nodes(graph, message):
        nodes, passed = [step], {x: x for x in step._inputs}
        for function in functions_called(step) if step.type in CALLS else ():
            nodes = function._nodes
            passed = dict(zip(function.arguments, step._inputs, strict=False))
        for node in nodes:
            handles = [passed[x] for x in node._inputs if x in passed and x._dtype is RESOURCE]
            if len(handles) == 1:
                yield from ((paths.find(key), handles[0]) for key in _keys_behind(node))


def _keys_behind(node: Operation) -> Iterator[str]:
    """Yields the keys of the stored tensors from which a node's inputs are computed."""

    def sources(tensor: GraphTensor) -> tuple[GraphTensor, ...]:
        return () if tensor._op.type == "RestoreV2" else tensor._op._inputs

    for tensor in depth_first(node._inputs, sources):
        keys = value_to_check(tensor._op._inputs[1]) if tensor._op.type == "RestoreV2" else None
        if keys is not None and tensor._index < keys.size:
            yield keys.flat[tensor._index].decode("utf-8", "replace")


class ObjectPaths:
    """Finds the object of a key such as "head/0/.ATTRIBUTES/VARIABLE_VALUE", or gives -1."""

    def __init__(self, objects: _proto.SavedObjectGraph) -> None:
        self._children: dict[tuple[int, str], int] = {}
        self._slots: dict[tuple[int, int, str], int] = {}
        for number, node in enumerate(objects.nodes):
            for child in node.children:
                self._children[number, _escaped(child.local_name)] = child.node_id
            for slot in node.slot_variables:
                place = slot.original_variable_node_id, number, _escaped(slot.slot_name)
                self._slots[place] = slot.slot_variable_node_id

    def find(self, key: str) -> int:
        path, _, slot = key.partition("/.ATTRIBUTES/")[0].partition("/.OPTIMIZER_SLOT/")
        if not slot:
            return self._follow(path)
        optimizer, _, name = slot.rpartition("/")
        return self._slots.get((self._follow(path), self._follow(optimizer), name), -1)

    def _follow(self, path: str) -> int:
        number = 0
        for name in path.split("/") if path else ():
            number = self._children.get((number, name), -1)
        return number


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")
