"""Records what is known of each macro at each point of a source, and what is in doubt."""

import bisect
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from opwright_codegen._definitions.cpp import prelude
from opwright_codegen._definitions.cpp.lexing import NAME, words
from opwright_codegen._diagnostics import Error, Location


class Doubt(NamedTuple):
    """A fact about the build that the user has not given: a macro's value, or a header's place."""

    location: Location
    code: Error
    subject: str
    problem: str
    remedy: str


Doubts = frozenset[Doubt]
CERTAIN: Doubts = frozenset()


class Macro(NamedTuple):
    """A definition. `parameters` is None if it has no parentheses."""

    parameters: tuple[str, ...] | None
    body: tuple[str, ...]
    is_variadic: bool = False


class Meaning(NamedTuple):
    """The definitions that a name may have, with None for none, and what decides between them."""

    definitions: tuple[Macro | None, ...]
    doubts: Doubts = CERTAIN
    is_unsettled: bool = False
    """Whether the build may define it in a way that the source does not show."""

    @property
    def macros(self) -> list[Macro]:
        return [each for each in self.definitions if each is not None]


UNDEFINED = Meaning((None,))
UNSETTLED = Meaning((None,), is_unsettled=True)

_DEFINITION = re.compile(rf"\s*(?:/\*(?s:.*?)\*/\s*)*({NAME.pattern})(?:\(([^)]*)\))?", re.ASCII)
# A compilation database does not show the macros of the compiler, or of headers that are not read.
_NOT_FROM_FLAGS = re.compile(
    r"_[_A-Z].*|(TF|TSL|EIGEN|ABSL|GOOGLE_PROTOBUF|PROTOBUF|FLT|L?DBL|M|FP|LC|SEEK)_.*|PRI[diouxX].*"
    r"|.*_(MAX|MIN|ENDIAN)|U?INT\w*_(C|WIDTH)|CHAR_BIT|BYTE_ORDER|NULL|EOF|NAN|INFINITY|BUFSIZ"
    r"|PLATFORM_(POSIX|IS_X86)|linux|unix"
)


@functools.cache
def parse_definition(text: str) -> tuple[str, Macro] | None:
    """Returns the name and the macro of what follows `#define`, unless that is malformed."""
    if not (head := _DEFINITION.match(text)):
        return None
    body = tuple(words(text[head.end() :]))
    if head[2] is None:
        return head[1], Macro(None, body)
    listed = words(head[2])
    names = [each for each in listed if each not in (",", "...")]
    if listed[-2:] in (["..."], [",", "..."]):
        names.append("__VA_ARGS__")
    return head[1], Macro(tuple(names), body, "..." in listed)


@functools.cache
def prelude_macros() -> dict[str, Macro]:
    return dict(filter(None, map(parse_definition, prelude.definitions())))


def undefined_macro(name: str, location: Location) -> Doubt:
    remedy = (
        f'give -D {name} (or "defines") with its value if the build defines it, and otherwise'
        f' -U {name} (or "undefines")'
    )
    return Doubt(location, Error.UNDEFINED_MACRO, name, f"{name} is not defined", remedy)


def not_followed(subject: str) -> Doubts:
    """Returns the doubt about a macro or header that the survey itself could clear up."""
    return frozenset([Doubt(Location(""), Error.MISSING_HEADER, subject, "", "")])


def either(meanings: Iterable[Meaning], doubts: Doubts) -> Meaning:
    """Merges what a name means after each branch of a condition that rests on `doubts`."""
    distinct = list(dict.fromkeys(meanings))
    if len(distinct) == 1:
        return distinct[0]
    return Meaning(
        tuple(dict.fromkeys(each for meaning in distinct for each in meaning.definitions)),
        doubts.union(*(meaning.doubts for meaning in distinct)),
        any(meaning.is_unsettled for meaning in distinct),
    )


class Macros:
    """The meanings that each name has had, by position in the source with its headers."""

    def __init__(self, flags_are_complete: bool) -> None:
        self._history: defaultdict[str, list[tuple[int, Meaning]]] = defaultdict(list)
        self._flags_are_complete = flags_are_complete
        self.unfollowed: set[str] = set()
        """The names that are changed in headers which the survey left out."""

    def __contains__(self, name: str) -> bool:
        return name in self._history or name in self.unfollowed

    def is_beyond_prelude(self, name: str) -> bool:
        """Says whether the name may be a macro of the project, of its build or of the compiler."""
        is_changed = len(self._history.get(name, ())) != (name in prelude_macros())
        return is_changed or name in self.unfollowed or name.startswith("__")

    def meaning(self, name: str, position: int) -> Meaning:
        meaning = self.followed_meaning(name, position)
        if name in self.unfollowed:
            return either([meaning, Meaning((Macro(None, (name,)),))], not_followed(name))
        return meaning

    def followed_meaning(self, name: str, position: int) -> Meaning:
        changes = self._history.get(name, [])
        if index := bisect.bisect(changes, position, key=lambda change: change[0]):
            return changes[index - 1][1]
        is_settled = self._flags_are_complete and not _NOT_FROM_FLAGS.fullmatch(name)
        return UNDEFINED if is_settled else UNSETTLED

    def assign(self, name: str, position: int, meaning: Meaning) -> None:
        self._history[name].append((position, meaning))

    def all_definitions(self) -> Iterator[tuple[str, Macro]]:
        for name, changes in self._history.items():
            for macro in {each for _, meaning in changes for each in meaning.macros}:
                yield name, macro
