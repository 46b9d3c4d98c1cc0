"""Grayscale dilation: a convolution with sums for products and a maximum for the sum."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.nn._windows import Window, require_still, scatter_sum, slides_of
from opwright_kernels.support.checks import Shaped, require
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.numbers import finite_extremes
from opwright_kernels.support.shapes import Size, merge, merge_sizes, with_rank


def _window(filter: Sequence[Size], attrs: dict[str, Any]) -> Window:
    require(0 not in filter[:2], f"filter must not be empty, but its shape is {filter}")
    ksize = (1, filter[0] or 1, filter[1] or 1, 1)
    slides = slides_of(ksize, attrs["strides"], attrs["padding"], attrs["rates"], rank=4)
    require_still(slides[0], "batch")
    require_still(slides[3], "channels")
    return Window(slides[1:3])


@ow.shape_function("Dilation2D")
def dilated_shape(x: Shaped, filter: Shaped, **attrs: Any) -> Shape:
    shape, cells = with_rank(x, "input", 4), with_rank(filter, "filter", 3)
    channels = merge_sizes(shape[3], cells[2], what="the channels of input and filter")
    return _window(cells, attrs).static_shape((*shape[:3], channels), cells)


@ow.kernel("Dilation2D")
def dilation(x: Array, filter: Array, **attrs: Any) -> Array:
    dilated_shape(x, filter, **attrs)
    window = _window(filter.shape, attrs)
    y = np.full(window.output_shape(x.shape), finite_extremes(x.dtype)[0], x.dtype)
    for cell, outputs, inputs in window.taps(x.shape):
        np.fmax(y[outputs], x[inputs] + filter[cell], out=y[outputs])
    return y


def _backward(x: Array, filter: Array, dy: Array, of_input: bool, attrs: dict[str, Any]) -> Array:
    """Sends the gradient to the term, of the input or the filter, that made each largest sum."""
    y = dilation(x, filter, **attrs)
    merge(dy.shape, y.shape, what="the shapes of out_backprop and of the output")
    target = x if of_input else filter
    positions = np.arange(target.size).reshape(target.shape)
    found = np.full(y.shape, -1, np.intp)
    for cell, outputs, inputs in reversed(list(_window(filter.shape, attrs).taps(x.shape))):
        is_largest = x[inputs] + filter[cell] == y[outputs]
        np.copyto(found[outputs], positions[inputs if of_input else cell], where=is_largest)
    return scatter_sum(dy[found >= 0], found[found >= 0], target.shape)


@ow.kernel("Dilation2DBackpropInput")
def input_gradient(x: Array, filter: Array, dy: Array, **attrs: Any) -> Array:
    return _backward(x, filter, dy, True, attrs)


@ow.kernel("Dilation2DBackpropFilter")
def filter_gradient(x: Array, filter: Array, dy: Array, **attrs: Any) -> Array:
    return _backward(x, filter, dy, False, attrs)


@ow.shape_function("Dilation2DBackpropInput")
def input_gradient_shape(x: Output, *_: Output) -> Shape:
    return with_rank(x, "input", 4)


@ow.shape_function("Dilation2DBackpropFilter")
def filter_gradient_shape(x: Output, filter: Output, dy: Output) -> Shape:
    return with_rank(filter, "filter", 3)


@ow.gradient("Dilation2D")
def dilation_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x, filter = op.inputs
    attrs = {name: op.attrs[name] for name in ("strides", "rates", "padding")}
    return (
        ops.nn.dilation2d_backprop_input(x, filter, dy, **attrs) if op.needs[0] else None,
        ops.nn.dilation2d_backprop_filter(x, filter, dy, **attrs) if op.needs[1] else None,
    )
