"""Sums, products, powers and extremes of tensors, element by element."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._elementwise import (
    log1p,
    per_input,
    register_elementwise,
    zero_where_zero,
)
from opwright_kernels.support.checks import Shaped
from opwright_kernels.support.gradients import Gradients, conjugate
from opwright_kernels.support.numbers import extremes, from_parts, in_float32, widened
from opwright_kernels.support.shapes import merge


@in_float32
def squared_difference(x: Array, y: Array) -> Array:
    difference = x - y
    difference *= difference.conj()
    return difference


def power(x: Array, y: Array) -> Any:
    if y.ndim or x.dtype.kind != "f":
        return np.power(x, y)
    exponent = y.item()
    if exponent in (2, 3):  # The most common by far, in losses and in GELU.
        return x * x if exponent == 2 else x * x * x
    if exponent == 0.5:  # NumPy takes the square root, which differs at -inf.
        return np.where(np.isinf(x), np.inf, np.sqrt(x))
    if exponent.is_integer():  # NumPy leaves its vector instructions for each negative base.
        magnitude = np.power(abs(x), y)
        return np.copysign(magnitude, x) if exponent % 2 else magnitude
    return np.power(x, y)


register_elementwise(
    {
        "Add": np.add,
        "AddV2": np.add,
        "Sub": np.subtract,
        "Mul": np.multiply,
        "MulNoNan": zero_where_zero(1, np.multiply),
        "SquaredDifference": squared_difference,
        "Pow": power,
        "Maximum": np.maximum,
        "Minimum": np.minimum,
        "Xlogy": zero_where_zero(0, lambda x, y: x * np.log(y)),
        "Xlog1py": zero_where_zero(0, lambda x, y: x * log1p(y)),
        "NextAfter": np.nextafter,
    }
)


@ow.gradient("Add", "AddV2")
def add_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    return per_input(op, lambda: dz, lambda: dz)


@ow.gradient("Sub")
def subtract_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    return per_input(op, lambda: dz, lambda: -dz)


@ow.gradient("Mul", "MulNoNan")
def multiply_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    x, y = op.inputs
    times = ops.multiply if op.type == "Mul" else ops.math.multiply_no_nan
    return per_input(op, lambda: times(dz, conjugate(y)), lambda: times(conjugate(x), dz))


@ow.gradient("SquaredDifference")
def squared_difference_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    x, y = op.inputs
    dx = 2 * dz * (x - y)  # As in TensorFlow, a complex dz is taken to be real, like the result.
    return per_input(op, lambda: dx, lambda: -dx)


@ow.gradient("Pow")
def power_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    x, y = op.inputs

    def by_exponent() -> Output:
        has_logarithm = x != 0 if x.dtype.kind == "complex" else x > 0
        return dz * conjugate(op.outputs[0] * ops.math.log(ops.where(has_logarithm, x, 1)))

    return per_input(op, lambda: dz * conjugate(y * x ** (y - 1)), by_exponent)


@ow.gradient("Maximum", "Minimum")
def extreme_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    x, y = op.inputs
    x_wins = x >= y if op.type == "Maximum" else x <= y
    return per_input(op, lambda: ops.where(x_wins, dz, 0), lambda: ops.where(x_wins, 0, dz))


@ow.gradient("Xlogy", "Xlog1py")
def scaled_logarithm_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    x, y = op.inputs
    logarithm, argument = (ops.math.log, y) if op.type == "Xlogy" else (ops.math.log1p, y + 1)
    return per_input(
        op,
        lambda: dz * conjugate(logarithm(y)),
        lambda: dz * conjugate(ops.math.xdivy(x, argument)),
    )


@ow.gradient("NextAfter")
def next_after_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    return per_input(op, lambda: dz, lambda: ops.zeros_like(dz))


@ow.shape_function("AddN", "AccumulateNV2")
def add_n_shape(inputs: list[Output] | list[Array], *, shape: Shape = None) -> Shape:
    return merge(shape, *(x.shape for x in inputs), what="the shapes of inputs")


@ow.kernel("AddN", "AccumulateNV2")
def add_n(inputs: list[Array], *, shape: Shape = None) -> Any:
    first = inputs[0]
    if shape is not None or any(x.shape != first.shape for x in inputs):
        add_n_shape(inputs, shape=shape)
    if len(inputs) == 1:
        return first
    if first.dtype.hasobject:  # A variant, such as a list of tensors, knows how to add itself.
        return functools.reduce(operator.add, [x.item() for x in inputs])
    total = widened(first) + widened(inputs[1])
    for x in inputs[2:]:
        total += widened(x)
    return total.astype(first.dtype, copy=False)


@ow.gradient("AddN", "AccumulateNV2")
def add_n_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    return [dz] * len(op.inputs)


@ow.shape_function("ClipByValue")
def clipped_shape(t: Shaped, low: Shaped, high: Shaped) -> Shape:
    bounds = [bound.shape for bound in (low, high) if bound.ndim]
    return merge(t.shape, *bounds, what="the shapes of t and of the bounds that are not scalars")


@ow.kernel("ClipByValue")
def clip_by_value(t: Array, low: Array, high: Array) -> Any:
    clipped_shape(t, low, high)
    if t.dtype.kind == "c":  # The bounds are the corners of a box.
        real, imag = (clip_by_value(of(t), of(low), of(high)) for of in (np.real, np.imag))
        return from_parts(real, imag, t.dtype)
    lowest, highest = np.array(extremes(t), t.dtype)  # They stand in for a NaN, which is no bound.
    clipped = np.asarray(np.minimum(t, np.fmin(high, highest)))
    return np.maximum(clipped, np.fmax(low, lowest), out=clipped)


@ow.gradient("ClipByValue")
def clip_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    t, low, high = op.inputs
    is_below, is_above = ops.minimum(t, high) < low, (t > high) & (high >= low)
    return per_input(
        op,
        lambda: ops.where(is_below | is_above, 0, dz),
        lambda: ops.where(is_below, dz, 0),
        lambda: ops.where(is_above, dz, 0),
    )
