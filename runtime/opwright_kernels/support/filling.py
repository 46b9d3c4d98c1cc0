"""Arrays of one value, for every dtype."""

import math
from typing import Any

import numpy as np

from opwright import Array

# Up to here elements are written out, as BLAS and other consumers are fastest on plain memory.
_MAX_WRITTEN = 2**26


def zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """A new, writable array of zeros or of empty strings."""
    return np.full(shape, b"", dtype) if dtype.hasobject else np.zeros(shape, dtype)


def filled(shape: tuple[int, ...], value: Array) -> Array:
    """A scalar repeated to a shape; if that is huge, as a view that takes no memory."""
    if math.prod(shape) > _MAX_WRITTEN:
        return np.broadcast_to(value, shape)
    result = np.empty(shape, value.dtype)
    result[...] = value
    return result
