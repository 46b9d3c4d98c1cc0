"""Sums up a call's results in a few numbers, which are enough to tell a wrong one."""

import functools
import zlib

import numpy as np

from kernels.outcomes import TOLERANCES, to_array


def arrays(result):
    """Flattens a result. A sparse or ragged tensor of TensorFlow's counts as its parts."""
    if hasattr(result, "dense_shape") and not hasattr(result, "_fields"):
        return arrays([result.indices, result.values, result.dense_shape])
    if hasattr(result, "flat_values"):
        return arrays([*result.nested_row_splits, result.flat_values])
    if isinstance(result, list | tuple):
        return [array for item in result for array in arrays(item)]
    return [] if result is None else [to_array(result)]


@functools.cache
def _weights(count):
    return np.random.RandomState(0).uniform(0.5, 2, count)


def digest(array, with_values=True):
    """Gives the dtype and shape, a checksum of what is exact, and two weighted sums of floats."""
    heading = f"{array.dtype.name}{list(array.shape)}".replace(" ", "")
    if not with_values or not array.size:
        return [heading]
    if array.dtype.name not in TOLERANCES:
        return [heading, zlib.crc32(repr(array.tolist()).encode())]
    values = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64).ravel()
    values = values.view(np.float64)
    is_finite = np.isfinite(values)
    others = b"" if is_finite.all() else repr(np.where(is_finite, 0, values).tolist()).encode()
    weighted = np.where(is_finite, values, 0) / values.size * _weights(values.size)
    digits = 12 if TOLERANCES[array.dtype.name] < 1e-8 else 7
    total, scale = float(f"{weighted.sum():.{digits}g}"), float(f"{np.abs(weighted).sum():.2g}")
    return [heading, zlib.crc32(others), total, scale]


def agree(got, want, tolerance=0.0):
    """Compares two lists of digests. Where one has no values, only dtype and shape count."""
    if len(got) != len(want):
        return False
    for ours, theirs in zip(got, want, strict=True):
        exact = min(len(ours), len(theirs), 2)
        if ours[:exact] != theirs[:exact]:
            return False
        if len(ours) == len(theirs) == 4:
            allowed = max(TOLERANCES[ours[0].partition("[")[0]], tolerance)
            if abs(ours[2] - theirs[2]) > allowed * max(theirs[3], 0.1):
                return False
    return True
