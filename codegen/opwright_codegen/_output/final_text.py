"""Turns what the built-in templates write into text that black's stable style leaves alone."""

import functools
import re
from collections.abc import Callable

from opwright_codegen._output.line_breaks import LineBreaker

UNFORMATTED = "# fmt: off\n"
"""As a file's first line, this tells black to leave the whole file as it is."""

# Below this, black would break even the fixed lines of the templates, in ways of its own.
_MIN_WIDTH = 30
_LONG_STRING = r'r"""(?s:.*?)"""|"""(?:[^"\\]++|\\(?s:.)|"(?!""))*+"""'
_NOT_ASCII = r"[\0-\t\v-\x7f]*+[^\n].*"


def final_text(text: str, width: int) -> str:
    """Breaks the lines of a module that are longer than `width`.

    A character outside ASCII takes up to two columns, by tables that change with black's releases.
    If a line's breaks depend on that, no text suits them all, so the file tells black to keep out.
    """
    breaker, *bounds = _breakers(width)
    is_settled = width >= _MIN_WIDTH

    def broken(found: re.Match[str]) -> str:
        nonlocal is_settled
        if (statement := found["code"]) is None:
            return found[0]
        lines = breaker(statement)
        is_settled &= statement.isascii() or all(each(statement) == lines for each in bounds)
        return "\n" + "\n".join(lines)

    pieces = rf"\n(?: *+(?:{_LONG_STRING})|(?P<code>.{{{max(width, 0)}}}.+|{_NOT_ASCII}))"
    result = re.sub(pieces, broken, f"\n{text}")[1:]
    return result if is_settled else UNFORMATTED + result


@functools.lru_cache(maxsize=1)
def _breakers(width: int) -> list[Callable[[str], list[str]]]:
    """Returns a breaker for each measure. They remember statements, as many recur in a package."""
    breakers = (LineBreaker(width, measure) for measure in (len, _least, _most))
    return [functools.lru_cache(maxsize=8192)(breaker.lines) for breaker in breakers]


def _least(line: str) -> int:
    return len(line.encode("ascii", "ignore"))


def _most(line: str) -> int:
    return 2 * len(line) - _least(line)
