"""What the quantization ops share: ranges that hold for a whole tensor or for each slice."""

import numpy as np

from opwright import Array, Shape
from opwright_kernels.support.checks import Shaped, require, require_min_rank
from opwright_kernels.support.shapes import merge


def range_shape(x: Shaped, axis: int, **ends: Shaped) -> Shape:
    """Returns the shape of the ends of a range: a scalar for the axis -1, and else a vector."""
    require(axis >= -1, f"axis is {axis}, but must be -1 or an axis counted from the front")
    require_min_rank(x, "input", axis + 1)
    wanted = () if axis == -1 else (None if x.shape is None else x.shape[axis],)
    what = f"the shape that axis {axis} calls for and those of {' and '.join(ends)}"
    return merge(wanted, *(end.shape for end in ends.values()), what=what)


def spread(x: Array, axis: int, **ends: Array) -> list[Array]:
    """Returns the ends of a range, checked and shaped to broadcast against x."""
    range_shape(x, axis, **ends)
    after = () if axis == -1 else (1,) * (x.ndim - axis - 1)
    return [end.reshape(end.shape + after) for end in ends.values()]


def round_half_away(x: Array) -> Array:
    """Rounds as C's `round` does. Adding a half first would be wrong just below one."""
    whole = np.trunc(x)
    return np.asarray(whole + np.trunc((x - whole) * 2))


def reach(limit: float, end: Array) -> Array:
    """Returns the factor that takes an end of a range to the integer limit on its side of 0."""
    bound = end.dtype.type(limit)
    largest = np.nextafter(end.dtype.type(np.inf), end.dtype.type(0))
    factor: Array = np.where(bound * end > 0, bound / end, largest)
    return factor
