"""Reads the windows of average and maximum pools from their attrs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import opwright as ow
from opwright import Output, Shape
from opwright_kernels.nn._windows import Window, channel_axis, require_still, slides_of
from opwright_kernels.support.checks import Shaped, require
from opwright_kernels.support.shapes import Size, merge, with_rank

Attrs = Mapping[str, Any]
Sizes = tuple[Size, ...]

_GEOMETRY = ("ksize", "strides", "padding", "explicit_paddings", "data_format")


def input_rank(attrs: Attrs) -> int:
    return 4 if attrs.get("data_format", "NHWC") in ("NHWC", "NCHW") else 5


def pool_window(shape: Sizes, attrs: Attrs, across_channels: bool = False) -> Window:
    """Checks a pool's attrs, and returns its window.

    The window covers the channel axis too, so that no data format needs transposing.
    """
    require(
        len(shape) == input_rank(attrs),
        f"input must have rank {input_rank(attrs)}, not shape {shape}",
    )
    data_format = attrs.get("data_format", "NHWC")
    batch, *slides = slides_of(
        attrs["ksize"],
        attrs["strides"],
        attrs["padding"],
        explicit_paddings=attrs.get("explicit_paddings", ()),
        rank=len(data_format.removesuffix("_VECT_C")),
    )
    require_still(batch, "batch")
    for slide in slides:
        require(max(slide.padding or [0]) < slide.size, "explicit_paddings must be less than ksize")
    axis = channel_axis(data_format)
    channels = (batch, *slides)[axis]
    if across_channels and channels.size > 1:
        divides = (shape[axis] or 0) % channels.size == 0 and channels.size == channels.stride
        require(divides, "across channels, ksize must equal strides and divide their number")
        require(
            math.prod(attrs["ksize"]) == channels.size, "ksize must not span channels and space"
        )
    else:
        require_still(channels, "channels")
    return Window(tuple(slides))


def backward_window(shape: Sizes, attrs: Attrs, **like_output: Shaped) -> Window:
    window = pool_window(shape, attrs)
    for name, x in like_output.items():
        merge(x.shape, window.output_shape(shape), what=f"the shapes of {name} and of the output")
    return window


def geometry_of(op: ow.OpCall) -> dict[str, Any]:
    return {name: value for name, value in op.attrs.items() if name in _GEOMETRY}


def pooled_shape(x: Output, **attrs: Any) -> Shape:
    shape = with_rank(x, "input", input_rank(attrs))
    return pool_window(shape, attrs).output_shape(shape)
