"""Compiles a program into closures over one list of values, and runs them."""

from __future__ import annotations

import collections
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright._base.errors import ResourceExhaustedError, located
from opwright._executor.kernels import make_kernel
from opwright._executor.plans.dead_values import DEAD
from opwright._executor.plans.overtaking import Overtaking
from opwright._executor.plans.steps import Program, Step, Value
from opwright._ops.kernel_call import checked_output, unchecked_dtype

Action = Callable[[list[Any]], None]

_BYTES_A_STEP = 2_000


class TooDeepError(ResourceExhaustedError):
    """Reports runaway recursion. Unlike other errors, it is not restated by each call it leaves."""


class Plan:
    """Computes the arrays of a program's results from those of its arguments."""

    def __init__(self, program: Program) -> None:
        slots: dict[Value, int] = collections.defaultdict(lambda: len(slots))
        for argument in program.arguments:
            slots[argument] = len(slots)
        self.frozen = program.frozen
        self._results = [slots[value] for value in program.results]
        actions = [_action(step, slots) for step in program.steps]
        self._steps = dict(zip(actions, program.steps, strict=True))
        self._schedule = list(zip(actions, _last_uses(program, slots), strict=True))
        self._overtaking = Overtaking(program.steps) if program.overtakes else None
        self._initial = [value.constant for value in slots][len(program.arguments) :]
        for constant in self._initial:
            if constant is not None:
                constant.setflags(write=False)

    @property
    def size(self) -> int:
        """Roughly how many bytes it keeps alive."""
        constants = sum(array.nbytes for array in self._initial if array is not None)
        return (len(self._schedule) + 1) * _BYTES_A_STEP + constants

    def run(self, *arguments: Any) -> list[Any]:
        values = [*arguments, *self._initial]
        if self._overtaking:
            self._overtaking.run(functools.partial(self._run_step, values))
            return [values[slot] for slot in self._results]
        try:
            for action, freed in self._schedule:
                action(values)
                for slot in freed:
                    values[slot] = None
        except TooDeepError:
            raise
        except Exception as error:
            raise located_in(error, self._steps[action]) from error
        return [values[slot] for slot in self._results]

    def _run_step(self, values: list[Any], position: int) -> None:
        action, _ = self._schedule[position]
        try:
            action(values)
        except Exception as error:
            raise located_in(error, self._steps[action]) from error


def located_in(error: Exception, step: Step) -> Exception:
    """Restates an error with the name of the node in which it arose."""
    return located(error, f'node "{step.name}" ({step.type})')


def _last_uses(program: Program, slots: dict[Value, int]) -> list[list[int]]:
    """Returns, for each step, the slots that no later step reads."""
    seen = set(program.results)
    freed = []
    for step in reversed(program.steps):
        last = {*step.inputs, *step.guards, *step.outputs} - seen
        seen |= last
        freed.append([slots[value] for value in last if value.constant is None])
    return freed[::-1]


def _action(step: Step, slots: dict[Value, int]) -> Action:
    inputs = [slots[value] for value in step.inputs]
    outputs = [slots[value] for value in step.outputs]
    try:
        bound = step.bound
        if step.kernel is None and bound.has_one_output and not bound.spec.outputs[0].is_ref:
            action = _single_output_action(step, inputs, outputs[0])
        else:
            action = _general_action(step, inputs, outputs)
    except Exception as error:
        raise located_in(error, step) from error
    if not step.guards:
        return action
    done = None if step.done is None else slots[step.done]
    return _guarded(action, [slots[value] for value in step.guards], outputs, done)


def _taker(slots: list[int]) -> Callable[[list[Any]], Sequence[Any]]:
    """Returns a function that takes the values in some slots, always as a sequence."""
    if len(slots) > 1:
        return operator.itemgetter(*slots)
    return lambda values: [values[slot] for slot in slots]


def _general_action(step: Step, inputs: list[int], outputs: list[int]) -> Action:
    kernel = step.kernel or make_kernel(step.bound, step.state)
    take_inputs, ndarray = _taker(inputs), np.ndarray

    def run(values: list[Any]) -> None:
        for position, result in enumerate(kernel(*take_inputs(values))):
            if type(result) is ndarray:
                result.setflags(False)  # type: ignore[call-arg]
            values[outputs[position]] = result

    return run


def _single_output_action(step: Step, inputs: list[int], output: int) -> Action:
    """Returns a fast action for a step with one output, as most steps are."""
    bound = step.bound
    function = step.function()
    dtype = unchecked_dtype(bound.output_dtypes[0])
    arity, ndarray, is_final = len(inputs), np.ndarray, not step.outputs[0].is_scratch
    scalar = None if dtype is None else dtype.type
    take_inputs = _taker(inputs) if arity not in (1, 2) else list
    first, second, *_ = *inputs, 0, 0

    def run(values: list[Any]) -> None:
        if arity == 2:
            result = function(values[first], values[second])
        elif arity == 1:
            result = function(values[first])
        else:
            result = function(*take_inputs(values))
        if type(result) is not ndarray or result.dtype is not dtype:
            is_scalar = type(result) is scalar  # As from each count and comparison in a loop.
            result = np.asarray(result) if is_scalar else checked_output(result, bound, 0)
        if is_final:
            result.setflags(False)  # As a keyword it is much slower.
        values[output] = result

    return run


def _guarded(action: Action, guards: list[int], outputs: list[int], done: int | None) -> Action:
    products = outputs if done is None else [*outputs, done]

    def run(values: list[Any]) -> None:
        for guard in guards:
            if values[guard] is DEAD:
                for slot in products:
                    values[slot] = DEAD
                return
        action(values)

    return run
