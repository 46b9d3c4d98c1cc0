"""Grouped convolution of any rank and its two transposes, on checked arguments.

The input is [batch, *space, channels] and the filter [*cells, channels of a group, outputs].
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import numpy as np

from opwright import Array
from opwright_kernels.nn._windows import Region, Window

_BLOCK_BYTES = 2**24  # Patches repeat the input once for each cell, so few are laid out at a time.
MAX_NARROW = 2048  # Channels in times channels out. Beyond it, one large product is faster.
_MIN_COLUMN_CHANNELS = 8
_MIN_COLUMN_LENGTH = 12
_COLUMN_LENGTH = 32  # Rows at a time, which stay in the cache.


def convolve(x: Array, weights: Array, window: Window) -> Array:
    if x.size and weights.shape[:-1] == (1, 1, x.shape[-1]) and window.is_pointwise:
        pixels = x[:, :: window.slides[0].stride, :: window.slides[1].stride]
        product: Array = pixels.reshape(-1, x.shape[-1]) @ weights[0, 0]
        return product.reshape(*pixels.shape[:-1], weights.shape[-1])
    y = np.empty((*window.output_shape(x.shape)[:-1], weights.shape[-1]), x.dtype)
    if not (x.size and y.size):
        return np.zeros_like(y)
    groups = x.shape[-1] // weights.shape[-2]
    if groups == 1 and _suits_columns(weights, window, y):
        _convolve_columns(x, weights, window, y)
        return y
    for block, patches in _blocks(x, window):
        if _is_channelwise(weights.shape, groups):
            _convolve_channels(patches, weights, y[block])
        else:
            np.matmul(
                _patch_matrices(patches, window, groups),
                _matrices(weights, groups),
                out=_matrices(y[block], groups),
            )
    return y


def filter_gradient(x: Array, shape: tuple[int, ...], dy: Array, window: Window) -> Array:
    gradient = np.zeros(shape, x.dtype)
    if not (x.size and dy.size):
        return gradient
    groups = x.shape[-1] // shape[-2]
    total = _matrices(gradient, groups)
    for block, patches in _blocks(x, window):
        if _is_channelwise(shape, groups):
            places, cells, channel = _axis_labels(len(window.slides))
            pairs = patches, [*places, *cells, channel], dy[block], [*places, channel]
            gradient[..., 0, :] += np.einsum(*pairs, [*cells, channel])
        else:
            total += _patch_matrices(patches, window, groups).mT @ _matrices(dy[block], groups)
    return gradient


def input_gradient(shape: tuple[int, ...], weights: Array, dy: Array, window: Window) -> Array:
    gradient = np.zeros(shape, dy.dtype)
    if not (gradient.size and dy.size):
        return gradient
    groups = shape[-1] // weights.shape[-2]
    if _is_channelwise(weights.shape, groups) and (back := _way_back(window, shape)):
        return convolve(dy, np.flip(weights, tuple(range(len(back.slides)))), back)
    dy = np.ascontiguousarray(dy)
    share = np.empty((*dy.shape[:-1], shape[-1]), dy.dtype)  # What one cell passes back.
    for cell, outputs, inputs in window.taps(shape):
        if _is_channelwise(weights.shape, groups):
            np.multiply(dy, weights[cell][0], out=share)
        else:
            transposed = _matrices(weights[cell], groups).mT
            np.matmul(_matrices(dy, groups), transposed, out=_matrices(share, groups))
        gradient[inputs] += share[outputs]
    return gradient


def _way_back(window: Window, shape: tuple[int, ...]) -> Window | None:
    """The window whose convolution is the transpose of this one's, if that needs no gaps."""
    slides = []
    for slide, length in zip(window.slides, shape[1:], strict=False):
        before, after = (slide.reach - 1 - margin for margin in slide.margins(length))
        if slide.stride > 1 or min(before, after) < 0:
            return None
        slides.append(slide._replace(padding=(before, after)))
    return Window(tuple(slides))


