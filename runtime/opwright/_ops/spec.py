"""An op's definition as the runtime holds it, and the compact text that it is read from.

A generated module carries one such text for each op: the name, then an item a line.

    Split
    input split_dim as axis: int32       `as` gives the Python parameter, where that differs
    input value: ref T                   a dtype or an attr; `ref` for a reference
    output output: num_split * T         a list, and the attr that holds its length
    attr T: type in {float32, int32} = 'float32'
    attr num_split: int >= 1
    attr mode: string in ['a', 'b'] = 'a'
    override mode = 'b'                  an ApiDef's default, which calls use and graph files don't
    stateful
    removed 25                           the GraphDef version from which TensorFlow refuses it

Values are Python literals. A float may be 'inf', '-inf' or 'nan', a dtype or a function is its
name, and a tensor is (dtype, shape, values). A function with attrs of its own is
(name, [(attr, type, value), ...]). Packages generated long ago must still be read.
"""

from __future__ import annotations

import ast
import re
from typing import Any, NamedTuple

import numpy as np

from opwright._types.arrays import padded
from opwright._types.dtypes import BY_NAME, DType

BRANCHES = ("If", "StatelessIf", "Case", "StatelessCase")
CALLS = ("PartitionedCall", "StatefulPartitionedCall")
LOOPS = ("While", "StatelessWhile")
PLAYABLE = frozenset((*BRANCHES, *CALLS, *LOOPS))
"""The ops whose functions tapes and devices follow op by op."""

REQUIRED: Any = object()
_STRING = r"""b?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_STRINGS_AND_DEFAULT = rf" in (\[(?:{_STRING}|[, ])*\])(?: = (.*))?"


class Arg(NamedTuple):
    """An input or an output. Exactly one of `dtype`, `type_attr` and `type_list_attr` is set."""

    name: str
    parameter: str
    dtype: DType[Any] | None = None
    type_attr: str | None = None
    type_list_attr: str | None = None
    number_attr: str | None = None
    is_ref: bool = False

    @property
    def is_list(self) -> bool:
        return bool(self.number_attr or self.type_list_attr)


class Attr(NamedTuple):
    """A setting of an op. `kind` is that of the items if it is a list."""

    name: str
    parameter: str
    kind: str
    is_list: bool = False
    minimum: int | None = None
    allowed: tuple[Any, ...] | None = None
    default: Any = REQUIRED
    api_default: Any = REQUIRED
    is_overridden: bool = False


class OpSpec:
    """Holds the parts of an op's definition that a call needs."""

    def __init__(
        self,
        name: str,
        inputs: tuple[Arg, ...],
        outputs: tuple[Arg, ...],
        attrs: dict[str, Attr],
        is_stateful: bool = False,
        removed_in: int = 0,
    ) -> None:
        self.name = name
        self.inputs = inputs
        self.outputs = outputs
        self.attrs = attrs
        self.is_stateful = is_stateful
        self.removed_in = removed_in
        inferred = {
            n for arg in inputs for n in (arg.type_attr, arg.type_list_attr, arg.number_attr)
        }
        self.explicit_attrs = tuple(attr for attr in attrs.values() if attr.name not in inferred)
        self.has_list_inputs = any(arg.is_list for arg in inputs)
        self.function_attrs = tuple(attr for attr in attrs.values() if attr.kind == "func")


def parse_spec(text: str) -> OpSpec:
    name, *lines = text.strip().split("\n")
    items: dict[str, list[str]] = {"input": [], "output": [], "attr": [], "override": []}
    for line in lines:
        word, _, rest = line.strip().partition(" ")
        items.setdefault(word, []).append(rest)
    attrs = {attr.name: attr for attr in map(_parse_attr, items["attr"])}
    for line in items["override"]:
        key, _, literal = line.partition(" = ")
        attrs[key] = attrs[key]._replace(
            api_default=_parse_value(attrs[key], literal), is_overridden=True
        )
    inputs = tuple(_parse_arg(line, attrs) for line in items["input"])
    outputs = tuple(_parse_arg(line, attrs) for line in items["output"])
    (removed_in,) = items.get("removed", ["0"])
    return OpSpec(name, inputs, outputs, attrs, "stateful" in items, int(removed_in))


