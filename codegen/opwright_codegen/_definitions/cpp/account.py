"""Checks the account of a source: whatever could be an op, or a part of one, is settled and read.

It expands each statement that may lead to an op. A doubt on any token of the op is an error, and so
is any sign of an op that is left outside the blocks that clang was made to announce.
"""

import re
from collections import Counter
from collections.abc import Sequence

from opwright_codegen._definitions.cpp.blocks import announced, plain_name
from opwright_codegen._definitions.cpp.declarations import Consulted
from opwright_codegen._definitions.cpp.expansion import Expansion, Token, doubts_of
from opwright_codegen._definitions.cpp.leftovers import FIND_IT, leftover, would_register
from opwright_codegen._definitions.cpp.lexing import NAME, declared
from opwright_codegen._definitions.cpp.macros import Doubts
from opwright_codegen._definitions.cpp.prelude import BLOCK
from opwright_codegen._definitions.cpp.signs import (
    Signs,
    leading_macros,
)
from opwright_codegen._definitions.cpp.survey import Survey
from opwright_codegen._definitions.cpp.translation import Translation
from opwright_codegen._diagnostics import Diagnostic, Error

_IGNORED = [".", "OpwrightIgnored", "(", ")"]
_SHAPE_FUNCTION = [".", "OpwrightShapeFn", "(", ")"]
_PLAIN_HEAD = re.compile(r"\s*REGISTER_OP\b")
_WORD = re.compile(r"\s*[\w}]")
_PUNCTUATION = re.compile(r"[();{}]")
_SCOPE = re.compile(r"\busing\s+namespace\b|\bnamespace\b[\w\s:]*\{\s*\Z")


