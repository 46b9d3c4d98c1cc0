"""Batch normalization and local response normalization."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.array._filling import padded
from opwright_kernels.array._indexed import as_rows
from opwright_kernels.nn._windows import channel_axis
from opwright_kernels.support.blocks import by_rows
from opwright_kernels.support.checks import Shaped, require, require_rank
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.numbers import in_float32, widened
from opwright_kernels.support.shapes import Size, merge, merge_sizes, with_rank
from opwright_ops import raw_ops

_GRADIENT_OPS = {
    "FusedBatchNorm": "FusedBatchNormGrad",
    "FusedBatchNormV2": "FusedBatchNormGradV2",
    "FusedBatchNormV3": "FusedBatchNormGradV3",
}


def _layout(data_format: str, rank: int | None) -> tuple[tuple[int, ...], list[int]]:
    """Returns the axes of the statistics, and the shape that lines a vector up with `x`."""
    axes = range(rank or len(data_format))
    kept = axes[channel_axis(data_format)]
    return tuple(i for i in axes if i != kept), [-1 if i == kept else 1 for i in axes]


def _channels(x: Shaped, data_format: str, **vectors: Shaped) -> Size:
    """Checks that the vectors have a value for each channel, and returns their number."""
    require_rank(x, "x", 4, 5)
    count = x.shape[channel_axis(data_format)] if x.shape else None
    for name, vector in vectors.items():
        count = merge_sizes(
            count, *with_rank(vector, name, 1), what=f"the channels of x and {name}"
        )
    return count


@ow.shape_function("FusedBatchNorm", "FusedBatchNormV2")
def batch_norm_shape(
    x: Shaped, scale: Shaped, offset: Shaped, mean: Shaped, variance: Shaped, **attrs: Any
) -> tuple[Shape, ...]:
    running = {"mean": mean, "variance": variance}
    if attrs["is_training"] and attrs["exponential_avg_factor"] == 1:
        for name in list(running):
            require_rank(running.pop(name), name, 1)
    count = _channels(x, attrs["data_format"], scale=scale, offset=offset, **running)
    return x.shape, *[(count,)] * 4


@ow.kernel("FusedBatchNorm", "FusedBatchNormV2")
def batch_norm(*inputs: Array, **attrs: Any) -> tuple[Array, ...]:
    batch_norm_shape(*inputs, **attrs)
    x, scale, offset, mean, variance = map(widened, inputs)
    axes, aligned = _layout(attrs["data_format"], x.ndim)
    running = mean, variance
    if attrs["is_training"]:
        count = x.size // max(len(scale), 1)
        mean = _sums(x, axes) / count
        y = x - mean.reshape(aligned)
        variance = _sums(np.square(y), axes) / count
        latest = mean, variance * (count / max(count - 1, 1))
        running = _averaged(running, latest, attrs["exponential_avg_factor"])
    else:
        y = x - mean.reshape(aligned)
    y *= (scale / np.sqrt(variance + attrs["epsilon"])).reshape(aligned)
    y += offset.reshape(aligned)
    statistics = (vector.astype(inputs[1].dtype) for vector in (*running, mean, variance))
    return y.astype(inputs[0].dtype, copy=False), *statistics


def _sums(x: Array, axes: tuple[int, ...]) -> Any:
    # Over leading axes NumPy adds one term after another, so one long sum would lose digits.
    for axis in axes:
        x = x.sum(axis, keepdims=True)
    return x.ravel()


def _averaged(old: tuple[Array, Array], new: tuple[Array, Array], weight: float) -> Any:
    if weight == 1:
        return new
    return [(1 - weight) * a + weight * b for a, b in zip(old, new, strict=True)]


@ow.kernel("FusedBatchNormV3")
def batch_norm_v3(*inputs: Array, **attrs: Any) -> tuple[Array, ...]:
    return *batch_norm(*inputs, **attrs), np.zeros((), inputs[1].dtype)


@ow.shape_function("FusedBatchNormV3")
def batch_norm_v3_shape(*inputs: Output, **attrs: Any) -> tuple[Shape, ...]:
    return *batch_norm_shape(*inputs, **attrs), ()


@ow.gradient(*_GRADIENT_OPS, zeros=False)
def batch_norm_gradient(op: ow.OpCall, dy: Output | None, *_: Output | None) -> Gradients:
    x, scale, *_rest = op.inputs
    attrs = {name: op.attrs[name] for name in ("epsilon", "data_format", "is_training")}
    backward = raw_ops.lookup(_GRADIENT_OPS[op.type])
    dy = ops.zeros_like(x) if dy is None else dy
    return *backward(dy, x, scale, *op.outputs[3:], **attrs)[:3], None, None


@ow.shape_function(*_GRADIENT_OPS.values())
def batch_norm_grad_shape(
    dy: Shaped, x: Shaped, scale: Shaped, mean: Shaped, variance: Shaped, *_: Shaped, **attrs: Any
) -> tuple[Shape, ...]:
    vectors = {"scale": scale, "reserve_space_1": mean, "reserve_space_2": variance}
    count = _channels(x, attrs["data_format"], **vectors)
    shape = merge(dy.shape, x.shape, what="the shapes of y_backprop and x")
    return shape, (count,), (count,), (0,), (0,)


@ow.kernel(*_GRADIENT_OPS.values())
def batch_norm_grad(*inputs: Array, **attrs: Any) -> tuple[Array, ...]:
    batch_norm_grad_shape(*inputs, **attrs)
    dy, x, scale, mean, variance = map(widened, inputs[:5])
    axes, aligned = _layout(attrs["data_format"], x.ndim)
    inverse = 1 / np.sqrt(variance + attrs["epsilon"])
    centered = x - mean.reshape(aligned)
    d_scale, d_offset = _sums(dy * centered, axes) * inverse, _sums(dy, axes)
    if attrs["is_training"]:
        count = x.size // max(len(scale), 1)
        centered *= (d_scale * inverse / count).reshape(aligned)
        centered += (d_offset / count).reshape(aligned)
        dy = np.subtract(dy, centered, out=centered)
    dx = (dy * (scale * inverse).reshape(aligned)).astype(inputs[0].dtype, copy=False)
    return dx, d_scale, d_offset, np.zeros(0, np.float32), np.zeros(0, np.float32)


@ow.gradient(*_GRADIENT_OPS.values())
def batch_norm_grad_gradient(op: ow.OpCall, ddx: Output, *dd_vectors: Output) -> Gradients:
    dtype = ddx.dtype
    axes, aligned = _layout(op.attrs["data_format"], op.inputs[1].ndim)
    ddx, dy, x = (tensor.astype(np.float32) for tensor in (ddx, *op.inputs[:2]))
    scale, mean, variance, dd_scale, dd_offset = (
        ops.reshape(vector, aligned) for vector in (*op.inputs[2:5], *dd_vectors[:2])
    )

    def average(terms: Output) -> Output:
        return ops.reduce_mean(terms, axes, keepdims=True)

    if op.attrs["is_training"]:
        mean = average(x)
        variance = average((x - mean) * (x - mean))
    inverse = 1 / ops.sqrt(variance + op.attrs["epsilon"])
    normal, gain = (x - mean) * inverse, scale * inverse

    def projected(v: Output) -> Output:
        """Removes the part of a change that the batch's own statistics would cancel."""
        return v - average(v) - normal * average(v * normal) if op.attrs["is_training"] else v

    overlap = ddx * projected(dy)
    to_dy = gain * projected(ddx) + dd_scale * normal + dd_offset
    to_x = dd_scale * dy
    if op.attrs["is_training"]:
        to_x = projected(to_x - gain * (ddx * average(dy * normal) + dy * average(ddx * normal)))
        to_x -= gain * normal * average(overlap)
    to_scale = ops.reduce_sum(overlap * inverse, axes)
    unreached = [None] * (len(op.inputs) - 3)
    return to_dy.astype(dtype), (to_x * inverse).astype(dtype), to_scale, *unreached


