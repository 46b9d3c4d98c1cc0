"""Expands macros, and marks each resulting token with the doubts that it rests on.

The text of an op always comes from clang. This expansion only shows what that text depends on,
which clang does not tell. A macro with several possible definitions gives all, one after another.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from opwright_codegen._definitions.cpp.macros import (
    CERTAIN,
    Doubts,
    Macro,
    Macros,
    Meaning,
    undefined_macro,
)
from opwright_codegen._diagnostics import Location

UNSURE = "\u2026"
"""Ends a pasted name whose remainder is in doubt."""

_LIKE_A_MACRO = re.compile(r"(?!DT_)[A-Z][A-Z\d_]+[A-Z\d]|__[A-Z\d_]+")
_OF_THE_COMPILER = re.compile(r"__[A-Z_]+__")


class Token(NamedTuple):
    text: str
    position: int
    """Within a macro, it is where the macro was used."""
    doubts: Doubts = CERTAIN
    expanded: frozenset[str] = frozenset()
    """The macros that it came from, which do not expand again."""

    def doubting(self, doubts: Doubts) -> "Token":
        return self._replace(doubts=self.doubts | doubts) if doubts else self


def doubts_of(tokens: Iterable[Token]) -> Doubts:
    return CERTAIN.union(*(token.doubts for token in tokens))


class Expansion:
    def __init__(
        self, tokens: Iterable[Token], macros: Macros, locate: Callable[[int], Location]
    ) -> None:
        self._source = iter(tokens)
        self._macros, self._locate = macros, locate
        self._pending: list[Token] = []
        self._unexpanded: list[Token] = []

    def __iter__(self) -> Iterator[Token]:
        while token := self.take():
            if token.text in self._macros and token.text not in token.expanded:
                meaning = self._macros.meaning(token.text, token.position)
                if (replacement := self._replaced(token, meaning)) is not None:
                    self._pending += reversed(replacement)
                    continue
            if _LIKE_A_MACRO.fullmatch(token.text):
                self._unexpanded.append(token)
                if _OF_THE_COMPILER.fullmatch(token.text):
                    token = token.doubting(self.unsettled([token]))
            yield token

    def take(self) -> Token | None:
        """Returns the next token without expanding it."""
        return self._pending.pop() if self._pending else next(self._source, None)

    def peek(self) -> Token | None:
        if not self._pending and (token := next(self._source, None)):
            self._pending.append(token)
        return self._pending[-1] if self._pending else None

    def take_parentheses(self) -> list[Token]:
        """Returns the parentheses that come next with what they hold, or nothing."""
        tokens: list[Token] = []
        depth = 0
        if (first := self.peek()) and first.text == "(":
            while (depth or not tokens) and (token := self.take()):
                tokens.append(token)
                depth += (token.text == "(") - (token.text == ")")
        return tokens

    def unsettled(self, names: Iterable[Token]) -> Doubts:
        """Returns a doubt for each of the names that the build may define."""
        return frozenset(
            undefined_macro(name.text, self._locate(name.position))
            for name in names
            if self._macros.meaning(name.text, name.position).is_unsettled
        )

    def _replaced(self, name: Token, meaning: Meaning) -> list[Token] | None:
        if not meaning.macros:
            return None
        is_plain = len(meaning.definitions) == 1 and meaning.macros[0].parameters is None
        call = [] if is_plain else self.take_parentheses()
        if not call and all(macro.parameters is not None for macro in meaning.macros):
            return None
        name = name._replace(expanded=name.expanded | {name.text}).doubting(meaning.doubts)
        result: list[Token] = []
        for macro in meaning.definitions:
            if macro and macro.parameters is not None and call:
                result += self._substituted(macro, name, call)
                continue
            is_replaced = macro and macro.parameters is None
            result += self._substituted(macro, name, []) if macro and is_replaced else [name]
            result += (token.doubting(meaning.doubts) for token in call)
        return result

    def _substituted(self, macro: Macro, name: Token, call: list[Token]) -> list[Token]:
        arguments, punctuation = _arguments(macro, call)
        name = name.doubting(doubts_of(punctuation))
        body = _with_options(macro.body, bool(arguments.get("__VA_ARGS__")))
        prepared: dict[str, list[Token]] = {}
        result: list[Token] = []
        for before, word, after in zip(("", *body), body, (*body[1:], ""), strict=False):
            if word == "##" or (word == "#" and after in arguments):
                continue
            if word not in arguments:
                part = [Token(word, *name[1:])]
            elif before == "#":
                part = [self._quoted(arguments[word], name)]
            elif "##" in (before, after):
                part = _placed(arguments[word], name) or [name._replace(text="")]
            else:
                if word not in prepared:
                    prepared[word] = _placed(self._prepared(arguments[word], macro, name), name)
                part = prepared[word]
            if before == "##" and result and result[-1].text != ",":
                part = [_pasted(result.pop(), part[0] if part else name, name), *part[1:]]
            result += part
        return [token for token in result if token.text]

    def _quoted(self, argument: list[Token], name: Token) -> Token:
        """Applies `#`. A name like ACME_PREFIX that another macro handed on may be one too."""
        text = "".join(token.text for token in argument).replace('"', "")
        handed_on = (each for each in argument if each.expanded and "_" in each.text)
        doubts = self.unsettled(each for each in handed_on if _LIKE_A_MACRO.fullmatch(each.text))
        return name._replace(text=f'"{text}"').doubting(doubts | doubts_of(argument))

    def _prepared(self, argument: list[Token], macro: Macro, name: Token) -> list[Token]:
        """Expands an argument. A name that stays is in doubt, if its value was to be quoted."""
        inner = Expansion(argument, self._macros, self._locate)
        tokens = list(inner)
        self._unexpanded += inner._unexpanded
        if self._quotes_value(macro, name.position):
            doubts = self.unsettled(inner._unexpanded)
            return [token.doubting(doubts) for token in tokens]
        return tokens

    def _quotes_value(self, macro: Macro, position: int) -> bool:
        """Says whether it is the outer half of the idiom that quotes a macro's value."""
        match macro.body:
            case (quoting, "(", _, ")"):
                inner = self._macros.meaning(quoting, position).macros
                return any(each.body == ("#", *(each.parameters or ())) for each in inner)
        return False


