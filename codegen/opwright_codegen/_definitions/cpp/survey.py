"""Follows a source through its headers, and through every branch that some build could take.

It notes which doubts each stretch of code and each macro rests on. Whether those matter is for the
account to say.
"""

import os
import shlex
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from opwright_codegen._definitions.cpp import known_headers as known
from opwright_codegen._definitions.cpp import prelude
from opwright_codegen._definitions.cpp.branches import Code, Condition, Node, include_guard, outline
from opwright_codegen._definitions.cpp.conditions import Outcome, header_name, outcome
from opwright_codegen._definitions.cpp.expansion import Expansion, Token, doubts_of
from opwright_codegen._definitions.cpp.headers import Header
from opwright_codegen._definitions.cpp.lexing import Directive, words
from opwright_codegen._definitions.cpp.macros import (
    CERTAIN,
    UNDEFINED,
    Doubt,
    Doubts,
    Macros,
    Meaning,
    either,
    not_followed,
    parse_definition,
    prelude_macros,
)
from opwright_codegen._definitions.cpp.scope import Scope
from opwright_codegen._definitions.cpp.text import Stretch, Text
from opwright_codegen._definitions.cpp.translation import Translation
from opwright_codegen._definitions.cpp.unit import Command
from opwright_codegen._diagnostics import Error, Location, quoted

# A header that cannot be read is represented by one of these.
_MAYBE_AN_OP = f"; {prelude.BLOCK}; "
_MAYBE_A_PART = " ? "
_MAX_DEPTH = 200
_TESTS = {"ifdef": "defined", "elifdef": "defined", "ifndef": "!defined", "elifndef": "!defined"}


class _Context(NamedTuple):
    header: Header
    doubts: Doubts = CERTAIN
    is_read: bool = True
    includers: tuple[Header, ...] = ()

    def skipped(self, doubts: Doubts) -> "_Context":
        return self._replace(doubts=self.doubts | doubts, is_read=False)


