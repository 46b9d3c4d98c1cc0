"""Writes the Python function that runs the turns of a loop, for one set of shapes.

The function takes the carried values and a check to make between turns. It returns the results of
its last turn, or a `Stop` where it finds what it was not written for. It looks like this:

    def run(check, v0, v1, v2):
        v4, = k0(v2)                    # Steady values are computed once.
        if v4.shape != k1: return k2(k3, locals())
        while True:
            v5 = k4(v1, v4)             # A direct NumPy call, which needs no check.
            v6, = k5(k6(v5))            # A kernel, and then a check of what it gave.
            if v6.shape != k7: return k2(k8, locals())
            ...
            v0, v1 = v9, v6
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Set
from types import CodeType
from typing import Any, LiteralString, NamedTuple

from opwright._executor.loops.site import Form, Name, Scope, Site, commas
from opwright._executor.loops.turn import Call, Sightings, Sizes, Turn, Values, read_only
from opwright._executor.plans.steps import Step
from opwright._ops.folding import SHAPE_READERS, may_be_folded
from opwright._types.arrays import Array


class Stop(NamedTuple):
    """Says that a value has a shape that the function was not written for."""

    position: int | None  # Of the call that gave it, or None if no turn has begun.
    names: dict[str, Any]

    def values(self) -> Values:
        return {int(name[1:]): x for name, x in self.names.items() if name.startswith("v")}


class Compiled(NamedTuple):
    run: Callable[..., list[Any] | Stop]
    steps: dict[int, Step]  # By the number of their lines, within the loop.
    first_line: int  # Of the loop.
    shapes: dict[int, Sizes]  # Those that it relies on.


class Dialect(NamedTuple):
    """Gives the compiler the standard ops' direct forms, and their test of a condition."""

    form_of: Callable[[Step], Form | None]
    is_true: Callable[[Array], bool]


def _variable(slot: int) -> Name:
    return Name("v", slot)


@functools.lru_cache(64)
def _code(source: str) -> CodeType:
    """Compiles a source. Shapes are not part of it, so it often serves again."""
    return compile(source, "<compiled loop>", "exec")