def _blocks(x: Array, window: Window) -> Iterator[tuple[Region, Array]]:
    """Contiguous blocks of the output with their patches: images, rows of one, or part of a row."""
    *places, channels = window.output_shape(x.shape)
    cells = math.prod(slide.size for slide in window.slides)
    room = _BLOCK_BYTES // (cells * channels * x.itemsize)
    if math.prod(places) <= room:
        yield (), window.patches(x)
        return
    batches, *cuts = (
        _slices(length, max(room // math.prod(places[axis + 1 :]), 1))
        for axis, length in enumerate(places)
    )
    for images in batches:
        patches = window.patches(x[images])
        for region in itertools.product(*cuts):
            yield (images, *region), patches[:, *region]


def _slices(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]


def _matrices(x: Array, groups: int) -> Array:
    """[..., channels] as [groups, everything else, channels of a group]; a view if contiguous."""
    return x.reshape(-1, groups, x.shape[-1] // groups).swapaxes(0, 1)


def _patch_matrices(patches: Array, window: Window, groups: int) -> Array:
    """[groups, places, cells and channels of a group]; no copy if the patches tile the input."""
    places = math.prod(patches.shape[: 1 + len(window.slides)])
    grouped = patches.reshape(*patches.shape[:-1], groups, -1)
    return np.ascontiguousarray(np.moveaxis(grouped, -2, 0)).reshape(groups, places, -1)


def _suits_columns(weights: Array, window: Window, y: Array) -> bool:
    if y.ndim != 4 or y.dtype.kind != "f" or window.slides[1].dilation != 1:
        return False
    channels, outputs = weights.shape[2:]
    is_narrow = channels >= _MIN_COLUMN_CHANNELS and channels * outputs <= MAX_NARROW
    return bool(is_narrow and min(y.shape[1:3]) >= _MIN_COLUMN_LENGTH)


def _convolve_columns(x: Array, weights: Array, window: Window, y: Array) -> None:
    """Lays out no patches, which with few channels takes longer than multiplying them.

    What one row of the filter meets on its way down a column is a matrix already, with gaps.
    """
    patches = window.patches(np.ascontiguousarray(x))
    patches = patches.reshape(*patches.shape[:4], -1).transpose(0, 3, 2, 1, 4)
    first, *others = np.ascontiguousarray(weights).reshape(len(weights), -1, y.shape[-1])
    for image, rows in itertools.product(range(len(y)), _slices(y.shape[1], _COLUMN_LENGTH)):
        columns, total = patches[image, :, :, rows], y[image, rows].swapaxes(0, 1)
        np.matmul(columns[0], first, out=total)
        share = np.empty_like(total)
        for matrices, row in zip(columns[1:], others, strict=True):
            total += np.matmul(matrices, row, out=share)


def _is_channelwise(filter_shape: tuple[int, ...], groups: int) -> bool:
    """Whether each group is one channel in and one out, which leaves BLAS nothing to gain."""
    return groups > 1 and filter_shape[-2:] == (1, groups)


def _axis_labels(rank: int) -> tuple[range, range, int]:
    """Labels for np.einsum of the axes of patches: batch and places, cells, channels."""
    return range(rank + 1), range(rank + 1, 2 * rank + 1), 2 * rank + 1


def _convolve_channels(patches: Array, weights: Array, y: Array) -> None:
    rank = y.ndim - 2
    places, cells, channel = _axis_labels(rank)
    weights = weights[..., 0, :]
    if patches.strides[rank] == y.shape[-1] * patches.strides[-1]:
        # A row of places lies in one piece. Taken as channels, it makes the inner loop a long one.
        patches = np.moveaxis(patches, rank, -2)
        patches = patches.reshape(*patches.shape[:-2], -1)
        weights = np.tile(weights, y.shape[-2])
        y, places = y.reshape(*y.shape[:-2], -1), places[:-1]
    labels = [*places, *cells, channel]
    np.einsum(patches, labels, weights, [*cells, channel], [*places, channel], out=y)