class Survey:
    def __init__(self, translation: Translation, command: Command, scope: Scope) -> None:
        # The build may get any macro from a header of the system's.
        missing = set(translation.missing_headers()) - known.STANDARD
        self.macros = Macros(command.is_complete and all(map(known.is_of_tensorflow, missing)))
        self.followed: set[Header] = set()
        self.doubtful_errors: set[tuple[str, int]] = set()
        """The file and line of each `#error` that the real build may not reach."""
        self._scope = scope
        self._left_out: set[Header] = set()
        self._translation, self._files, self._command = translation, translation.files, command
        self._stretches: list[Stretch] = []
        self._position = 0
        self._before_branch: list[dict[str, Meaning]] = []
        self._pushed: defaultdict[str, list[Meaning]] = defaultdict(list)
        self._visits: dict[tuple[Header, int], tuple[bool, bool]] = {}
        self._once: set[Header] = set()

        source = _Context(self._files.source)
        self._add(" ", 0, source._replace(is_read=False))
        for option in (*(f"-D{each}" for each in prelude.PLATFORM), *command.macros):
            name, has_value, value = os.fsencode(option[2:]).decode("latin-1").partition("=")
            if option.startswith("-U"):
                self._assign(name, UNDEFINED)
            else:
                self._define(f"{name} {value if has_value else 1}")
        for name, macro in prelude_macros().items():
            self._assign(name, Meaning((macro,)))
        for name in command.forced_includes:
            self._include((name, True), Directive("include", "", 0, 0), source, None)
        self._enter(source.header, source)
        self.text = Text(self._stretches)

    def _enter(self, header: Header, context: _Context) -> None:
        context = context._replace(header=header, includers=(*context.includers, header))
        if header is not self._files.source and not self._scope.follows(header):
            if header not in self._left_out:
                self._left_out.add(header)
                self.macros.unfollowed.update(*self._scope.macros_behind(header))
            self._add(_MAYBE_A_PART, 0, context.skipped(not_followed(header.name)))
            return
        self.followed.add(header)
        is_news = self._is_news(0, context)
        if not context.is_read and context.includers.count(header) > 2:
            self._add(_MAYBE_AN_OP, 0, context)  # It has no guard, and may never end.
        elif len(context.includers) < _MAX_DEPTH and (is_news or header not in self._once):
            self._follow(outline(header.lexed), context)

    def _is_news(self, offset: int, context: _Context) -> bool:
        """Says whether this visit to a place is more certain than all earlier ones."""
        key, rank = (context.header, offset), (not context.doubts, context.is_read)
        if key in self._visits and self._visits[key] >= rank:
            return False
        self._visits[key] = rank
        return True

    def _follow(self, nodes: list[Node], context: _Context) -> None:
        for node in nodes:
            if isinstance(node, Code):
                self._add(context.header.lexed.code[node.start : node.end], node.start, context)
            elif isinstance(node, Directive):
                self._obey(node, context)
            elif guard := include_guard(node, outline(context.header.lexed)):
                is_news = self._is_news(node.branches[0].directive.end, context)
                meaning = self._meaning(guard)
                if not meaning.macros or (is_news and None in meaning.definitions):
                    self._follow(node.branches[0].nodes, context)
            else:
                self._choose(node, context)

    def _add(self, code: str, offset: int, context: _Context) -> None:
        self._stretches.append(
            Stretch(code, context.header, offset, context.doubts, context.is_read)
        )
        self._position += len(code)

    def _choose(self, condition: Condition, context: _Context) -> None:
        """Follows each branch that a build could take, and merges what they define."""
        results: list[dict[str, Meaning]] = []
        doubts = CERTAIN
        for (directive, nodes), end in zip(condition.branches, condition.ends, strict=False):
            value, new_doubts = self._test(directive, context.header)
            was_taken = context.is_read and self._translation.took(context.header, end)
            if value is None and context.is_read and not (doubts or new_doubts):
                value = was_taken
            if value is False:
                continue
            if value and not results:
                self._follow(nodes, context)
                return
            doubts |= new_doubts
            inner = context._replace(doubts=context.doubts | doubts, is_read=was_taken is not False)
            results.append(self._try(nodes, inner))
            if value:
                break
        else:
            results.append({})
        self._merge(results, doubts)

    def _try(self, nodes: list[Node], context: _Context) -> dict[str, Meaning]:
        """Follows a branch, returns the macros that it changed, and undoes those changes."""
        self._before_branch.append({})
        self._follow(nodes, context)
        before = self._before_branch.pop()
        after = {name: self._meaning(name) for name in before}
        for name, meaning in before.items():
            self.macros.assign(name, self._position, meaning)
        return after

    def _merge(self, results: list[dict[str, Meaning]], doubts: Doubts) -> None:
        for name in set().union(*results):
            before = self._meaning(name)
            self._assign(name, either((each.get(name, before) for each in results), doubts))

    def _test(self, directive: Directive, header: Header) -> Outcome:
        if directive.keyword == "else":
            return Outcome(True)
        text = f"{_TESTS.get(directive.keyword, '')} {directive.rest}"
        location = header.location(directive.start)
        return outcome(
            self._expansion(text, location),
            self.macros,
            lambda tokens: self._has_header(tokens, header, location),
        )

    def _obey(self, directive: Directive, context: _Context) -> None:
        if directive.keyword == "define":
            self._define(directive.rest)
        elif directive.keyword in ("include", "include_next", "import"):
            self._include_named(directive, context)
        elif directive.keyword == "error" and context.doubts:
            location = context.header.location(directive.start)
            self.doubtful_errors.add((location.file, location.line))
        elif directive.keyword in ("undef", "pragma"):
            self._change(directive, context)

    def _change(self, directive: Directive, context: _Context) -> None:
        match directive.keyword, *words(directive.rest):
            case "undef", name, *_:
                self._assign(name, UNDEFINED)
            case "pragma", "once":
                self._once.add(context.header)
            case "pragma", "push_macro", "(", name, ")":
                self._pushed[name].append(self._meaning(name.strip('"')))
            case "pragma", "pop_macro", "(", name, ")" if self._pushed[name]:
                self._assign(name.strip('"'), self._pushed[name].pop())

    def _include_named(self, directive: Directive, context: _Context) -> None:
        location = context.header.location(directive.start)
        tokens = [Token(word, self._position) for word in words(directive.rest)]
        if named := header_name(tokens):
            self._include(named, directive, context, context.header)
            return
        expansion = self._expansion(directive.rest, location)
        tokens = list(expansion)
        doubts = doubts_of(tokens)
        if not doubts and (named := header_name(tokens)):
            self._include(named, directive, context, context.header)
        elif doubts and all(header_name([token]) for token in tokens):
            branch = context._replace(doubts=context.doubts | doubts)
            choices = (directive._replace(rest=token.text) for token in tokens)
            self._merge([self._try([choice], branch) for choice in choices], doubts)
        elif context.is_read or not self._files.is_foreign(context.header):
            problem, remedy = "this names no header", "define its macro as the build does"
            malformed = Doubt(location, Error.MISSING_HEADER, directive.rest, problem, remedy)
            doubts = doubts | expansion.unsettled(tokens[:1]) or frozenset([malformed])
            self._add(_MAYBE_AN_OP, directive.start, context.skipped(doubts))

    def _include(
        self, named: tuple[str, bool], where: Directive, context: _Context, includer: Header | None
    ) -> None:
        name, is_quoted = named
        location = context.header.location(where.start)
        if header := self._files.find(*named, includer, where.keyword == "include_next"):
            if (context.header, where.start) not in self._files.omitted:
                self._enter(header, context)
                return
            problem = f"{quoted(name)} is included within the arguments of a macro"
            doubts = _missing(name, location, problem, "include it before them")
            self._suppose(header, doubts, context)
        elif f"-U<{name}>" not in self._command.macros:
            candidates = self._files.elsewhere(name, is_quoted)
            for folder, header in candidates:
                self._suppose(header, _forgotten(name, location, folder), context)
            if not candidates and name not in known.ALWAYS_THERE:
                is_own = is_quoted and not known.is_of_tensorflow(name)
                is_fragment = is_own and name.endswith(known.FRAGMENTS)
                stand_in = _MAYBE_AN_OP if is_fragment else _MAYBE_A_PART
                self._add(stand_in, where.start, context.skipped(_not_found(name, location)))

    def _suppose(self, header: Header, doubts: Doubts, context: _Context) -> None:
        """Follows a header that clang did not read, to see whether it would have mattered."""
        self._before_branch.append({})
        self._enter(header, context.skipped(doubts))
        before = self._before_branch.pop()
        for name, meaning in before.items():
            after = self._meaning(name)
            self.macros.assign(name, self._position, meaning)
            self._assign(name, either([meaning, after], doubts))

    def _has_header(self, tokens: list[Token], includer: Header, location: Location) -> Outcome:
        expansion = Expansion(tokens, self.macros, lambda _: location)
        tokens = tokens if header_name(tokens) else list(expansion)
        if doubts_of(tokens) or not (named := header_name(tokens)):
            return Outcome(None, doubts_of(tokens) or expansion.unsettled(tokens[:1]))
        name, is_quoted = named
        if self._files.find(name, is_quoted, includer):
            return Outcome(True)
        if f"-U<{name}>" in self._command.macros:
            return Outcome(False)
        if name in known.ALWAYS_THERE:
            self._files.stubs.add(name)
            return Outcome(True)
        if known.is_of_tensorflow(name):
            is_absent = self._files.has_tensorflow()
        else:  # The folders of the system's headers are not in the build's flags.
            is_absent = self._command.is_complete and is_quoted
        if is_absent:
            return Outcome(False)
        for folder, _ in self._files.elsewhere(name, is_quoted):
            return Outcome(None, _forgotten(name, location, folder))
        return Outcome(None, _not_found(name, location))

    def _expansion(self, text: str, location: Location) -> Expansion:
        tokens = [Token(word, self._position) for word in words(text)]
        return Expansion(tokens, self.macros, lambda _: location)

    def _meaning(self, name: str) -> Meaning:
        return self.macros.followed_meaning(name, self._position)

    def _define(self, text: str) -> None:
        if definition := parse_definition(text):
            self._assign(definition[0], Meaning((definition[1],)))

    def _assign(self, name: str, meaning: Meaning) -> None:
        if self._before_branch:
            self._before_branch[-1].setdefault(name, self._meaning(name))
        self.macros.assign(name, self._position, meaning)


def _missing(name: str, location: Location, problem: str, remedy: str) -> Doubts:
    return frozenset([Doubt(location, Error.MISSING_HEADER, name, problem, remedy)])


def _forgotten(name: str, location: Location, folder: Path) -> Doubts:
    if os.pardir in Path(name).parts:
        return _not_found(name, location)
    remedy = (
        f'it is in the project, so give -I {shlex.quote(folder.as_posix())} (or "include-dirs")'
    )
    return _missing(name, location, f"{quoted(name)} is not found", remedy)


def _not_found(name: str, location: Location) -> Doubts:
    remedy = (
        'give its folder with -I (or "include-dirs") or, if the build lacks it too, say so with'
        f' -U "<{name}>"'
    )
    return _missing(name, location, f"{quoted(name)} is not found", remedy)
