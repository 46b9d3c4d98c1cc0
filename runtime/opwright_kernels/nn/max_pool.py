"""Maximum pools."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.nn._pooling import (
    Attrs,
    Sizes,
    backward_window,
    geometry_of,
    input_rank,
    pool_window,
    pooled_shape,
)
from opwright_kernels.nn._windows import Window, scatter_sum
from opwright_kernels.support.checks import Shaped, require, require_indices, sizes
from opwright_kernels.support.gradients import Gradients, to_first
from opwright_kernels.support.numbers import extremes, finite_extremes, in_float32
from opwright_kernels.support.shapes import merge, with_rank
from opwright_ops import raw_ops

_TIE = 1e-5  # In three dimensions, TensorFlow takes values this close to a maximum for maxima.


def _first_positions(x: Array, y: Array, window: Window, matches: Callable[..., Array]) -> Array:
    """Returns the flat position of each window's first value that matches its output, or -1."""
    positions = np.arange(x.size).reshape(x.shape)
    found = np.full(y.shape, -1, np.intp)
    for _, outputs, inputs in reversed(list(window.taps(x.shape))):
        np.copyto(found[outputs], positions[inputs], where=matches(x[inputs], y[outputs]))
    return found


def _maxima_and_positions(x: Array, window: Window) -> tuple[Array, Array]:
    y = window.reduce(x, np.fmax, np.nan if x.dtype.kind == "f" else extremes(x)[0])
    return y, _first_positions(x, y, window, lambda x, y: (x == y) | (y != y))


@ow.kernel("MaxPool", "MaxPool3D")
@in_float32
def max_pool(x: Array, **attrs: Any) -> Array:
    window = pool_window(x.shape, attrs, across_channels=True)
    return window.reduce(x, np.fmax, finite_extremes(x.dtype)[0])


ow.shape_function("MaxPool3D")(pooled_shape)


@ow.shape_function("MaxPool")
def max_pool_shape(x: Output, **attrs: Any) -> Shape:
    shape = with_rank(x, "input", input_rank(attrs))
    return pool_window(shape, attrs, across_channels=True).output_shape(shape)


@ow.kernel("MaxPoolGrad")
@in_float32
def max_pool_grad(x: Array, y: Array, grad: Array, **attrs: Any) -> Array:
    window = backward_window(x.shape, attrs, orig_output=y, grad=grad)
    return scatter_sum(grad, _maxima_and_positions(x, window)[1], x.shape)


@ow.kernel("MaxPool3DGrad")
def max_pool_3d_grad(x: Array, y: Array, grad: Array, **attrs: Any) -> Array:
    window = backward_window(x.shape, attrs, orig_output=y, grad=grad)
    dx = np.zeros(x.shape, grad.dtype)
    for _, outputs, inputs in window.taps(x.shape):
        is_maximum = abs(x[inputs] - y[outputs]) < _TIE
        np.add(dx[inputs], grad[outputs], out=dx[inputs], where=is_maximum)
    return dx


@ow.shape_function("MaxPoolGrad", "MaxPool3DGrad")
def max_pool_grad_shape(x: Output, y: Output, grad: Output, **attrs: Any) -> Shape:
    shape = with_rank(x, "orig_input", input_rank(attrs))
    backward_window(shape, attrs, orig_output=y, grad=grad)
    return shape


@ow.kernel("MaxPoolGradGrad", "MaxPool3DGradGrad")
def max_pool_grad_grad(x: Array, y: Array, grad: Array, **attrs: Any) -> Array:
    max_pool_grad_grad_shape(x, y, grad, **attrs)
    require(x.size or x.ndim == 4, "orig_input must not be empty")
    positions = _first_positions(x, y, pool_window(x.shape, attrs), np.equal)
    return np.where(positions < 0, grad.dtype.type(0), grad.ravel()[positions])


@ow.shape_function("MaxPoolGradGrad", "MaxPool3DGradGrad")
def max_pool_grad_grad_shape(x: Shaped, y: Shaped, grad: Shaped, **attrs: Any) -> Shape:
    shape = with_rank(x, "orig_input", input_rank(attrs))
    merge(shape, grad.shape, what="the shapes of orig_input and grad")
    return merge(y.shape, backward_window(shape, attrs, orig_output=y).output_shape(shape))


def _register_dynamic(name: str, kernel: Callable[..., Array], shape: Callable[..., Shape]) -> None:
    """Registers the version of an op that takes `ksize` and `strides` as its last inputs."""

    @ow.kernel(name)
    def dynamic_kernel(*inputs: Array, **attrs: Any) -> Array:
        ksize, strides = sizes(inputs[-2], "ksize"), sizes(inputs[-1], "strides")
        return kernel(*inputs[:-2], ksize=ksize, strides=strides, **attrs)

    @ow.shape_function(name)
    def dynamic_shape(*inputs: Output, **attrs: Any) -> Shape:
        ksize, strides = map(ow.static_sizes, inputs[-2:])
        if ksize and strides and None not in (*ksize, *strides):
            return shape(*inputs[:-2], ksize=ksize, strides=strides, **attrs)
        given = with_rank(inputs[0], "input", input_rank(attrs))
        return given if name == "MaxPoolGradV2" else (given[0], *[None] * (len(given) - 1))


