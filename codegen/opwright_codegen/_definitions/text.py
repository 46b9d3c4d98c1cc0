"""The protobuf text format with TensorFlow's `<<END` blocks, and positions within it.

protobuf's parser stops at the first mistake and keeps no positions. So a file is cut into its
top-level entries, each is parsed alone, and the place of a field is found only when asked for.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from opwright_codegen._diagnostics import Diagnostic, Error, Location

MAX_DEPTH = 50

# Whatever is within a comment or a string is not syntax. An unclosed string ends with its line.
_OPAQUE = r"""\#.*|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_BLOCK = re.compile(_OPAQUE + r"|<<(?P<tag>\w+)[ \t]*$(?s:(?P<body>\n.*?)^(?P=tag)\b)?", re.M)
_BRACKET = re.compile(_OPAQUE + r"|(?P<open>[{<\[])|(?P<close>[}>\]](?:\s*+[,;])?)")
_TOKEN = re.compile(_OPAQUE + r"|[\w.+-]+|\S")
_GOOD_ESCAPES = re.compile(r"""(?:[^\\]++|\\[abfnrtv\\'"xuU]|\\(?![4-7][0-7]{2})[0-7])*+""")

# A field's name, and which of its repetitions is meant.
Step = tuple[str, int]


class TextError(Exception):
    """A mistake that ends the reading of an entry, or of a file."""

    def __init__(self, location: Location, message: str) -> None:
        self.diagnostic = Diagnostic(location, Error.SYNTAX, "", message)


@dataclass(frozen=True)
class Origin:
    """Where a message or field was written: a path of fields into a piece of a file."""

    start: Location
    text: str = ""
    path: tuple[Step, ...] = ()

    def at(self, field: str, index: int = 0) -> "Origin":
        return Origin(self.start, self.text, (*self.path, (field, index)))

    @property
    def location(self) -> Location:
        """The field's place or, if the text leaves it out, that of the nearest one around it."""
        offset = 0
        for path, start in _fields(self.text):
            if path == self.path[: len(path)]:
                offset = start
            if path == self.path:
                break
        return advance(self.start, self.text[:offset])


@dataclass(frozen=True)
class Reporter:
    """Adds diagnostics about one op to a run's list."""

    op: str
    diagnostics: list[Diagnostic]

    def __call__(self, origin: Origin, code: StrEnum, message: str) -> None:
        self.diagnostics.append(Diagnostic(origin.location, code, self.op, message))


def advance(start: Location, text: str) -> Location:
    """The place just after `text`, if that begins at `start`."""
    if "\n" not in text:
        return replace(start, column=start.column + len(text))
    return Location(start.file, start.line + text.count("\n"), len(text) - text.rindex("\n"))


def entries(file: str, text: str) -> Iterator[Origin]:
    """Cuts a file into its top-level entries, in plain text format."""
    start = Location(file, 1, 1)
    text = _quote_blocks(text, start)
    depth = cut = 0
    for token in _BRACKET.finditer(text):
        if token.lastgroup == "open":
            depth += 1
            if depth > MAX_DEPTH:
                raise TextError(
                    advance(start, text[cut : token.start()]),
                    f"brackets nest more than {MAX_DEPTH} deep; close some, or simplify the value",
                )
        elif token.lastgroup == "close":
            depth = max(depth - 1, 0)
            if depth == 0:
                entry = text[cut : token.end()]
                yield Origin(start, entry)
                start, cut = advance(start, entry), token.end()
    if rest := text[cut:].rstrip():
        yield Origin(start, rest)


def check_escapes(entry: Origin) -> None:
    """The format forbids unknown escapes, but protobuf's Python parser lets them through."""
    for token in _TOKEN.finditer(entry.text) if "\\" in entry.text else ():
        good = _GOOD_ESCAPES.match(entry.text, *token.span()) if token[0][0] in "\"'" else None
        if good and good.end() < token.end():
            raise TextError(
                advance(entry.start, entry.text[: good.end()]),
                "this escape is unknown; write a backslash as \\\\, or use a <<END block",
            )


def _quote_blocks(text: str, start: Location) -> str:
    """Turns `<<END` blocks into strings, and leaves all that follows at its line and column."""

    def quote(match: re.Match[str]) -> str:
        tag, body = match["tag"], match["body"]
        if tag is None:
            return match[0]
        if body is None:
            raise TextError(
                advance(start, text[: match.start()]),
                f"this <<{tag} block never ends; add a line that holds only {tag}, not indented",
            )
        escaped = body[1:-1].replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
        return f'"{escaped}"' + "\n" * body.count("\n") + " " * len(tag)

    return _BLOCK.sub(quote, text) if "<<" in text else text


def _fields(text: str) -> Iterator[tuple[tuple[Step, ...], int]]:
    """Yields the path and offset of each field in well-formed text."""
    path: list[Step] = []
    seen: Counter[tuple[tuple[Step, ...], str]] = Counter()
    field, offset, expects_value, in_list = "", 0, False, [False]
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in ("[", "]"):
            in_list[-1] = expects_value = token == "["
        elif token in ("}", ">"):
            field, _ = path.pop()
            in_list.pop()
        elif token in (",", ";"):
            expects_value = in_list[-1]
        elif token == ":":
            expects_value = True
        elif token in ("{", "<") or (expects_value and token[0] != "#"):
            key = (tuple(path), field)
            step = (field, seen[key])
            seen[key] += 1
            yield (*path, step), match.start() if in_list[-1] else offset
            expects_value = False
            if token in ("{", "<"):
                path.append(step)
                in_list.append(False)
        elif token[0] not in "#\"'":
            field, offset = token, match.start()
