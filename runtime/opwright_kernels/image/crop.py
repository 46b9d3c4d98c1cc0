"""Ops that cut boxes out of images and resize them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.array._indexed import as_rows
from opwright_kernels.image._images import (
    height_and_width,
    image_shape,
    rounded,
    static_height_and_width,
)
from opwright_kernels.math._segments import sum_rows
from opwright_kernels.support.blocks import row_blocks
from opwright_kernels.support.checks import Shaped, require, require_indices, sizes
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.shapes import Size, merge, merge_sizes, with_rank


class _Samples(NamedTuple):
    """Says where the samples of all boxes lie along one axis, in arrays that broadcast to crops."""

    below: Array  # These two are indices, so they lack the channel axis.
    above: Array
    share: Array  # That of `above`.
    is_inside: Array

    def of(self, boxes: slice) -> _Samples:
        return _Samples(*(x[boxes] for x in self))

    def neighbors(self) -> list[tuple[Array, Array]]:
        return [(self.below, 1 - self.share), (self.above, self.share)]


def _samples(
    starts: Array, stops: Array, length: int, count: int, axis: int, method: str
) -> _Samples:
    if count > 1:
        step = (stops - starts) * (length - 1) / (count - 1)
        positions = starts * (length - 1) + np.arange(count, dtype=np.float32) * step
    else:
        positions = (starts + stops) / 2 * (length - 1)
    positions = np.expand_dims(positions, 3 - axis)
    is_inside = (positions >= 0) & (positions <= length - 1)
    positions = np.where(is_inside, rounded(positions) if method == "nearest" else positions, 0)
    below, above = np.floor(positions), np.ceil(positions)
    share = (positions - below)[..., None]
    return _Samples(below.astype(np.intp), above.astype(np.intp), share, is_inside[..., None])


def _grid(
    shape: Sequence[int], boxes: Array, box_ind: Array, size: Sequence[int], method: str
) -> tuple[Array, _Samples, _Samples]:
    """Returns the image, the rows and the columns of each crop."""
    if not (boxes.size or box_ind.size):
        boxes, box_ind = boxes.reshape(0, 4), box_ind.reshape(0)
    _box_count(boxes, box_ind)
    require_indices(box_ind, shape[0], "box_ind")
    top, left, bottom, right = boxes.T[..., None]
    rows = _samples(top, bottom, shape[1], size[0], 1, method)
    columns = _samples(left, right, shape[2], size[1], 2, method)
    return box_ind.astype(np.intp)[:, None, None], rows, columns


def _box_count(boxes: Shaped, box_ind: Shaped) -> Size:
    count, corners = with_rank(boxes, "boxes", 2)
    merge_sizes(corners, 4, what="the columns of boxes and the sides of a box")
    return merge_sizes(
        count, *with_rank(box_ind, "box_ind", 1), what="the rows of boxes and box_ind"
    )


def _between(first: Array, second: Array, share: Array) -> Array:
    """Interpolates between two arrays.

    It writes over `second`, as crops of feature maps are large.
    """
    second -= first
    second *= share
    second += first
    return second


def _corners(image: Array, images: Array, rows: _Samples, columns: _Samples) -> list[Array]:
    """Returns the pixels around each sample: top left, top right, bottom left, bottom right."""
    pairs = itertools.product(rows[:2], columns[:2])
    return [image[images, y, x].astype(np.float32, copy=False) for y, x in pairs]


@ow.kernel("CropAndResize")
def crop_and_resize(
    image: Array,
    boxes: Array,
    box_ind: Array,
    crop_size: Array,
    *,
    method: str,
    extrapolation_value: float,
) -> Array:
    image_shape(image, "image")
    require(np.isfinite(boxes).all(), "boxes must be finite")
    size = height_and_width(crop_size, "crop_size")
    images, rows, columns = _grid(image.shape, boxes, box_ind, size, method)
    crops = np.empty((len(images), *size, image.shape[3]), np.float32)
    for block in row_blocks(len(crops), crops[:1].size):
        crops[block] = _sampled(image, images[block], rows.of(block), columns.of(block), method)
    crops[~(rows.is_inside & columns.is_inside)[..., 0]] = extrapolation_value
    return crops


def _sampled(image: Array, images: Array, rows: _Samples, columns: _Samples, method: str) -> Any:
    if method == "nearest":
        return image[images, rows.below, columns.below]
    a, b, c, d = _corners(image, images, rows, columns)
    return _between(_between(a, b, columns.share), _between(c, d, columns.share), rows.share)


@ow.shape_function("CropAndResize")
def crops_shape(image: Output, boxes: Output, box_ind: Output, crop_size: Output) -> Shape:
    size = static_height_and_width(crop_size, "crop_size")
    return (_box_count(boxes, box_ind), *size, with_rank(image, "image", 4)[3])


def _backward_grid(
    shape: Sequence[int], dy: Array, boxes: Array, box_ind: Array, method: str
) -> tuple[Array, _Samples, _Samples, Array]:
    """Returns the grid, and the gradient of the samples that are inside the image."""
    require(len(shape) == 4 and all(shape[1:3]), f"the images cannot have the shape {shape}")
    crops = image_shape(dy, "grads"), (box_ind.size, None, None, shape[3])
    merge(*crops, what="the shapes of grads and of the crops")
    images, rows, columns = _grid(shape, boxes, box_ind, dy.shape[1:3], method)
    return images, rows, columns, np.where(rows.is_inside & columns.is_inside, dy, 0)


@ow.kernel("CropAndResizeGradImage")
def image_gradient(
    dy: Array, boxes: Array, box_ind: Array, image_size: Array, *, T: ow.DType[Any], method: str
) -> Array:
    shape = sizes(image_size, "image_size")
    images, rows, columns, dy = _backward_grid(shape, dy, boxes, box_ind, method)
    total = np.zeros(shape, np.promote_types(T.numpy, np.float32))
    for (y, y_share), (x, x_share) in itertools.product(rows.neighbors(), columns.neighbors()):
        pixels = ((images * shape[1] + y) * shape[2] + x).ravel()
        terms = (dy * y_share * x_share).astype(total.dtype, copy=False)
        total += sum_rows(as_rows(terms, 3), pixels, math.prod(shape[:3])).reshape(shape)
    return total.astype(T, copy=False)


@ow.shape_function("CropAndResizeGradImage")
def image_gradient_shape(dy: Output, boxes: Output, box_ind: Output, image_size: Output) -> Shape:
    return merge(ow.static_sizes(image_size), (None,) * 4, what="image_size and an image's shape")


def _to_ends(slopes: Array, length: int) -> tuple[Array, Array]:
    """Turns the gradient of each sample's position into those of the two sides of its box."""
    count = slopes.shape[1]
    along = np.linspace(0, 1, count, dtype=np.float32) if count > 1 else np.full(1, 0.5, np.float32)
    return slopes @ (1 - along) * (length - 1), slopes @ along * (length - 1)


