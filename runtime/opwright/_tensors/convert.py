"""Turns what a caller passes for an input into a tensor, in the same way eagerly and in graphs."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from opwright._base.errors import ArgumentTypeError
from opwright._ops.registry import call_op
from opwright._tensors.tensor import EagerTensor, Output, Tensor
from opwright._types import dtypes as _dtypes
from opwright._types.arrays import HOLDERS, Array, exactly, fitted, read_array, wrong_dtype
from opwright._types.dtypes import DType, from_numpy

_MAX_COPIED_BYTES = 2**14  # A smaller array is copied faster than it is lent.
_MAX_DEPTH = 64  # NumPy's limit on axes.
_LISTS = (list, tuple, range)
_PYTHON_DTYPES: dict[type, DType[Any]] = {
    bool: _dtypes.BOOL,
    float: _dtypes.FLOAT32,
    complex: _dtypes.COMPLEX128,
    str: _dtypes.STRING,
    bytes: _dtypes.STRING,
}
# Among Python values, a later dtype makes room for those before it.
_WIDENING = ("bool", "int32", "int64", "uint64", "float32", "complex128", "string")
_WIDTH = {_dtypes.BY_NAME[name]: position for position, name in enumerate(_WIDENING)}
_FALLBACKS = (_dtypes.INT32, _dtypes.INT64, _dtypes.FLOAT32, _dtypes.FLOAT64)


class Priority(IntEnum):
    """Ranks the values that must share a dtype. The one with the highest priority decides it."""

    NONE = 0
    PYTHON = 1
    NUMPY_SCALAR = 2
    ARRAY = 3
    TENSOR = 4


Claim = tuple[Priority, DType[Any]]
_NO_CLAIM: Claim = Priority.NONE, _dtypes.FLOAT32
_TENSOR = Priority.TENSOR  # Looking it up in the enum is slow.
_SMALL_INTEGER: Claim = Priority.PYTHON, _dtypes.INT32
_PYTHON_CLAIMS = {kind: (Priority.PYTHON, dtype) for kind, dtype in _PYTHON_DTYPES.items()}


def claim(value: Any, depth: int = 0) -> Claim:
    """Returns a value's own dtype, and its priority over those of other values."""
    if type(value) is int and -(2**31) <= value < 2**31:
        return _SMALL_INTEGER
    if type(value) in _PYTHON_CLAIMS:
        return _PYTHON_CLAIMS[type(value)]
    if isinstance(value, Output):
        return _TENSOR, value.dtype
    if type(value) is np.ndarray:
        return Priority.ARRAY, from_numpy(value.dtype)
    if isinstance(value, np.generic):
        return Priority.NUMPY_SCALAR, from_numpy(value.dtype)
    if isinstance(value, _LISTS):
        if _are_few_integers(value):
            return _SMALL_INTEGER
        if depth == _MAX_DEPTH:
            raise ArgumentTypeError(f"is nested more than {_MAX_DEPTH} deep")
        claims = [claim(item, depth + 1) for item in _representative_items(value)]
        priority, dtype = strongest(claims)
        if priority is Priority.NUMPY_SCALAR:
            dtype = choose_dtype(list(dict.fromkeys(claims)))
        return priority, dtype
    if isinstance(value, int) and not isinstance(value, bool):
        if -(2**31) <= value < 2**31:
            return _SMALL_INTEGER
        return Priority.PYTHON, _dtypes.INT64 if value < 2**63 else _dtypes.UINT64
    for python_type, dtype in _PYTHON_DTYPES.items():
        if isinstance(value, python_type):
            return Priority.PYTHON, dtype
    if is_tensorflow_value(value):
        return claim(_adopted(value))
    return Priority.ARRAY, from_numpy(read_array(value).dtype)


def is_tensorflow_value(value: Any) -> bool:
    """Tells whether a value is TensorFlow's. Read as an array, it would drop off the tape."""
    return type(value).__module__.startswith("tensorflow.") or hasattr(value, "__tf_tensor__")


def _adopted(value: Any) -> Output[Any]:
    from opwright._tensorflow.device import adopt

    return adopt(value)


