"""Reads attrs and op signatures from their messages."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from opwright import _proto
from opwright._base.errors import InvalidArgumentError, OpwrightError, located
from opwright._ops.bound import BoundOp
from opwright._ops.spec import REQUIRED, Arg, Attr, OpSpec
from opwright._tensors.attrs import check_attr
from opwright._wire.attr_values import write_attr
from opwright._wire.tensor_proto import read_constant, read_dtype, read_shape

StoredAttrs = Mapping[str, _proto.AttrValue]
FunctionNamer = Callable[[_proto.NameAttrList], str]

_FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b"}
_KINDS = {field: kind for kind, field in _FIELDS.items()}
_READERS: dict[str, Callable[[Any], Any]] = {
    "string": lambda item: item.decode("utf-8", "surrogateescape"),
    "int": int,
    "float": float,
    "bool": bool,
    "type": lambda item: read_dtype(item) if item else None,
    "shape": read_shape,
    "tensor": read_constant,
}


def describe_attr(name: str, message: _proto.AttrValue) -> Attr:
    """Returns the definition of an attr that would take a stored value."""
    field: str | None = message.WhichOneof("value")
    is_list = field in ("list", None)
    if is_list:
        field = next((used.name for used, _ in message.list.ListFields()), "i")
    return Attr(name, name, _KINDS.get(str(field), str(field)), is_list)


def read_attr(attr: Attr, message: _proto.AttrValue, name_function: FunctionNamer) -> Any:
    field = _FIELDS.get(attr.kind, attr.kind)
    read = name_function if attr.kind == "func" else _READERS.get(attr.kind)
    stored = message.WhichOneof("value")
    if read and stored == field and not attr.is_list:
        return read(getattr(message, field))
    is_list = attr.is_list and stored in ("list", None)  # Early graphs leave an empty list unset.
    if read and is_list and all(used.name == field for used, _ in message.list.ListFields()):
        return tuple(map(read, getattr(message.list, field)))
    if stored == "placeholder":
        raise InvalidArgumentError(f'is "${message.placeholder}", which no function call sets')
    found = describe_attr(attr.name, message)
    raise InvalidArgumentError(f"must be of type {_type_name(attr)}, not {_type_name(found)}")


def _type_name(attr: Attr) -> str:
    return f"list({attr.kind})" if attr.is_list else attr.kind


def bind_stored(spec: OpSpec, stored: StoredAttrs, name_function: FunctionNamer) -> BoundOp:
    """Settles an op's attrs: stored ones are checked, and the rest take their defaults."""
    values = {}
    for name, attr in spec.attrs.items():
        try:
            if name in stored:
                values[name] = read_attr(attr, stored[name], name_function)
                if values[name] is not None:
                    check_attr(attr, values[name])
            elif attr.default is REQUIRED:
                raise InvalidArgumentError("is missing, and has no default")
            elif attr.kind == "func":  # Its own attrs say which instance of the function is meant.
                write_attr(attr, attr.default, default := _proto.AttrValue())
                values[name] = read_attr(attr, default, name_function)
            else:
                values[name] = attr.default
        except OpwrightError as error:
            raise located(error, f'attr "{name}"') from None
    bound = BoundOp(spec, values)
    if not all(bound.input_dtypes + bound.output_dtypes):
        raise InvalidArgumentError("the dtype of an input or an output is DT_INVALID")
    return bound


def read_signature(message: _proto.OpDef) -> OpSpec:
    """Reads a function's signature as an op's, without the defaults of its attrs."""
    attrs = {}
    for attr in message.attr:
        kind = attr.type.removeprefix("list(").removesuffix(")")
        attrs[attr.name] = Attr(attr.name, attr.name, kind, is_list=kind != attr.type)
    inputs = tuple(_read_arg(arg, attrs) for arg in message.input_arg)
    outputs = tuple(_read_arg(arg, attrs) for arg in message.output_arg)
    return OpSpec(message.name, inputs, outputs, attrs, message.is_stateful)


def _read_arg(arg: _proto.OpDef.ArgDef, attrs: Mapping[str, Attr]) -> Arg:
    needs = {"type": arg.type_attr, "list(type)": arg.type_list_attr, "int": arg.number_attr}
    for type_name, name in needs.items():
        if name and (name not in attrs or _type_name(attrs[name]) != type_name):
            raise InvalidArgumentError(f'argument "{arg.name}" needs an attr {name}: {type_name}')
    dtype = None if arg.type_attr or arg.type_list_attr else read_dtype(arg.type)
    names = arg.type_attr or None, arg.type_list_attr or None, arg.number_attr or None
    return Arg(arg.name, arg.name, dtype, *names)


def substituted(attrs: StoredAttrs, values: StoredAttrs) -> StoredAttrs:
    """Returns the attrs with each "$T" replaced by the function's attr T."""
    if not values:
        return dict(attrs.items())
    result = {}
    for name, attr in attrs.items():
        if attr.HasField("placeholder"):
            attr = values.get(attr.placeholder, attr)
        elif attr.HasField("func"):
            attr = _proto.AttrValue(func=_substituted_function(attr.func, values))
        elif attr.list.func:
            functions = [_substituted_function(item, values) for item in attr.list.func]
            attr = _proto.AttrValue(list=_proto.AttrValue.ListValue(func=functions))
        result[name] = attr
    return result


def _substituted_function(item: _proto.NameAttrList, values: StoredAttrs) -> _proto.NameAttrList:
    return _proto.NameAttrList(name=item.name, attr=substituted(item.attr, values))
