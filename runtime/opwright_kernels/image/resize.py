"""Ops that resize images, one axis at a time. The weights come from _resampling.py."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.image import _resampling as resampling
from opwright_kernels.image._images import height_and_width, image_shape, static_height_and_width
from opwright_kernels.image._resampling import Mix
from opwright_kernels.support.blocks import by_rows
from opwright_kernels.support.checks import require
from opwright_kernels.support.gradients import Gradients, shape_of, to_first
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import merge, with_rank
from opwright_ops import raw_ops

Method = Callable[[Sequence[int], Sequence[int], Sequence[Array], Mapping[str, Any]], list[Mix]]
"""From the old and the new height and width, further inputs and attrs, to each axis's mix."""


def _stretching(mix: Callable[[int, int, bool, bool], Mix]) -> Method:
    return lambda old, new, _, attrs: [
        mix(length, count, attrs["align_corners"], attrs.get("half_pixel_centers", False))
        for length, count in zip(old, new, strict=True)
    ]


def _scaling(
    old: Sequence[int], new: Sequence[int], inputs: Sequence[Array], attrs: Mapping[str, Any]
) -> list[Mix]:
    scale, translation = inputs
    merge(scale.shape, translation.shape, (2,), what="the shapes of scale, translation and a pair")
    require((scale > 0).all(), f"scale must be positive, but is {scale}")
    require(np.isfinite(translation / scale).all(), f"translation is too large: {translation}")
    return [
        resampling.filtered(*axis, attrs["kernel_type"], attrs["antialias"])
        for axis in zip(old, new, scale, translation, strict=True)
    ]


_nearest, _bilinear = _stretching(resampling.nearest), _stretching(resampling.linear)
_METHODS: dict[str, Method] = {
    "ResizeArea": _stretching(resampling.area),
    "ResizeBilinear": _bilinear,
    "ResizeBicubic": _stretching(resampling.cubic),
    "ScaleAndTranslate": _scaling,
}
_DIFFERENTIABLE = ("ResizeBilinear", "ResizeBicubic", "ScaleAndTranslate")


def _new_size(images: Array, size: Array) -> tuple[int, ...]:
    require(image_shape(images, "images")[3], "images must have at least one channel")
    return height_and_width(size, "size")


def _forward(method: Method) -> Callable[..., Array]:
    def kernel(images: Array, size: Array, *inputs: Array, **attrs: Any) -> Array:
        new = _new_size(images, size)
        rows, columns = method(images.shape[1:3], new, inputs, attrs)
        if method is _bilinear and new == images.shape[1:3]:
            return images.astype(np.float32, copy=False)

        def resized(few: Array) -> Array:
            # Whole rows move faster than pixels do, so columns are mixed where rows are fewest.
            if new[0] < few.shape[1]:
                return columns.apply(rows.apply(few, 1), 2)
            return rows.apply(columns.apply(few, 2), 1)

        return by_rows(resized, images)

    return kernel


def _passed_back(dy: Array, old: Sequence[int], rows: Mix, columns: Mix) -> Array:
    return columns.apply_transposed(rows.apply_transposed(dy, 1, old[0]), 2, old[1])


def _backward(method: Method) -> Callable[..., Array]:
    def kernel(dy: Array, images: Array, *inputs: Array, **attrs: Any) -> Array:
        original_shape(dy, images)
        old = images.shape[1:3]
        rows, columns = method(old, dy.shape[1:3], inputs, attrs)
        return _passed_back(dy, old, rows, columns).astype(images.dtype)

    return kernel


for _name, _method in _METHODS.items():
    ow.kernel(_name)(_forward(_method))
for _name in _DIFFERENTIABLE:
    ow.kernel(f"{_name}Grad")(_backward(_METHODS[_name]))


@ow.kernel("ResizeNearestNeighbor")
def resize_nearest(images: Array, size: Array, **attrs: Any) -> Array:
    rows, columns = _nearest(images.shape[1:3], _new_size(images, size), (), attrs)
    if (rows.sources.size, columns.sources.size) == images.shape[1:3]:
        return images
    resized: Array = images.take(columns.sources[0], 2).take(rows.sources[0], 1)
    return resized


@ow.kernel("ResizeNearestNeighborGrad")
@in_float32
def resize_nearest_grad(dy: Array, size: Array, **attrs: Any) -> Array:
    image_shape(dy, "grads")
    old = height_and_width(size, "size")
    return _passed_back(dy, old, *_nearest(old, dy.shape[1:3], (), attrs))


@ow.shape_function(*_METHODS, "ResizeNearestNeighbor", "ResizeNearestNeighborGrad")
def resized_shape(images: Output, size: Output, *_: Output) -> Shape:
    shape = with_rank(images, "images", 4)
    return (shape[0], *static_height_and_width(size, "size"), shape[3])


@ow.shape_function(*(f"{name}Grad" for name in _DIFFERENTIABLE))
def original_shape(dy: Output | Array, images: Output | Array, *_: Output) -> Shape:
    batch, _height, _width, channels = image_shape(dy, "grads")
    shapes = image_shape(images, "original_image"), (batch, None, None, channels)
    return merge(*shapes, what="the batches and channels of original_image and grads")


def _settings(op: ow.OpCall) -> dict[str, Any]:
    return {name: value for name, value in op.attrs.items() if name != "T"}


@ow.gradient(*_DIFFERENTIABLE)
def resize_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    images, _, *rest = op.inputs
    # The gradient ops take fewer dtypes than the resizing ones, and all compute in float32.
    dx = raw_ops.lookup(f"{op.type}Grad")(dy, images.astype(np.float32), *rest, **_settings(op))
    return to_first(op, dx.astype(images.dtype))


@ow.gradient("ResizeNearestNeighbor")
def resize_nearest_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    size = shape_of(op.inputs[0])[1:3]
    return ops.image.resize_nearest_neighbor_grad(dy, size, **_settings(op)), None


ow.not_differentiable("ResizeBilinearGrad")
