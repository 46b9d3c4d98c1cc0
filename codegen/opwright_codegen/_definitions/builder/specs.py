"""Reads the strings of `Attr`, `Input` and `Output`, such as "N: int >= 2" and "x: N * T"."""

import re
from collections.abc import Iterator, Mapping

from opwright import _proto
from opwright_codegen._definitions.builder.defaults import read_default
from opwright_codegen._definitions.builder.scanner import BadSpec, Scanner, integer
from opwright_codegen._definitions.values import KINDS
from opwright_codegen._diagnostics import quoted, suggestion

_DTYPES = {
    name.removeprefix("DT_").lower(): number for name, number in _proto.DataType.items() if number
}
_DTYPES |= {"float16": _DTYPES["half"], "float32": _DTYPES["float"], "float64": _DTYPES["double"]}
_REAL = "float double int32 uint8 int16 int8 int64 bfloat16 uint16 half uint32 uint64"
_QUANTIZED = "qint8 quint8 qint32 qint16 quint16"
_NUMBERS = f"{_REAL} {_QUANTIZED} complex64 complex128"
_DTYPE_SETS = {
    name: sorted(_DTYPES[member] for member in members.split())
    for name, members in {
        "numbertype": _NUMBERS,
        "numerictype": _NUMBERS,
        "quantizedtype": _QUANTIZED,
        "realnumbertype": _REAL,
        "realnumerictype": _REAL,  # TensorFlow knows this spelling only between braces.
    }.items()
}

NAME_AND_COLON = re.compile(rb"([A-Za-z]\w*)\s*:\s*")
_LIST = re.compile(rb"list\s*\(\s*")
_KIND = re.compile(rf"({'|'.join([*KINDS, *_DTYPE_SETS][:-1])})\b".encode())
_BRACE = re.compile(rb"\{\s*(?=(['\"])?)")
_DTYPE = re.compile(rb"[a-z0-9]+")
_CLOSING_BRACE = re.compile(rb"\s*(,\s*)?\}")
_COMMA = re.compile(rb"\s*,\s*")
_PARENTHESIS = re.compile(rb"\)\s*")
_MINIMUM = re.compile(rb"\s*(-?[0-9]+)\s*")
_ARG_NAME = re.compile(rb"([a-z][a-z0-9_]*)\s*:\s*")
_REF = re.compile(rb"Ref\s*\(\s*")
_ARG_TYPE = re.compile(rb"(?:([A-Za-z]\w*)\s*\*\s*)?([A-Za-z]\w*)\s*")


def read_attr(spec: bytes) -> _proto.OpDef.AttrDef:
    scanner = Scanner(spec)
    attr = _proto.OpDef.AttrDef(
        name=scanner.expect(NAME_AND_COLON, "a name and a colon")[1].decode()
    )
    is_list = bool(scanner.take(_LIST))
    kind = _read_kind(scanner, attr.allowed_values.list)
    attr.type = f"list({kind})" if is_list else kind
    scanner.skip_space()
    if is_list:
        scanner.expect(_PARENTHESIS, 'the ")" of "list("')
    if (is_list or kind == "int") and scanner.take_mark(b">="):
        attr.has_minimum = True
        attr.minimum = integer(scanner.expect(_MINIMUM, 'an integer after ">="')[1])
    if scanner.take_mark(b"="):
        attr.default_value.CopyFrom(read_default(scanner.rest.lstrip(), kind, is_list))
    elif not scanner.at_end:
        raise scanner.error('"=" and a default, or nothing more')
    return attr


def read_arg(spec: bytes, attrs: Mapping[str, _proto.OpDef.AttrDef]) -> _proto.OpDef.ArgDef:
    scanner = Scanner(spec)
    name = scanner.expect(_ARG_NAME, "a name in lower case and a colon")[1]
    arg = _proto.OpDef.ArgDef(name=name.decode(), is_ref=bool(scanner.take(_REF)))
    types = scanner.expect(_ARG_TYPE, 'a dtype or an attr, as in "float", "T" or "N * T"')
    arg.number_attr, type_name = (part.decode() for part in types.groups(b""))
    if arg.is_ref:
        scanner.expect(_PARENTHESIS, 'the ")" of "Ref("')
    if not scanner.at_end:
        raise scanner.error("nothing more")
    if type_name in _DTYPES:
        arg.type = _DTYPES[type_name]
    elif type_name not in attrs:
        hint = suggestion(type_name, [*_DTYPES, *attrs]) or f'; add .Attr("{type_name}: type")'
        raise BadSpec(f"{quoted(type_name)} is neither a dtype nor an attr of the op{hint}")
    elif attrs[type_name].type == "list(type)":
        arg.type_list_attr = type_name
    elif attrs[type_name].type == "type":
        arg.type_attr = type_name
    else:
        found = attrs[type_name].type
        raise BadSpec(f'attr "{type_name}" has the type {found}; it must be type or list(type)')
    return arg


def _read_kind(scanner: Scanner, allowed: _proto.AttrValue.ListValue) -> str:
    if brace := scanner.take(_BRACE):
        holds_strings = bool(brace[1])
        for _ in _choices(scanner):
            if holds_strings:
                allowed.s.append(scanner.expect_string())
            else:
                allowed.type.extend(_dtypes(scanner))
        return "string" if holds_strings else "type"
    word = scanner.expect(_KIND, f"a type ({', '.join(KINDS)}, list(...) or {{...}})")[1].decode()
    if word in _DTYPE_SETS:
        allowed.type.extend(_DTYPE_SETS[word])
        return "type"
    return word


def _choices(scanner: Scanner) -> Iterator[None]:
    """Yields before each item of a list in braces, so that the caller reads the item."""
    yield
    while not scanner.take(_CLOSING_BRACE):
        scanner.expect(_COMMA, '"," or "}"')
        yield


def _dtypes(scanner: Scanner) -> list["_proto.DataType.ValueType"]:
    word = scanner.expect(_DTYPE, 'a dtype such as "float"')[0].decode()
    if word in _DTYPES:
        return [_DTYPES[word]]
    if word in _DTYPE_SETS:
        return _DTYPE_SETS[word]
    if scanner.take_mark(b"_"):
        raise BadSpec('TensorFlow cannot read a dtype with "_" between braces; allow any "type"')
    raise BadSpec(f"{quoted(word)} is not a dtype{suggestion(word, [*_DTYPES, *_DTYPE_SETS])}")
