"""Random crops that keep enough of an object.

The random numbers are used in TensorFlow's order and precision, so that a seed gives its crop.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Shape
from opwright_kernels.random._bits import Stream, from_seed, require_seed, reserve
from opwright_kernels.random._distributions import fractions
from opwright_kernels.support.checks import Shaped, require, require_rank, scalar
from opwright_kernels.support.shapes import merge

_OPS = (
    "SampleDistortedBoundingBox",
    "SampleDistortedBoundingBoxV2",
    "StatelessSampleDistortedBoundingBox",
)
_BLOCKS_AT_ONCE = 32

ow.not_differentiable(*_OPS)


@ow.shape_function(*_OPS)
def crop_shapes(image_size: Shaped, boxes: Shaped, *others: Shaped) -> tuple[Shape, ...]:
    merge(image_size.shape, (3,), what="the shape of image_size and that of three numbers")
    merge(boxes.shape, (None, None, 4), what="the shape of bounding_boxes and [batch, boxes, 4]")
    for covered in others[:1]:
        require_rank(covered, "min_object_covered", 0)
    for seed in others[1:]:
        require_seed(seed)
    return (3,), (3,), (1, 1, 4)


@ow.kernel("SampleDistortedBoundingBox")
def crop_with_attr(
    image_size: Array,
    boxes: Array,
    *,
    min_object_covered: float,
    node_state: ow.NodeState,
    **attrs: Any,
) -> tuple[Array, ...]:
    return crop(image_size, boxes, np.array(min_object_covered), node_state=node_state, **attrs)


@ow.kernel("SampleDistortedBoundingBoxV2")
def crop(
    image_size: Array, boxes: Array, covered: Array, *, node_state: ow.NodeState, **attrs: Any
) -> tuple[Array, ...]:
    stream = reserve(node_state, attrs["seed"], attrs["seed2"], max(attrs["max_attempts"], 0))
    return _crop(stream, image_size, boxes, covered, **attrs)


@ow.kernel("StatelessSampleDistortedBoundingBox")
def stateless_crop(
    image_size: Array, boxes: Array, covered: Array, seed: Array, **attrs: Any
) -> tuple[Array, ...]:
    return _crop(from_seed(seed), image_size, boxes, covered, **attrs)


def _crop(
    stream: Stream, image_size: Array, boxes: Array, covered: Array, **attrs: Any
) -> tuple[Array, ...]:
    crop_shapes(image_size, boxes)
    least_covered = scalar(covered, "min_object_covered")
    require(least_covered >= 0, f"min_object_covered must not be negative, but is {least_covered}")
    require(attrs["max_attempts"] > 0, "max_attempts must be positive")
    ratios, shares = (_positive_pair(attrs[n], n) for n in ("aspect_ratio_range", "area_range"))
    require(shares.max() <= 1, f"area_range must not go above 1, but is {shares}")
    height, width = image_size[:2].tolist()
    require(0 <= min(height, width) <= max(height, width) < 2**31 - 1, "image_size is out of range")
    scale = np.array([height, width, height, width], np.float32)
    objects = _objects(boxes, scale, attrs["use_image_if_no_bounding_boxes"])

    words, areas = _words(stream), shares * width * height
    for _ in range(attrs["max_attempts"] if height and width and areas[0] <= areas[1] else 0):
        fraction = fractions(np.array([next(words)], np.uint32), ratios.dtype)[0]
        ratio = fraction * (ratios[1] - ratios[0]) + ratios[0]
        box = _random_box(words, height, width, ratio, areas)
        if box is not None and (_covered_shares(objects, box) >= least_covered).any():
            break
    else:
        box = np.array([0, 0, height, width])
    begin, size = np.array([[*box[:2], 0], [*box[2:] - box[:2], -1]]).astype(image_size.dtype)
    return begin, size, (box.astype(np.float32) / scale).reshape(1, 1, 4)


def _positive_pair(values: Sequence[float], name: str) -> Array:
    holds = len(values) == 2 and min(values) > 0 and np.isfinite(values).all()
    require(holds, f"{name} must be two positive numbers, but is {list(values)}")
    return np.array(values, np.float32)


def _objects(boxes: Array, scale: Array, use_image: bool) -> Array:
    """Returns the boxes in pixels, without those that hold none."""
    require(((boxes >= 0) & (boxes <= 1)).all(), "bounding_boxes must lie in [0, 1]")
    if not boxes.size:
        require(use_image, "there are no bounding_boxes; set use_image_if_no_bounding_boxes")
        boxes = np.array([0, 0, 1, 1], np.float32)
    pixels = (boxes.reshape(-1, 4) * scale).astype(np.int64)
    return np.asarray(pixels[(pixels[:, 2:] - pixels[:, :2]).prod(1) >= 1])


def _covered_shares(objects: Array, box: Array) -> Array:
    starts, ends = objects[:, :2], objects[:, 2:]
    overlap = (np.minimum(ends, box[2:]) - np.maximum(starts, box[:2])).clip(0).prod(1)
    return np.asarray(np.divide(overlap, (ends - starts).prod(1), dtype=np.float32))


def _words(stream: Stream) -> Iterator[int]:
    for start in itertools.count(0, _BLOCKS_AT_ONCE):
        yield from stream(np.arange(start, start + _BLOCKS_AT_ONCE)).ravel().tolist()


def _random_box(
    words: Iterator[int], height: int, width: int, ratio: np.float32, areas: Array
) -> Array | None:
    """Returns the top, left, bottom and right of a box of that aspect ratio, if whole pixels allow
    one.
    """

    def width_for(rows: int) -> int:
        return round(rows * ratio)

    def area_for(rows: int) -> np.float32:
        return np.float32(rows * width_for(rows))

    fewest, most = (round(side) for side in np.sqrt(areas / ratio).clip(max=2**31))
    if width_for(most) > width:
        most = int((width + 0.5 - 1e-7) / float(ratio))
        most -= width_for(most) > width
    most = min(most, height)
    rows = fewest + next(words) % (most - fewest + 1) if fewest < most else most
    rows += int(area_for(rows) < areas[0])
    rows -= int(area_for(rows) > areas[1])
    columns = width_for(rows)
    if not (areas[0] <= area_for(rows) <= areas[1] and 0 < rows <= height and 0 < columns <= width):
        return None
    top, left = (next(words) % room if room else 0 for room in (height - rows, width - columns))
    return np.array([top, left, top + rows, left + columns])
