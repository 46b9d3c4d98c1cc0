"""Pools the windows of images and volumes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal

from opwright import Input, Output
from opwright_functions._arguments import shaped
from opwright_functions._op_calls import or_op
from opwright_functions._types import FloatT, LongNumberT, OrderedT
from opwright_functions.nn._windows import (
    AnyPadding,
    Padding,
    Sizes,
    checked_format,
    padding_attrs,
    per_axis,
)
from opwright_functions.random._seeds import seed_attrs
from opwright_ops import FractionalAvgPoolResult, FractionalMaxPoolResult, raw_ops

_IMAGES, _VOLUMES = ("NHWC", "NCHW"), ("NDHWC", "NCDHW")


@or_op("MaxPool")
def max_pool2d(
    input: Input[OrderedT],
    ksize: Sizes,
    strides: Sizes | None,
    padding: AnyPadding,
    data_format: Literal["NHWC", "NCHW"] | None = "NHWC",
    name: str | None = None,
) -> Output[OrderedT]:
    """Takes the highest element of each window of some images.

    Args:
        input: A batch of images.
        ksize: The size of a window: one number, one for height and width, or one for each of the
            four axes.
        strides: The step between windows, given in the same way.
        padding: "VALID" adds none. "SAME" adds enough that a stride of 1 keeps the size. A list of
            four pairs says how much to add before and after each axis. Padding is never chosen.
        data_format: Whether the channels come after height and width, or before them.
        name: A name for the node, in a graph.
    """
    layout = checked_format(data_format, "max_pool2d", *_IMAGES)
    images = shaped(input)  # Python's integers stay integers, where the op would make them floats.
    return _pooled(raw_ops.MaxPool, "max_pool2d", images, ksize, strides, padding, layout, name)


@or_op("AvgPool")
def avg_pool2d(
    input: Input[FloatT],
    ksize: Sizes,
    strides: Sizes | None,
    padding: Padding,
    data_format: Literal["NHWC", "NCHW"] | None = "NHWC",
    name: str | None = None,
) -> Output[FloatT]:
    """Averages each window without its padding, with the arguments of `nn.max_pool2d`."""
    layout = checked_format(data_format, "avg_pool2d", *_IMAGES)
    return _pooled(raw_ops.AvgPool, "avg_pool2d", input, ksize, strides, padding, layout, name)


def max_pool3d(
    input: Input[FloatT],
    ksize: Sizes,
    strides: Sizes | None,
    padding: Padding,
    data_format: Literal["NDHWC", "NCDHW"] | None = "NDHWC",
    name: str | None = None,
) -> Output[FloatT]:
    """Does as `nn.max_pool2d` for volumes, which have a depth before their height and width."""
    layout = checked_format(data_format, "max_pool3d", *_VOLUMES)
    return _pooled(raw_ops.MaxPool3D, "max_pool3d", input, ksize, strides, padding, layout, name)


def avg_pool3d(
    input: Input[FloatT],
    ksize: Sizes,
    strides: Sizes | None,
    padding: Padding,
    data_format: Literal["NDHWC", "NCDHW"] | None = "NDHWC",
    name: str | None = None,
) -> Output[FloatT]:
    """Does as `nn.avg_pool2d` for volumes, which have a depth before their height and width."""
    layout = checked_format(data_format, "avg_pool3d", *_VOLUMES)
    return _pooled(raw_ops.AvgPool3D, "avg_pool3d", input, ksize, strides, padding, layout, name)


def _pooled(
    op: Callable[..., Output],
    function: str,
    x: object,
    ksize: Sizes,
    strides: Sizes | None,
    padding: AnyPadding,
    layout: str,
    name: str | None,
) -> Output:
    window = per_axis(ksize, layout, function, "ksize")
    steps = per_axis(strides, layout, function, "strides")
    return op(x, window, steps, **padding_attrs(padding), data_format=layout, name=name)


@or_op("FractionalMaxPool")
def fractional_max_pool(
    value: Input[LongNumberT],
    pooling_ratio: float | Sequence[float],
    pseudo_random: bool = False,
    overlapping: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> FractionalMaxPoolResult[LongNumberT]:
    """Shrinks images by any ratio, taking the highest element of cells whose borders are random.

    Args:
        value: Images by batch, height, width and channel.
        pooling_ratio: How many times smaller they become, given as `ksize` is for `nn.max_pool2d`.
        pseudo_random: Whether one random offset places all borders, which spreads them evenly.
        overlapping: Whether the elements on a border belong to the cells on both sides.
        seed: Any number but 0 gives the same borders at each call.
        name: A name for the node, in a graph.

    Returns:
        The pooled images, and the borders between their rows and between their columns.
    """
    attrs = _fractional_attrs("fractional_max_pool", pooling_ratio, seed)
    return raw_ops.FractionalMaxPool(
        value, pseudo_random=pseudo_random, overlapping=overlapping, **attrs, name=name
    )


@or_op("FractionalAvgPool")
def fractional_avg_pool(
    value: Input[LongNumberT],
    pooling_ratio: float | Sequence[float],
    pseudo_random: bool = False,
    overlapping: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> FractionalAvgPoolResult[LongNumberT]:
    """Does as `nn.fractional_max_pool`, but averages each cell."""
    attrs = _fractional_attrs("fractional_avg_pool", pooling_ratio, seed)
    return raw_ops.FractionalAvgPool(
        value, pseudo_random=pseudo_random, overlapping=overlapping, **attrs, name=name
    )


def _fractional_attrs(function: str, ratio: Any, seed: int) -> dict[str, Any]:
    ratios = per_axis(ratio, "NHWC", function, "pooling_ratio")
    return {"pooling_ratio": ratios, "deterministic": bool(seed), **seed_attrs(seed or None)}


ENDPOINTS = {
    max_pool2d: ["nn.max_pool2d"],
    avg_pool2d: ["nn.avg_pool2d"],
    max_pool3d: ["nn.max_pool3d"],
    avg_pool3d: ["nn.avg_pool3d"],
    fractional_max_pool: ["nn.fractional_max_pool"],
    fractional_avg_pool: ["nn.fractional_avg_pool"],
}
