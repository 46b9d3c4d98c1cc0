"""Computes a grouped convolution of any rank, on checked arguments.

The input is [batch, *space, channels] and the filter [*cells, channels of a group, outputs].
"""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright import Array
from opwright_kernels.math._panels import SMALL_PRODUCT
from opwright_kernels.nn._depthwise import convolve_channels
from opwright_kernels.nn._patches import (
    block_size,
    grouped_matrices,
    grouped_patch_matrices,
    patch_blocks,
    patch_matrix,
    regions,
)
from opwright_kernels.nn._windows import Window

_SMALL_ROWS = 12  # OpenBLAS's small products are fastest for multiples of this many rows.
_MAX_SMALL_OUTPUTS = 64
_MAX_COLUMN_OUTPUTS = 32
_MIN_COLUMN_RUN = 24
_MAX_COLUMN_LENGTH = 64
_MAX_THIN_GROUP = 8


def convolve(x: Array, weights: Array, window: Window) -> Array:
    shape = (*window.output_shape(x.shape)[:-1], weights.shape[-1])
    if not x.size or 0 in shape:
        return np.zeros(shape, x.dtype)
    y = np.empty(shape, x.dtype)
    groups, outputs = x.shape[-1] // weights.shape[-2], shape[-1]
    if groups > 1:
        _convolve_groups(x, weights, window, y, groups)
    elif window.is_pointwise:
        pixels = x[:, *[slice(None, None, slide.stride) for slide in window.slides]]
        _multiply(pixels.reshape(-1, x.shape[-1]), weights.reshape(-1, outputs), y)
    elif _suits_columns(weights, window, y):
        _convolve_columns(x, weights, window, y)
    else:
        matrix = np.ascontiguousarray(weights).reshape(-1, outputs)
        for block, patches in patch_blocks(x, window, outputs):
            _multiply(patch_matrix(patches), matrix, y[block])
    return y


def _multiply(rows: Array, matrix: Array, y: Array) -> None:
    """Writes `rows @ matrix` to the contiguous `y`. A narrow product is faster in small pieces."""
    outputs = matrix.shape[1]
    y, step = y.reshape(-1, outputs), SMALL_PRODUCT // matrix.size // _SMALL_ROWS * _SMALL_ROWS
    if outputs <= _MAX_SMALL_OUTPUTS and 0 < step < len(rows) and rows.flags.c_contiguous:
        end = len(rows) - len(rows) % step
        pieces = rows[:end].reshape(-1, step, len(matrix))
        np.matmul(pieces, matrix, out=y[:end].reshape(-1, step, outputs))
        rows, y = rows[end:], y[end:]
    np.matmul(rows, matrix, out=y)


def _suits_columns(weights: Array, window: Window, y: Array) -> bool:
    if y.ndim < 4 or y.dtype.kind != "f" or window.slides[-1].dilation != 1:
        return False
    cells, channels, outputs = weights.shape[-3:]
    is_narrow = cells * channels >= _MIN_COLUMN_RUN and outputs <= _MAX_COLUMN_OUTPUTS
    return bool(is_narrow and min(y.shape[-3:-1]) >= _SMALL_ROWS)


def _convolve_columns(x: Array, weights: Array, window: Window, y: Array) -> None:
    """Multiplies without laying out patches, which for few outputs takes longer than the product.

    What one row of the filter meets on its way down a column is a matrix already, with gaps.
    """
    rank, outputs = len(window.slides), y.shape[-1]
    matrices = np.ascontiguousarray(weights).reshape(*weights.shape[: rank - 1], -1, outputs)
    (first, matrix), *others = ((cell, matrices[cell]) for cell in np.ndindex(matrices.shape[:-2]))
    length = min(max(SMALL_PRODUCT // matrix.size, _SMALL_ROWS), _MAX_COLUMN_LENGTH, y.shape[-3])
    count = block_size(4 * length * outputs * y.itemsize)  # Two sums share the cache with `x`.
    for (images,) in regions(x.shape[:1], block_size(x[0].nbytes)):
        patches = window.patches(np.ascontiguousarray(x[images]))
        patches = patches.reshape(*patches.shape[:-2], -1).swapaxes(rank - 1, rank)
        columns = y[images].swapaxes(rank - 1, rank)
        for (rows,) in regions(y.shape[-3:-2], length):
            for region in regions(columns.shape[:rank], count):
                block, total = patches[*region, rows], columns[*region, rows]
                np.matmul(block[..., *first, :], matrix, out=total)
                share = np.empty_like(total)
                for cell, other in others:
                    total += np.matmul(block[..., *cell, :], other, out=share)


def _convolve_groups(x: Array, weights: Array, window: Window, y: Array, groups: int) -> None:
    if weights.shape[-2:] == (1, groups):
        convolve_channels(x, weights[..., 0, :], window, y)
    elif weights.shape[-2] <= _MAX_THIN_GROUP:
        _convolve_thin_groups(x, weights, window, y, groups)
    else:
        matrices = grouped_matrices(weights, groups)
        for block, patches in patch_blocks(x, window, y.shape[-1] // groups):
            target = grouped_matrices(y[block], groups)
            np.matmul(grouped_patch_matrices(patches, groups), matrices, out=target)


def _convolve_thin_groups(x: Array, weights: Array, window: Window, y: Array, groups: int) -> None:
    """Lays out patches with the channels first, since a group's few channels are slow to copy."""
    rank, outputs = len(window.slides), y.shape[-1] // groups
    by_group = weights.reshape(window.cells, -1, groups, outputs).transpose(2, 3, 1, 0)
    matrices = np.ascontiguousarray(by_group).reshape(groups, outputs, -1)
    order = 0, *range(rank + 1, 2 * rank + 1), *range(1, rank + 1)
    size = block_size(window.cells * x.shape[-1] * x.itemsize)
    for image, result in zip(x, y, strict=True):
        planes = np.ascontiguousarray(np.moveaxis(image, -1, 0))
        patches: Any = window.patches(planes[..., None])[..., 0].transpose(order)
        for region in regions(result.shape[:-1], size):
            columns = np.ascontiguousarray(patches[..., *region])
            product = matrices @ columns.reshape(groups, matrices.shape[-1], -1)
            result[region].reshape(-1, y.shape[-1])[...] = product.reshape(y.shape[-1], -1).T
