"""Computes digamma in float32. Near its roots, SciPy's takes microseconds for each element."""

import numpy as np

from opwright import Array
from opwright_kernels.math._elementwise import selected
from opwright_kernels.support.blocks import blockwise

_SHIFT = 6  # From here on, the asymptotic series is right to 1e-11.
_SERIES = [1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12, 0]  # B(2k) / 2k, for powers of 1 / x**2.


@blockwise
def digamma(x: Array) -> Array:
    """Computes digamma by Abramowitz and Stegun's 6.3.5, 6.3.7 and 6.3.18.

    Poles below 0 are infinite.
    """
    wide = x.astype(np.float64)
    positive = abs(wide) + (x < 0)
    shifted = positive + _SHIFT
    y: Array = np.log(shifted) - 0.5 / shifted - np.polyval(_SERIES, 1 / (shifted * shifted))
    for step in range(_SHIFT):
        y -= 1 / (positive + step)
    reflection = np.pi / np.tan(np.pi * (wide - np.rint(wide)))
    return selected(x < 0, y - reflection, y).astype(np.float32)
