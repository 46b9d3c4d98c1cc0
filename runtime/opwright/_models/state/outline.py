"""Keeps a MetaGraphDef for a later save, without a second copy of its functions and weights."""

from __future__ import annotations

from opwright import _proto
from opwright._graphs.graph import Graph
from opwright._models.library import FunctionLibrary
from opwright._ops.spec import TensorValue
from opwright._wire.tensor_proto import write_tensor

_LARGE = 2**10  # Elements.


def outline_of(message: _proto.MetaGraphDef, graph: Graph) -> bytes:
    """Takes out of the message what the graph that was read from it can give back."""
    if message.graph_def.HasField("library"):
        message.graph_def.library.ClearField("function")
        message.graph_def.library.ClearField("gradient")
    for node in message.graph_def.node:
        if node.op == "Const" and _value(graph, node).array.size > _LARGE:
            del node.attr["value"]
    return message.SerializeToString()


def fill_in(outline: _proto.MetaGraphDef, graph: Graph) -> None:
    assert isinstance(graph._functions, FunctionLibrary)
    graph._functions.write_stored(outline.graph_def.library)
    for node in outline.graph_def.node:
        if node.op == "Const" and "value" not in node.attr:
            write_tensor(_value(graph, node), node.attr["value"].tensor)


def _value(graph: Graph, constant: _proto.NodeDef) -> TensorValue:
    value: TensorValue = graph.operation(constant.name)._bound.attrs["value"]
    return value
