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
    return ow.constant(value, None if hasattr(value, "dtype") else python_dtype)


def tensor_as(value: object, dtype: Any) -> Output:
    """Converts a value to a dtype, with a cast if it has another of its own."""
    converted = tensor(value, dtype)
    return converted if converted.dtype == dtype else converted.astype(dtype)


def shaped(value: object) -> Any:
    """Returns something with a shape. An array stays as it is, which saves a copy."""
    return value if isinstance(value, SHAPED) else ow.constant(value)


def tensors_alike(*values: Any) -> list[Output]:
    """Converts values as an op does those that share a dtype: numbers take that of the tensors."""
    for value in values:
        if hasattr(value, "dtype") and not isinstance(value, np.generic):
            dtype = ow.as_dtype(value.dtype)
            return [x if isinstance(x, Output) else _number_as(x, dtype) for x in values]
    tensors = [ow.constant(value) for value in values]
    scalars = [x for x, value in zip(tensors, values, strict=True) if isinstance(value, np.generic)]
    widest = max([*scalars, *tensors], key=_generality).dtype
    return [
        x if x.dtype == widest else ow.constant(value, widest)
        for x, value in zip(tensors, values, strict=True)
    ]


def _number_as(value: object, dtype: ow.DType) -> Output:
    return ow.constant(value, dtype) if isinstance(value, np.generic) else tensor(value, dtype)


def _generality(x: Output) -> int:
    return {"int": 1, "float": 2, "complex": 3}.get(x.dtype.kind, 0)


def known_integer(value: object) -> int | None:
    """Returns the value of an integer scalar, or None if only a run of the graph can tell it."""
    if type(value) is int:
        return value
    known = ow.static_value(value) if isinstance(value, Output) else np.asarray(value)
    return None if known is None or known.ndim or known.dtype.kind not in "iu" else int(known)


def integers(value: object) -> Output:
    """Converts sizes or axes to int32, so that they go together with shapes."""
    if isinstance(value, list | tuple) and any(isinstance(item, Output) for item in value):
        return raw_ops.Pack([integers(item) for item in value])
    if isinstance(value, Output) and value.dtype.kind == "int":
        return tensor_as(value, np.int32)
    return ow.constant(value, np.int32)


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
