"""Turns `AttrValue` messages into the model's values, and checks them on the way."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright import OpwrightError, _proto
from opwright._doors.messages import read_sizes, read_tensor, read_values
from opwright._doors.ops import BY_NUMBER, REF_OFFSET
from opwright_codegen._definitions.model import Attr, Function, Item, Shape, TensorConstant, Value
from opwright_codegen._diagnostics import quoted


class BadValue(ValueError):
    """A value is wrong. The message completes a sentence that begins with the value's name."""


def dtype_name(number: int) -> str:
    if number in BY_NUMBER:
        return BY_NUMBER[number].name
    if number - REF_OFFSET in BY_NUMBER:
        raise BadValue("is a reference dtype; name the plain one, and set is_ref on an argument")
    raise BadValue(f"is not a dtype (its number is {number}); name one such as DT_FLOAT")


def read_value(message: _proto.AttrValue, kind: str, is_list: bool) -> Value:
    if is_list:
        return read_list(message, kind)
    field, convert = KINDS[kind]
    if (found := message.WhichOneof("value")) != field:
        raise BadValue(f"must set {quoted(field)}, as the type is {kind}, but {_sets(found)}")
    return convert(getattr(message, field))


def read_list(message: _proto.AttrValue, kind: str) -> tuple[Item, ...]:
    field, convert = KINDS[kind]
    wanted = f"must be a list {{ {field}: ... }}, as the items' type is {kind}"
    # TensorFlow reads a value that sets nothing as an empty list.
    if (found := message.WhichOneof("value")) not in ("list", None):
        raise BadValue(f"{wanted}, but {_sets(found)}")
    for descriptor, _ in message.list.ListFields():
        if descriptor.name != field:
            raise BadValue(f"{wanted}, but {_sets(descriptor.name)}")
    return tuple(map(convert, getattr(message.list, field)))


def read_default(message: _proto.AttrValue, attr: Attr) -> Value:
    """Reads a value, and holds it to the attr's minimum and allowed values."""
    value = read_value(message, attr.kind, attr.is_list)
    size = len(value) if isinstance(value, tuple) else value
    if attr.minimum is not None and isinstance(size, int) and size < attr.minimum:
        measure = "has length" if attr.is_list else "is"
        raise BadValue(f"{measure} {size}, below the minimum of {attr.minimum}")
    if attr.allowed is not None:
        if attr.kind not in ("string", "type"):
            raise BadValue("cannot go with allowed_values, which only string and type attrs have")
        if not set(attr.allowed).issuperset(value if isinstance(value, tuple) else [value]):
            raise BadValue(f"is not among the allowed_values: {show(attr.allowed)}")
    return value


def show(value: Value) -> str:
    """Returns a value as a message quotes it."""
    match value:
        case str():
            return value
        case tuple():
            return f"[{', '.join(map(show, value))}]"
        case bytes():
            return quoted(value.decode(errors="backslashreplace"))
        case Shape(dims):
            return "unknown rank" if dims is None else str(list(dims))
        case Function(name, attrs):
            given = ", ".join(f"{quoted(key)}: {show(item)}" for key, _, item in attrs)
            return f"function {quoted(name)}" + (given and f" with {{{given}}}")
        case TensorConstant(dtype, shape, values):
            items = ", ".join(map(repr, values[:8])) + (", ..." if len(values) > 8 else "")
            return f"{dtype} tensor of shape {list(shape)}, filled with {items or 'zeros'}"
    return str(value)


def _sets(field: str | None) -> str:
    return f"sets {quoted(field)}" if field else "is empty"


def _float32(number: float) -> float:
    """Returns the shortest decimal that is the same float32: 0.1, not 0.10000000149011612."""
    return float(str(np.float32(number)))


def _shape(message: _proto.TensorShapeProto) -> Shape:
    if message.unknown_rank:
        return Shape(None)
    if any(dim.size < -1 for dim in message.dim):
        raise BadValue("has a negative size; only -1, for unknown, may be")
    return Shape(tuple(None if dim.size == -1 else dim.size for dim in message.dim))


def _tensor(message: _proto.TensorProto) -> TensorConstant:
    """Reads a tensor. It keeps only the values that are written, whatever its shape claims."""
    dtype = dtype_name(message.dtype)
    if message.tensor_shape.unknown_rank:
        raise BadValue("is a tensor whose shape is not known")
    if dtype in ("resource", "variant"):
        raise BadValue(f"is a {dtype} tensor, which cannot be written down")
    try:
        shape = read_sizes(message.tensor_shape)
        values = _written_values(message)
    except OpwrightError as error:
        raise BadValue(f"is a malformed tensor: {error}") from None
    if len(values) > math.prod(shape):
        raise BadValue(f"is a tensor of shape {list(shape)} with {len(values)} values")
    # However a tensor is encoded, it gets one form: no repeats at the end, and no lone zero.
    while len(values) > 1 and repr(values[-1]) == repr(values[-2]):
        values.pop()
    is_zero = len(values) == 1 and not values[0] and "-" not in repr(values[0])
    return TensorConstant(dtype, shape, () if is_zero else tuple(values))


def _written_values(message: _proto.TensorProto) -> list[Any]:
    dtype = BY_NUMBER[message.dtype]
    if message.tensor_content:
        array = read_tensor(message).array
    else:
        array = read_values(message, dtype)
        fields = [field.name for field, _ in message.ListFields() if field.name.endswith("_val")]
        if fields and not array.size:
            raise BadValue(f"is a {dtype.name} tensor, but {quoted(fields[0])} gives it no values")
    values: list[Any] = array.ravel().tolist()
    return list(map(_float32, values)) if dtype.name == "float32" else values


def _function(message: _proto.NameAttrList) -> Function:
    attrs = (_function_attr(name, message.attr[name]) for name in sorted(message.attr))
    return Function(message.name, tuple(attrs))


def _function_attr(name: str, message: _proto.AttrValue) -> tuple[str, str, Value]:
    """Reads an attr of a function, whose type shows only in the field that is set."""
    field: str | None = message.WhichOneof("value")
    if is_list := field in ("list", None):
        field = next((used.name for used, _ in message.list.ListFields()), "i")
    kind = next((kind for kind in KINDS if KINDS[kind][0] == field), None)
    try:
        if kind is None:
            raise BadValue("is a placeholder, which only a node in a function can have")
        return name, f"list({kind})" if is_list else kind, read_value(message, kind, is_list)
    except BadValue as error:
        raise BadValue(f"is a function whose attr {quoted(name)} {error}") from None


# Each kind of attr, with the field of AttrValue that holds it and the function that reads that.
KINDS: dict[str, tuple[str, Callable[[Any], Item]]] = {
    "string": ("s", bytes),
    "int": ("i", int),
    "float": ("f", _float32),
    "bool": ("b", bool),
    "type": ("type", dtype_name),
    "shape": ("shape", _shape),
    "tensor": ("tensor", _tensor),
    "func": ("func", _function),
}
