"""Arrays of strings: object arrays of bytes, which NumPy's own string functions do not take."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from opwright import Array
from opwright_kernels.support.checks import require, require_rank


def as_bytes(attr: str) -> bytes:
    """The bytes that a string attr stands for."""
    return attr.encode("utf-8", "surrogateescape")


def strings(items: Iterable[bytes]) -> Array:
    return np.fromiter(items, object)


def each(function: Callable[[Any], Any], x: Array, dtype: DTypeLike = object) -> Array:
    """The function of every element, in the same shape."""
    return np.fromiter(map(function, x.ravel().tolist()), dtype, x.size).reshape(x.shape)


def splits_of(lengths: Iterable[int], dtype: DTypeLike = np.int64) -> Array:
    """Where each of consecutive rows starts, and where the last one ends."""
    return np.cumsum([0, *lengths], dtype=dtype)


def require_splits(splits: Array, size: int, name: str) -> None:
    require_rank(splits, name, 1)
    require(splits.size and splits[0] == 0, f"{name} must start with 0")
    require(splits[-1] == size, f"{name} must end with {size}, the number of values")
    require((splits[:-1] <= splits[1:]).all(), f"{name} must be sorted")
