"""Tells which doubts the outcome of an `#if` rests on.

It follows `&&`, `||` and `!`, so that a part which cannot change the outcome raises no question.
Arithmetic is left to clang.
"""

import operator
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from opwright_codegen._definitions.cpp.expansion import Expansion, Token, doubts_of
from opwright_codegen._definitions.cpp.lexing import NAME, file_name
from opwright_codegen._definitions.cpp.macros import CERTAIN, Doubts, Macros

_SPELLINGS = {"and": "&&", "or": "||", "not": "!", "true": "1", "false": "0", "not_eq": "!="}
_LEFT_TO_CLANG = {"bitand", "bitor", "compl", "xor", "L", "u", "U", "u8", "__LINE__"}
_DECIMAL = re.compile(r"(0|[1-9]\d{0,17})[lL]*")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


class Outcome(NamedTuple):
    """`value` is None if there are `doubts`, or if it takes arithmetic."""

    value: bool | None
    doubts: Doubts = CERTAIN


def outcome(
    expansion: Expansion, macros: Macros, has_header: Callable[[list[Token]], Outcome]
) -> Outcome:
    return _evaluated(list(_operands(expansion, macros, has_header)))


def header_name(tokens: list[Token]) -> tuple[str, bool] | None:
    """Returns the header that the tokens name, and whether they do so in quotes."""
    text = file_name("".join(token.text for token in tokens))
    found = re.fullmatch(r'"([^"\0]+)"|<([^>\0]+)>', text)
    return (found[1] or found[2], bool(found[1])) if found else None


def _operands(
    expansion: Expansion, macros: Macros, has_header: Callable[[list[Token]], Outcome]
) -> Iterator[Token]:
    """Replaces each test and each name with a number. One that is in doubt keeps its doubts."""
    for token in expansion:
        if token.text == "defined":
            name = next(iter(expansion.take_parentheses()[1:]), None) or expansion.take() or token
            meaning = macros.meaning(name.text, name.position)
            is_open = meaning.is_unsettled or (meaning.macros and None in meaning.definitions)
            doubts = meaning.doubts | expansion.unsettled([name]) if is_open else CERTAIN
            value = "?" if is_open and not doubts else str(int(bool(meaning.macros)))
            yield token._replace(text=value).doubting(doubts | name.doubts)
        elif token.text in ("__has_include", "__has_include_next"):
            found = has_header(expansion.take_parentheses()[1:-1])
            yield token._replace(text=str(int(bool(found.value)))).doubting(found.doubts)
        elif token.text in _SPELLINGS:
            yield token._replace(text=_SPELLINGS[token.text])
        elif NAME.fullmatch(token.text) and token.text not in _LEFT_TO_CLANG:
            doubts = macros.meaning(token.text, token.position).doubts
            token = token.doubting(doubts | expansion.unsettled([token]))
            # clang gives up on the whole condition at a call of an unknown macro.
            number = "(0)" if expansion.take_parentheses() else "0"
            yield from (token._replace(text=text) for text in number)
        else:
            yield token


def _evaluated(tokens: list[Token]) -> Outcome:
    outer = list(_outside_parentheses(tokens))
    signs = [tokens[index].text for index in outer]
    unknown = Outcome(None, doubts_of(tokens))
    operators = (token for token in tokens if token.text in ("||", "&&", "!", "(", ")"))
    if "?" in signs or "," in signs or doubts_of(operators):
        return unknown
    for sign, decisive in ("||", True), ("&&", False):
        if cuts := [index for index in outer if tokens[index].text == sign]:
            bounds = zip([-1, *cuts], [*cuts, len(tokens)], strict=True)
            parts = [_evaluated(tokens[start + 1 : end]) for start, end in bounds]
            values = {part.value for part in parts}
            if decisive in values:
                return Outcome(decisive)
            doubts = CERTAIN.union(*(part.doubts for part in parts))
            return Outcome(None if None in values else not decisive, doubts)
    if signs == ["("]:
        return _evaluated(tokens[1:-1])
    if len(signs) == 2 and signs[0] == "!":
        value, doubts = _evaluated(tokens[1:])
        return Outcome(None if value is None else not value, doubts)
    numbers = [int(it[1]) for token in tokens if (it := _DECIMAL.fullmatch(token.text))]
    if not unknown.doubts and len(numbers) == len(tokens) == 1:
        return Outcome(bool(numbers[0]))
    if not unknown.doubts and (len(numbers), len(tokens)) == (2, 3):
        compare = _COMPARISONS.get(tokens[1].text)
        return Outcome(compare(*numbers)) if compare else unknown
    return unknown


def _outside_parentheses(tokens: list[Token]) -> Iterator[int]:
    depth = 0
    for index, token in enumerate(tokens):
        if not depth:
            yield index
        depth += (token.text == "(") - (token.text == ")")
