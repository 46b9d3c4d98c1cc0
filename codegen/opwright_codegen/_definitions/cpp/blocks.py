"""Finds every block that registers an op, and reads it or says why that cannot be done."""

import re
from collections.abc import Iterator

from opwright_codegen._definitions.builder.block import Block, Call
from opwright_codegen._definitions.cpp.constants import Constants
from opwright_codegen._definitions.cpp.declarations import NotConstant
from opwright_codegen._definitions.cpp.prelude import ANNOUNCEMENT
from opwright_codegen._definitions.cpp.shims import read_shim
from opwright_codegen._definitions.cpp.translation import (
    Complaint,
    Cursor,
    Place,
    Translation,
    kind,
    unwrapped,
)
from opwright_codegen._diagnostics import Diagnostic, Error

_WITH_TEXT = ("Attr", "Input", "Output", "Doc")
_PLAIN_NAME = re.compile(rb'REGISTER_OP\s*\(\s*"([\w>]+)"\s*\)')
_STATEMENT_END = re.compile(rb"\)\s*;\s*$", re.MULTILINE)
_WORD = re.compile(rb"\s*(\w+)")
_REMEDY = "or extract the op from the compiled library"


def announced(translation: Translation) -> dict[str, Place]:
    """Returns the place of each block that the preprocessor came to, by its variable's name."""
    errors = translation.errors
    return {it.message: it.place for it in errors if it.message.startswith(ANNOUNCEMENT)}


def plain_name(code: bytes, start: int = 0) -> str:
    """Returns the name of the op that begins there, if no macro or constant stands for it."""
    name = _PLAIN_NAME.match(code, start)
    return name[1].decode() if name else ""


def read_blocks(translation: Translation, constants: Constants) -> Iterator[Block | Diagnostic]:
    declared = {each.spelling: each for each in translation.declarations}
    for name, place in announced(translation).items():
        declaration = declared.get(name)
        try:
            if declaration is None:
                message = f"code must run to register the op; move it out of functions, {_REMEDY}"
                yield _mistake(translation, place, message)
            elif translation.is_cut_short(declaration):
                yield _mistake(translation, place, 'something unknown comes before the final ";"')
            elif errors := _errors_within(declaration, place, translation):
                yield _mistake(translation, place, errors[0].message)
            elif kind(declaration) == "TYPE_ALIAS_DECL":
                yield read_shim(declaration, translation, constants)
            else:
                yield _read_chain(declaration, place, translation, constants)
        except NotConstant as error:
            yield _mistake(translation, place, f"{error}; use a constant, {_REMEDY}")


def _errors_within(variable: Cursor, place: Place, translation: Translation) -> list[Complaint]:
    """Returns those of a plain block. A macro may make other code too, which has its own."""
    after_start = place._replace(offset=place.offset + 1)
    is_plain = place.header.content.startswith(b"REGISTER_OP", place.offset)
    return translation.errors_between(after_start, variable.extent.end.offset) if is_plain else []


def _read_chain(
    variable: Cursor, place: Place, translation: Translation, constants: Constants
) -> Block:
    """Reads the calls from last to first, as each has all before it as its object."""
    calls: list[Call] = []
    link = unwrapped([variable, *variable.get_children()][-1])
    while kind(link) == "CALL_EXPR" and (method := link.spelling):
        callee, *arguments = link.get_children()
        if method == "OpwrightName":
            return Block(constants.string(arguments[0]), place.location, tuple(reversed(calls)))
        location = translation.place(callee.location).location
        if method in _WITH_TEXT:
            calls.append(Call(method, location, constants.string(arguments[0])))
        elif method == "Deprecated":
            version, reason = constants.integer(arguments[0]), constants.string(arguments[1])
            calls.append(Call(method, location, reason, version))
        else:
            calls.append(Call(method.replace("Opwright", "Set"), location))
        link = next(callee.get_children(), callee)
    raise NotConstant(link, "cannot be read")


def _mistake(translation: Translation, place: Place, message: str) -> Diagnostic:
    """Reports a block. An error of clang's within it says best what is wrong, and where."""
    code = place.header.content
    end = _STATEMENT_END.search(code, place.offset)
    op = plain_name(code, place.offset)
    for error in translation.errors_between(place, end.end() if end else len(code)):
        reason = error.message.replace("'OpwrightBlock'", "REGISTER_OP")
        if reason.startswith("expected") and (word := _WORD.match(code, error.place.offset)):
            reason += f" before {word[1].decode()}"
        hint = "if a macro is missing, give it with -D, or the folder of its header with -I"
        message = f"the op cannot be read: {reason}; {hint}"
        return Diagnostic(error.place.location, Error.UNREADABLE_OP, op, message)
    return Diagnostic(place.location, Error.UNREADABLE_OP, op, message)
