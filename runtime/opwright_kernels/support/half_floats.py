"""Conversions to and from float16, with the bits that `astype` gives.

NumPy's branch for each element: they take three times as long among zeros, as after a ReLU, and
thirty times as long for results that are subnormal, as small gradients are.
"""

import functools
from typing import Any

import numpy as np

from opwright import Array
from opwright_kernels.support.blocks import blockwise, row_blocks

_MANY = 2**13  # Fewer elements are not worth more than one call.
_EXPONENT = 0xFF << 23
_LOST_BITS = 13
_LEAST_NORMAL = 127 - 14  # That exponent of float16, as a float32 holds it.


def converted(x: Array, dtype: np.dtype[Any]) -> Array:
    """Does what `x.astype(dtype)` does, with no needless copy."""
    if x.size >= _MANY and (convert := _CONVERSIONS.get((x.dtype.type, dtype.type))):
        return np.asarray(convert(x))
    return x.astype(dtype, copy=False)


def rounded_to_half(x: Array) -> Array:
    """Returns a new float32 array that equals `x.astype(np.float16)`."""
    if x.size < _MANY:
        return x.astype(np.float16).astype(np.float32)
    flat = x.ravel()
    result = np.empty_like(flat)
    for block in row_blocks(flat.size, 1):
        _round(flat[block], result[block])
    return result.reshape(x.shape)


def _round(x: Array, out: Array) -> None:
    spacing = (x.view(np.int32) & _EXPONENT).view(np.float32)  # So far, a power of two below x.
    if spacing.max() >= 2**15:  # It may overflow, or be NaN.
        out[...] = x.astype(np.float16)
        return
    spacing.clip(2**-14, np.inf, spacing)  # Subnormal numbers are evenly spaced.
    spacing *= 2**-10
    np.rint(np.divide(x, spacing, out), out)
    out *= spacing


@functools.cache
def _every_half() -> Array:
    return np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


@blockwise
def _to_single(x: Array) -> Array:
    return _every_half().take(x.view(np.uint16), mode="wrap")  # This mode checks no bounds.


@blockwise
def _to_half(x: Array) -> Array:
    magnitude = abs(x)
    if not magnitude.max() <= np.finfo(np.float16).max:
        return x.astype(np.float16)
    # Adding a power of two that is 13 bits larger rounds, and leaves the digits in the low bits.
    power = magnitude.view(np.int32) & _EXPONENT
    np.maximum(power, _LEAST_NORMAL << 23, out=power)
    magnitude += (power + (_LOST_BITS << 23)).view(np.float32)
    bits: Array = (power >> _LOST_BITS) - (_LEAST_NORMAL << 10)
    bits += magnitude.view(np.int32)
    bits |= x.view(np.int32) >> 16 & 0x8000
    return bits.astype(np.uint16).view(np.float16)


_CONVERSIONS = {(np.float16, np.float32): _to_single, (np.float32, np.float16): _to_half}
