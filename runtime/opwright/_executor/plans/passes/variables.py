"""Lets a run that changes no variable treat their values as constants, as in a frozen graph."""

from __future__ import annotations

from collections.abc import Iterable

from opwright._executor.kernels import make_kernel
from opwright._executor.plans.steps import Program, Step, Value, readers_of
from opwright._ops.bound import BoundOp
from opwright._ops.registry import kernels
from opwright._resources.ref import Ref
from opwright._types.dtypes import RESOURCE

_READERS = (
    *("Identity", "LookupTableFind", "LookupTableSize", "ReadVariableOp", "ResourceGather"),
    *("VarIsInitializedOp", "VariableShape"),
)


def only_read(calls: Iterable[BoundOp]) -> bool:
    """Tells whether none of the ops can change a variable, or wait for a thread that does."""
    for bound in calls:
        spec, dtypes = bound.spec, bound.input_dtypes
        if spec.is_stateful and not kernels.is_standard(spec.name):
            return False
        takes_handle = RESOURCE in dtypes or any(arg.is_ref for arg in spec.inputs)
        if takes_handle and not spec.function_attrs and not spec.name.startswith(_READERS):
            return False
    return True


def freeze_variables(program: Program) -> None:
    """Replaces reads of variables by their present values. The plan expires when one changes."""
    if not program.may_freeze:
        return
    makers = {s.outputs[0]: s for s in program.steps if s.type == "VarHandleOp" and s.is_plain}
    steps = []
    for step in program.steps:
        is_read = step.type == "ReadVariableOp" and step.is_plain
        cell = _cell(step.inputs[0], makers) if is_read else None
        value = cell.peek() if cell else None
        if cell and value is not None and value.dtype == step.bound.output_dtypes[0].numpy:
            step.outputs[0].constant = value
            program.frozen.append((cell, value))
        else:
            steps.append(step)
    program.steps = steps
    readers = readers_of(program)
    unread = {step for handle, step in makers.items() if not readers[handle]}
    program.steps = [step for step in steps if step not in unread]


def _cell(handle: Value, makers: dict[Value, Step]) -> Ref | None:
    box = handle.constant
    if maker := makers.get(handle):
        (box,) = make_kernel(maker.bound, maker.state)()
    held = box.item() if box is not None and box.size == 1 else None
    return held if isinstance(held, Ref) else None
