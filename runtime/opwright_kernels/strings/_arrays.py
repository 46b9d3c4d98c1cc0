"""Arrays of strings: object arrays of bytes, which NumPy's own string functions do not take."""

from collections.abc import Callable, Iterable, Sized
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from opwright import Array


def as_bytes(attr: str) -> bytes:
    """Returns the bytes that a string attr stands for."""
    return attr.encode("utf-8", "surrogateescape")


def strings(items: Iterable[bytes]) -> Array:
    return np.fromiter(items, object)


def each(function: Callable[[Any], Any], x: Array, dtype: DTypeLike = object) -> Array:
    """Returns the function of every element, in the same shape."""
    return np.fromiter(map(function, x.ravel().tolist()), dtype, x.size).reshape(x.shape)


def lengths(items: Iterable[Sized]) -> Array:
    return np.fromiter(map(len, items), np.int64)