@ow.kernel("CropAndResizeGradBoxes")
def boxes_gradient(dy: Array, image: Array, boxes: Array, box_ind: Array) -> Array:
    images, rows, columns, dy = _backward_grid(image.shape, dy, boxes, box_ind, "bilinear")
    a, b, c, d = _corners(image, images, rows, columns)
    top, bottom = _to_ends((dy * _between(c - a, d - b, columns.share)).sum((2, 3)), image.shape[1])
    left, right = _to_ends((dy * _between(b - a, d - c, rows.share)).sum((1, 3)), image.shape[2])
    return np.stack([top, left, bottom, right], -1)


@ow.shape_function("CropAndResizeGradBoxes")
def boxes_gradient_shape(dy: Output, image: Output, boxes: Output, box_ind: Output) -> Shape:
    return _box_count(boxes, box_ind), 4


@ow.gradient("CropAndResize")
def crop_and_resize_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    image, boxes, box_ind, _ = op.inputs
    gradients: list[Output | None] = [None] * 4
    if op.needs[0] and image.dtype.kind == "float":
        gradients[0] = ops.image.crop_and_resize_grad_image(
            dy, boxes, box_ind, shape_of(image), image.dtype, method=op.attrs["method"]
        )
    if op.needs[1]:
        gradients[1] = ops.image.crop_and_resize_grad_boxes(dy, image, boxes, box_ind)
    return gradients
