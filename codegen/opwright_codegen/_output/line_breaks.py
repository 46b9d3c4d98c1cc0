"""Breaks the long statements of the built-in templates into lines that black leaves alone.

Our templates write each statement on one line, with single spaces, and use little of Python:
imports, signatures, calls, subscripts, unions and literals. This is no formatter for other code.
"""

import functools
import re
from collections.abc import Callable

from opwright_codegen._python.syntax import INDENT

Span = tuple[int, int]

_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_MAX_DEPTH = 6


def _brackets(depth: int) -> str:
    inner = f"|{_brackets(depth - 1)}" if depth else ""
    return rf"""[(\[{{](?:[^][(){{}}"']++|{_STRING}{inner})*+[)\]}}]"""


_NESTED = re.compile(f"{_STRING}|{_brackets(_MAX_DEPTH)}")
_CONTENTS = re.compile(r"(?<=[(\[{])_+")
# What stands around a value that black may put into parentheses of its own.
_BEFORE_VALUE = re.compile(r"return |if |\) -> |\w+(?:: [\w.]+)? = (?!.*,$)|\w+: ")
_AFTER_VALUE = re.compile(r" = .*|,$|:(?: \.\.\.)?$")
_IMPORT = re.compile(r"(from \S+ import )([\w, ]+?)(  #.*)?")


class LineBreaker:
    """Breaks lines that are longer than `width`, as `measure` counts them."""

    def __init__(self, width: int, measure: Callable[[str], int] = len) -> None:
        self._width, self._measure = width, measure
        self._parameter = functools.lru_cache(maxsize=8192)(self._labelled)  # They often recur.

    def lines(self, statement: str) -> list[str]:
        """Returns the lines of a statement. Those that have nowhere to break stay too long."""
        text = statement.lstrip(" ")
        margin = statement[: len(statement) - len(text)]
        # One that ends with a bracket goes on below, so it is broken already.
        if self._fits(statement) or text.endswith("(") or text.startswith("#"):
            return [statement]
        if text.startswith("def "):
            return self._signature(text, margin)
        if imported := _IMPORT.fullmatch(text):
            start, names, comment = imported.groups("")
            middle = (f"{margin}{INDENT}{name}," for name in names.split(", "))
            return [f"{margin}{start}({comment}", *middle, f"{margin})"]
        return self._labelled(text, margin)

    def _fits(self, line: str) -> bool:
        return self._measure(line) <= self._width

    def _signature(self, text: str, margin: str) -> list[str]:
        """Breaks a `def` at its parameters, and then its result if that is still too long."""
        start, end = _spans(_outline(text))[0]
        inner, body = margin + INDENT, text[start:end]
        if self._fits(inner + body) and ", " in body:
            middle = [inner + body]
        else:
            parameters = _split(body, ", ")
            middle = [line for each in parameters for line in self._parameter(f"{each},", inner)]
        return [margin + text[:start], *middle, *self._labelled(text[end:], margin)]

    def _labelled(self, text: str, margin: str) -> list[str]:
        """Breaks a line whose value may go into parentheses, such as `name: value = default,`."""
        if self._fits(margin + text):
            return [margin + text]
        outline = _outline(text)
        if not (before := _BEFORE_VALUE.match(outline)) or "#" in outline:
            return self._expression(text, margin)
        after = _AFTER_VALUE.search(outline, before.end())
        value = before.end(), after.start() if after else len(text)
        lines = self._at_value(text, value, margin)
        if defaults := _spans(outline, value[1]):
            head, *rest = self._opened(text, defaults[-1], margin)
            if self._fits(head):
                return [head, *rest]
            if not self._fits(lines[0]):
                return [*self._or_enclosed(head.lstrip(" "), value, margin), *rest]
        return lines if self._fits(lines[0]) else self._or_enclosed(text, value, margin)

    def _or_enclosed(self, text: str, value: Span, margin: str) -> list[str]:
        """Prefers parentheses around a value, if only they make every line fit."""
        enclosed = self._enclosed(text, value, margin)
        if all(map(self._fits, enclosed)) and not text.startswith(")"):
            return enclosed
        return self._at_value(text, value, margin)

    def _at_value(self, text: str, value: Span, margin: str) -> list[str]:
        """Opens the brackets that a value ends with, or else puts the value into parentheses."""
        start, end = value
        outline = _outline(text[:end])
        if " | " not in outline[start:]:
            if spans := _spans(outline, start):
                return self._opened(text, spans[-1], margin)
            if not self._fits(margin + INDENT + text[start:end]):
                return self._expression(text, margin)
        return self._enclosed(text, value, margin)

    def _enclosed(self, text: str, value: Span, margin: str) -> list[str]:
        start, end = value
        return [
            f"{margin}{text[:start]}(",
            *self._expression(text[start:end], margin + INDENT),
            *self._expression(f"){text[end:]}", margin),
        ]

    def _expression(self, text: str, margin: str) -> list[str]:
        """Breaks before each `|`, or else within the last brackets."""
        if self._fits(margin + text):
            return [margin + text]
        outline = _outline(text)
        if " | " in outline:
            first, *others = _split(text, " | ")
            operands = [first, *(f"| {each}" for each in others)]
            return [line for each in operands for line in self._expression(each, margin)]
        if "#" in outline or not (spans := _spans(outline)):
            return [margin + text]
        return self._opened(text, spans[-1], margin)

    def _opened(self, text: str, contents: Span, margin: str) -> list[str]:
        """Gives what is within a pair of brackets one line, or else a line for each item."""
        start, end = contents
        head, body, inner = text[:start], text[start:end], margin + INDENT
        is_literal = head[-2:-1] in ("", " ", "=")
        if not is_literal and self._fits(inner + body):
            middle = [inner + body]
        else:
            items = _split(body.removesuffix(","), ", ")
            # After the one item of a subscript, a comma would make a tuple.
            comma = "," if is_literal or len(items) > 1 else ""
            middle = [line for item in items for line in self._expression(item + comma, inner)]
        return [margin + head, *middle, *self._expression(text[end:], margin)]


@functools.lru_cache(maxsize=16)  # Several steps look at one line.
def _outline(text: str) -> str:
    """Blanks out what is within strings and brackets, so that a search sees only the top level."""
    return _NESTED.sub(_blanked, text)


def _blanked(nested: re.Match[str]) -> str:
    text = nested[0]
    return text[0].ljust(len(text) - 1, "_") + text[-1]


def _split(text: str, separator: str) -> list[str]:
    """Splits at the separators that are outside all strings and brackets."""
    parts, start = [], 0
    for part in _outline(text).split(separator):
        parts.append(text[start : start + len(part)])
        start += len(part) + len(separator)
    return parts


def _spans(outline: str, start: int = 0) -> list[Span]:
    """Returns where the contents of each pair of brackets are, unless it is empty."""
    return [contents.span() for contents in _CONTENTS.finditer(outline, start)]
