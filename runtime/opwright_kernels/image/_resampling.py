"""The weights with which each way of resizing mixes the pixels along one axis.

Positions are computed in float32, in TensorFlow's order: that decides which pixel is the nearest.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright import Array
from opwright_kernels.image._images import rounded
from opwright_kernels.support.checks import require

_CUBIC_STEPS = 1024  # TensorFlow looks bicubic weights up in a table with this many rows a pixel.


class Mix(NamedTuple):
    """Holds weights by which output `i` is the sum of `weights[k, i] * input[sources[k, i]]`.

    Each row of `sources` is sorted.
    """

    sources: Array
    weights: Array

    def apply(self, x: Array, axis: int) -> Array:
        """Resamples an axis, into float32."""
        total: Any = None
        for sources, weights in zip(*self, strict=True):
            term = x.take(sources, axis).astype(np.float32, copy=False)
            term *= _lined_up(weights, x, axis)
            total = term if total is None else np.add(total, term, out=total)
        return np.asarray(total)

    def apply_transposed(self, dy: Array, axis: int, length: int) -> Array:
        total = np.zeros((*dy.shape[:axis], length, *dy.shape[axis + 1 :]), dy.dtype)
        for sources, weights in zip(*self, strict=True):
            targets, starts = np.unique(sources, return_index=True)
            terms = dy * _lined_up(weights, dy, axis)
            total[(slice(None),) * axis + (targets,)] += np.add.reduceat(
                terms, starts, axis, dy.dtype
            )
        return total


def _lined_up(weights: Array, x: Array, axis: int) -> Array:
    """Shapes weights to broadcast along an axis. Those of the width repeat, for longer loops."""
    return weights[:, None, None] if axis == 1 else weights[:, None].repeat(x.shape[-1], 1)


def _mix(sources: Array, weights: Array, length: int) -> Mix:
    return Mix(sources.clip(0, length - 1).astype(np.intp), weights.astype(np.float32))


def _counting(start: int, stop: int) -> Array:
    return np.arange(start, stop, dtype=np.float32)


def _step(length: int, count: int, align_corners: bool, half_pixel_centers: bool) -> np.float32:
    """Returns how many input pixels lie between two output pixels."""
    both = align_corners and half_pixel_centers
    require(not both, "align_corners and half_pixel_centers cannot both be true")
    ends = int(align_corners and count > 1)
    return np.float32(length - ends) / np.float32(count - ends)


def _positions(length: int, count: int, align_corners: bool, half_pixel_centers: bool) -> Array:
    step, half = _step(length, count, align_corners, half_pixel_centers), half_pixel_centers / 2
    return (_counting(0, count) + half) * step - half


def nearest(length: int, count: int, align_corners: bool, half_pixel_centers: bool) -> Mix:
    step = _step(length, count, align_corners, half_pixel_centers)
    positions = (_counting(0, count) + half_pixel_centers / 2) * step
    sources = (rounded if align_corners else np.floor)(positions)
    return Mix(sources.clip(0, length - 1).astype(np.intp)[None], np.ones((1, count), bool))


def linear(length: int, count: int, align_corners: bool, half_pixel_centers: bool) -> Mix:
    positions = _positions(length, count, align_corners, half_pixel_centers)
    below = np.floor(positions)
    share = positions - below
    return _mix(np.stack([below, np.ceil(positions)]), np.stack([1 - share, share]), length)


def cubic(length: int, count: int, align_corners: bool, half_pixel_centers: bool) -> Mix:
    positions = _positions(length, count, align_corners, half_pixel_centers)
    below, offsets = np.floor(positions), _counting(-1, 3)[:, None]
    distances = abs(np.rint((positions - below) * _CUBIC_STEPS) / _CUBIC_STEPS - offsets)
    sources = below + offsets
    if not half_pixel_centers:
        return _mix(sources, _cubic_spline(distances, 0, 0.75), length)
    return _renormalized(sources, _cubic_spline(distances, 0, 0.5), length)


def area(length: int, count: int, align_corners: bool, half_pixel_centers: bool) -> Mix:
    step = _step(length, count, align_corners and length > 1, half_pixel_centers)
    starts, stops = _counting(0, count) * step, _counting(1, count + 1) * step
    # Spare terms share the last pixel's weight: a weight of 0 would let in a NaN from beyond it.
    last = np.ceil(stops) - 1
    sources = np.minimum(np.floor(starts) + _counting(0, math.ceil(step) + 1)[:, None], last)
    repeats = np.where(sources == last, (sources == last).sum(0), 1)
    shared = np.minimum(sources + 1, stops) - np.maximum(sources, starts)
    return _mix(sources, shared / step / repeats, length)


def _renormalized(sources: Array, weights: Array, length: int) -> Mix:
    """Drops the sources outside the image, and lets the others make up for them."""
    weights = np.where((sources >= 0) & (sources < length), weights, 0)
    total = weights.sum(0)
    return _mix(sources, np.where(total == 0, 0, weights / total), length)


def _cubic_spline(x: Array, b: float, c: float) -> Array:
    """Evaluates the two-parameter spline of Mitchell and Netravali (1988) at distances x."""
    x = x.astype(np.float64)
    near = np.polyval([12 - 9 * b - 6 * c, 12 * b + 6 * c - 18, 0, 6 - 2 * b], x)
    far = np.polyval([-b - 6 * c, 6 * b + 30 * c, -12 * b - 48 * c, 8 * b + 24 * c], x)
    return np.select([x < 1, x < 2], [near, far]) / 6


def _lanczos(radius: int) -> tuple[float, Callable[[Array], Any]]:
    return radius, lambda x: np.where(x > radius, 0, np.sinc(x) * np.sinc(x / radius))


# Each filter's radius, and its weight as a function of distance.
_FILTERS: dict[str, tuple[float, Callable[[Array], Any]]] = {
    "lanczos1": _lanczos(1),
    "lanczos3": _lanczos(3),
    "lanczos5": _lanczos(5),
    "gaussian": (1.5, lambda x: np.where(x < 1.5, np.exp(-2 * x * x), 0)),
    "box": (1, lambda x: np.heaviside(0.5 - x, 0.5)),
    "triangle": (1, lambda x: np.maximum(1 - x, 0)),
    "keyscubic": (2, lambda x: _cubic_spline(x, 0, 0.5)),
    "mitchellcubic": (2, lambda x: _cubic_spline(x, 1 / 3, 1 / 3)),
}


def filtered(
    length: int, count: int, scale: np.float32, shift: np.float32, name: str, antialias: bool
) -> Mix:
    require(name.lower() in _FILTERS, f"kernel_type is {name!r}, not one of {', '.join(_FILTERS)}")
    radius, weigh = _FILTERS[name.lower()]
    step = 1 / scale
    stretch = np.maximum(step if antialias else 0, np.float32(1))
    centers = (_counting(0, count) + 0.5) * step - step * shift
    first = np.ceil(centers - radius * stretch - 0.5).clip(0, length - 1)
    sources = first + _counting(0, int(min(2 * np.ceil(radius * stretch) + 1, length)))[:, None]
    weights = weigh(abs((sources + 0.5 - centers) * (1 / stretch)))
    return _renormalized(sources, np.where((centers < 0) | (centers > length), 0, weights), length)
