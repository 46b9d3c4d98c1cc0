"""Writes the value of an attr as an AttrValue message."""

from __future__ import annotations

from typing import Any

from opwright import _proto
from opwright._ops.spec import Attr, FunctionWithAttrs
from opwright._wire.tensor_proto import write_shape, write_tensor

_FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b"}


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
        for attr, value in item.attrs if isinstance(item, FunctionWithAttrs) else ():
            write_attr(attr, value, message.attr[attr.name])
