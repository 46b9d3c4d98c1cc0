"""Runs a loop: by its plans at first, and by a compiled function once it has run often."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from opwright._base.cached import cached_property
from opwright._executor.loops.source import Compiled, Dialect, Stop, Writer
from opwright._executor.loops.turn import Sightings, Sizes, Turn, read_only
from opwright._executor.plans.plan import TooDeepError, located_in
from opwright._executor.plans.steps import Program
from opwright._resources.limits import NO_LIMITS, check_limits, run_options

_SLOW_TURNS = 16  # Before each compiling, which takes about as long as they do.
_MAX_VERSIONS = 8
_MAX_STEPS = 2_000


class Part(Protocol):
    """Runs the condition or the body of a loop by its plan."""

    @property
    def program(self) -> Program: ...

    def __call__(self, *arguments: Any) -> list[Any]: ...

    def descend(self, run: Callable[..., list[Any]], arguments: list[Any]) -> list[Any]: ...


class _Versions(NamedTuple):
    """Holds the functions of a loop by their arguments' shapes. It is replaced, never changed."""

    varying: frozenset[int]  # The slots whose shapes were seen to change while those did not.
    compiled: dict[tuple[Sizes | None, ...], Compiled]

    def key(self, values: list[Any]) -> tuple[Sizes | None, ...]:
        shapes = [x.shape if type(x) is np.ndarray else None for x in values]
        for slot in self.varying:
            if slot < len(shapes):
                shapes[slot] = None
        return tuple(shapes)


class Loop:
    """Runs one loop, as its kernel. Threads share it, and at worst repeat each other's work."""

    def __init__(self, cond: Part, body: Part, dialect: Dialect) -> None:
        self._cond, self._body, self._dialect = cond, body, dialect
        self._versions = _Versions(frozenset(), {})
        self._slow_turns = 0

    def __call__(self, *arguments: Any) -> list[Any]:
        values = [*arguments, *self._cond(*arguments)]
        while self._dialect.is_true(values.pop()):
            versions = self._versions
            if compiled := versions.compiled and versions.compiled.get(versions.key(values)):
                values = self._body.descend(functools.partial(self._run, compiled), values)
            elif self._slow_turns >= _SLOW_TURNS and self._may_compile:
                self._slow_turns = 0
                values = self._body.descend(self._watch_and_compile, values)
            else:
                self._slow_turns += 1
                values = self._by_plans(*values)
        return values

    def _by_plans(self, *arguments: Any) -> list[Any]:
        values = self._body(*arguments)
        return values + self._cond(*values)

    @cached_property
    def _may_compile(self) -> bool:
        """Says whether the steps are few enough, and none of them may be skipped."""
        steps = self._cond.program.steps + self._body.program.steps
        may_skip = any(value.may_be_dead for step in steps for value in step.outputs)
        return len(steps) <= _MAX_STEPS and not may_skip

    @cached_property
    def _turn(self) -> Turn:
        return Turn(self._cond.program, self._body.program)

    def _watch_and_compile(self, *arguments: Any) -> list[Any]:
        """Runs one turn with all checks, and compiles for the shapes that it had."""
        turn = self._turn
        seen = Sightings({}, {})
        results = turn.finish(dict(enumerate(arguments)), range(len(turn.calls)), seen)
        varying, known = self._versions
        while True:
            compiled = Writer(turn, self._dialect, seen, varying).compiled()
            shapes = compiled.shapes
            pairs = zip(turn.arguments, turn.results, strict=False)
            changing = {x for x, y in pairs if x in shapes and shapes[x] != shapes.get(y)}
            if not changing:
                break
            varying, known = varying | changing, {}
        kept = dict(list(known.items())[1 - _MAX_VERSIONS :])
        kept[_Versions(varying, {}).key(list(arguments))] = compiled
        self._versions = _Versions(varying, kept)
        return results

    def _run(self, compiled: Compiled, *arguments: Any) -> list[Any]:
        check = None
        if (options := run_options.get()) is not NO_LIMITS:
            (check := functools.partial(check_limits, options))()
        try:
            outcome = compiled.run(check, *arguments)
        except TooDeepError:
            raise
        except Exception as error:
            frame = error.__traceback__ and error.__traceback__.tb_next
            if step := frame and compiled.steps.get(frame.tb_lineno):
                raise located_in(error, step) from error
            if frame and frame.tb_lineno >= compiled.first_line:
                raise
            outcome = None
        if outcome is None:  # A steady value failed. The plans come to that in its turn.
            return self._by_plans(*arguments)
        if isinstance(outcome, Stop):
            outcome = self._take_over(compiled, outcome, arguments)
        return list(map(read_only, outcome))

    def _take_over(self, compiled: Compiled, stop: Stop, arguments: tuple[Any, ...]) -> list[Any]:
        """Finishes the turn in which a shape differed, and relies on that shape no more."""
        turn = self._turn
        positions, seen = range(len(turn.calls)), Sightings({}, {})
        if stop.position is None:
            results = turn.finish(dict(enumerate(arguments)), positions, seen)
        else:
            values = {slot: read_only(value) for slot, value in stop.values().items()}
            rest = [at for at in positions[stop.position + 1 :] if at not in turn.hoisted]
            results = turn.finish(values, rest, seen)
        shapes = compiled.shapes
        differing = {
            slot for slot, shape in seen.shapes.items() if shapes.get(slot, shape) != shape
        }
        self._versions = _Versions(self._versions.varying | differing, {})
        return results
