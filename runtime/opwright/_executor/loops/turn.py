"""Lists the steps of one turn of a loop, the body and then the condition, over numbered slots."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright._executor.plans.passes.variables import only_read
from opwright._executor.plans.plan import TooDeepError, located_in
from opwright._executor.plans.steps import Program, Step, Value
from opwright._ops.folding import may_be_folded
from opwright._ops.kernel_call import Kernel, checking
from opwright._types.arrays import Array

Values = dict[int, Any]
Sizes = tuple[int, ...]

_MAX_KEPT = 16  # Elements. Shapes, axes and bounds have no more.


class Call(NamedTuple):
    """Holds a step, with the slots that it reads and writes."""

    step: Step
    inputs: list[int]
    outputs: list[int]
    kernel: Kernel  # It makes all the checks that a plan makes.


class Sightings(NamedTuple):
    """Records the shapes that a turn's arrays had, and the values of its small integer ones."""

    shapes: dict[int, Sizes]
    integers: dict[int, Array]  # Only the small ones are kept.

    def note(self, slot: int, value: Any) -> None:
        if type(value) is np.ndarray:
            self.shapes[slot] = value.shape
            if value.size <= _MAX_KEPT and value.dtype.kind == "i":
                self.integers[slot] = value


class Turn:
    """Maps the values that a loop carries to the next ones, and to the value of its condition.

    Attributes:
        arguments: The slots of the carried values.
        results: The slots of the next carried values, and last that of the condition.
        steady: The slots whose values are the same in every turn.
        hoisted: The positions of the calls that give steady values.
        freed: For each call, the slots that no later one reads.
    """

    def __init__(self, cond: Program, body: Program) -> None:
        self.arguments = list(range(len(body.arguments)))
        self.calls: list[Call] = []
        self.constants: dict[int, Array] = {}
        self.scratch: set[int] = set()
        self._slot_count = len(self.arguments)
        carried = self._append(body, self.arguments)
        self.results = carried + self._append(cond, carried)
        self.steady = {*self.constants, *(slot for slot in self.arguments if carried[slot] == slot)}
        self.hoisted: set[int] = set()
        bounds = [call.step.bound for call in self.calls]
        only_reads = only_read(bounds) and not any(bound.spec.function_attrs for bound in bounds)
        for position, call in enumerate(self.calls):
            is_read = only_reads and call.step.type == "ReadVariableOp"
            is_pure = call.step.is_plain and (is_read or may_be_folded(call.step.bound))
            if is_pure and self.steady.issuperset(call.inputs):
                self.hoisted.add(position)
                self.steady.update(call.outputs)
        self.freed = self._last_uses()

    def _append(self, program: Program, arguments: list[int]) -> list[int]:
        slots = dict(zip(program.arguments, arguments, strict=True))

        def slot_of(value: Value) -> int:
            if value not in slots:
                slots[value] = self._slot_count
                self._slot_count += 1
                if value.constant is not None:
                    self.constants[slots[value]] = value.constant
                elif value.is_scratch:
                    self.scratch.add(slots[value])
            return slots[value]

        for step in program.steps:
            inputs, outputs = list(map(slot_of, step.inputs)), list(map(slot_of, step.outputs))
            self.calls.append(Call(step, inputs, outputs, _kernel_of(step)))
        return list(map(slot_of, program.results))

    def _last_uses(self) -> list[list[int]]:
        seen, freed = {*self.results, *self.constants}, []
        for position, call in enumerate(self.calls):  # Later turns need these again.
            if position not in self.hoisted:
                seen |= self.steady.intersection(call.inputs)
            elif call.step.type == "ReadVariableOp":
                seen.update(call.outputs)
        for call in reversed(self.calls):
            freed.append(sorted({*call.inputs, *call.outputs} - seen))
            seen.update(freed[-1])
        return freed[::-1]

    def finish(self, values: Values, positions: Sequence[int], seen: Sightings) -> list[Any]:
        """Makes the calls at some positions one by one, and returns the results of the turn."""
        values |= self.constants
        for slot, value in values.items():
            seen.note(slot, value)
        for position in positions:
            step, inputs, outputs, kernel = self.calls[position]
            try:
                values.update(zip(outputs, kernel(*[values[x] for x in inputs]), strict=True))
            except TooDeepError:
                raise
            except Exception as error:
                raise located_in(error, step) from error
            for slot in outputs:
                seen.note(slot, values[slot])
            for slot in self.freed[position]:
                del values[slot]
        return [values[slot] for slot in self.results]


def read_only(value: Any) -> Any:
    """Returns a value in the form that kernels take. A NumPy scalar becomes an array."""
    if isinstance(value, np.generic):
        value = np.asarray(value)
    if type(value) is np.ndarray:
        value.setflags(False)  # type: ignore[call-arg]  # As a keyword it is much slower.
    return value


def _kernel_of(step: Step) -> Kernel:
    bound = step.bound
    kernel = step.kernel or checking(step.function(), bound)
    if any(value.is_scratch for value in step.outputs):
        return kernel
    return lambda *inputs: list(map(read_only, kernel(*inputs)))
