"""Convolutions over one, two or three spatial axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from opwright import Input, Output
from opwright_functions._arguments import SHAPED, require, tensors_alike
from opwright_functions._axes import over_batches
from opwright_functions._op_calls import or_op
from opwright_functions._types import FloatT, RealT
from opwright_functions.nn._windows import (
    AnyPadding,
    Padding,
    Sizes,
    checked_format,
    padding_attrs,
    per_axis,
)
from opwright_ops import raw_ops


@or_op("Conv2D")
def conv2d(
    input: Input[RealT],
    filters: Input[RealT],
    strides: Sizes | None,
    padding: AnyPadding,
    data_format: Literal["NHWC", "NCHW"] | None = "NHWC",
    dilations: Sizes | None = None,
    name: str | None = None,
) -> Output[RealT]:
    """Slides filters over images, and sums their products with each window.

    Args:
        input: Images, with one batch axis or more.
        filters: Weights by height, width, input channel and output channel. With fewer input
            channels than the images have, the convolution is grouped.
        strides: The step between windows: one number, one for height and width, or one for each
            of the four axes.
        padding: "VALID" adds none. "SAME" adds zeros so that a stride of 1 keeps the size. A list
            of four pairs says how many zeros to add before and after each axis.
        data_format: Whether the channels come after height and width, or before them.
        dilations: The step between the pixels of a window, given as `strides` is. None means 1.
        name: A name for the node, in a graph.
    """
    layout = checked_format(data_format, "conv2d", "NHWC", "NCHW")
    return _convolved(raw_ops.Conv2D, input, filters, strides, padding, layout, dilations, name)


@or_op("Conv3D")
def conv3d(
    input: Input[FloatT],
    filters: Input[FloatT],
    strides: Sizes | None,
    padding: Padding,
    data_format: Literal["NDHWC", "NCDHW"] | None = "NDHWC",
    dilations: Sizes | None = None,
    name: str | None = None,
) -> Output[FloatT]:
    """Does as `nn.conv2d` for volumes, which have a depth before their height and width."""
    layout = checked_format(data_format, "conv3d", "NDHWC", "NCDHW")
    return _convolved(raw_ops.Conv3D, input, filters, strides, padding, layout, dilations, name)


def conv1d(
    input: Input[RealT],
    filters: Input[RealT],
    stride: Sizes | None,
    padding: Padding,
    data_format: Literal["NWC", "NCW"] | None = "NWC",
    dilations: Sizes | None = None,
    name: str | None = None,
) -> Output[RealT]:
    """Does as `nn.conv2d` for sequences, which have a width and no height."""
    layout = checked_format(data_format, "conv1d", "NWC", "NCW")
    x, weights = tensors_alike(input, filters)
    width = layout.index("W")
    height = width - 3  # Counted from the end, since there may be several batch axes.
    result = conv2d(
        raw_ops.ExpandDims(x, height - 1),
        raw_ops.ExpandDims(weights, 0),
        [1, per_axis(stride, layout, "conv1d", "stride")[width]],
        padding,
        layout.replace("W", "HW"),
        [1, per_axis(dilations, layout, "conv1d", "dilations")[width]],
    )
    return raw_ops.Squeeze(result, axis=[height - 1], name=name)


def _convolved(
    op: Callable[..., Output],
    x: Any,
    filters: Any,
    strides: Sizes | None,
    padding: AnyPadding,
    layout: str,
    dilations: Sizes | None,
    name: str | None,
) -> Output:
    function = f"conv{len(layout) - 2}d"
    attrs = padding_attrs(padding) | {
        "strides": per_axis(strides, layout, function, "strides"),
        "dilations": per_axis(dilations, layout, function, "dilations"),
        "data_format": layout,
    }
    if not isinstance(x, SHAPED):
        x, filters = tensors_alike(x, filters)
    require(
        x.ndim is None or x.ndim >= len(layout),
        function,
        f"input must have at least the axes {layout}, but has shape {x.shape}",
    )
    return over_batches(
        lambda batch, name: op(batch, filters, **attrs, name=name), x, len(layout) - 1, name
    )


ENDPOINTS = {conv1d: ["nn.conv1d"], conv2d: ["nn.conv2d"], conv3d: ["nn.conv3d"]}
