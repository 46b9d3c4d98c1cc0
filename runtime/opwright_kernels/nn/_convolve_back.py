"""Computes the two transposes of a convolution, which are its gradients, on checked arguments."""

from __future__ import annotations

import numpy as np

from opwright import Array
from opwright_kernels.nn._convolve import convolve
from opwright_kernels.nn._patches import (
    axis_labels,
    grouped_matrices,
    grouped_patch_matrices,
    patch_blocks,
)
from opwright_kernels.nn._windows import Window

_MAX_PLANES = 8


def filter_gradient(x: Array, shape: tuple[int, ...], dy: Array, window: Window) -> Array:
    gradient = np.zeros(shape, x.dtype)
    if not (x.size and dy.size):
        return gradient
    groups = x.shape[-1] // shape[-2]
    total = grouped_matrices(gradient, groups)
    for block, patches in patch_blocks(x, window, shape[-1]):
        if _is_channelwise(shape, groups):
            places, cells, channel = axis_labels(len(window.slides))
            pairs = patches, [*places, *cells, channel], dy[block], [*places, channel]
            gradient[..., 0, :] += np.einsum(*pairs, [*cells, channel])
        else:
            matrices = grouped_patch_matrices(patches, groups)
            total += matrices.mT @ grouped_matrices(dy[block], groups)
    return gradient


def input_gradient(shape: tuple[int, ...], weights: Array, dy: Array, window: Window) -> Array:
    """Computes the gradient of a convolution's input, also called a transposed convolution."""
    if 0 in shape or not dy.size:
        return np.zeros(shape, dy.dtype)
    groups = shape[-1] // weights.shape[-2]
    if groups == 1 and shape[-1] <= _MAX_PLANES:
        return _scattered_to_planes(shape, weights, dy, window)
    # A plain convolution copies the filter, and multiplies it by margins, which must give zeros.
    back = _way_back(window, shape)
    if back and weights.size <= dy.size and np.isfinite(weights).all():
        return convolve(dy, _turned_round(weights, groups), back)
    return _scattered(shape, weights, dy, window, groups)


def _is_channelwise(filter_shape: tuple[int, ...], groups: int) -> bool:
    """Returns whether each of several groups has one channel in and one out."""
    return groups > 1 and filter_shape[-2:] == (1, groups)


def _scattered(
    shape: tuple[int, ...], weights: Array, dy: Array, window: Window, groups: int
) -> Array:
    """Adds up what each cell of the filter passes back."""
    gradient, dy = np.zeros(shape, dy.dtype), np.ascontiguousarray(dy)
    share = np.empty((*dy.shape[:-1], shape[-1]), dy.dtype)
    for cell, outputs, inputs in window.taps(shape):
        if _is_channelwise(weights.shape, groups):
            np.multiply(dy, weights[cell][0], out=share)
        else:
            transposed = grouped_matrices(weights[cell], groups).mT
            np.matmul(grouped_matrices(dy, groups), transposed, out=grouped_matrices(share, groups))
        gradient[inputs] += share[outputs]
    return gradient


def _scattered_to_planes(
    shape: tuple[int, ...], weights: Array, dy: Array, window: Window
) -> Array:
    """Adds up what each cell passes back for few channels, as an image has, with a plane each.

    One product then serves many cells of the filter, and the sums run along rows.
    """
    *_, channels, outputs = weights.shape
    planes, taps = np.zeros((channels, *shape[:-1]), dy.dtype), list(window.taps(shape))
    columns, count = np.ascontiguousarray(dy).reshape(-1, outputs).T, max(outputs // channels, 1)
    for start in range(0, len(taps), count):
        some = taps[start : start + count]
        shares = np.concatenate([weights[cell] for cell, _, _ in some]) @ columns
        shares = shares.reshape(len(some), channels, *dy.shape[:-1])
        for share, (_, sources, places) in zip(shares, some, strict=True):
            planes[:, *places] += share[:, *sources]
    return np.stack(list(planes), -1)


def _way_back(window: Window, shape: tuple[int, ...]) -> Window | None:
    """Returns the window whose convolution is the transpose of this one's, if that has no gaps."""
    slides = []
    for slide, length in zip(window.slides, shape[1:], strict=False):
        before, after = (slide.reach - 1 - margin for margin in slide.margins(length))
        if slide.stride > 1 or min(before, after) < 0:
            return None
        slides.append(slide._replace(padding=(before, after)))
    return Window(tuple(slides))


def _turned_round(weights: Array, groups: int) -> Array:
    """Flips the cells of a filter, and swaps each group's inputs with its outputs."""
    by_group = weights.reshape(*weights.shape[:-1], groups, -1).swapaxes(-1, -3)
    return np.flip(by_group.reshape(*by_group.shape[:-2], -1), tuple(range(weights.ndim - 2)))
