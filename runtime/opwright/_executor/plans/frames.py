"""Runs a loop of TensorFlow 1, whose nodes lie in a frame between `Enter` and `Exit` nodes."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from opwright._executor.plans.dead_values import DEAD
from opwright._executor.plans.plan import Plan
from opwright._executor.plans.steps import Program
from opwright._resources.limits import check_limits, run_options


class Frame:
    """Runs a frame, as its kernel, until no live value reaches the next iteration.

    Attributes:
        program: One iteration, which maps the entered and the carried values to the next carried
            ones and the exits. No pass has changed it.
        constant: Whether each entered value is there in every iteration.
    """

    def __init__(
        self, program: Program, constant: Sequence[bool], compile: Callable[[Program], Plan]
    ) -> None:
        self.program, self.constant, self.compile = program, constant, compile
        self._iterate = compile(_copy(program)).run

    def __call__(self, *entered: Any) -> list[Any]:
        options, carried = run_options.get(), len(self.program.arguments) - len(entered)
        later = [x if stays else DEAD for x, stays in zip(entered, self.constant, strict=True)]
        results = self._iterate(*entered, *[DEAD] * carried)
        exits = results[carried:]
        while any(value is not DEAD for value in results[:carried]):
            check_limits(options)
            results = self._iterate(*later, *results[:carried])
            for position, value in enumerate(results[carried:]):
                if value is not DEAD:
                    exits[position] = value
        return exits


def _copy(program: Program) -> Program:
    """Copies a program's steps, so that passes can change them. The values stay shared."""
    steps = [dataclasses.replace(step, inputs=list(step.inputs)) for step in program.steps]
    return dataclasses.replace(program, steps=steps)
