"""Implements TensorFlow 1's control flow. Sessions route dead values and run frames themselves."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright.shapes import most_general
from opwright_kernels.support.checks import require, require_rank
from opwright_kernels.support.gradients import Gradients, to_first
from opwright_kernels.support.shapes import like_first, no_outputs

_ENTERS = ("Enter", "RefEnter")
_PASSING = ("Exit", "RefExit", "NextIteration", "RefNextIteration", "RefIdentity")

ow.kernel("ControlTrigger")(no_outputs)
ow.shape_function("ControlTrigger")(no_outputs)
ow.shape_function(*_PASSING)(like_first)
ow.gradient("RefIdentity")(to_first)
ow.not_differentiable("LoopCond", "ControlTrigger")


@ow.kernel(*_ENTERS, *_PASSING, "LoopCond")
def pass_on(x: Any) -> Any:
    return x


@ow.shape_function(*_ENTERS)
def enter_shape(x: Output, *, is_constant: bool) -> Shape:
    return x.shape if is_constant else None  # Later iterations may have other shapes.


@ow.shape_function("LoopCond")
def loop_cond_shape(x: Output) -> Shape:
    require_rank(x, "input", 0)
    return ()


@ow.kernel("Switch", "RefSwitch")
def switch(data: Array, pred: Array) -> NoReturn:
    raise ow.UnimplementedError("an eager tensor cannot be dead; use ow.cond, or build a graph")


@ow.shape_function("Switch", "RefSwitch")
def switch_shape(data: Output, pred: Output) -> tuple[Shape, Shape]:
    require_rank(pred, "pred", 0)
    return data.shape, data.shape


@ow.gradient("Switch", "RefSwitch", zeros=False)
def switch_gradient(op: ow.OpCall, *dys: Output | None) -> Gradients:
    data, pred = op.inputs
    if data.dtype == "resource":  # The gradient of a handle is like its variable's value.
        dtype = next(dy.dtype for dy in dys if dy is not None)
        data = ops.raw_ops.ReadVariableOp(resource=data, dtype=dtype)
    sides = [
        ops.raw_ops.Switch(data=ops.zeros_like(data), pred=pred)[side] if dy is None else dy
        for side, dy in enumerate(dys)
    ]
    return [ops.raw_ops.Merge(inputs=sides).output, None]


@ow.kernel("Merge", "RefMerge")
def merge(inputs: list[Array]) -> tuple[Array, np.int32]:
    return inputs[0], np.int32(0)


@ow.shape_function("Merge", "RefMerge")
def merge_shape(inputs: list[Output]) -> tuple[Shape, Shape]:
    return most_general(*(x.shape for x in inputs)), ()


@ow.gradient("Merge", "RefMerge", zeros=False)
def merge_gradient(op: ow.OpCall, dy: Output, _: None) -> Gradients:
    taken = [ops.equal(op.outputs[1], position) for position in range(len(op.inputs))]
    return [ops.raw_ops.Switch(data=dy, pred=pred).output_true for pred in taken]


@ow.kernel("RefSelect")
def ref_select(index: Array, inputs: list[Any]) -> Any:
    require_rank(index, "index", 0)
    require(0 <= int(index) < len(inputs), f"index is {index}, not in [0, {len(inputs)})")
    return inputs[int(index)]


@ow.shape_function("RefSelect")
def ref_select_shape(index: Output, inputs: list[Output]) -> Shape:
    require_rank(index, "index", 0)
    return most_general(*(x.shape for x in inputs))
