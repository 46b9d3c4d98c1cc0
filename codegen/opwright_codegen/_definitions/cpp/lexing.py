"""Splits C++ into directives, code and tokens, in every branch of every condition.

Text is decoded as Latin-1, so that a character's offset is that of its byte, as in libclang.
"""

import functools
import os
import re
import string
from collections.abc import Container, Iterator
from typing import NamedTuple

NAME = re.compile(r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*+", re.ASCII)

_COMMENT = r"//.*+|/\*(?s:.*?)(?:\*/|\Z)"
_RAW_PREFIX = r"R(?:(?<!\wR)|(?<=\b[uUL]R)|(?<=\bu8R))"
_RAW_STRING = _RAW_PREFIX + r'"(?P<end>[^\s()\\]{0,16})\((?s:.*?)(?:\)(?P=end)"|\Z)'
_STRING = _RAW_STRING + r'|"(?:[^"\\\n]++|\\.)*+"?'
_CHARACTER = r"'(?:[^'\\\n]++|\\.)++'"
_NUMBER = r"\d(?:[eEpP][-+]|'\w|[\w.])*+"
_NOT_CODE = re.compile(rf"{_COMMENT}|{_STRING}|{_CHARACTER}|(?<!\w)\d\w*+(?:'\w++)++", re.ASCII)
_OPERATOR = r"##|&&|\|\||->|::|<<|>>|[<>=!]=|\.\.\.|\S"
TOKEN = re.compile(
    f"{_COMMENT}|{_STRING}|{NAME.pattern}|{_NUMBER}|{_CHARACTER}|{_OPERATOR}", re.ASCII
)
_SPLICE = re.compile(r"\\[ \t]*\r?\n")
_SPLICED_WORD = re.compile(rf"(?<!\S)[^\s\\]*+(?:\\(?![ \t]*\r?\n)|{_SPLICE.pattern}|[^\s\\]++)++")
_DIRECTIVE = re.compile(r"^[ \t\f\v]*+(#|%:)[ \t]*+(\w*+)(.*)", re.MULTILINE | re.ASCII)
_GAP = r"(?:[ \t]|/\*.*?\*/)*+"
_HEADER = r""""[^"\n\0]+"|<[^>\n\0]+>"""
_INCLUDE = re.compile(rf"#{_GAP}(?:include(?:_next)?|import)\b{_GAP}({_HEADER}|[A-Za-z_])")
_HAS_INCLUDE = re.compile(rf"__has_include\s*\(\s*({_HEADER})")
_CHANGE = re.compile(rf'#{_GAP}(?:define|undef|pragma\s+pop_macro\s*\(\s*"){_GAP}({NAME.pattern})')
# What stands before and after a declared name.
_DECLARATIONS = [
    (re.compile(rf"(?:{before})\s*\Z"), re.compile(rf"\s*(?:{after})"))
    for before, after in [
        ("", "=(?!=)"),
        (r"\b(using|typedef)\b[^;=]*", "[;,]"),
        (r"\b(struct|class)", ""),
        (r"(\b(?!return\b)\w++\s|[*&]|(?<![->])>)\s*+(\w+::)*", r"[(\[{]|<[^;(]*>\s*[(=]"),
    ]
]
# Of a string, there remains what tells "x: float" from other text.
_OUTLINE = (
    dict.fromkeys(range(256), " ")
    | dict.fromkeys(map(ord, string.ascii_letters + "_{"), "1")
    | dict.fromkeys(map(ord, string.digits), "0")
    | {ord(":"): ":"}
)


class Directive(NamedTuple):
    """A line such as `#if A`, whose `keyword` is "if" and whose `rest` is "A"."""

    keyword: str
    rest: str
    start: int
    end: int


class Lexed(NamedTuple):
    """A file's `code` has the offsets of its text, with comments and strings blanked out."""

    code: str
    directives: tuple[Directive, ...]


class Mentions(NamedTuple):
    """What a quick look at a file shows. It includes what stands in comments and strings."""

    text: str
    includes: frozenset[tuple[str, bool]]
    """The name of each header that is included or asked after, and whether it is in quotes."""
    macros: frozenset[str]
    """Those that it defines, undefines or restores."""
    has_computed_include: bool


@functools.cache
def skim(content: bytes) -> Mentions:
    text = _SPLICE.sub("", content.decode("latin-1")).replace("%:", "#")
    found = _INCLUDE.findall(text) + _HAS_INCLUDE.findall(text)
    includes = {(file_name(name[1:-1]), name[0] == '"') for name in found if name[0] in '"<'}
    is_computed = any(name[0] not in '"<' for name in found)
    return Mentions(text, frozenset(includes), frozenset(_CHANGE.findall(text)), is_computed)


def file_name(text: str) -> str:
    return os.fsdecode(text.encode("latin-1", "replace"))


@functools.cache
def lex(content: bytes) -> Lexed:
    text = content.decode("latin-1")
    if text.startswith("\xef\xbb\xbf"):
        text = "   " + text[3:]
    if _SPLICE.search(text):
        text = _SPLICED_WORD.sub(lambda it: _SPLICE.sub("", it[0]).ljust(len(it[0])), text)
    code = _NOT_CODE.sub(_blanked, text)
    directives = (
        Directive(it[2], text[it.start(3) : it.end()], it.start(1), it.end())
        for it in _DIRECTIVE.finditer(code)
    )
    return Lexed(code, tuple(directives))


def words(text: str) -> list[str]:
    """Returns the tokens of a directive, without its comments."""
    return [it[0] for it in TOKEN.finditer(text) if not it[0].startswith(("//", "/*"))]


def unmatched_parentheses(code: str) -> Iterator[int]:
    opened: list[int] = []
    for bracket in re.finditer("[()]", code):
        if bracket[0] == "(":
            opened.append(bracket.start())
        elif opened:
            opened.pop()
        else:
            yield bracket.start()
    yield from opened


def declared(code: str, names: Container[str] | None = None) -> Iterator[str]:
    """Yields a name, or one of the given names, each time that the code seems to declare it."""
    for name in NAME.finditer(code):
        start, end = name.span()
        if (names is None or name[0] in names) and any(
            after.match(code, end) and before.search(code, max(0, start - 100), start)
            for before, after in _DECLARATIONS
        ):
            yield name[0]


def _blanked(found: re.Match[str]) -> str:
    text = found[0]
    if text[0] == "/":
        return " " * len(text)
    if text[0] in 'R"' and len(text) > 1:
        return f'"{text[1:-1].translate(_OUTLINE)}"'
    return "0" * len(text)
