"""Computes 3x3 convolutions by Winograd's F(2x2, 3x3), with 16 products for 36.

Larger tiles are no faster, as they multiply the weights to be read, and are ten times less exact.
The transformed weights are kept, and take 16/9 of the filter's size.
"""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import as_strided

from opwright import Array
from opwright._doors.plans import Program, Step

# Below these, the transforms cost more than the products save.
_MIN_CHANNELS = 32
_MAX_NARROW = 2048  # Channels in times channels out.
_MIN_LENGTH = 10
_BLOCK_BYTES = 2**22  # Of transformed tiles at a time.
_MARGINS = {"SAME": 1, "VALID": 0}


def _in_both_axes(rows: list[list[float]]) -> Array:
    return np.kron(rows, rows).astype(np.float32)


_FROM_INPUT = _in_both_axes([[1, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]])
_FROM_FILTER = _in_both_axes([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]])
_TO_OUTPUT = _in_both_axes([[1, 1, 1, 0], [0, 1, -1, -1]])


def use_winograd(program: Program) -> None:
    """Rewrites float32 `Conv2D`s with a constant 3x3 filter, stride 1 and the channels last."""
    for step in program.steps:
        if step.type == "Conv2D" and step.is_plain and _suits(step):
            direct = step.function()
            step.tuned = _Winograd(direct, _MARGINS[step.bound.attrs["padding"]])


def _suits(step: Step) -> bool:
    attrs, weights = step.bound.attrs, step.inputs[1].constant
    if weights is None or weights.ndim != 4 or weights.dtype != np.float32:
        return False
    is_dense = attrs["strides"] == attrs.get("dilations") == (1, 1, 1, 1)
    is_simple = attrs["padding"] in _MARGINS and not attrs.get("explicit_paddings")
    channels, outputs = weights.shape[2:]
    is_wide = min(channels, outputs) >= _MIN_CHANNELS and channels * outputs > _MAX_NARROW
    fits = weights.shape[:2] == (3, 3) and is_wide
    return is_dense and is_simple and fits and attrs["data_format"] == "NHWC"


class _Winograd:
    def __init__(self, direct: Callable[..., Array], margin: int) -> None:
        self._direct = direct
        self._margin = margin
        self._filters: Array | None = None  # Made by the first input that is large enough.

    def __call__(self, x: Array, weights: Array) -> Array:
        fits = x.ndim == 4 and len(x) and x.shape[3] == weights.shape[2]
        if not fits or min(x.shape[1:3]) < _MIN_LENGTH:
            return self._direct(x, weights)
        if self._filters is None:
            self._filters = (_FROM_FILTER @ weights.reshape(9, -1)).reshape(16, *weights.shape[2:])
        y = _convolve(x, self._filters, self._margin)
        # The transforms would spread an infinity over its tile, and turn it into NaN.
        return y if np.isfinite(np.vdot(y, y)) else self._direct(x, weights)


def _convolve(x: Array, filters: Array, margin: int) -> Array:
    images, *lengths, channels = x.shape
    height, width = (length + 2 * margin - 2 for length in lengths)
    rows, columns = -(-height // 2), -(-width // 2)
    padded = np.zeros((images, 2 * rows + 2, 2 * columns + 2, channels), x.dtype)
    padded[:, margin : margin + lengths[0], margin : margin + lengths[1]] = x
    image, row, column, channel = padded.strides
    tiles = as_strided(
        padded,
        (4, 4, images, rows, columns, channels),
        (row, column, image, 2 * row, 2 * column, channel),
    )
    y = np.empty((images, rows, 2, columns, 2, filters.shape[2]), x.dtype)
    for block in _blocks(images, rows, tiles[:, :, 0, 0].nbytes):
        spectra = _FROM_INPUT @ tiles[:, :, *block].reshape(16, -1)
        products = spectra.reshape(16, -1, channels) @ filters
        target = y[block].transpose(2, 4, 0, 1, 3, 5)
        target[...] = (_TO_OUTPUT @ products.reshape(16, -1)).reshape(target.shape)
    return np.ascontiguousarray(y.reshape(images, 2 * rows, 2 * columns, -1)[:, :height, :width])


@functools.lru_cache(256)
def _blocks(images: int, rows: int, row_bytes: int) -> list[tuple[slice, slice]]:
    """Cuts the tiles into blocks, each of several images or of some rows of one."""
    row_step = max(_BLOCK_BYTES // row_bytes, 1)
    image_step = max(row_step // rows, 1)
    return [
        (slice(image, image + image_step), slice(row, row + row_step))
        for image in range(0, images, image_step)
        for row in range(0, rows, row_step)
    ]
