"""Multiplies a few rows by a wide matrix, one panel of its columns at a time.

OpenBLAS repacks both operands of a large product, which for few rows takes several times as long as
multiplying them. It does not repack those of a small one.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from opwright import Array

SMALL_PRODUCT = 10**6
"""Up to this many multiplications, OpenBLAS has routines that repack nothing."""

_WIDTH = 64
_MAX_ROWS = 32
_MAX_WEIGHTS = 2**22  # A larger matrix comes from memory, which several threads read faster.


def suits_panels(rows: int, inner: int, columns: int) -> bool:
    is_large = rows * inner * _WIDTH <= SMALL_PRODUCT < rows * inner * columns
    return 1 < rows <= _MAX_ROWS and is_large and inner * columns <= _MAX_WEIGHTS


def by_panels(weights: Array, *, packs: bool) -> Callable[[Array], Array]:
    """Returns a function that multiplies by `weights`. Packing them pays if it is called often."""
    inner, columns = weights.shape
    end = columns - columns % _WIDTH
    panels, rest = weights[:, :end].reshape(inner, -1, _WIDTH).swapaxes(0, 1), weights[:, end:]
    if packs:
        panels = np.ascontiguousarray(panels)

    def multiply(x: Array) -> Array:
        y = np.empty((len(x), columns), x.dtype)
        np.matmul(x, panels, out=y[:, :end].reshape(len(x), -1, _WIDTH).swapaxes(0, 1))
        if end < columns:
            np.matmul(x, rest, out=y[:, end:])
        return y

    return multiply
