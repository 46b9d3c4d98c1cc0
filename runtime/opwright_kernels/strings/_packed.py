"""Strings side by side in one buffer, where NumPy can reach their bytes."""

from collections.abc import Callable

import numpy as np

from opwright import Array
from opwright_kernels.strings._arrays import lengths

_BLOCK = 2**13  # Strings whose states fit in the processor's cache together.


class PackedStrings:
    """Holds strings in one buffer, each with a zero byte after it.

    Attributes:
        starts: Where each string starts.
        lengths: The number of bytes of each.
        words: For each position, the 64-bit word that starts there. The words overlap.
    """

    def __init__(self, texts: list[bytes]) -> None:
        buffer = b"\0".join([*texts, bytes(7)])
        is_zero = np.frombuffer(buffer, np.uint8)[:-7] == 0
        # Finding the separators is quicker than asking each string for its length.
        has_no_other_zero = np.count_nonzero(is_zero) == len(texts)
        ends = np.flatnonzero(is_zero) if has_no_other_zero else (lengths(texts) + 1).cumsum() - 1
        self.starts = np.concatenate([[0], ends + 1])[:-1]
        self.lengths = ends - self.starts
        self.words: Array = np.ndarray(len(is_zero), "<u8", buffer, strides=(1,))


def hash_each(function: Callable[[PackedStrings], Array], x: Array) -> Array:
    """Hashes every string, keeping the shape, with a function that takes many at once."""
    flat, hashes = x.ravel(), np.empty(x.size, np.uint64)
    for start in range(0, x.size, _BLOCK):
        block = slice(start, start + _BLOCK)
        hashes[block] = function(PackedStrings(flat[block].tolist()))
    return hashes.reshape(x.shape)
