"""Finds the places in code that may lead to an op. It errs on the side of finding too many."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set

from opwright_codegen._definitions.cpp.macros import Macros
from opwright_codegen._definitions.cpp.prelude import BLOCK

METHOD = re.compile(
    r"Input|Output|Attr|Doc|Deprecated|SetIs(Stateful|Commutative|Aggregate|Distributed\w+)"
    r"|SetDoNotOptimize|SetAllowsUninitializedInput|SetShapeFn|OpwrightShapeFn"
)
BUILDERS = ("OpDefBuilder", "OpDefBuilderWrapper", "TF_RegisterOpDefinition")

# Each begins with plain text, which makes the search many times faster.
_PATTERNS = (
    re.compile(rf"\.\s*(?:{METHOD.pattern})\s*\("),
    re.compile(r"Op(?<!\wOp)(?:DefBuilder|Registry)"),
    re.compile("TF_RegisterOpDefinition"),
)


def has_builder_code(code: str) -> bool:
    return any(pattern.search(code) for pattern in _PATTERNS)


def leading_macros(macros: Macros) -> set[str]:
    """Returns the names of the macros that may lead to an op, under any of their definitions."""
    users: defaultdict[str, set[str]] = defaultdict(set)
    leading = {BLOCK}
    for name, macro in macros.all_definitions():
        for word in macro.body:
            users[word].add(name)
        if has_builder_code(" ".join(macro.body)):
            leading.add(name)
    todo = list(leading)
    while todo:
        new = {user for start in _beginnings(todo.pop()) for user in users.get(start, ())}
        todo += new - leading
        leading |= new
    return leading


class Signs:
    """The beginning of a leading macro's name counts too, as the rest may be pasted on."""

    def __init__(self, leading: Set[str]) -> None:
        self.leading = leading
        self._names = {start for name in leading for start in _beginnings(name)}
        starts = {re.escape(name[:2]) for name in leading}
        self._searches = [re.compile(rf"{start}(?<!\w{start})\w*") for start in starts]

    def within(self, code: str) -> Iterator[int]:
        for search in self._searches:
            yield from (it.start() for it in search.finditer(code) if it[0] in self._names)
        for pattern in _PATTERNS:
            yield from (it.start() for it in pattern.finditer(code))


def _beginnings(name: str) -> Iterator[str]:
    return (name[:length] for length in range(min(2, len(name)), len(name) + 1))