class Account:
    def __init__(
        self, survey: Survey, translation: Translation, consulted: Sequence[Consulted]
    ) -> None:
        """Checks a source. `consulted` are the declarations that its blocks took strings from."""
        self.findings: list[Diagnostic] = []
        self.doubted_lines: set[tuple[str, int]] = set()
        """The lines of the blocks that have a finding, in which clang's errors are only an echo."""
        self._text, self._macros, self._translation = survey.text, survey.macros, translation
        self.signs = Signs(leading_macros(survey.macros))
        self.unfollowed: set[str] = set()
        """The macros and headers outside the survey's scope that an op rests on."""
        self._asked: set[tuple[str, str]] = set()
        done = 0
        for position in self._positions():
            if position >= done:
                start = self._statement_start(position, done)
                done = self._plain_block_end(start) or self._check_statement(start, position)
        self._check_declarations(consulted)

    def _positions(self) -> list[int]:
        positions = set(self.signs.within(self._text.code))
        for place in announced(self._translation).values():
            positions.update(self._text.positions(place.header, place.offset))
        return sorted(positions)

    def _statement_start(self, position: int, earliest: int) -> int:
        start = self._text.resumed_at(position, earliest)
        depth = 0
        for sign in _PUNCTUATION.finditer(self._text.code, start, position):
            depth = max(0, depth + (sign[0] == "(") - (sign[0] == ")"))
            if not depth and sign[0] in ";{}":
                start = sign.end()
        return start

    def _plain_block_end(self, start: int) -> int | None:
        """Returns the end of a block without macros or directives, which needs no expanding."""
        code = self._text.code
        if not (head := _PLAIN_HEAD.match(code, start)) or self._text.stretch(start).doubts:
            return None
        limit, depth = self._text.stretch_end(start), 0
        for sign in _PUNCTUATION.finditer(code, head.end(), limit):
            depth += (sign[0] == "(") - (sign[0] == ")")
            if sign[0] == ";" and not depth:
                names = set(NAME.findall(code, start, sign.end()))
                is_plain = not any(map(self._macros.is_beyond_prelude, names))
                return sign.end() if is_plain and _WORD.match(code, sign.end(), limit) else None
        return None

    def _expansion(self, start: int) -> Expansion:
        return Expansion(self._text.tokens(start), self._macros, self._text.location)

    def _check_statement(self, start: int, sign: int) -> int:
        """Checks all that comes of the statement that holds the sign, and returns where it ends."""
        expansion = self._expansion(start)
        other: list[Token] = []
        op: list[Token] = []
        has_block = is_in_op = False
        depth, end = 0, len(self._text.code)
        for token in expansion:
            text = token.text
            if text == BLOCK:
                self._check_op(op)
                if depth:
                    self._check_wrapped(token, other)
                op, is_in_op, has_block = [token], True, True
                continue
            (op if is_in_op else other).append(token)
            if text in "()":
                depth = max(0, depth + (1 if text == "(" else -1))
            elif not depth and (text == ";" or (text in "{}" and not is_in_op)):
                following = expansion.peek()
                # Each branch of a condition may have its own end of the block.
                is_in_op = is_in_op and bool(following and self._continues(following))
                if not is_in_op:
                    self._check_op(op)
                    self._check_other(other)
                    op, other = [], []
                    if following and following.position > max(sign, token.position):
                        end = following.position
                        break
        self._check_op(op)
        self._check_other(other)
        if not has_block and self._is_replaced_block(sign):
            self._refuse(sign, "this macro has been given a definition that opwright cannot follow")
        return end

    def _check_wrapped(self, block: Token, before: list[Token]) -> None:
        """Refuses a block within parentheses, as the macro that they belong to may drop it."""
        if doubts := doubts_of([*before, block]):
            self._ask(doubts)
        else:
            message = f"the op is within the arguments of a function or unknown macro; {FIND_IT}"
            self._refuse(block.position, message, self._op_at(block.position))
        self._silence([block])

    def _silence(self, tokens: list[Token]) -> None:
        for location in map(self._text.location, {token.position for token in tokens}):
            self.doubted_lines.add((location.file, location.line))

    def _continues(self, token: Token) -> bool:
        """Says whether what follows a semicolon may belong to the block, in another build."""
        if token.text == ".":
            return True
        meaning = self._macros.meaning(token.text, token.position)
        is_macro = token.doubts and meaning.macros
        return bool(is_macro) and next(iter(self._expansion(token.position)), token).text == "."

    def _is_replaced_block(self, position: int) -> bool:
        """Says whether `REGISTER_OP("Name")` stands there, and gives code that is no block."""
        meaning = self._macros.meaning("REGISTER_OP", position)
        is_code = bool(self._op_at(position)) and any(each.body for each in meaning.macros)
        return is_code and not would_register(Token("REGISTER_OP", position), self._macros)

    def _check_op(self, tokens: list[Token]) -> None:
        if not doubts_of(tokens):
            return
        texts = [token.text for token in tokens]
        calls = (i for i in range(len(texts)) if texts[i : i + 4] in (_IGNORED, _SHAPE_FUNCTION))
        ignored = {index + step for index in calls for step in range(4)}
        kept = (it for i, it in enumerate(tokens) if i not in ignored and it.text != ";")
        if doubts := doubts_of(kept):
            whole = tokens[0].doubts & self._text.stretch(tokens[0].position).doubts
            self._ask(whole, self._op_at(tokens[0].position))
            self._ask(doubts - whole)
            self._silence(tokens)

    def _check_other(self, tokens: list[Token]) -> None:
        """Looks for signs of an op in a statement that is no block."""
        if found := leftover(tokens, self._macros, self.signs.leading):
            index, reason = found
            if doubts := doubts_of(tokens[: index + 1]):
                self._ask(doubts)
            else:
                self._refuse(tokens[index].position, reason)

    def _check_declarations(self, consulted: Sequence[Consulted]) -> None:
        for _, place, closer in consulted:
            for start in self._text.positions(place.header, place.offset) if place else ():
                self._ask(self._doubts_within(start, closer))
        if names := {each.name for each in consulted}:
            self._ask(self._rivals(names))

    def _doubts_within(self, start: int, closer: str) -> Doubts:
        """Returns those of a declaration, which may be longer in another build than clang saw."""
        tokens: list[Token] = []
        expansion = self._expansion(start)
        depth, is_closed = 0, False
        for token in expansion:
            tokens.append(token)
            depth -= token.text in (")", "}")
            is_closed |= depth <= 0 and token.text in (closer, ";")
            depth += token.text in ("(", "{")
            # A macro may make several declarations, and clang places them all at its start.
            if is_closed and (expansion.peek() or token).position > token.position:
                break
        return doubts_of(tokens)

    def _rivals(self, names: set[str]) -> Doubts:
        """Returns the doubts of the code that would make one of the names mean something else."""
        rivals = []
        counts: Counter[str] = Counter()
        for index, stretch in enumerate(self._text.stretches):
            if not names.isdisjoint(NAME.findall(stretch.code)):
                code = stretch.code if stretch.is_read else self._expanded(index)
                counts.update(found := list(declared(code, names)))
                rivals += [stretch] if found and not stretch.is_read else []
        if any(count > 1 for count in counts.values()):
            rivals += (it for it in self._text.stretches if it.doubts and _SCOPE.search(it.code))
        return frozenset().union(*(each.doubts for each in rivals))

    def _expanded(self, index: int) -> str:
        expansion = Expansion(self._text.tokens_of(index), self._macros, self._text.location)
        return " ".join(token.text for token in expansion).replace(" :: ", "::")

    def _op_at(self, position: int) -> str:
        return plain_name(self._text.stretch(position).header.content, self._text.offset(position))

    def _ask(self, doubts: Doubts, op: str = "") -> None:
        """Asks for missing headers first, as they may well define the macros."""
        headers = [each for each in doubts if each.code is Error.MISSING_HEADER]
        for location, code, subject, problem, remedy in sorted(headers or doubts):
            if not problem:
                self.unfollowed.add(subject)
            elif (subject + remedy, op) not in self._asked:
                self._asked.add((subject + remedy, op))
                message = f"{problem}, and {'the' if op else 'an'} op depends on it; {remedy}"
                self.findings.append(Diagnostic(location, code, op, message))

    def _refuse(self, position: int, message: str, op: str = "") -> None:
        location = self._text.location(position)
        self.findings.append(Diagnostic(location, Error.UNREADABLE_OP, op, message))
