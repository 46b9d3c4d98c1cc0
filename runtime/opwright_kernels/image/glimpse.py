"""Ops that cut a window out of each image, with noise where it reaches outside."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.image._images import image_shape, static_height_and_width
from opwright_kernels.support.checks import require, require_rank, sizes
from opwright_kernels.support.shapes import merge, merge_sizes, with_rank


def _noise(images: Array, shape: tuple[int, ...], kind: str) -> Any:
    if kind == "zero":
        return np.zeros(shape)
    random = np.random.default_rng()
    axes = (1, 2, 3) if kind == "uniform" else (1, 2)
    low, high = images.min(axes, keepdims=True), images.max(axes, keepdims=True)
    if kind == "uniform":
        return low + (high - low) * random.random(shape)
    mean, spread = images.mean(axes, keepdims=True), images.std(axes, keepdims=True)
    return np.clip(mean + spread * random.standard_normal(shape), low, high)


def _glimpses(images: Array, size: Array, offsets: Array, is_old: bool, attrs: Any) -> Array:
    kind = attrs["noise"] or ("uniform" if attrs["uniform_noise"] else "gaussian")
    require(kind in ("uniform", "gaussian", "zero"), f"there is no noise called {kind!r}")
    require(kind == "uniform" or not attrs["uniform_noise"], f"uniform_noise excludes {kind} noise")
    require_rank(images, "input", 4)
    merge(offsets.shape, (len(images), 2), what="the shapes of offsets and of a pair an image")
    merge(size.shape, (2,), what="the shape of size and that of a pair")
    shape = (len(images), *sizes(size, "size"), images.shape[3])
    if 0 in shape:
        return np.zeros(shape, np.float32)
    image_shape(images, "input")

    lengths = np.array(images.shape[1:3], np.float32)
    normalized, centered = attrs["normalized"], attrs["centered"]
    corners = offsets * lengths if normalized else offsets
    if centered:
        corners = (corners / 2 if is_old or normalized else corners) + lengths / 2
    if is_old or (normalized and centered):
        corners = corners - size.astype(np.float32) / 2
    top, left = corners.astype(np.int64).T[..., None, None]
    y, x = top + np.arange(shape[1])[:, None], left + np.arange(shape[2])
    y_inside, x_inside = y.clip(0, images.shape[1] - 1), x.clip(0, images.shape[2] - 1)
    pixels = images[np.arange(len(images))[:, None, None], y_inside, x_inside]
    is_inside = ((y == y_inside) & (x == x_inside))[..., None]
    glimpses: Array = np.where(is_inside, pixels, _noise(images, shape, kind).astype(np.float32))
    return glimpses


@ow.kernel("ExtractGlimpse")
def extract_glimpse(images: Array, size: Array, offsets: Array, **attrs: Any) -> Array:
    return _glimpses(images, size, offsets, True, attrs)


@ow.kernel("ExtractGlimpseV2")
def extract_glimpse_v2(images: Array, size: Array, offsets: Array, **attrs: Any) -> Array:
    return _glimpses(images, size, offsets, False, attrs)


@ow.shape_function("ExtractGlimpse", "ExtractGlimpseV2")
def glimpses_shape(images: Output, size: Output, offsets: Output) -> Shape:
    shape = with_rank(images, "input", 4)
    rows = shape[0], with_rank(offsets, "offsets", 2)[0]
    batch = merge_sizes(*rows, what="the rows of input and offsets")
    return (batch, *static_height_and_width(size, "size"), shape[3])


ow.not_differentiable("ExtractGlimpse")
