"""Checks the attrs of a call, and gives each the one form that kernels and graphs see.

That form is str (with surrogate escapes for bytes that are not UTF-8), int, float (rounded to
float32), bool, DType, a shape, TensorValue, a function or its name, or a tuple of one of these.
"""

from __future__ import annotations

import numbers
import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright._base.errors import ArgumentTypeError, InvalidArgumentError, did_you_mean
from opwright._ops.spec import REQUIRED, Attr, TensorValue
from opwright._tensors.convert import as_tensor
from opwright._tensors.tensor import Output
from opwright._types.arrays import encoded
from opwright._types.dtypes import as_dtype
from opwright._types.shapes import Shape


def convert_attr(attr: Attr, value: Any) -> Any:
    if value is None and attr.api_default is not REQUIRED:
        return attr.api_default
    convert = _CONVERTERS[attr.kind]
    converted = tuple(map(convert, _items(value))) if attr.is_list else convert(value)
    check_attr(attr, converted)
    return converted


def check_attr(attr: Attr, value: Any) -> None:
    """Raises unless a converted value keeps to the attr's minimum and allowed values."""
    if attr.minimum is not None:
        if attr.is_list and len(value) < attr.minimum:
            raise InvalidArgumentError(f"needs {attr.minimum} or more items, not {len(value)}")
        if not attr.is_list and value < attr.minimum:
            raise InvalidArgumentError(f"must be at least {attr.minimum}, not {value}")
    if attr.allowed is not None:
        for item in value if attr.is_list else (value,):
            if item not in attr.allowed:
                choices = ", ".join(map(repr, attr.allowed))
                hint = did_you_mean(item, attr.allowed) if attr.kind == "string" else ""
                raise InvalidArgumentError(f"must be one of {choices}, not {item!r}{hint}")


def _expected(what: str, value: object) -> ArgumentTypeError:
    return ArgumentTypeError(f"must be {what}, not {reprlib.repr(value)}")


def _plain(value: Any) -> Any:
    """Converts an array, an eager tensor or a NumPy scalar to Python values."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic | Output) else value


def _items(value: Any) -> Sequence[Any]:
    items = _plain(value)
    if not isinstance(items, Sequence) or isinstance(items, str | bytes):
        raise _expected("a list", value)
    return items


def _string(value: Any) -> str:
    text = _plain(value)
    if not isinstance(text, str | bytes):
        raise _expected("a string", value)
    return encoded(text).decode("utf-8", "surrogateescape")


def _int(value: Any) -> int:
    number = _plain(value)
    if not isinstance(number, int) or isinstance(number, bool):
        raise _expected("an integer", value)
    if not -(2**63) <= number < 2**63:
        raise InvalidArgumentError(f"must fit in 64 bits, which {number} does not")
    return int(number)


def _float(value: Any) -> float:
    number = _plain(value)
    if not isinstance(number, numbers.Real) or isinstance(number, bool):
        raise _expected("a number", value)
    try:
        with np.errstate(over="ignore"):
            return float(np.float32(float(number)))
    except OverflowError:
        raise InvalidArgumentError("is too large for a float") from None


def _bool(value: Any) -> bool:
    flag = _plain(value)
    if not isinstance(flag, bool):
        raise _expected("True or False", value)
    return flag


def as_shape(value: Any) -> Shape:
    """Converts None, or sizes with None or -1 for an unknown one, to a shape."""
    if value is None:
        return None
    sizes = [-1 if size is None else _int(size) for size in _items(value)]
    if any(size < -1 for size in sizes):
        raise InvalidArgumentError(f"has a negative size: {sizes}")
    return tuple(None if size == -1 else size for size in sizes)


def _tensor(value: Any) -> TensorValue:
    tensor = as_tensor(value)
    return TensorValue(tensor.numpy(), tensor.dtype)


def _function(value: Any) -> Any:
    if not isinstance(value, str) and not isinstance(getattr(value, "name", None), str):
        raise _expected("a traced function or its name", value)
    return value


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "string": _string,
    "int": _int,
    "float": _float,
    "bool": _bool,
    "type": as_dtype,
    "shape": as_shape,
    "tensor": _tensor,
    "func": _function,
}
