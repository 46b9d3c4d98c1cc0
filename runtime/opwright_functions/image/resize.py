"""Resizes images by any of TensorFlow's methods."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, overload

import numpy as np

import opwright as ow
from opwright import Input, Output
from opwright_functions._arguments import integers, require, tensor
from opwright_functions._axes import over_batches
from opwright_functions._types import Integers, RealT
from opwright_ops import raw_ops

Interpolation: TypeAlias = Literal[
    "bilinear", "bicubic", "area", "lanczos3", "lanczos5", "gaussian", "mitchellcubic"
]

# The kernel by which ScaleAndTranslate carries out each method.
_KERNELS = {"bilinear": "triangle", "bicubic": "keyscubic"}
_KERNELS |= {name: name for name in ("lanczos3", "lanczos5", "gaussian", "mitchellcubic")}
_METHODS = (*_KERNELS, "area", "nearest")


@overload
def resize(
    images: Input[RealT],
    size: Integers,
    method: Interpolation = "bilinear",
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Output[np.float32]: ...
@overload
def resize(
    images: Input[RealT],
    size: Integers,
    method: Literal["nearest"],
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Output[RealT]: ...
def resize(
    images: Input[Any],
    size: Integers,
    method: Interpolation | Literal["nearest"] = "bilinear",
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Output[Any]:
    """Resizes an image or a batch of images. The centers of pixels lie at half steps.

    Args:
        images: Pixels by height, width and channel, with or without a batch axis before those.
        size: The new height and width.
        method: How to find values between pixels. "nearest" keeps the dtype, and all others give
            float32.
        preserve_aspect_ratio: Whether to give the largest image of the same proportions that fits
            into `size`.
        antialias: Whether to smooth an image that shrinks. "area" and "nearest" ignore it.
        name: A name for the node, in a graph.
    """
    x, wanted = tensor(images), integers(size)
    require(method in _METHODS, "resize", f"method must be one of {_METHODS}, not {method!r}")
    require(x.ndim in (None, 3, 4), "resize", f"images must have 3 or 4 axes, not shape {x.shape}")
    require(ow.shapes.compatible(wanted.shape, (2,)), "resize", "size must be a height and a width")

    def resized(batch: Output, name: str | None) -> Output:
        new = _fitted(batch, wanted) if preserve_aspect_ratio else wanted
        return _resized(batch, new, method, antialias, name)

    return over_batches(resized, x, 3, name)


def _sides(batch: Output) -> Output:
    return raw_ops.Shape(batch)[1:3].astype(np.float32)


def _fitted(batch: Output, bounds: Output) -> Output:
    sides = _sides(batch)
    scale = raw_ops.Min(bounds.astype(np.float32) / sides, 0)
    return raw_ops.Round(scale * sides).astype(np.int32)


def _resized(batch: Output, size: Output, method: str, antialias: bool, name: str | None) -> Output:
    if method == "nearest":
        return raw_ops.ResizeNearestNeighbor(batch, size, half_pixel_centers=True, name=name)
    if method == "area":
        return raw_ops.ResizeArea(batch, size, name=name)
    if method == "bilinear" and not antialias:
        return raw_ops.ResizeBilinear(batch, size, half_pixel_centers=True, name=name)
    if method == "bicubic" and not antialias:
        return raw_ops.ResizeBicubic(batch, size, half_pixel_centers=True, name=name)
    scale = size.astype(np.float32) / _sides(batch)
    return raw_ops.ScaleAndTranslate(
        batch, size, scale, [0, 0], kernel_type=_KERNELS[method], antialias=antialias, name=name
    )


ENDPOINTS = {resize: ["image.resize"]}
