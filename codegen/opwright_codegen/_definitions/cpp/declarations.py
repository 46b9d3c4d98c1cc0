"""Refuses a value unless all the declarations that it rests on were parsed as they are written.

clang goes on after an error by dropping or inventing things, and what is left would mislead.
"""

import functools
import re
from collections import Counter
from typing import NamedTuple

from opwright_codegen._definitions.cpp.lexing import NAME
from opwright_codegen._definitions.cpp.translation import (
    Cursor,
    Place,
    Translation,
    constant_integer,
    kind,
    type_name,
)
from opwright_codegen._diagnostics import quoted

_CLASSES = ("STRUCT_DECL", "CLASS_DECL", "CLASS_TEMPLATE", "CLASS_TEMPLATE_PARTIAL_SPECIALIZATION")
_FUNCTIONS = ("FUNCTION_DECL", "CXX_METHOD")
_CLOSERS = dict.fromkeys(_CLASSES, "{") | dict.fromkeys(_FUNCTIONS, "}")
_FIXED_TYPE = re.compile(r"const [^*]*|.*\*const")
_HARMLESS_USE = re.compile(
    r"char\s*\*\s*(\w+)"
    r"|\b(?:REGISTER_OP|Input|Output|Attr|Doc|Name|string|StrCat)\s*\(\s*(\w+)\s*[,)]"
)


class NotConstant(Exception):
    def __init__(self, cursor: Cursor, reason: str = "") -> None:
        what = quoted(cursor.spelling) if cursor.spelling else "an argument"
        super().__init__(f"{what} {reason or 'is computed at run time'}")


class Consulted(NamedTuple):
    """A declaration that a block rests on, from `start` to the token `closer`, or only its name."""

    name: str
    start: Place | None = None
    closer: str = ";"


class Declarations:
    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self._sound: set[int] = set()
        self.consulted: list[Consulted] = []

    def check(self, cursor: Cursor) -> None:
        """Raises unless a declaration, or each that an expression leads to, can be relied on."""
        todo = self._parts(cursor) if cursor.kind.is_declaration() else [cursor]
        while todo:
            found = kind(cursor := todo.pop())
            if found == "CXX_UNARY_EXPR":
                raise NotConstant(cursor, "depends on the size of a type")
            todo += cursor.get_children()
            if found.endswith(("_REF", "_REF_EXPR")) and (target := cursor.referenced):
                todo += self._parts(target)

    def consult(self, declaration: Cursor) -> None:
        """Notes that a block rests on a declaration. Of a class, that is only its head."""
        if not self._translation.is_in_prelude(declaration):
            start = self._translation.place(declaration.extent.start)
            closer = _CLOSERS.get(kind(declaration), ";")
            self.consulted.append(Consulted(declaration.spelling, start, closer))

    def _parts(self, declaration: Cursor) -> list[Cursor]:
        """Checks a declaration by itself, once, and returns the parts that lead to others."""
        found, name, translation = kind(declaration), declaration.spelling, self._translation
        is_local = found.endswith(("PARM_DECL", "PARAMETER")) or found == "NAMESPACE"
        if is_local or declaration.hash in self._sound or translation.is_in_prelude(declaration):
            return []
        if found in ("FIELD_DECL", "CONVERSION_FUNCTION"):
            raise NotConstant(declaration, "depends on an object")
        if found == "ENUM_CONSTANT_DECL":
            self.consulted.append(Consulted(name))
            declaration = declaration.semantic_parent
        elif found in ("VAR_DECL", *_FUNCTIONS):
            declaration = definition(declaration)
        self.consult(declaration)
        parts = list(declaration.get_children())
        if found in _CLASSES:  # Its members are checked when they are used.
            parts = [each for each in parts if kind(each) == "CXX_BASE_SPECIFIER"]
        elif errors := translation.errors_within(declaration):
            raise NotConstant(declaration, f"cannot be read: {errors[0].message}")
        is_member = kind(declaration.semantic_parent or declaration) in _CLASSES
        if not is_member and (error := translation.error_declaring(name)):
            raise NotConstant(declaration, f"may mean the one at {error.place.location}")
        if found == "VAR_DECL":
            self._check_variable(declaration, parts)
        elif found in _FUNCTIONS:
            returned(declaration)
        elif kind(declaration) == "ENUM_DECL":
            self._check_enum(parts)
        self._sound.add(declaration.hash)
        return parts

    def _check_variable(self, variable: Cursor, parts: list[Cursor]) -> None:
        if not parts or self._translation.is_cut_short(variable):
            raise NotConstant(variable, "has no value that can be read")
        if not (_FIXED_TYPE.fullmatch(type_name(variable)) or self._is_only_read(variable)):
            raise NotConstant(
                variable, "may change at run time, as it is not a const string or integer"
            )

    def _is_only_read(self, variable: Cursor) -> bool:
        """Says whether it is a `const char*` whose every use is as the argument of a known call."""
        return type_name(variable) == "const char *" and variable.spelling in self._only_read

    @functools.cached_property
    def _only_read(self) -> set[str]:
        code = "\n".join(header.lexed.code for header in self._translation.files)
        harmless = Counter(declared or read for declared, read in _HARMLESS_USE.findall(code))
        return {
            name for name, uses in Counter(NAME.findall(code)).items() if harmless[name] == uses
        }

    def _check_enum(self, members: list[Cursor]) -> None:
        """Refuses a value that clang could not work out, which it drops without a word."""
        for member in (each for each in members if kind(each) == "ENUM_CONSTANT_DECL"):
            place = self._translation.place(member.location)
            written = re.compile(r"\w+\s*=").match(place.header.lexed.code, place.offset)
            values = [constant_integer(each) for each in member.get_children()]
            if None in values or (written and not values):
                raise NotConstant(member, "has no value that can be read")


def definition(declaration: Cursor) -> Cursor:
    if (found := declaration.get_definition()) is not None:
        return found
    if any(kind(each).endswith(("EXPR", "LITERAL")) for each in declaration.get_children()):
        return declaration  # A constant member has its value where it is declared.
    raise NotConstant(declaration, "is defined in another source")


def initializer(variable: Cursor) -> Cursor:
    return list(definition(variable).get_children())[-1]


def returned(function: Cursor) -> Cursor:
    """Returns the expression of a function whose whole body is a `return`."""
    for body in list(definition(function).get_children())[-1:]:
        statements = list(body.get_children())
        if list(map(kind, statements)) == ["RETURN_STMT"] and not function.is_virtual_method():
            for expression in statements[0].get_children():
                return expression
    raise NotConstant(function, "does more than return a constant")
