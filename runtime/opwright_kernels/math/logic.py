"""Comparisons, logic, and picking elements by a condition."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._elementwise import Kernel, per_input, register_elementwise, selected
from opwright_kernels.support.checks import Shaped
from opwright_kernels.support.gradients import Gradients, is_static
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import broadcast_inputs, joined, merge, part

_PREDICATES = {
    "Less": np.less,
    "LessEqual": np.less_equal,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
    "LogicalNot": np.logical_not,
    "IsFinite": np.isfinite,
    "IsInf": np.isinf,
    "IsNan": np.isnan,
}
register_elementwise(_PREDICATES)
ow.not_differentiable(*_PREDICATES, "Equal", "NotEqual", "ApproximateEqual")


def _equality(compare: np.ufunc, if_incompatible: bool) -> Kernel:
    def kernel(x: Array, y: Array, *, incompatible_shape_error: bool) -> Any:
        if incompatible_shape_error or _can_broadcast(x, y):
            return compare(x, y)
        return np.array(if_incompatible)

    return kernel


def _can_broadcast(x: Shaped, y: Shaped) -> bool:
    pairs = zip(reversed(x.shape or ()), reversed(y.shape or ()), strict=False)
    return all(len(set(pair) - {1, None}) < 2 for pair in pairs)


ow.kernel("Equal")(_equality(np.equal, if_incompatible=False))
ow.kernel("NotEqual")(_equality(np.not_equal, if_incompatible=True))


@ow.shape_function("Equal", "NotEqual")
def equality_shape(x: Output, y: Output, *, incompatible_shape_error: bool) -> Shape:
    if not incompatible_shape_error:
        if not _can_broadcast(x, y):
            return ()
        if x.ndim != 0 and y.ndim != 0 and not (is_static(x) and is_static(y)):
            return None
    return broadcast_inputs(x, y)


@ow.shape_function("ApproximateEqual")
def approximate_equal_shape(x: Shaped, y: Shaped) -> Shape:
    return merge(x.shape, y.shape, what="the shapes of x and y")


@ow.kernel("ApproximateEqual")
@in_float32
def approximate_equal(x: Array, y: Array, *, tolerance: float) -> Any:
    approximate_equal_shape(x, y)
    distance = np.maximum(x, y) - np.minimum(x, y) if x.dtype.kind == "u" else abs(x - y)
    return distance <= tolerance


def where(condition: Array, t: Array, e: Array) -> Array:
    if condition.ndim:
        return selected(condition, t, e)
    chosen = t if condition else e
    return chosen if t.shape == e.shape else np.broadcast_to(chosen, np.broadcast(t, e).shape)


register_elementwise({"SelectV2": where})


@ow.gradient("SelectV2")
def where_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    chosen = op.inputs[0]
    return per_input(op, None, lambda: ops.where(chosen, dz, 0), lambda: ops.where(chosen, 0, dz))


@ow.shape_function("Select")
def select_shape(condition: Shaped, x: Shaped, y: Shaped) -> Shape:
    shape = merge(x.shape, y.shape, what="the shapes of x and y")
    if not condition.ndim:
        return shape
    if condition.ndim == 1:
        rows = merge(condition.shape, part(shape, 0, 1), what="the lengths of condition and x")
        return joined(rows, part(shape, 1))
    return merge(condition.shape, shape, what="the shapes of condition and x")


@ow.kernel("Select")
def select(condition: Array, x: Array, y: Array) -> Array:
    if not condition.shape == x.shape == y.shape:
        select_shape(condition, x, y)
        if not condition.ndim:
            return x if condition else y
        condition = condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim))
    return selected(condition, x, y)


@ow.gradient("Select")
def select_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    chosen, zeros = op.inputs[0], ops.zeros_like(dz)
    return None, ops.legacy.select(chosen, dz, zeros), ops.legacy.select(chosen, zeros, dz)
