"""Reads the bounds of a slice once, as that takes longer than slicing."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from opwright import Array
from opwright._doors.plans import Program
from opwright_kernels.array._indexed import detached
from opwright_kernels.array._strided import Key, key_of, select


def prepare_slices(program: Program) -> None:
    """Gives each `StridedSlice` with constant bounds a ready index."""
    for step in program.steps:
        if step.type == "StridedSlice" and step.is_plain:
            begin, end, strides = (value.constant for value in step.inputs[1:])
            if begin is not None and end is not None and strides is not None:
                with contextlib.suppress(ValueError):  # The run will report it, in its turn.
                    step.tuned = _slicer(key_of(begin, end, strides, step.bound.attrs))


def _slicer(key: Key) -> Callable[..., Array]:
    def take_slice(x: Array, begin: Any, end: Any, strides: Any) -> Array:
        return detached(select(x, key), x)

    return take_slice
