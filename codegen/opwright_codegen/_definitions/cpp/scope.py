"""Chooses the headers that the survey follows, as most of a large library's cannot bear on an op.

A header is followed if it, or one that it leads to, has a sign of an op or declares something that
an op uses. The macros and the code of all others get a doubt of their own. If such a doubt reaches
an op, the scope is widened and the survey is made again.
"""

from collections.abc import Iterable, Iterator, Sequence, Set

from opwright_codegen._definitions.cpp.blocks import announced
from opwright_codegen._definitions.cpp.declarations import Consulted
from opwright_codegen._definitions.cpp.headers import Header
from opwright_codegen._definitions.cpp.known_headers import FRAGMENTS
from opwright_codegen._definitions.cpp.lexing import declared
from opwright_codegen._definitions.cpp.prelude import REGISTERING
from opwright_codegen._definitions.cpp.signs import Signs
from opwright_codegen._definitions.cpp.translation import Translation


class Scope:
    def __init__(self, translation: Translation, consulted: Sequence[Consulted]) -> None:
        self._translation = translation
        self._files = translation.files
        self._names = {each.name for each in consulted if each.name}
        self._wanted = {each.start.header.name for each in consulted if each.start}
        """The names of headers and of macros."""
        self._wanted |= {place.header.name for place in announced(translation).values()}
        self._signs = Signs(REGISTERING)
        self._reach: dict[Header, set[Header]] = {}
        self._matters: dict[Header, bool] = {}
        self._left_out: set[Header] = set()

    def follows(self, header: Header) -> bool:
        if any(map(self._may_matter, self._reached_from(header))):
            return True
        self._left_out.add(header)
        return False

    def macros_behind(self, header: Header) -> Iterator[frozenset[str]]:
        return (each.mentions.macros for each in self._reached_from(header))

    def widen(self, leading: Set[str], wanted: Iterable[str]) -> bool:
        """Takes in what a survey has learnt, and says whether more must now be followed."""
        new = set(wanted) - self._wanted
        if not new and leading <= self._signs.leading:
            return False
        self._signs = Signs({*self._signs.leading, *leading})
        self._wanted |= new
        self._matters.clear()
        left_out, self._left_out = self._left_out, set()
        return bool(new) or any(map(self.follows, left_out))

    def _reached_from(self, header: Header) -> set[Header]:
        if header not in self._reach:
            reached, todo = {header}, [header]
            while todo:
                includer = todo.pop()
                new = {*self._files.named_by(includer), *self._translation.included[includer]}
                todo += new - reached
                reached |= new
            self._reach[header] = reached
        return self._reach[header]

    def _may_matter(self, header: Header) -> bool:
        if header not in self._matters:
            text, includes, macros, has_computed_include = header.mentions
            is_unclear = has_computed_include or any(it.endswith(FRAGMENTS) for it, _ in includes)
            self._matters[header] = (
                header.name in self._wanted
                or "\0" in text  # UTF-16 would hide every sign.
                or not macros.isdisjoint(self._wanted)
                or (is_unclear and not self._files.is_foreign(header))
                or next(self._signs.within(text), None) is not None
                or bool(self._names and any(declared(text, self._names)))
            )
        return self._matters[header]