def _representative_items(items: Sequence[Any]) -> Iterable[Any]:
    """Returns a few items that decide the dtype of the whole list, so long lists are quick."""
    types = set(map(type, items))
    if types == {int}:
        return min(items), max(items)
    if types == {list}:  # Each row counts once, or a list that holds itself would keep doubling.
        rows = dict(zip(map(id, items), items, strict=True))
        return [list(itertools.chain.from_iterable(rows.values()))]
    if types == {int, float} or types <= _PYTHON_DTYPES.keys():
        return [kind() for kind in types]
    return items


def strongest(claims: Iterable[Claim]) -> Claim:
    """Returns the first claim of the highest priority, or the widest if all are Python values."""
    return max(claims, key=_rank, default=_NO_CLAIM)


def _rank(claim: Claim) -> tuple[int, int]:
    return claim[0], _WIDTH[claim[1]] if claim[0] is Priority.PYTHON else 0


def choose_dtype(
    claims: Sequence[Claim], default: object = None, allowed: Sequence[DType[Any]] | None = None
) -> DType[Any]:
    """Returns the dtype for values that share a type attr. It may not be an allowed one."""
    priority, dtype = strongest(claims)
    if priority is Priority.ARRAY and allowed and dtype not in allowed:
        quantized = (other for other in allowed if other.kind == "quantized")
        return next((other for other in quantized if other.numpy == dtype.numpy), dtype)
    if priority >= Priority.ARRAY:
        return dtype
    candidates = [dtype] if priority is Priority.NUMPY_SCALAR else []
    candidates += [default] if isinstance(default, DType) else []
    for candidate in (*candidates, dtype, *_FALLBACKS, *(allowed or ())):
        if (allowed is None or candidate in allowed) and all(_holds(candidate, c) for c in claims):
            return candidate
    return dtype


def _holds(dtype: DType[Any], claim: Claim) -> bool:
    priority, own = claim
    if priority is Priority.PYTHON and own is _dtypes.INT64 and dtype is _dtypes.INT32:
        return False
    return priority is Priority.NONE or dtype.kind in HOLDERS[own.kind]


def to_tensor(value: Any, dtype: DType[Any], lent: list[Array] | None = None) -> Tensor:
    """Converts a value to a tensor. Given `lent`, a large array is not copied but listed there."""
    kind = type(value)
    # Programs pass the same numbers again and again. A cache could not tell -0.0 from 0.0.
    if kind is int or kind is bool or (kind is float and (value or math.copysign(1, value) > 0)):
        return EagerTensor(cached_array(value, dtype), dtype)
    if isinstance(value, Output):
        tensor = value._operand(dtype)
        if tensor._dtype is not dtype:
            raise wrong_dtype(tensor._dtype, dtype)
        return tensor
    if kind is np.ndarray:
        return _from_array(value, dtype, lent)
    if (kind is list or kind is tuple) and _are_few_integers(value):
        return EagerTensor(cached_array(tuple(value), dtype), dtype)
    priority, _ = claim(value)
    if priority < Priority.ARRAY:
        return EagerTensor(fitted(value, dtype), dtype)
    if is_tensorflow_value(value):
        return to_tensor(_adopted(value), dtype)
    if not isinstance(value, list | tuple):
        return _from_array(read_array(value), dtype, lent)
    rows = [to_tensor(item, dtype) for item in value]
    if priority is Priority.ARRAY:
        return EagerTensor(fitted([row.numpy() for row in rows], dtype), dtype)
    packed: Tensor = call_op("Pack", rows)  # By an op, for the sake of graphs and gradients.
    return packed


def _from_array(array: Array, dtype: DType[Any], lent: list[Array] | None) -> EagerTensor:
    array = exactly(array, dtype)
    if lent is None or array.nbytes <= _MAX_COPIED_BYTES:
        return EagerTensor(array.copy(), dtype)
    lent.append(array)
    return EagerTensor(array.view(), dtype)


def _are_few_integers(items: Sequence[Any]) -> bool:
    if not 0 < len(items) <= 8:
        return False
    for item in items:  # noqa: SIM110 (a generator takes twice as long)
        if type(item) is not int or not -(2**31) <= item < 2**31:
            return False
    return True


@functools.lru_cache(1024, typed=True)
def cached_array(value: Any, dtype: DType[Any]) -> Array:
    """Returns the read-only array for a number or a tuple of integers, which calls share."""
    array = fitted(value, dtype)
    array.setflags(write=False)
    return array


def as_tensor(value: Any) -> Tensor:
    """Converts a value that stands alone, keeping its own dtype."""
    return to_tensor(value, choose_dtype([claim(value)]))
