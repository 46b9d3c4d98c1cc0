"""Recognizes a `while` in a loop of TensorFlow 1, so that it can be compiled like a `While`.

Such a loop merges each entered value with its next one, computes one condition from those, and
switches each by it to an exit or to the body. Freezing a model also gives loops this form.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from opwright._executor.loops.loop import Loop
from opwright._executor.loops.source import Dialect
from opwright._executor.plans.dead_values import DEAD
from opwright._executor.plans.frames import Frame
from opwright._executor.plans.lower import BUILT_IN, forward
from opwright._executor.plans.plan import Plan
from opwright._executor.plans.steps import Program, Step, Value
from opwright._ops.kernel_call import Kernel
from opwright._resources.limits import check_limits, run_options
from opwright._types.arrays import Array

_OF_THE_FORM = ("Merge", "Switch", "NextIteration", "Exit")


class _IrregularError(Exception):
    """Says that a frame is not a plain `while`."""


def _require(holds: object) -> None:
    if not holds:
        raise _IrregularError


def as_while(frame: Frame, dialect: Dialect) -> Kernel:
    """Returns a kernel that runs a frame as a `Loop`, or the frame if it has another form."""
    try:
        form = _Form(frame)
    except _IrregularError:
        return frame
    cond, body = _Part(form.cond, frame.compile), _Part(form.body, frame.compile)
    loop = Loop(cond, body, dialect._replace(is_true=_is_true))
    starts, exits = form.starts, form.exits

    def run(*entered: Any) -> list[Any]:
        if any(value is DEAD for value in entered):
            return frame(*entered)
        values = loop(*[entered[index] for index in starts])
        return [values[index] for index in exits]

    return run


def _is_true(pred: Array) -> bool:
    if pred.ndim:
        raise ValueError(f"the loop's condition must be a scalar, not of shape {pred.shape}")
    return bool(pred)


class _Form:
    """Splits a frame into the condition and the body of a `while`, or raises _IrregularError.

    Attributes:
        starts: For each value that the loop carries, the position of the entered one.
        exits: For each exit, the position of the carried value.
    """

    def __init__(self, frame: Frame) -> None:
        program, count = frame.program, len(frame.constant)
        entered = {value: index for index, value in enumerate(program.arguments[:count])}
        makers = {y: step for step in program.steps for y in step.outputs}
        backs = dict(zip(program.arguments[count:], program.results, strict=False))
        merges, switches, conditions = (
            [step for step in program.steps if step.type == op]
            for op in ("Merge", "Switch", "LoopCond")
        )
        _require(len(conditions) == 1 and not any(step.may_wait for step in program.steps))
        (pred,) = conditions[0].outputs

        self.starts: list[int] = []
        nexts = []
        for merge in merges:
            first, later = merge.inputs[0], merge.inputs[-1]
            _require(len(merge.inputs) == 2 and not merge.after and later in backs)
            _require(first in entered and not frame.constant[entered[first]])
            self.starts.append(entered[first])
            nexts.append(makers[backs[later]])
        steady = [value for value, index in entered.items() if frame.constant[index]]
        self.starts += [entered[value] for value in steady]
        carried = [merge.outputs[0] for merge in merges] + steady
        positions = {value: position for position, value in enumerate(carried)}

        for switch in switches:
            data, steering = switch.inputs
            _require(data in positions and steering is pred and not switch.after)
        leaving, staying = (
            {s.outputs[side]: positions[s.inputs[0]] for s in switches} for side in (0, 1)
        )
        exits = [makers[value] for value in program.results[len(backs) :]]
        _require(all(step.inputs[0] in leaving and not step.after for step in exits))
        self.exits = [leaving[step.inputs[0]] for step in exits]

        cond_steps, body_steps = _sorted_out(program.steps, set(positions), set(staying), switches)
        _require(conditions[0] in cond_steps and all(step in body_steps for step in nexts))
        results = [step.outputs[0] for step in nexts] + steady
        self.cond = _copied(cond_steps, len(carried), positions, [pred])
        self.body = _copied(body_steps, len(carried), positions | staying, results)


def _sorted_out(
    steps: list[Step], always: set[Value], within: set[Value], switches: list[Step]
) -> tuple[list[Step], list[Step]]:
    """Returns the steps that run in every turn, and those that do only if the condition holds."""
    always |= {switch.done for switch in switches if switch.done}
    cond_steps: list[Step] = []
    body_steps: list[Step] = []
    for step in steps:
        _require(step.type in _OF_THE_FORM or step.type not in {*BUILT_IN, "ControlTrigger"})
        if step.type not in ("Merge", "Switch", "Exit"):
            sources = step.inputs + step.after
            _require(all(value in always or value in within for value in sources))
            is_within = not within.isdisjoint(sources)
            (body_steps if is_within else cond_steps).append(step)
            (within if is_within else always).update(step.products)
    return cond_steps, body_steps


def _copied(
    steps: list[Step], count: int, given: dict[Value, int], results: list[Value]
) -> Program:
    """Returns a program of steps that no dead value reaches. `given` numbers its arguments."""
    arguments = [Value() for _ in range(count)]
    copies = {value: arguments[position] for value, position in given.items()}
    copied = []
    for step in steps:
        _require(all(value in copies for value in step.inputs))
        inputs, outputs = [copies[x] for x in step.inputs], [Value(y.shape) for y in step.outputs]
        copy = dataclasses.replace(step, inputs=inputs, outputs=outputs, guards=[])
        copy.after, copy.done = [], None
        if step.kernel is forward or (step.type == "LoopCond" and copy.is_plain):
            outputs = inputs
        else:
            copied.append(copy)
        copies.update(zip(step.outputs, outputs, strict=True))
    _require(all(value in copies for value in results))
    return Program(arguments, copied, [copies[value] for value in results])


class _Part:
    """Stands for the condition or the body, in the place of a function."""

    def __init__(self, program: Program, compile_program: Callable[[Program], Plan]) -> None:
        self.program = program
        self._plan = compile_program(program)

    def __call__(self, *arguments: Any) -> list[Any]:
        check_limits(run_options.get())
        return self._plan.run(*arguments)

    def descend(self, run: Callable[..., list[Any]], arguments: list[Any]) -> list[Any]:
        return run(*arguments)
