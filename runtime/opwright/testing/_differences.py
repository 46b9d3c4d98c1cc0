"""Says where two arrays differ most."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from opwright._types.arrays import Array
from opwright._types.dtypes import DType, from_numpy


def precision(dtypes: Iterable[DType[Any]]) -> float:
    """Returns the relative error at which a third of the digits of the coarsest dtype are lost."""
    inexact = (dtype for dtype in dtypes if dtype.kind in ("float", "complex"))
    finfo: Any = ml_dtypes.finfo  # Unlike NumPy's, it knows bfloat16.
    return max((float(finfo(each.numpy).eps) ** (2 / 3) for each in inexact), default=0.0)


def difference(
    first: Array, second: Array, inputs: Sequence[Array], tolerance: float
) -> str | None:
    """Describes how two results differ, as the end of a sentence, or returns None if they agree."""
    if first.shape != second.shape:
        return f"has shape {first.shape} against {second.shape}"
    kind = from_numpy(first.dtype).kind
    if kind in ("float", "complex"):
        errors = _errors(first, second, inputs)
        wrong = errors > tolerance
    else:
        wrong = np.asarray(first != second)
        errors = wrong if kind == "string" else wrong * (1 + abs(_wide(first) - _wide(second)))
    if not wrong.any():
        return None
    index = np.unravel_index(errors.argmax(), first.shape)
    one, other = (_shown(each[index]) for each in (first, second))
    return (
        f"is {one} against {other} at {list(map(int, index))}, "
        f"the worst of {wrong.sum()} in {first.size} elements"
    )


def _shown(element: object) -> str:
    return repr(element) if isinstance(element, bytes) else str(element)


def _wide(array: Array) -> Array:
    return array.astype(np.complex128)


def _errors(first: Array, second: Array, inputs: Sequence[Array]) -> Array:
    """Returns the relative errors. Near zero, they are relative to the sample's largest value."""
    with np.errstate(all="ignore"):
        a, b = _wide(first), _wide(second)
        floats = [_wide(x) for x in inputs if from_numpy(x.dtype).kind in ("float", "complex")]
        largest = max(np.abs(x[np.isfinite(x)]).max(initial=0) for x in (a, b, *floats))
        errors = np.abs(a - b) / np.maximum(np.abs(b), min(largest, 1))
        are_equal = (a == b) | (np.isnan(a) & np.isnan(b))
        return np.where(are_equal, 0, np.where(np.isnan(errors), np.inf, errors))
