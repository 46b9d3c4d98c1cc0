"""Convolves each channel by itself, for which BLAS has no routine."""

from __future__ import annotations

import math

import numpy as np

from opwright import Array
from opwright_kernels.nn._patches import axis_labels, block_size, regions
from opwright_kernels.nn._windows import Window

_RUN = 8192  # Elements that einsum's inner loop should take.
_MAX_GATHERED = 64  # Up to this many channels, it pays to copy strided places together.


def convolve_channels(x: Array, weights: Array, window: Window, y: Array) -> None:
    """Convolves each channel with its own filter, into `y`. The filter is [*cells, channels].

    Adjacent places are taken together as more channels, so that einsum's inner loop is long.
    """
    rank, (width, channels) = y.ndim - 2, y.shape[-2:]
    places, cells, channel = axis_labels(rank)
    is_adjacent = window.slides[-1].stride == 1
    gathers = not is_adjacent and channels <= _MAX_GATHERED
    most = max(_RUN // channels, 1) if is_adjacent or gathers else 1
    step = math.ceil(width / math.ceil(width / most))
    weights, end = np.tile(weights, step), width - width % step
    row_count = block_size(window.cells * width * channels * x.itemsize) if gathers else y.size
    for (images,) in regions(x.shape[:1], block_size(x[0].nbytes)):
        patches = np.moveaxis(window.patches(np.ascontiguousarray(x[images])), rank, -2)
        result = y[images]
        for start, stop in [(0, end), (end, width)] if end < width else [(0, end)]:
            run = min(step, stop - start) * channels
            part, target = patches[..., start:stop, :], result[..., start:stop, :]
            for rows in regions(result.shape[:rank], row_count):
                np.einsum(
                    part[rows].reshape(*part[rows].shape[:-2], -1, run),
                    [*places[:-1], *cells, places[-1], channel],
                    weights[..., :run],
                    [*cells, channel],
                    [*places, channel],
                    out=target[rows].reshape(*target[rows].shape[:-2], -1, run),
                )
