"""Keeps the gradient of a gather as its rows, on the way to the update of a variable."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from opwright import Array
from opwright._doors.calls import make_kernel
from opwright._doors.ops import BoundOp
from opwright._doors.plans import Program, Step, Value, readers_of
from opwright_kernels.state._rows import ELEMENTWISE, SUM, UPDATES, Rows, summed

Kernel = Callable[..., list[Any]]


def keep_rows(program: Program) -> None:
    """Keeps an `UnsortedSegmentSum` as rows if it reaches only updates, by elementwise steps."""
    takers = _takers(program)
    compact: set[Value] = set()
    for step in program.steps:
        if step not in takers:
            continue
        if step.type == SUM:
            step.kernel = functools.partial(_sum, make_kernel(step.bound, step.state))
        elif not compact.isdisjoint(step.inputs):
            step.kernel = functools.partial(_take, make_kernel(step.bound, step.state), step.bound)
        else:
            continue
        compact.update(step.outputs)


def _takers(program: Program) -> set[Step | None]:
    """Returns the steps that may take rows: updates, and those whose results reach only them."""
    takers: set[Step | None] = {s for s in program.steps if s.type in UPDATES and s.is_plain}
    if not takers:
        return takers
    readers = readers_of(program)
    for step in reversed(program.steps):
        suits = (step.type in ELEMENTWISE or step.type == SUM) and step.is_plain
        # A sum makes rows, but takes none.
        if suits and all(r and r in takers and r.type != SUM for r in readers[step.outputs[0]]):
            takers.add(step)
    return takers


def _sum(kernel: Kernel, data: Array, ids: Array, count: Array) -> list[Any]:
    rows = summed(data, ids, int(count)) if count.ndim == 0 else None
    return [rows] if rows else kernel(data, ids, count)


def _take(kernel: Kernel, bound: BoundOp, *inputs: Any) -> list[Any]:
    outputs = Rows.shortcut(bound, inputs) if Rows in map(type, inputs) else None
    if outputs is None:
        return kernel(*[x.dense() if isinstance(x, Rows) else x for x in inputs])
    return outputs
