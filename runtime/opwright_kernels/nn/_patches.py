"""Lays out the patches of a convolution's input as matrices, a block at a time.

Patches repeat the input once for each cell of the filter. Blocks bound their memory, and are still
in the processor's cache when they are multiplied.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from opwright import Array
from opwright_kernels.nn._windows import Region, Window

_CACHED_BYTES = 2**20
_MAX_BYTES = 2**24
_MIN_RUN = 8  # NumPy copies fewer adjacent elements than this slowly.


def block_size(item_bytes: int, outputs: int = 0) -> int:
    """Returns how many items, such as patches, to take at a time.

    BLAS repacks the filter for each block, so one with many `outputs` needs larger blocks.
    """
    wanted = max(_CACHED_BYTES // item_bytes, 8 * outputs)
    return max(min(wanted, _MAX_BYTES // item_bytes), 1)


def regions(shape: Sequence[int], size: int) -> Iterable[Region]:
    """Cuts a shape into contiguous regions of at most `size` elements, in their order."""
    if math.prod(shape) <= size:
        return [(slice(None),) * len(shape)]
    cuts = []
    for axis, length in enumerate(shape):
        most = max(size // math.prod(shape[axis + 1 :]), 1)
        step = math.ceil(length / math.ceil(length / most))
        cuts.append([slice(at, at + step) for at in range(0, length, step)])
    return itertools.product(*cuts)


def patch_blocks(x: Array, window: Window, outputs: int) -> Iterator[tuple[Region, Array]]:
    """Yields contiguous regions of the output, each with a view of its patches."""
    *places, channels = window.output_shape(x.shape)
    size = block_size(window.cells * channels * x.itemsize, outputs)
    for (images,) in regions(places[:1], size // math.prod(places[1:])):
        patches = window.patches(x[images])  # Padding copies, so it takes few images at a time.
        for region in regions(places[1:], size):
            yield (images, *region), patches[:, *region]


def patch_matrix(patches: Array) -> Array:
    """Returns a matrix with a row for each patch. It is a view if the patches tile the input."""
    place_axes = patches.ndim // 2
    places = math.prod(patches.shape[:place_axes])
    if patches.shape[-2] * patches.shape[-1] < _MIN_RUN and not patches.flags.c_contiguous:
        order = *range(place_axes, patches.ndim), *range(place_axes)
        return np.ascontiguousarray(patches.transpose(order)).reshape(-1, places).T
    return np.ascontiguousarray(patches).reshape(places, -1)


def grouped_patch_matrices(patches: Array, groups: int) -> Array:
    """Returns a stack with the patch matrix of each group of channels."""
    if groups == 1:
        return patch_matrix(patches)[None]
    places = math.prod(patches.shape[: patches.ndim // 2])
    grouped = patches.reshape(*patches.shape[:-1], groups, -1)
    return np.ascontiguousarray(np.moveaxis(grouped, -2, 0)).reshape(groups, places, -1)


def grouped_matrices(x: Array, groups: int) -> Array:
    """Reshapes [..., channels] to [groups, the rest, channels of a group], as a view if it can."""
    return x.reshape(-1, groups, x.shape[-1] // groups).swapaxes(0, 1)


def axis_labels(rank: int) -> tuple[range, range, int]:
    """Returns labels for np.einsum of the axes of patches: batch and places, cells, channels."""
    return range(rank + 1), range(rank + 1, 2 * rank + 1), 2 * rank + 1
