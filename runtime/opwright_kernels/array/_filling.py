"""Arrays that are filled or bordered with one value, for every dtype."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright import Array

# Up to here elements are written out, as BLAS and other consumers are fastest on plain memory.
_MAX_WRITTEN = 2**26


def zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Returns a new, writable array of zeros or of empty strings."""
    return np.full(shape, b"", dtype) if dtype.hasobject else np.zeros(shape, dtype)


def filled(shape: tuple[int, ...], value: Array) -> Array:
    """Repeats a scalar to a shape. A huge result is a view that takes no memory."""
    if math.prod(shape) > _MAX_WRITTEN:
        return np.broadcast_to(value, shape)
    result = np.empty(shape, value.dtype)
    result[...] = value
    return result


def padded(x: Array, widths: Sequence[Sequence[int]], value: Array | None = None) -> Array:
    """Pads an array with a constant. It is quicker to call than `np.pad`, and right for strings."""
    if not any(map(any, widths)):
        return x
    axes = list(zip(x.shape, widths, strict=True))
    shape = tuple(size + sum(pair) for size, pair in axes)
    result = zeros(shape, x.dtype) if value is None else np.full(shape, value, x.dtype)
    result[tuple(slice(before, before + size) for size, (before, _) in axes)] = x
    return result
