"""Rewrites of a program that make it faster and leave its results alone."""

from __future__ import annotations

from collections.abc import Callable

from opwright._session.steps import Program, Step, Value

_IDENTITIES = {
    "Identity",
    "IdentityN",
    "NoOp",
    "PlaceholderWithDefault",
    "Snapshot",
    "StopGradient",
}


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


def drop_identities(program: Program) -> None:
    """Has readers take a value from where it was computed, not from a step that passes it on."""
    originals: dict[Value, Value] = {}
    steps: list[Step] = []
    for step in program.steps:
        step.inputs = [originals.get(value, value) for value in step.inputs]
        if step.type in _IDENTITIES and step.is_plain:
            originals.update(zip(step.outputs, step.inputs, strict=True))
        else:
            steps.append(step)
    program.steps = steps
    program.results = [originals.get(value, value) for value in program.results]


PASSES: dict[str, Callable[[Program], None]] = {
    "preload_constants": preload_constants,
    "drop_identities": drop_identities,
}
"""They run in this order. None runs where steps may overtake, as they ignore control edges."""