def _parse_label(line: str) -> tuple[str, str, str]:
    """Splits a line into the name, the Python parameter, and what follows them."""
    label, _, rest = line.partition(": ")
    name, _, parameter = label.partition(" as ")
    return name, parameter or name, rest


def _parse_arg(line: str, attrs: dict[str, Attr]) -> Arg:
    name, parameter, rest = _parse_label(line)
    *words, dtype = rest.split()
    number_attr = words[-2] if "*" in words else None
    arg = Arg(name, parameter, number_attr=number_attr, is_ref=len(words) % 2 == 1)
    if dtype not in attrs or attrs[dtype].kind != "type":
        return arg._replace(dtype=BY_NAME[dtype])
    if attrs[dtype].is_list:
        return arg._replace(type_list_attr=dtype)
    return arg._replace(type_attr=dtype)


def _parse_attr(line: str) -> Attr:
    name, parameter, rest = _parse_label(line)
    # Compiling a pattern for the whole line would take a tenth of the time to the first result.
    head, _, default = rest.partition(" = ")
    head, _, allowed = head.partition(" in ")
    type_name, _, minimum = head.partition(" >= ")
    kind = type_name.removeprefix("list(").removesuffix(")")
    attr = Attr(name, parameter, kind, kind != type_name, int(minimum) if minimum else None)
    if allowed.startswith("{"):
        dtypes = allowed.strip("{}").replace(",", " ").split()
        attr = attr._replace(allowed=tuple(BY_NAME[dtype] for dtype in dtypes))
    elif allowed:  # A string among these may itself hold " = ".
        allowed, default = re.findall(_STRINGS_AND_DEFAULT, rest)[0]
        attr = attr._replace(allowed=_parse_value(attr._replace(is_list=True), allowed))
    if default:
        value = _parse_value(attr, default)
        attr = attr._replace(default=value, api_default=value)
    return attr


def _parse_value(attr: Attr, literal: str) -> Any:
    return _stored_value(attr, ast.literal_eval(literal))


def _stored_value(attr: Attr, value: Any) -> Any:
    if attr.is_list:
        return tuple(_stored(attr.kind, item) for item in value)
    return _stored(attr.kind, value)


def _stored(kind: str, item: Any) -> Any:
    """Converts a literal to the form that `convert_attr` gives to a caller's value."""
    match kind:
        case "string" if isinstance(item, bytes):
            return item.decode("utf-8", "surrogateescape")
        case "float":
            return float(np.float32(item))
        case "type":
            return BY_NAME.get(item)  # Some of TensorFlow's defaults are "invalid", meaning unset.
        case "shape" if item is not None:
            return tuple(item)
        case "tensor":
            return _stored_tensor(*item)
        case "func" if isinstance(item, tuple):
            return _stored_function(*item)
    return item


def _stored_function(name: str, items: list[tuple[str, str, Any]]) -> FunctionWithAttrs:
    attrs = []
    for key, type_name, value in items:
        attr = _parse_attr(f"_: {type_name}")._replace(name=key)
        attrs.append((attr, _stored_value(attr, value)))
    return FunctionWithAttrs(name, attrs)


def _stored_tensor(name: str, shape: list[int], values: list[Any]) -> TensorValue:
    dtype = BY_NAME[name]
    if dtype.kind == "string":
        values = [value.encode() if isinstance(value, str) else value for value in values]
    elif dtype.kind in ("float", "complex"):
        values = list(map(float if dtype.kind == "float" else complex, values))
    return TensorValue(padded(np.array(values, dtype.numpy), tuple(shape)), dtype)


class FunctionWithAttrs:
    """The default of a func attr that names a function and gives values to that one's attrs."""

    def __init__(self, name: str, attrs: list[tuple[Attr, Any]]) -> None:
        self.name = name
        self.attrs = attrs

    def __repr__(self) -> str:
        return f"{self.name}[{', '.join(f'{attr.name}={value!r}' for attr, value in self.attrs)}]"


class TensorValue(NamedTuple):
    """The value of a tensor attr. The array alone could not tell qint8 from int8."""

    array: np.ndarray[Any, np.dtype[Any]]
    dtype: DType[Any]
