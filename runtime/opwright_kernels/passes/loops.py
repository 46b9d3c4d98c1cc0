"""Hands each loop to the runtime's compiler of loops, with the standard ops' direct forms."""

from __future__ import annotations

from opwright._doors.ops import LOOPS
from opwright._doors.plans import Frame, Program, Step


def compile_loops(program: Program) -> None:
    """Lets each loop that runs often become one Python function."""
    for step in program.steps:
        if isinstance(step.kernel, Frame) or (step.type in LOOPS and step.is_plain):
            _hand_over(step)


def _hand_over(step: Step) -> None:
    """Gives a loop a kernel that compiles it. The imports are late, as most plans have no loop."""
    from opwright._doors.loops import Dialect, Loop, as_while
    from opwright_kernels.control.functional import is_true
    from opwright_kernels.passes.direct_forms import form_of

    dialect, attrs = Dialect(form_of, is_true), step.bound.attrs
    if isinstance(step.kernel, Frame):
        step.kernel = as_while(step.kernel, dialect)
    else:
        step.kernel = Loop(attrs["cond"], attrs["body"], dialect)
