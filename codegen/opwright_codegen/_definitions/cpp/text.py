"""Joins a source and its headers into one long text, of stretches that each have one file."""

import bisect
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from opwright_codegen._definitions.cpp.expansion import Token
from opwright_codegen._definitions.cpp.headers import Header
from opwright_codegen._definitions.cpp.lexing import TOKEN, unmatched_parentheses
from opwright_codegen._definitions.cpp.macros import Doubts
from opwright_codegen._diagnostics import Location


class Stretch(NamedTuple):
    """The code between two directives."""

    code: str
    header: Header
    offset: int
    doubts: Doubts
    """What decides whether the real build reads it."""
    is_read: bool
    """Whether clang read it."""


class Text:
    def __init__(self, stretches: list[Stretch]) -> None:
        self.stretches = stretches
        self._starts = [0, *itertools.accumulate(len(each.code) for each in stretches)]
        runs = itertools.groupby(stretches, lambda each: each.is_read)
        joined = ((is_read, "".join(each.code for each in run)) for is_read, run in runs)
        self.code = "".join(code if is_read else _balanced(code) for is_read, code in joined)

    def tokens(self, position: int) -> Iterator[Token]:
        for index in range(self._index(position), len(self.stretches)):
            yield from self.tokens_of(index, position)

    def tokens_of(self, index: int, earliest: int = 0) -> Iterator[Token]:
        start, end = self._starts[index : index + 2]
        doubts = self.stretches[index].doubts
        for token in TOKEN.finditer(self.code, max(start, earliest), end):
            yield Token(token[0], token.start(), doubts)

    def stretch(self, position: int) -> Stretch:
        return self.stretches[self._index(position)]

    def stretch_end(self, position: int) -> int:
        return self._starts[self._index(position) + 1]

    def offset(self, position: int) -> int:
        """Returns the offset that a position has in its own file."""
        index = self._index(position)
        return self.stretches[index].offset + position - self._starts[index]

    def location(self, position: int) -> Location:
        return self.stretch(position).header.location(self.offset(position))

    def positions(self, header: Header, offset: int) -> Iterator[int]:
        """Yields where a place in a file is, for each time that clang read it."""
        indexes = self._by_header[header]
        if header not in self._included_again:
            after = bisect.bisect(indexes, offset, key=lambda it: self.stretches[it].offset)
            indexes = indexes[max(after - 1, 0) : after]
        for index in indexes:
            stretch = self.stretches[index]
            if 0 <= offset - stretch.offset < len(stretch.code):
                yield self._starts[index] + offset - stretch.offset

    def resumed_at(self, position: int, earliest: int) -> int:
        """Returns where the text last went over to the position's file, or else `earliest`."""
        index = self._index(position)
        header = self.stretches[index].header
        while self._starts[index] > earliest and self.stretches[index - 1].header is header:
            index -= 1
        return max(self._starts[index], earliest)

    def _index(self, position: int) -> int:
        return min(bisect.bisect(self._starts, position), len(self.stretches)) - 1

    @functools.cached_property
    def _by_header(self) -> defaultdict[Header, list[int]]:
        indexes = defaultdict(list)
        for index, stretch in enumerate(self.stretches):
            if stretch.is_read:
                indexes[stretch.header].append(index)
        return indexes

    @functools.cached_property
    def _included_again(self) -> set[Header]:
        return {
            header
            for header, indexes in self._by_header.items()
            for first, second in itertools.pairwise(indexes)
            if self.stretches[first].offset >= self.stretches[second].offset
        }


def _balanced(code: str) -> str:
    """Blanks the parentheses that a skipped branch leaves open, as another branch opens its own."""
    cuts = [-1, *sorted(unmatched_parentheses(code)), len(code)]
    return " ".join(code[start + 1 : end] for start, end in itertools.pairwise(cuts))