def _arguments(macro: Macro, call: list[Token]) -> tuple[dict[str, list[Token]], list[Token]]:
    """Returns the argument for each parameter, and the brackets and commas around them."""
    parameters = macro.parameters or ()
    arguments: list[list[Token]] = [[]]
    punctuation = call[:1] + call[-1:]
    depth = 0
    for token in call[1:-1]:
        depth += (token.text == "(") - (token.text == ")")
        takes_rest = macro.is_variadic and len(arguments) == len(parameters)
        if token.text == "," and not depth and not takes_rest:
            arguments.append([])
            punctuation.append(token)
        else:
            arguments[-1].append(token)
    arguments += [[]] * len(parameters)
    return dict(zip(parameters, arguments, strict=False)), punctuation


def _with_options(body: tuple[str, ...], is_given: bool) -> tuple[str, ...]:
    """Keeps or drops what each `__VA_OPT__` holds."""
    while "__VA_OPT__" in body:
        start = end = body.index("__VA_OPT__")
        depth = 0
        while (end := end + 1) < len(body):
            if not (depth := depth + (body[end] == "(") - (body[end] == ")")):
                break
        body = body[:start] + (body[start + 2 : end] if is_given else ()) + body[end + 1 :]
    return body


def _placed(argument: list[Token], name: Token) -> list[Token]:
    return [
        Token(each.text, name.position, each.doubts | name.doubts, each.expanded | name.expanded)
        for each in argument
    ]


def _pasted(left: Token, right: Token, name: Token) -> Token:
    if left.doubts - name.doubts:
        text = UNSURE
    else:
        text = left.text + (UNSURE if right.doubts - name.doubts else right.text)
    return name._replace(text=text).doubting(left.doubts | right.doubts)