class Writer:
    """Writes a loop's function. It assumes the shapes of one turn, except in `varying` slots."""

    def __init__(self, turn: Turn, dialect: Dialect, seen: Sightings, varying: Set[int]) -> None:
        self._turn, self._dialect, self._seen, self._varying = turn, dialect, seen, varying
        self._scope = Scope()
        self._forms = [dialect.form_of(call.step) for call in turn.calls]
        self._wanted = set(turn.results)  # The slots whose shapes are of use.
        for call, form in zip(turn.calls, self._forms, strict=True):
            if form or call.step.type in SHAPE_READERS:
                self._wanted.update(call.inputs)
        self._shapes = {slot: x.shape for slot, x in turn.constants.items()}
        self._shapes |= {slot: seen.shapes[slot] for slot in self._regular(turn.arguments)}
        self._fixed = dict(turn.constants)
        self._loose = set(turn.arguments) - turn.steady  # They may be writable, or scalars.
        self._own: set[int] = set()  # The scratch arrays that direct calls have made.
        self._before: list[str] = []
        self._watched: list[str] = []
        self._within: list[tuple[str, Step | None]] = []

    def compiled(self) -> Compiled:
        turn = self._turn
        for position, call in enumerate(turn.calls):
            if position in turn.hoisted:
                self._hoist(position, call)
            else:
                self._add(position, call)
        self._close()
        lines = [f"def run(check, {commas(map(_variable, turn.arguments))}):"]
        lines += [f" {line}" for line in (*self._before, "while True:")]
        first = len(lines) + 1
        steps = {number: step for number, (_, step) in enumerate(self._within, first) if step}
        lines += [f"  {line}" for line, _ in self._within]
        exec(_code("\n".join(lines)), self._scope.objects)
        return Compiled(self._scope.objects.pop("run"), steps, first, self._shapes)

    def _regular(self, slots: Iterable[int]) -> list[int]:
        return [slot for slot in slots if slot in self._seen.shapes and slot not in self._varying]

    def _name(self, slot: int) -> Name:
        constants = self._turn.constants
        return self._scope.name_of(constants[slot]) if slot in constants else _variable(slot)

    def _hoist(self, position: int, call: Call) -> None:
        """Calls a kernel before the loop. No step may then write over what it gave."""
        self._before += self._kernel_lines(call, lambda *x: map(read_only, call.kernel(*x)))
        self._before += self._guards(call, None)
        self._fix(call)
        if call.step.type == "ReadVariableOp":  # Another thread may assign to it.
            handle, value = self._name(call.inputs[0]), _variable(call.outputs[0])
            cell = Name("c", value.number)
            self._before.append(self._scope.line("{c} = {x}.item()", c=cell, x=handle))
            self._watched.append(self._scope.line("{c}.peek() is not {y}", c=cell, y=value))
        self._before += self._deletions(position)

    def _add(self, position: int, call: Call) -> None:
        if self._fix(call):
            line = self._scope.line
            lines = [line("{y} = {k}", y=_variable(y), k=self._fixed[y]) for y in call.outputs]
        elif site := self._direct(position, call):
            self._before += site.preparations
            self._loose.update(call.outputs)
            lines = site.lines + (self._guards(call, position) if site.may_vary else [])
            if not site.may_vary:
                self._shapes.update(zip(call.outputs, site.output_shapes, strict=True))
        else:
            lines = self._kernel_lines(call, call.kernel) + self._guards(call, position)
        self._within += [(line, call.step) for line in lines + self._deletions(position)]

    def _deletions(self, position: int) -> list[str]:
        """Returns a line that frees spent values, as updating a variable copies any live read."""
        freed = self._turn.freed[position]
        return [f"del {commas(map(_variable, freed))}"] if freed else []

    def _fix(self, call: Call) -> bool:
        """Notes a call's outputs if they are integers that follow from shapes and constants."""
        known = self._shapes if call.step.type in SHAPE_READERS else self._fixed
        is_pure = call.step.is_plain and may_be_folded(call.step.bound)
        are_kept = all(slot in self._seen.integers for slot in call.outputs)
        if not (is_pure and are_kept and all(slot in known for slot in call.inputs)):
            return False
        self._fixed |= {slot: self._seen.integers[slot] for slot in call.outputs}
        self._shapes |= {slot: self._seen.shapes[slot] for slot in call.outputs}
        return True

    def _direct(self, position: int, call: Call) -> Site | None:
        form, shapes, turn = self._forms[position], self._shapes, self._turn
        if not form or not all(slot in shapes for slot in call.inputs):
            return None
        output_shapes = [self._seen.shapes[slot] for slot in call.outputs]
        bound, spare = call.step.bound, None
        for slot, dtype in zip(call.inputs, bound.input_dtypes, strict=True):
            is_alike = ([shapes[slot]], (dtype,)) == (output_shapes, bound.output_dtypes)
            if is_alike and shapes[slot] and slot in self._own and slot in turn.freed[position]:
                spare = _variable(slot)
        site = Site(
            call.step,
            call.kernel,
            inputs=list(map(self._name, call.inputs)),
            outputs=list(map(_variable, call.outputs)),
            shapes=[shapes[slot] for slot in call.inputs],
            output_shapes=output_shapes,
            fixed=list(map(self._fixed.get, call.inputs)),
            steady=[slot in turn.steady for slot in call.inputs],
            spare=spare,
            scope=self._scope,
        )
        form(site)
        if not site.lines:
            return None
        if call.step.type != "Reshape":  # The base of a view may be steady.
            self._own.update(turn.scratch.intersection(call.outputs))
        return site

    def _kernel_lines(self, call: Call, kernel: Callable[..., object]) -> list[str]:
        line = self._scope.line
        lines = [
            line("{x} = {f}({x})", x=_variable(slot), f=read_only)
            for slot in call.inputs
            if slot in self._loose and not (slot in self._turn.scratch and self._shapes.get(slot))
        ]
        outputs = commas(map(_variable, call.outputs))
        called = line("{f}({listed})", *map(self._name, call.inputs), f=kernel)
        return [*lines, f"[{outputs}] = {called}"]

    def _guards(self, call: Call, position: int | None) -> list[str]:
        """Returns lines that check the shapes of a call's outputs, which are known from then on."""
        slots = self._regular(slot for slot in call.outputs if slot in self._wanted)
        self._shapes |= {slot: self._seen.shapes[slot] for slot in slots}
        template: LiteralString = "if {y}.shape != {shape}: return {stop}({at}, locals())"
        line = functools.partial(self._scope.line, template, stop=Stop, at=position)
        return [line(y=_variable(y), shape=self._shapes[y]) for y in slots]

    def _close(self) -> None:
        """Ends a turn, and returns if the loop is over or a variable that it read has changed."""
        *carried, condition = results = list(map(self._name, self._turn.results))
        is_over = self._scope.line("not {f}({x})", f=self._dialect.is_true, x=condition)
        arguments = list(map(_variable, self._turn.arguments))
        changing = [(old, new) for old, new in zip(arguments, carried, strict=True) if old != new]
        olds, news = (commas(pair[side] for pair in changing) for side in (0, 1))
        spent = {
            new for _, new in changing if new.prefix == "v" and new.number not in self._turn.steady
        } - set(arguments)
        lines = [
            f"if {' or '.join([is_over, *self._watched])}: return [{commas(results)}]",
            f"[{olds}] = [{news}]",
            f"del [{commas(sorted(spent, key=format))}]",
            "if check: check()",
        ]
        self._within += [(line, None) for line in lines]