_register_dynamic("MaxPoolV2", max_pool, max_pool_shape)
_register_dynamic("MaxPoolGradV2", max_pool_grad, max_pool_grad_shape)
_register_dynamic("MaxPoolGradGradV2", max_pool_grad_grad, max_pool_grad_grad_shape)


def _register_gradients(pool: str, scatter: str, gather: str) -> None:
    """Registers the gradients of a pool and of its two gradient ops.

    `scatter` moves values to where the maxima were, and its transpose `gather` reads them there.
    """

    @ow.gradient(pool)
    def pool_gradient(op: ow.OpCall, dy: Output) -> Gradients:
        x, *window = op.inputs
        return to_first(
            op, raw_ops.lookup(scatter)(x, op.outputs[0], dy, *window, **geometry_of(op))
        )

    @ow.gradient(scatter, gather)
    def transpose_gradient(op: ow.OpCall, incoming: Output) -> Gradients:
        x, y, _, *window = op.inputs
        attrs = geometry_of(op)
        if attrs.pop("explicit_paddings", ()):
            raise ow.UnimplementedError("a max pool with explicit padding has no second gradient")
        transpose = raw_ops.lookup(gather if op.type == scatter else scatter)
        moved = transpose(x, y, incoming, *window, **attrs)
        return ops.zeros_like(x), ops.zeros_like(y), moved, *[None] * len(window)


_register_gradients("MaxPool", "MaxPoolGrad", "MaxPoolGradGrad")
_register_gradients("MaxPoolV2", "MaxPoolGradV2", "MaxPoolGradGradV2")
_register_gradients("MaxPool3D", "MaxPool3DGrad", "MaxPool3DGradGrad")


def _image_starts(x: Array) -> Array:
    """Returns the flat position at which each image of a batch starts."""
    return np.arange(len(x)).reshape(-1, 1, 1, 1) * math.prod(x.shape[1:])


def _spatial_window(shape: Sizes, attrs: Attrs) -> Window:
    """Returns the window of a pool that gives positions.

    For these ops, TensorFlow accepts a window across channels and then ignores that part of it.
    """
    return Window(pool_window(shape, attrs, across_channels=True).slides[:2])


@ow.kernel("MaxPoolWithArgmax")
@in_float32
def max_pool_with_argmax(x: Array, **attrs: Any) -> tuple[Array, Array]:
    require(x.size, "input must not be empty")
    y, positions = _maxima_and_positions(x, _spatial_window(x.shape, attrs))
    if not attrs["include_batch_in_index"]:
        positions -= _image_starts(x)
    return y, positions.astype(attrs["Targmax"], copy=False)


@ow.shape_function("MaxPoolWithArgmax")
def max_pool_with_argmax_shape(x: Output, **attrs: Any) -> tuple[Shape, Shape]:
    shape = with_rank(x, "input", 4)
    pooled = _spatial_window(shape, attrs).output_shape(shape)
    return pooled, pooled


@ow.gradient("MaxPoolWithArgmax", zeros=False)
def max_pool_with_argmax_gradient(op: ow.OpCall, dy: Output, _: Output | None) -> Gradients:
    attrs = geometry_of(op) | {"include_batch_in_index": op.attrs["include_batch_in_index"]}
    return [ops.nn.max_pool_with_argmax_grad(op.inputs[0], dy, op.outputs[1], **attrs)]


def _positions_in_batch(x: Array, argmax: Array, attrs: Attrs) -> Array:
    backward_window(x.shape, attrs, argmax=argmax)
    if attrs["include_batch_in_index"]:
        require_indices(argmax, x.size, "argmax")
        return argmax
    require_indices(argmax, math.prod(x.shape[1:]), "argmax")
    return argmax + _image_starts(x)


@ow.kernel("MaxPoolGradWithArgmax")
@in_float32
def max_pool_grad_with_argmax(x: Array, grad: Array, argmax: Array, **attrs: Any) -> Array:
    merge(grad.shape, argmax.shape, what="the shapes of grad and argmax")
    return scatter_sum(grad, _positions_in_batch(x, argmax, attrs), x.shape)


ow.shape_function("MaxPoolGradWithArgmax")(max_pool_grad_shape)


@ow.kernel("MaxPoolGradGradWithArgmax")
def max_pool_grad_grad_with_argmax(x: Array, grad: Array, argmax: Array, **attrs: Any) -> Array:
    merge(x.shape, grad.shape, what="the shapes of input and grad")
    return grad.ravel()[_positions_in_batch(x, argmax, attrs)]


@ow.shape_function("MaxPoolGradGradWithArgmax")
def max_pool_grad_grad_with_argmax_shape(
    x: Output, grad: Output, argmax: Output, **attrs: Any
) -> Shape:
    return max_pool_grad_grad_shape(x, argmax, grad, **attrs)
