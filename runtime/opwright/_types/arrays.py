"""Turns Python values and arrays into arrays of a given dtype, refusing what does not fit."""

from __future__ import annotations

import reprlib
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwright._base.errors import ArgumentTypeError, InvalidArgumentError, OpwrightError
from opwright._types.dtypes import STRING, DType, from_numpy

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
"""A NumPy array of any shape and dtype, as a kernel takes and returns it."""

# The kinds of dtype that can stand for a value of each kind.
HOLDERS = {
    "bool": ("bool",),
    "int": ("int", "quantized", "float", "complex"),
    "float": ("float", "complex"),
    "complex": ("complex",),
    "string": ("string",),
}


def read_array(value: Any) -> Array:
    """Reads an array, or an object that can act as one, in its own dtype and without a copy."""
    if hasattr(value, "__array__") or isinstance(value, memoryview):
        return np.asarray(value)
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    raise ArgumentTypeError(f"{reprlib.repr(value)} is not a number, string, array or tensor")


def exactly(array: Array, dtype: DType[Any]) -> Array:
    """Checks that an array has a dtype, and returns it in the form that kernels expect."""
    found = from_numpy(array.dtype)
    if found is STRING and dtype is STRING:
        return _as_bytes(array)
    if found is not dtype and (dtype.kind != "quantized" or array.dtype != dtype.numpy):
        raise wrong_dtype(found, dtype)
    return array.astype(dtype.numpy, copy=False)  # Only the byte order can differ.


def wrong_dtype(found: DType[Any], wanted: DType[Any]) -> ArgumentTypeError:
    return ArgumentTypeError(f"has dtype {found}, but must be {wanted}; cast it first")


def fitted(value: Any, dtype: DType[Any]) -> Array:
    """Converts a value to a new array, and raises if that loses more than rounding does."""
    try:
        array = np.array(value, object if dtype is STRING else None)
    except OpwrightError:
        raise
    except ValueError:
        raise _ragged() from None
    if dtype is STRING:
        return _as_bytes(array)
    if array.dtype == dtype.numpy and dtype.kind != "opaque":
        return array
    kind = from_numpy(array.dtype).kind
    if kind == "string" or (kind == "float" and dtype.kind == "int"):
        # NumPy falls back on objects or floats for integers that no one of its dtypes holds.
        items = np.array(value, object)
        if all(isinstance(item, int | np.integer) for item in items.flat):
            array, kind = items, "int"
    if array.size and dtype.kind not in HOLDERS[kind]:
        raise ArgumentTypeError(f"{reprlib.repr(value)} cannot be held by {dtype}")
    if (result := _cast_if_in_range(array, dtype)) is None:
        raise InvalidArgumentError(f"{reprlib.repr(value)} is out of the range of {dtype}")
    return result


def _ragged() -> InvalidArgumentError:
    return InvalidArgumentError("is ragged: its rows differ in length, or nest too deep")


def _cast_if_in_range(array: Array, dtype: DType[Any]) -> Array | None:
    try:
        with np.errstate(all="ignore"):
            result = array.astype(dtype.numpy)
    except OverflowError:
        return None
    if dtype.kind in ("float", "complex"):
        lost = ~np.isfinite(result)
        fits = not lost.any() or (array.dtype != object and not np.isfinite(array[lost]).any())
    else:
        fits = (result == array).all()
    return result if fits else None


def _as_bytes(array: Array) -> Array:
    if array.dtype == object and set(map(type, array.flat)) <= {bytes}:
        return array.copy()
    result = np.empty(array.size, object)
    result[:] = [encoded(item) for item in array.ravel().tolist()]
    return result.reshape(array.shape)


def encoded(item: object) -> bytes:
    """Encodes a string as UTF-8, in which a str's surrogate escapes stand for raw bytes."""
    if isinstance(item, bytes):
        return bytes(item)
    if isinstance(item, str):
        try:
            return item.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError as error:
            raise InvalidArgumentError(
                f"holds {item[error.start]!r}, half of a surrogate pair, which UTF-8 cannot encode"
            ) from None
    if isinstance(item, np.ndarray) and item.ndim == 0:
        return encoded(item.item())
    if isinstance(item, list | tuple | np.ndarray):
        raise _ragged()
    raise ArgumentTypeError(f"holds {reprlib.repr(item)}, but strings must be str or bytes")


def padded(values: Array, shape: tuple[int, ...]) -> Array:
    """Reshapes flat values, repeating the last one to fill the shape as a TensorProto does."""
    if values.size == 0:
        values = np.array([b""], object) if values.dtype == object else np.zeros(1, values.dtype)
    if values.size == 1:
        return np.broadcast_to(values.reshape(()), shape)  # A view: any size costs no memory.
    result = np.empty(shape, values.dtype)
    flat = result.reshape(-1)
    flat[: values.size] = values
    flat[values.size :] = values[-1:]
    return result


class Unread(NamedTuple):
    """Holds a resource or a variant from a file as its serialized TensorProto, until it is used."""

    message: bytes
