"""Finds where a definition's parts were written, and reports mistakes there.

protobuf's parser keeps no positions, so they are found in the text when first asked for.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from opwright_codegen._diagnostics import Diagnostic, Location, suggestion

# Whatever is within a comment or a string is not syntax. An unclosed string ends with its line.
OPAQUE = r"""\#.*|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_TOKEN = re.compile(OPAQUE + r"|[\w.+-]+|\S")
# A suggestion looks at every known name, so only a run's first mistakes get one.
_MAX_SUGGESTIONS = 50

# The names of the fields that lead to one, each with which of its repetitions is meant.
FieldPath = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Entry:
    """A top-level piece of a text file or, with no text, a whole binary one."""

    start: Location
    text: str = ""

    @cached_property
    def places(self) -> dict[FieldPath, Location]:
        """The place of each field, found in the text, which must be well-formed."""
        places: dict[FieldPath, Location] = {(): self.start}
        place, done = self.start, 0
        for path, offset in _fields(self.text):
            place = places[path] = advance(place, self.text[done:offset])
            done = offset
        return places


@dataclass(frozen=True)
class PlacedEntry(Entry):
    """An entry for a block of C++, whose reader has found the places of its fields already."""

    known: dict[FieldPath, Location] = field(default_factory=dict, compare=False)

    @cached_property
    def places(self) -> dict[FieldPath, Location]:
        return self.known


class Origin(NamedTuple):
    """Says where a message or a field was written."""

    entry: Entry
    path: FieldPath = ()

    def at(self, field: str, index: int = 0) -> "Origin":
        return Origin(self.entry, (*self.path, (field, index)))

    @property
    def location(self) -> Location:
        """The field's place or, if the text leaves it out, that of the nearest one around it."""
        path = self.path
        while path not in self.entry.places:
            path = path[:-1]
        return self.entry.places[path]


@dataclass(frozen=True)
class Reporter:
    """Adds diagnostics about one op to a run's list."""

    op: str
    diagnostics: list[Diagnostic]

    def __call__(self, origin: Origin, code: StrEnum, message: str) -> None:
        self.diagnostics.append(Diagnostic(origin.location, code, self.op, message))

    def suggestion(self, wrong: str, known: Iterable[str]) -> str:
        return suggestion(wrong, known) if len(self.diagnostics) < _MAX_SUGGESTIONS else ""


def advance(start: Location, text: str) -> Location:
    """Returns the place just after `text`, if that begins at `start`."""
    if "\n" not in text:
        return replace(start, column=start.column + len(text))
    return Location(start.file, start.line + text.count("\n"), len(text) - text.rindex("\n"))


def _fields(text: str) -> Iterator[tuple[FieldPath, int]]:
    """Yields the path and offset of each field, in the order of the text."""
    path: FieldPath = ()
    seen: Counter[tuple[FieldPath, str]] = Counter()
    field, offset, expects_value, in_list = "", 0, False, [False]
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in ("[", "]"):
            in_list[-1] = expects_value = token == "["
        elif token in ("}", ">"):
            path, field = path[:-1], path[-1][0]
            in_list.pop()
        elif token in (",", ";"):
            expects_value = in_list[-1]
        elif token == ":":
            expects_value = True
        elif token in ("{", "<") or (expects_value and token[0] != "#"):
            inner = (*path, (field, seen[path, field]))
            seen[path, field] += 1
            yield inner, match.start() if in_list[-1] else offset
            expects_value = False
            if token in ("{", "<"):
                path = inner
                in_list.append(False)
        elif token[0] not in "#\"'":
            field, offset = token, match.start()
