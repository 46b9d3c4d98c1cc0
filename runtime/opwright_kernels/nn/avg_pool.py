"""Average pools."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.nn._pooling import (
    backward_window,
    geometry_of,
    input_rank,
    pool_window,
    pooled_shape,
)
from opwright_kernels.nn._windows import Window
from opwright_kernels.support.checks import sizes
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.numbers import in_float32
from opwright_ops import raw_ops


def _cell_counts(window: Window, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Counts the values in each window, in a shape that broadcasts against the output."""
    spanned = [
        n if s.reach * s.stride > 1 else 1 for s, n in zip(window.slides, shape[1:], strict=True)
    ]
    return window.reduce(np.ones((1, *spanned), dtype), np.add, 0)


@ow.kernel("AvgPool", "AvgPool3D")
@in_float32
def avg_pool(x: Array, **attrs: Any) -> Array:
    window = pool_window(x.shape, attrs)
    return window.reduce(x, np.add, 0) / _cell_counts(window, x.shape, x.dtype)


ow.shape_function("AvgPool", "AvgPool3D")(pooled_shape)


@ow.kernel("AvgPoolGrad", "AvgPool3DGrad")
@in_float32
def avg_pool_grad(input_shape: Array, grad: Array, **attrs: Any) -> Array:
    shape = sizes(input_shape, "orig_input_shape")
    window = backward_window(shape, attrs, grad=grad)
    grad = grad / _cell_counts(window, shape, grad.dtype)
    for part in window.by_axis():
        axis = len(part.slides)
        spread = np.zeros((*shape[: axis + 1], *grad.shape[axis + 1 :]), grad.dtype)
        for _, outputs, inputs in part.taps(spread.shape):
            spread[inputs] += grad[outputs]
        grad = spread
    return grad


@ow.shape_function("AvgPoolGrad", "AvgPool3DGrad")
def avg_pool_grad_shape(input_shape: Output, grad: Output, **attrs: Any) -> Shape:
    shape = ow.static_sizes(input_shape) or (None,) * input_rank(attrs)
    backward_window(shape, attrs, grad=grad)
    return shape


@ow.gradient("AvgPool", "AvgPool3D")
def avg_pool_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [raw_ops.lookup(f"{op.type}Grad")(shape_of(op.inputs[0]), dy, **geometry_of(op))]


@ow.gradient("AvgPoolGrad", "AvgPool3DGrad")
def avg_pool_grad_gradient(op: ow.OpCall, ddx: Output) -> Gradients:
    return None, raw_ops.lookup(op.type.removesuffix("Grad"))(ddx, **geometry_of(op))
