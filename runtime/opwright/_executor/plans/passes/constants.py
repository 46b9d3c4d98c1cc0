"""Works out, once, the values that are the same in every run."""

from __future__ import annotations

from collections import Counter

from opwright._executor.plans.steps import Program, Step, Value
from opwright._ops.folding import may_be_folded, run_ahead
from opwright._types.arrays import Array

# A plan keeps what it has folded, where a run would free each value after its last use.
_MAX_GROWTH = 2**20  # Bytes by which one step's outputs may exceed its inputs.
_SPARE_BYTES = 2**23  # All folded values together may take this, and twice the constants' size.


def preload_constants(program: Program) -> None:
    """Makes the value of each Const part of the plan."""
    steps = []
    for step in program.steps:
        attrs = step.bound.attrs
        if step.type == "Const" and step.is_plain and attrs["value"].dtype is attrs["dtype"]:
            step.outputs[0].constant = attrs["value"].array
        else:
            steps.append(step)
    program.steps = steps


def fold_constants(program: Program) -> None:
    """Runs once, here, the steps that have only constants for inputs."""
    uses = Counter([x for step in program.steps for x in step.inputs] + program.results)
    sizes = {id(x.constant): x.constant.nbytes for x in uses if x.constant is not None}
    room = 2 * sum(sizes.values()) + _SPARE_BYTES
    held: dict[Value, int] = {}
    steps = []
    for step in program.steps:
        if (arrays := _outputs_of(step, room)) is None:
            steps.append(step)
            continue
        for value, array in zip(step.outputs, arrays, strict=True):
            value.constant, held[value] = array, array.nbytes
            room -= array.nbytes
        uses.subtract(step.inputs)
        for value in step.inputs + step.outputs:
            if not uses[value] and value in held:
                value.constant = None
                room += held.pop(value)
    program.steps = steps


def _outputs_of(step: Step, room: int) -> list[Array] | None:
    """Computes a step's outputs if they are constant and worth keeping, or else returns None."""
    inputs = [value.constant for value in step.inputs if value.constant is not None]
    if len(inputs) < len(step.inputs) or not (step.is_plain and may_be_folded(step.bound)):
        return None
    if (outputs := run_ahead(step.bound, inputs)) is None:
        return None
    size = sum(y.nbytes for y in outputs)
    if size > min(sum(x.nbytes for x in inputs) + _MAX_GROWTH, room):
        return None
    # A small view would keep all of a large input alive.
    return [y.copy() if getattr(y.base, "nbytes", 0) > 2 * size else y for y in outputs]
