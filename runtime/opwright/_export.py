"""Writes graphs as GraphDef messages."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from opwright import _proto
from opwright._spec import Attr
from opwright._tensor_proto import write_shape, write_tensor

if TYPE_CHECKING:
    from opwright._graph import Graph, Operation

# From version 22 on, a placeholder's empty shape means a scalar. Later versions only remove ops.
_PRODUCER = 27
_FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b"}


def to_graph_def(graph: Graph) -> _proto.GraphDef:
    message = _proto.GraphDef()
    message.versions.producer = _PRODUCER
    for node in graph.operations:
        _write_node(node, message.node.add())
    return message


def _write_node(node: Operation, message: _proto.NodeDef) -> None:
    message.name, message.op = node.name, node.type
    message.input.extend(x.name if x.index else x.op.name for x in node.inputs)
    message.input.extend(f"^{other.name}" for other in node.control_inputs)
    for name, attr in node._bound.spec.attrs.items():
        write_attr(attr, node._bound.attrs[name], message.attr[name])


def write_attr(attr: Attr, value: Any, message: _proto.AttrValue) -> None:
    field = _FIELDS.get(attr.kind, attr.kind)
    if attr.is_list:
        message.list.SetInParent()
    for item in value if attr.is_list else (value,):
        if attr.kind in ("shape", "tensor", "func"):
            target = getattr(message.list, field).add() if attr.is_list else getattr(message, field)
            _write_message(attr.kind, item, target)
        elif attr.is_list:
            getattr(message.list, field).append(_scalar(attr.kind, item))
        else:
            setattr(message, field, _scalar(attr.kind, item))


def _scalar(kind: str, item: Any) -> Any:
    if kind == "string":
        return item.encode("utf-8", "surrogateescape")
    if kind == "type":
        return item._number if item else _proto.DT_INVALID
    return item


def _write_message(kind: str, item: Any, message: Any) -> None:
    if kind == "shape":
        write_shape(item, message)
    elif kind == "tensor":
        write_tensor(item, message)
    else:
        message.SetInParent()
        message.name = item if isinstance(item, str) else item.name
