"""Facts about NumPy dtypes that also hold for ml_dtypes', whose `kind` says nothing."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright import Array, as_dtype
from opwright_kernels.support.half_floats import converted

FLOAT32 = np.dtype(np.float32)


@functools.cache
def is_narrow_float(dtype: np.dtype[Any]) -> bool:
    """Tells whether a dtype is float16, bfloat16 or a smaller float."""
    return dtype.itemsize <= 2 and as_dtype(dtype).kind == "float"


def widened(x: Array) -> Array:
    """Returns narrow floats as float32, in which NumPy is both faster and more exact."""
    return converted(x, FLOAT32) if x.itemsize <= 2 and is_narrow_float(x.dtype) else x


def in_float32(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Lets a kernel see narrow float inputs as float32, and narrows its float32 outputs again."""

    def run(*inputs: Array, **attrs: Any) -> Any:
        for x in inputs:
            if x.itemsize <= 2 and is_narrow_float(x.dtype):
                return _narrowed(kernel(*map(widened, inputs), **attrs), x.dtype)
        return kernel(*inputs, **attrs)

    # The runtime reads from the signature which attrs to pass; a ufunc takes none.
    if isinstance(kernel, np.ufunc):
        return lambda *inputs: run(*inputs)
    return functools.wraps(kernel)(run)


def _narrowed(result: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(result, tuple):
        return tuple(_narrowed(item, dtype) for item in result)
    return converted(result, dtype) if result.dtype == np.float32 else result


def extremes(x: Array) -> tuple[Any, Any]:
    """Returns the lowest and the highest value of an array's dtype; for floats, the infinities."""
    if x.dtype.kind in "iu":
        return np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    return (False, True) if x.dtype.kind == "b" else (-np.inf, np.inf)


def finite_extremes(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    """Returns the lowest and the highest finite value of a real dtype."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    highest = np.nextafter(np.array(np.inf, dtype), np.array(0, dtype))
    return -highest, highest


def from_parts(real: Array, imag: Array, dtype: Any) -> Array:
    """Builds complex numbers.

    In `real + 1j * imag`, an infinite `imag` would spoil the real part.
    """
    result = np.empty(np.broadcast_shapes(real.shape, imag.shape), dtype)
    result.real, result.imag = real, imag
    return result


def quotient_toward_zero(x: Array, y: Array | int) -> Array:
    """Divides integers as C does; `//` rounds down."""
    quotient: Array = (x - np.fmod(x, y)) // y
    return quotient
