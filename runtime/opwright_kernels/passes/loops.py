"""Hands each `While` to the runtime's compiler of loops, with the standard ops' direct forms."""

from __future__ import annotations

from opwright._doors.loops import Dialect, Loop
from opwright._doors.ops import LOOPS
from opwright._doors.plans import Program
from opwright_kernels.control.functional import is_true


def compile_loops(program: Program) -> None:
    """Lets each loop that runs often become one Python function."""
    for step in program.steps:
        if step.type in LOOPS and step.is_plain:
            from opwright_kernels.passes.direct_forms import form_of  # Most plans have no loop.

            attrs = step.bound.attrs
            step.kernel = Loop(attrs["cond"], attrs["body"], Dialect(form_of, is_true))
