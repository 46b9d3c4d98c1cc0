"""Removes the steps that only hand values on: calls and identities."""

from __future__ import annotations

from typing import Any

from opwright._base.errors import OpwrightError
from opwright._executor.plans.steps import Program, Step, Value
from opwright._ops.spec import CALLS

# Beyond these a call stays a call, so that recursion ends and a plan cannot grow exponentially.
_MAX_INLINED_DEPTH = 6
_MAX_INLINED_STEPS = 50_000
_FORWARDS = {"Identity", "IdentityN", "NoOp", "PlaceholderWithDefault", "Snapshot", "StopGradient"}


def inline_calls(program: Program) -> None:
    """Puts a function's steps in the place of its call, where the other passes can see them."""
    originals: dict[Value, Value] = {}
    steps: list[Step] = []
    pending, budget = [(step, 0) for step in reversed(program.steps)], _MAX_INLINED_STEPS
    while pending:
        step, depth = pending.pop()
        if budget > 0 and depth < _MAX_INLINED_DEPTH and (body := _body(step)):
            originals.update(zip(body.arguments, step.inputs, strict=True))
            originals.update(zip(step.outputs, body.results, strict=True))
            budget -= len(body.steps)
            for inner in reversed(body.steps):
                inner.name = f"{step.name}/{inner.name}"
                pending.append((inner, depth + 1))
        else:
            steps.append(step)
    _replace(program, steps, originals)


def _body(step: Step) -> Program | None:
    """Returns a new program of a step's callee, or None if the call must stay, as when it fails."""
    if step.type not in CALLS or not step.is_plain:
        return None
    callee: Any = step.bound.attrs["f"]
    try:
        function, body = callee.function, callee.lower()
    except OpwrightError:
        return None
    takes, gives = (tuple(x.dtype for x in each) for each in (function.arguments, function.results))
    fits = (takes, gives) == (step.bound.input_dtypes, step.bound.output_dtypes)
    return body if fits and not any(value.may_be_dead for value in body.results) else None


def drop_identities(program: Program) -> None:
    """Removes the steps that only pass a value on, and connects their readers to its source."""
    originals: dict[Value, Value] = {}
    steps: list[Step] = []
    for step in program.steps:
        if step.type in _FORWARDS and step.is_plain:
            originals.update(zip(step.outputs, step.inputs, strict=True))
        else:
            steps.append(step)
    _replace(program, steps, originals)


def _replace(program: Program, steps: list[Step], originals: dict[Value, Value]) -> None:
    def original(value: Value) -> Value:
        path = []
        while value in originals:
            path.append(value)
            value = originals[value]
        originals.update(dict.fromkeys(path, value))  # A long chain is walked once.
        return value

    for step in steps if originals else ():
        step.inputs = [original(value) if value in originals else value for value in step.inputs]
    program.steps, program.results = steps, [original(value) for value in program.results]
