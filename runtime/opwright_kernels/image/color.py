"""Ops that change the colors of pixels."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._elementwise import selected
from opwright_kernels.support.blocks import by_rows
from opwright_kernels.support.checks import Shaped, require, require_min_rank, require_rank
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import merge, merge_sizes, with_rank
from opwright_ops import raw_ops

# Red, green and blue of the outlines that are drawn without given colors, in halves.
_PALETTE = ("220", "002", "200", "020", "101", "110", "100", "001", "022", "202")


@ow.shape_function("RGBToHSV", "HSVToRGB")
def colors_shape(images: Shaped) -> Shape:
    require_min_rank(images, "images", 1)
    if images.shape is None:
        return None
    return *images.shape[:-1], merge_sizes(images.shape[-1], 3, what="the channels of images and 3")


def _per_pixel(function: Callable[..., Sequence[Array]], images: Array) -> Array:
    """Hands a function each channel as a vector, as NumPy is slow along an axis of three."""
    colors_shape(images)
    pixels = by_rows(lambda few: np.stack(function(*few.T.copy()), 1), images.reshape(-1, 3))
    return pixels.reshape(images.shape)


def _hue_and_range(red: Array, green: Array, blue: Array) -> tuple[Array, Array, Array]:
    """Returns the hue in turns, and the lowest and the highest part."""
    low, high = np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)
    spread = high - low
    sixths = selected(green == high, (blue - red) / spread + 2, (red - green) / spread + 4)
    sixths = np.where(spread > 0, selected(red == high, (green - blue) / spread, sixths), 0)
    return sixths / 6 + (sixths < 0), low, high


def _saturation(low: Array, high: Array) -> Array:
    return np.where(high > 0, (high - low) / high, 0)


def _color(hue: Array, low: Array, high: Array) -> list[Array]:
    """Undoes `_hue_and_range`."""
    sixths, spread = hue * 6, high - low
    pure = abs(sixths - 3) - 1, 2 - abs(sixths - 2), 2 - abs(sixths - 4)
    return [low + spread * part.clip(0, 1) for part in pure]


@ow.kernel("RGBToHSV")
@in_float32
def rgb_to_hsv(images: Array) -> Array:
    def converted(*rgb: Array) -> list[Array]:
        hue, low, high = _hue_and_range(*rgb)
        return [hue, _saturation(low, high), high]

    return _per_pixel(converted, images)


@ow.kernel("HSVToRGB")
@in_float32
def hsv_to_rgb(images: Array) -> Array:
    return _per_pixel(lambda h, s, v: _color(h, v * (1 - s), v), images)


@ow.gradient("RGBToHSV")
def rgb_to_hsv_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    (rgb,), (hsv,) = op.inputs, op.outputs
    d_hue, d_saturation, d_value = (dy[..., i : i + 1] for i in range(3))
    saturation, value = hsv[..., 1:2], hsv[..., 2:]

    def marked(position: Output) -> Output:
        return ops.equal(position[..., None], np.arange(3)).astype(dy.dtype)

    def turned(colors: Output, shift: int) -> Output:
        return ops.concat([colors[..., shift:], colors[..., :shift]], -1)

    def divided(x: Output, y: Output) -> Output:
        return raw_ops.DivNoNan(x=x, y=y)

    # Of equal parts, the first counts as the highest and the last as the lowest.
    is_high = marked(ops.argmax(rgb, -1))
    is_low = marked(2 - ops.argmin(rgb[..., ::-1], -1))
    widens, spread = is_high - is_low, ops.reduce_sum((is_high - is_low) * rgb, -1, keepdims=True)
    # The hue is a constant plus a sixth of this difference of the other two parts over the spread.
    signs = turned(is_high, 2) - turned(is_high, 1)
    ratio = divided(ops.reduce_sum(signs * rgb, -1, keepdims=True), spread)
    through_hue = divided(signs - ratio * widens, 6 * spread)
    is_lit = (value > 0).astype(dy.dtype)
    through_saturation = divided(widens - saturation * is_high, value) * is_lit
    return [d_hue * through_hue + d_saturation * through_saturation + d_value * is_high]


@ow.shape_function("AdjustContrastv2")
def adjusted_shape(images: Shaped, amount: Shaped) -> Shape:
    require_min_rank(images, "images", 3)
    require_rank(amount, "the amount of change", 0)
    return images.shape


@ow.shape_function("AdjustHue", "AdjustSaturation")
def adjusted_colors_shape(images: Shaped, amount: Shaped) -> Shape:
    return merge(adjusted_shape(images, amount), colors_shape(images))


def _adjusting(change: Callable[..., list[Array]]) -> Callable[..., Array]:
    def kernel(images: Array, amount: Array) -> Array:
        adjusted_shape(images, amount)
        return _per_pixel(lambda *rgb: change(*_hue_and_range(*rgb), amount), images)

    return in_float32(kernel)


def _turned(hue: Array, low: Array, high: Array, delta: Array) -> list[Array]:
    hue = hue + delta
    return _color(hue - np.floor(hue), low, high)


def _saturated(hue: Array, low: Array, high: Array, scale: Array) -> list[Array]:
    return _color(hue, high * (1 - np.clip(_saturation(low, high) * scale, 0, 1)), high)


ow.kernel("AdjustHue")(_adjusting(_turned))
ow.kernel("AdjustSaturation")(_adjusting(_saturated))


@ow.kernel("AdjustContrastv2")
@in_float32
def adjust_contrast(images: Array, factor: Array) -> Any:
    adjusted_shape(images, factor)
    count = images.shape[-3] * images.shape[-2]
    mean = images.sum(-3, keepdims=True).sum(-2, keepdims=True) / count
    return (images - mean) * factor + mean


@ow.gradient("AdjustContrastv2")
def adjust_contrast_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    images, factor = op.inputs
    deviations = images - ops.reduce_mean(images, [-3, -2], keepdims=True)
    d_factor = ops.reduce_sum(ops.reshape(dy * deviations, [-1]), 0).astype(np.float32)
    return ops.image.adjust_contrast(dy, factor), d_factor  # The map is its own transpose.


@ow.shape_function("DrawBoundingBoxes", "DrawBoundingBoxesV2")
def drawn_shape(images: Shaped, boxes: Shaped, *_: Output) -> Shape:
    shape = with_rank(images, "images", 4)
    require(shape[3] in (None, 1, 3, 4), f"images must have 1, 3 or 4 channels, not {shape[3]}")
    merge(boxes.shape, (shape[0], None, 4), what="the shapes of boxes and of boxes for each image")
    return shape


def _outline_colors(colors: Array | None, channels: int) -> Array:
    if colors is not None:
        require_rank(colors, "colors", 2)
        require(colors.shape[1] >= channels, f"colors must have {channels} columns or more")
        if colors.size:
            return colors[:, :channels]
    if channels == 1:
        return np.ones((1, 1))
    palette: Array = np.array([[*map(int, halves), 2] for halves in _PALETTE])[:, :channels] / 2
    return palette


@ow.kernel("DrawBoundingBoxes", "DrawBoundingBoxesV2")
def draw_bounding_boxes(images: Array, boxes: Array, colors: Array | None = None) -> Array:
    drawn_shape(images, boxes)
    _, height, width, channels = images.shape
    palette, canvas = _outline_colors(colors, channels), images.copy()
    corners = (boxes * np.array([height - 1, width - 1] * 2, np.float32)).astype(np.int64)
    for image, its_boxes in zip(canvas, corners.tolist(), strict=True):
        for (top, left, bottom, right), color in zip(its_boxes, itertools.cycle(palette)):
            if max(top, 0) <= bottom and max(left, 0) <= right:
                rows, columns = slice(max(top, 0), bottom + 1), slice(max(left, 0), right + 1)
                image[[y for y in (top, bottom) if 0 <= y < height], columns] = color
                image[rows, [x for x in (left, right) if 0 <= x < width]] = color
    return canvas


ow.not_differentiable("HSVToRGB", "DrawBoundingBoxes")
