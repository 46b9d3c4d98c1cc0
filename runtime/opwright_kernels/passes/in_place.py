"""Lets elementwise steps write over an input that nothing else will read.

That input is still in the processor's cache, and new memory is not.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwright import Array
from opwright._doors.calls import kernel_function
from opwright._doors.ops import kernels
from opwright._doors.plans import Program, Readers, Step, readers_of
from opwright_kernels.support.half_floats import rounded_to_half

Function = Callable[..., Any]

_MIN_SIZE = 4096  # A smaller array is allocated faster than NumPy checks for overlap.
_ROW = 16384  # NumPy copies both operands through a buffer if their rows are shorter than 8192.

# Beside ufuncs, the ops whose kernels return new memory and keep no input.
FRESH = frozenset(
    (
        *("BatchMatMul", "BatchMatMulV2", "MatMul", "Conv2D", "Conv3D", "DepthwiseConv2dNative"),
        "Conv2DBackpropInput",
        *("BiasAdd", "Erf", "Erfc", "Relu", "Relu6", "Rsqrt", "Sigmoid", "Softmax"),
    )
)
_CLIPS: dict[str, Function] = {
    "Relu": lambda x, out: x.clip(0, np.inf, out),
    "Relu6": lambda x, out: x.clip(0, 6, out),
}


@dataclass(slots=True)
class InPlace:
    """Calls `writer` with the input at `position` as its output, or else the op's own kernel."""

    writer: Function
    position: int
    kernel: Function

    def __call__(self, *inputs: Array) -> Any:
        target = inputs[self.position]
        if target.size >= _MIN_SIZE:
            try:
                return self.writer(*inputs, out=target)
            except ValueError:  # The result has another shape. Nothing has been written.
                pass
        return self.kernel(*inputs)


def work_in_place(program: Program) -> None:
    """Has each elementwise step that is the last to read a new array put its result there."""
    readers = readers_of(program)
    for step in program.steps:
        if _is_fresh(step):
            _take_over_input(step, readers)
        elif not (step.type == "Reshape" and step.is_plain and step.inputs[0].is_scratch):
            continue
        # A view is scratch only if it is the one way to the memory.
        y = step.outputs[0]
        is_reshaped = [reader and reader.type for reader in readers[y]] == ["Reshape"]
        y.is_scratch = is_reshaped or all(reader and _is_fresh(reader) for reader in readers[y])


def _is_fresh(step: Step) -> bool:
    if not step.is_plain or not step.bound.has_one_output:
        return False
    if step.tuned is rounded_to_half:
        return True
    if step.type in ("Mean", "Sum"):  # Over no axes, these give back their input.
        axes = step.inputs[1].constant
        return axes is not None and axes.size > 0
    return step.type in FRESH or isinstance(kernels.find(step.type), np.ufunc)


def _take_over_input(step: Step, readers: Readers) -> None:
    bound = step.bound
    dtypes = {dtype.name for dtype in bound.input_dtypes + bound.output_dtypes}
    kernel: Any = kernels.find(step.type)
    writer = kernel if isinstance(kernel, np.ufunc) else _CLIPS.get(step.type)
    if step.type == "BiasAdd" and bound.attrs["data_format"] == "NHWC":
        writer = _add_bias
    spent = [i for i, x in enumerate(step.inputs) if x.is_scratch and readers[x][-1] is step]
    if writer and spent and dtypes in ({"float32"}, {"float64"}):
        step.tuned = InPlace(writer, spent[0], kernel_function(bound, step.state))


def _add_bias(x: Array, bias: Array, out: Array) -> Any:
    if x.ndim < 2 or bias.shape != x.shape[-1:]:
        raise ValueError("the kernel will say what is wrong")
    return np.add(x, bias, out=out)


def tile_biases(program: Program) -> None:
    """Repeats a short constant vector that is added in place, which halves the time."""
    for step in program.steps:
        if step.type in ("Add", "AddV2", "BiasAdd") and isinstance(step.tuned, InPlace):
            bias = step.inputs[1].constant
            if bias is not None and bias.ndim == 1 and 1 < bias.size < _ROW:
                step.tuned.writer = _tiled(step.tuned.writer, bias)


def _tiled(add: Function, vector: Array) -> Function:
    row = np.tile(vector, math.ceil(_ROW / vector.size))

    def add_by_rows(x: Array, bias: Array, out: Array) -> Any:
        if x.shape[-1] != bias.size or x.ndim < 2 or not x.flags.c_contiguous:
            return add(x, bias, out=out)
        flat, rest = x.reshape(-1), x.size % row.size
        head, rows = flat[:rest], flat[rest:].reshape(-1, row.size)
        head += row[:rest]
        rows += row
        return x

    return add_by_rows