def _nearby_sums(x: Array, radius: int) -> Array:
    """Sums each channel with those around it.

    With zeros between the pixels, a shift along the channels is a shift of the flat array.
    """
    require(radius >= 0, f"depth_radius must not be negative, but is {radius}")
    radius = min(radius, x.shape[-1])
    spaced = padded(x, [(0, 0)] * (x.ndim - 1) + [(radius, radius)])
    flat, sums = spaced.ravel(), np.zeros(spaced.size, x.dtype)
    count = max(flat.size - 2 * radius, 0)
    for shift in range(2 * radius + 1):
        sums[:count] += flat[shift : shift + count]
    return sums.reshape(spaced.shape)[..., : x.shape[-1]]


@ow.kernel("LRN")
@in_float32
def lrn(x: Array, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Any:
    lrn_shape(x)

    def normalized(few: Array) -> Any:
        return few * (bias + alpha * _nearby_sums(few * few, depth_radius)) ** -beta

    return by_rows(normalized, as_rows(x, 3)).reshape(x.shape)


@ow.shape_function("LRN", "LRNGrad")
def lrn_shape(*images: Shaped) -> Shape:
    return merge(*(with_rank(x, "each input", 4) for x in images), what="the inputs' shapes")


@ow.kernel("LRNGrad")
@in_float32
def lrn_grad(
    dy: Array, x: Array, y: Array, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Any:
    lrn_shape(dy, x, y)
    norm = bias + alpha * _nearby_sums(x * x, depth_radius)
    return dy * norm**-beta - 2 * alpha * beta * x * _nearby_sums(dy * y / norm, depth_radius)


@ow.gradient("LRN")
def lrn_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    attrs = {name: op.attrs[name] for name in ("depth_radius", "bias", "alpha", "beta")}
    return [ops.nn.local_response_normalization_grad(dy, op.inputs[0], op.outputs[0], **attrs)]
