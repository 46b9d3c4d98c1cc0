"""Works out the strings that a block's arguments stand for, where no code must run for that.

It only joins strings. A number comes from clang, or is handed on to a function as it is.
"""

import re
from collections.abc import Mapping

from opwright_codegen._definitions.builder.scanner import unescape
from opwright_codegen._definitions.cpp.declarations import (
    Declarations,
    NotConstant,
    definition,
    initializer,
    returned,
)
from opwright_codegen._definitions.cpp.translation import (
    Cursor,
    Translation,
    constant_integer,
    kind,
    type_name,
    unwrapped,
)

Value = bytes | int
Parameters = Mapping[str, Value]

MAX_STRING = 2**20
MAX_DEPTH = 200

_BRACKETS = ("PAREN_EXPR", "CXX_FUNCTIONAL_CAST_EXPR", "CXX_STATIC_CAST_EXPR", "CSTYLE_CAST_EXPR")
_C_STRING = re.compile(r"(const )?char\b")


class Constants:
    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self.declarations = Declarations(translation)

    def string(self, expression: Cursor) -> bytes:
        if kind(expression) == "STRING_LITERAL":
            return _literal(expression)
        self.declarations.check(expression)
        if not isinstance(value := self._value(expression, {}, 0), bytes):
            raise NotConstant(expression, "is not a string")
        return value

    def integer(self, expression: Cursor) -> int:
        self.declarations.check(expression)
        if (value := constant_integer(expression)) is None:
            raise NotConstant(expression)
        return value

    def _value(self, converted: Cursor, parameters: Parameters, depth: int) -> Value:
        if depth == MAX_DEPTH:
            raise NotConstant(converted, f"is nested more than {MAX_DEPTH} deep")
        if (number := constant_integer(converted)) is not None:
            return number
        cursor = unwrapped(converted)
        before, after = (type_name(each).removeprefix("const ") for each in (cursor, converted))
        is_parameter = kind(cursor) == "DECL_REF_EXPR" and kind(cursor.referenced) == "PARM_DECL"
        value = parameters.get(cursor.spelling) if is_parameter else None
        if isinstance(value, int) and before == after:
            return value
        value = self._string(cursor, parameters, depth + 1) if value is None else value
        if not isinstance(value, bytes) or "bool" in (before, after):
            raise NotConstant(cursor)
        return value

    def _string(self, cursor: Cursor, parameters: Parameters, depth: int) -> Value | None:
        def value(part: Cursor) -> Value:
            return self._value(part, parameters, depth)

        target = cursor.referenced
        match kind(cursor), list(cursor.get_children()):
            case "STRING_LITERAL", _:
                return _literal(cursor)
            case "DECL_REF_EXPR", _ if target and kind(target) == "VAR_DECL":
                return self._value(initializer(target), {}, depth)
            case found, [*_, inner] if found in _BRACKETS:
                return value(inner)
            case "INIT_LIST_EXPR", [inner] if _C_STRING.match(type_name(cursor)):
                return value(inner)
            case "CONDITIONAL_OPERATOR", [condition, if_true, if_false]:
                return value(if_true if value(condition) else if_false)
            case "CALL_EXPR", [callee, *arguments] if _is_unresolved_str_cat(callee):
                return _joined(cursor, list(map(value, arguments)))
            case "CALL_EXPR", children if target:
                is_ours = self._translation.is_in_prelude(target)
                if is_ours and kind(target) in ("CXX_METHOD", "CONVERSION_FUNCTION"):
                    return value(next(children[0].get_children()))
                values = list(map(value, cursor.get_arguments()))
                if is_ours and (kind(target) == "CONSTRUCTOR" or target.get_definition() is None):
                    return _joined(cursor, values)
                self.declarations.check(target)
                names = [parameter.spelling for parameter in definition(target).get_arguments()]
                return self._value(returned(target), dict(zip(names, values, strict=False)), depth)
        return None


def _is_unresolved_str_cat(callee: Cursor) -> bool:
    """Says whether it names `StrCat` within a template, where clang puts off choosing one."""
    parts = callee.get_children()
    return any(kind(part) == "OVERLOADED_DECL_REF" and part.spelling == "StrCat" for part in parts)


def _joined(call: Cursor, values: list[Value]) -> bytes:
    parts = [each if isinstance(each, bytes) else b"%d" % each for each in values]
    if sum(map(len, parts)) > MAX_STRING:
        raise NotConstant(call, f"makes a string of more than {MAX_STRING} bytes")
    return b"".join(parts)


def _literal(cursor: Cursor) -> bytes:
    """Returns a literal up to its first NUL, as TensorFlow reads it. libclang has joined it."""
    prefix, _, rest = cursor.spelling.partition('"')
    if prefix not in ("", "u8"):
        raise NotConstant(cursor, "is a wide string")
    return unescape(rest[:-1].encode()).partition(b"\0")[0]
