"""Converts and checks the arguments that a function must look at before it calls an op."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
from opwright import Output
from opwright_ops import raw_ops

SHAPED = (Output, np.ndarray)


def tensor(value: object, python_dtype: Any = None) -> Output:
    """Converts a value. Python's numbers get `python_dtype`; whatever has a dtype keeps it."""
    if isinstance(value, Output):
        return value
    return ow.constant(value, None if python_dtype is None or _has_dtype(value) else python_dtype)


def _has_dtype(value: object) -> bool:
    """Tells whether a value is or holds anything but Python's numbers and strings."""
    pending, seen = [value], set()
    while pending:
        item = pending.pop()
        if not isinstance(item, list | tuple):
            if type(item) not in (bool, int, float, complex, str, bytes, range):
                return True
        elif id(item) not in seen:
            seen.add(id(item))
            pending += item
    return False


def tensor_as(value: object, dtype: Any) -> Output:
    """Converts a value to a dtype, with a cast if it has another of its own."""
    converted = tensor(value, dtype)
    return converted if converted.dtype == dtype else converted.astype(dtype)


def shaped(value: object) -> Any:
    """Returns something with a shape. An array stays as it is, which saves a copy."""
    return value if isinstance(value, SHAPED) else ow.constant(value)


def tensors_alike(*values: object) -> list[Output]:
    """Converts values as an op does those that share a dtype: numbers take that of the tensors."""
    # A NumPy scalar gives way to a tensor, and has a say only among numbers.
    firm = [tensor(x) if _has_dtype(x) and not isinstance(x, np.generic) else None for x in values]
    leader = next((x for x in firm if x is not None), None)
    dtype = (ow.constant(max(values, key=_generality)) if leader is None else leader).dtype
    return [
        ow.constant(value, dtype) if x is None else x for value, x in zip(values, firm, strict=True)
    ]


def _generality(numbers: object) -> tuple[int, bool, int]:
    """Ranks numbers by their kind, then NumPy's above Python's, and then by their size."""
    dtype = ow.constant(numbers).dtype
    kind = {"int": 1, "float": 2, "complex": 3}.get(dtype.kind, 0)
    return kind, isinstance(numbers, np.generic), dtype.numpy.itemsize


def known_integer(value: object) -> int | None:
    """Returns the value of an integer scalar, or None if only a run of the graph can tell it."""
    if type(value) is int:
        return value
    known = ow.static_value(value) if isinstance(value, Output) else np.asarray(value)
    return None if known is None or known.ndim or known.dtype.kind not in "iu" else int(known)


def integers(value: object, dtype: str = "int32") -> Output:
    """Converts sizes or axes to one dtype, by default that of shapes."""
    if isinstance(value, list | tuple) and any(map(_is_tensor, value)):
        return raw_ops.Pack([integers(item, dtype) for item in value])
    if _is_tensor(value) and (given := tensor(value)).dtype.kind == "int":
        return tensor_as(given, dtype)
    return ow.constant(value, dtype)


def _is_tensor(value: object) -> bool:
    """Tells whether a value is a tensor or a variable, be it ours or TensorFlow's."""
    return hasattr(value, "dtype") and not isinstance(value, np.ndarray | np.generic)


def scalar_of(dtype: Any, number: int) -> Output:
    """Returns 0 or 1 in any dtype. The zero of strings is the empty one."""
    dtype = ow.as_dtype(dtype)
    if dtype.kind == "string" and number == 0:
        return ow.constant(b"")
    return ow.constant(bool(number) if dtype.kind == "bool" else number, dtype)


def is_complex(x: Any) -> bool:
    return ow.as_dtype(x.dtype).kind == "complex"


def named(x: Output, name: str | None) -> Output:
    """Gives a name to a result that no op of the function's own has made."""
    return x if name is None else raw_ops.Identity(x, name=name)


def require(holds: object, function: str, problem: str) -> None:
    if not holds:
        raise ow.InvalidArgumentError(f"{function}: {problem}")


def require_kind(x: Output, function: str, argument: str, *kinds: str) -> None:
    if x.dtype.kind not in kinds:
        raise ow.ArgumentTypeError(
            f'{function}: "{argument}" has dtype {x.dtype}; cast it to a {" or ".join(kinds)} dtype'
        )
