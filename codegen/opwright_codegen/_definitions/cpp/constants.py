"""Works out the strings that a block's arguments stand for, where no code must run for that.

clang goes on after an error by dropping or inventing things, so a value counts only if all the
declarations that it rests on are free of errors.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from opwright_codegen._definitions.builder.scanner import unescape
from opwright_codegen._definitions.cpp.translation import (
    Cursor,
    Place,
    Translation,
    constant_integer,
    kind,
    unwrapped,
)
from opwright_codegen._diagnostics import quoted

Value = bytes | int
Parameters = Mapping[str, Value]

MAX_STRING = 2**20
MAX_DEPTH = 200

_BRACKETS = ("PAREN_EXPR", "CXX_FUNCTIONAL_CAST_EXPR", "CXX_STATIC_CAST_EXPR", "CSTYLE_CAST_EXPR")
_CLASSES = ("STRUCT_DECL", "CLASS_DECL", "CLASS_TEMPLATE", "CLASS_TEMPLATE_PARTIAL_SPECIALIZATION")
_CLOSERS = dict.fromkeys(_CLASSES, "{") | dict.fromkeys(("FUNCTION_DECL", "CXX_METHOD"), "}")
_C_STRING = re.compile(r"(const )?char\b")
_FIXED_TYPE = re.compile(r"const [^*]*|.*\*const")
# The uses in which a pointer can only be read, as what comes before it and what comes after.
_READ_BEFORE = re.compile(r"(\b(char\s*\*|return)|<<|[^+]\+)\s*\Z")
_READ_AFTER = re.compile(r"\s*\+[^+=]")
_READING_CALL = re.compile(
    r"\b(REGISTER_OP|Input|Output|Attr|Doc|Name|string|StrCat)\s*\(([^()]*,)?\s*\Z"
)


class NotConstant(Exception):
    def __init__(self, cursor: Cursor, reason: str = "") -> None:
        what = quoted(cursor.spelling) if cursor.spelling else "an argument"
        super().__init__(f"{what} {reason or 'is computed at run time'}")


class Consulted(NamedTuple):
    """A declaration that a block rests on. Without a `start`, clang has none of that name."""

    name: str
    start: Place | None = None
    closer: str = ";"
    """The token at which the part that counts ends."""


class Constants:
    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self._depth = 0
        self._sound: set[int] = set()
        self.consulted: list[Consulted] = []

    def string(self, expression: Cursor) -> bytes:
        if kind(expression) == "STRING_LITERAL":
            return _literal(expression)
        self.check(expression)
        value = self._value(expression, {})
        if not isinstance(value, bytes):
            raise NotConstant(expression, "is not a string")
        return value

    def integer(self, expression: Cursor) -> int:
        self.check(expression)
        value = constant_integer(expression)
        if value is None:
            raise NotConstant(expression)
        return value

    def check(self, cursor: Cursor) -> None:
        """Raises unless every declaration that the cursor leads to was parsed as it is written."""
        todo = [cursor]
        while todo:
            found = kind(cursor := todo.pop())
            if found == "STRING_LITERAL":
                continue
            if found == "CXX_UNARY_EXPR":
                raise NotConstant(cursor, "depends on the size of a type")
            todo += cursor.get_children()
            if found.endswith(("_REF", "_REF_EXPR")) and (target := cursor.referenced):
                todo += self._parts(target)

    def initializer(self, variable: Cursor) -> Cursor:
        self.check_declaration(variable)
        return list(_definition(variable).get_children())[-1]

    def returned(self, function: Cursor) -> Cursor:
        self.check_declaration(function)
        return _returned(function)

    def consult(self, declaration: Cursor) -> None:
        """Notes that a block rests on a declaration. Of a class, that is only its head."""
        if not self._translation.is_in_prelude(declaration):
            start = self._translation.place(declaration.extent.start)
            closer = _CLOSERS.get(kind(declaration), ";")
            self.consulted.append(Consulted(declaration.spelling, start, closer))

    def check_declaration(self, declaration: Cursor) -> None:
        for part in self._parts(declaration):
            self.check(part)

    def _parts(self, declaration: Cursor) -> list[Cursor]:
        """Checks a declaration by itself, once, and returns the parts that lead to others."""
        found, translation = kind(declaration), self._translation
        is_local = found.endswith(("PARM_DECL", "PARAMETER")) or found == "NAMESPACE"
        if is_local or declaration.hash in self._sound or translation.is_in_prelude(declaration):
            return []
        name = declaration.spelling
        if found == "ENUM_CONSTANT_DECL":
            self.consulted.append(Consulted(name))
            declaration = declaration.semantic_parent
        elif found in ("VAR_DECL", "FUNCTION_DECL", "CXX_METHOD"):
            declaration = _definition(declaration)
        parts = list(declaration.get_children())
        start, end = translation.place(declaration.extent.start), declaration.extent.end.offset
        if found in _CLASSES:  # Its members are checked when they are used.
            parts = [each for each in parts if kind(each) == "CXX_BASE_SPECIFIER"]
            end = start.offset
        is_member = kind(declaration.semantic_parent or declaration) in _CLASSES
        self.consult(declaration)
        if errors := translation.errors_between(start, end):
            raise NotConstant(declaration, f"cannot be read: {errors[0].message}")
        if not is_member and (error := translation.error_declaring(name)):
            raise NotConstant(declaration, f"may mean the one at {error.place.location}")
        if found == "VAR_DECL":
            self._check_variable(declaration, parts)
        elif found in ("FUNCTION_DECL", "CXX_METHOD"):
            _returned(declaration)
        elif kind(declaration) == "ENUM_DECL":
            self._check_enum(parts)
        self._sound.add(declaration.hash)
        return parts

    def _check_variable(self, variable: Cursor, parts: list[Cursor]) -> None:
        if not parts or self._translation.is_cut_short(variable):
            raise NotConstant(variable, "has no value that can be read")
        type_name = _type_name(variable)
        is_pointer = type_name == "const char *"
        if not (_FIXED_TYPE.fullmatch(type_name) or (is_pointer and self._is_only_read(variable))):
            raise NotConstant(variable, "may change at run time, as it is not const")

    def _check_enum(self, members: list[Cursor]) -> None:
        """clang drops a value that it cannot work out without a word, and counts on instead."""
        for member in (each for each in members if kind(each) == "ENUM_CONSTANT_DECL"):
            place = self._translation.place(member.location)
            written = re.compile(r"\w+\s*=").match(place.header.lexed.code, place.offset)
            values = [constant_integer(each) for each in member.get_children()]
            if None in values or (written and not values):
                raise NotConstant(member, "has no value that can be read")

    def _is_only_read(self, pointer: Cursor) -> bool:
        """`const char* name` is rarely meant to change, so it counts if no use could change it."""
        for header in self._translation.files:
            code = header.lexed.code
            for use in re.finditer(rf"\b{re.escape(pointer.spelling)}\b", code):
                before = code[max(use.start() - 200, 0) : use.start()]
                is_whole = code[use.end() : use.end() + 200].lstrip().startswith((",", ")"))
                is_argument = is_whole and _READING_CALL.search(before)
                is_stepped = before.rstrip().endswith(("++", "--"))
                is_summand = _READ_AFTER.match(code, use.end()) and not is_stepped
                if not (is_argument or is_summand or _READ_BEFORE.search(before)):
                    return False
        return True

    def _value(self, cursor: Cursor, parameters: Parameters) -> Value:
        if self._depth == MAX_DEPTH:
            raise NotConstant(cursor, f"is nested more than {MAX_DEPTH} deep")
        self._depth += 1
        try:
            inner = unwrapped(cursor)
            if kind(inner) == "STRING_LITERAL":
                return _literal(inner)
            if (number := constant_integer(cursor)) is not None:
                return number
            value = self._evaluate(inner, parameters)
            if isinstance(value, int):
                is_converted = _plain_type(cursor) != _plain_type(inner)
            else:
                is_converted = _plain_type(cursor) == "bool" or _plain_type(inner) == "bool"
            if is_converted:
                raise NotConstant(inner, "is converted to another type")
            return value
        finally:
            self._depth -= 1

    def _evaluate(self, cursor: Cursor, parameters: Parameters) -> Value:
        found, children, target = kind(cursor), list(cursor.get_children()), cursor.referenced
        value: Value | None = None
        if found == "DECL_REF_EXPR" and target and kind(target) == "PARM_DECL":
            if target.spelling in parameters:
                return parameters[target.spelling]
        elif found == "DECL_REF_EXPR" and target and kind(target) == "VAR_DECL":
            value = self._value(self.initializer(target), {})
        elif found in _BRACKETS and children:
            value = self._value(children[-1], parameters)
        elif (
            found == "INIT_LIST_EXPR" and children[1:] == [] and _C_STRING.match(_type_name(cursor))
        ):
            value = self._value(children[0], parameters) if children else None
        elif found == "CONDITIONAL_OPERATOR":
            condition, if_true, if_false = children
            chosen = if_true if self._value(condition, parameters) != 0 else if_false
            value = self._value(chosen, parameters)
        elif found == "CALL_EXPR" and _is_unresolved_str_cat(children[:1]):
            value = _joined(cursor, [self._value(child, parameters) for child in children[1:]])
        elif found == "CALL_EXPR" and target:
            value = self._call(cursor, target, parameters)
        # Numbers come from clang, or are handed on as they are.
        if not isinstance(value, bytes):
            raise NotConstant(cursor)
        return value

    def _call(self, call: Cursor, function: Cursor, parameters: Parameters) -> Value:
        is_ours = self._translation.is_in_prelude(function)
        if is_ours and kind(function) in ("CXX_METHOD", "CONVERSION_FUNCTION"):
            member, *_ = call.get_children()
            return self._value(next(member.get_children()), parameters)
        values = [self._value(argument, parameters) for argument in call.get_arguments()]
        if is_ours and (kind(function) == "CONSTRUCTOR" or function.get_definition() is None):
            return _joined(call, values)
        names = [parameter.spelling for parameter in _definition(function).get_arguments()]
        return self._value(self.returned(function), dict(zip(names, values, strict=False)))


def _definition(declaration: Cursor) -> Cursor:
    definition = declaration.get_definition()
    if definition is not None:
        return definition
    if any(kind(each).endswith(("EXPR", "LITERAL")) for each in declaration.get_children()):
        return declaration  # A constant member has its value where it is declared.
    raise NotConstant(declaration, "is defined in another source")


def _returned(function: Cursor) -> Cursor:
    """Returns the expression of a function whose whole body is a `return`."""
    for body in list(_definition(function).get_children())[-1:]:
        statements = list(body.get_children())
        if list(map(kind, statements)) == ["RETURN_STMT"] and not function.is_virtual_method():
            for expression in statements[0].get_children():
                return expression
    raise NotConstant(function, "does more than return a constant")


def _type_name(cursor: Cursor) -> str:
    return str(cursor.type.get_canonical().spelling)


def _plain_type(cursor: Cursor) -> str:
    return _type_name(cursor).removeprefix("const ")


def _is_unresolved_str_cat(callee: list[Cursor]) -> bool:
    """Within a template, clang may put off choosing the function."""
    parts = (part for each in callee for part in each.get_children())
    return any(kind(part) == "OVERLOADED_DECL_REF" and part.spelling == "StrCat" for part in parts)


def _joined(call: Cursor, values: list[Value]) -> bytes:
    parts = [each if isinstance(each, bytes) else b"%d" % each for each in values]
    if sum(map(len, parts)) > MAX_STRING:
        raise NotConstant(call, f"makes a string of more than {MAX_STRING} bytes")
    return b"".join(parts)


def _literal(cursor: Cursor) -> bytes:
    """libclang spells it anew, joined and with plain escapes. TensorFlow reads it up to a NUL."""
    prefix, _, rest = cursor.spelling.partition('"')
    if prefix not in ("", "u8"):
        raise NotConstant(cursor, "is a wide string")
    return unescape(rest[:-1].encode()).partition(b"\0")[0]
