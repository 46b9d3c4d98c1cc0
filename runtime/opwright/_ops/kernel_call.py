"""Runs kernels, and checks what they return against the op's definition."""

from __future__ import annotations

import contextvars
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright._base.errors import InternalError, OpwrightError
from opwright._ops.bound import BoundOp
from opwright._ops.callbacks import describe, flat_results
from opwright._ops.registry import kernels
from opwright._ops.spec import Arg
from opwright._resources.limits import NO_LIMITS, run_options
from opwright._types.arrays import Array, exactly
from opwright._types.dtypes import DType

Kernel = Callable[..., list[Array]]

_NDARRAY, _NUMPY_VALUES = np.ndarray, (np.ndarray, np.generic)

QUIET = contextvars.Context()
"""Kernels run in a copy of this: eagerly, off any tape, and without NumPy's warnings."""
QUIET.run(np.seterr, all="ignore")


def kernel_context() -> contextvars.Context:
    """Returns a context to run a kernel in: a copy of QUIET with the caller's run options."""
    context = QUIET.copy()
    if (options := run_options.get()) is not NO_LIMITS:
        context.run(run_options.set, options)
    return context


def checking(function: Callable[..., Any], bound: BoundOp) -> Kernel:
    """Wraps a kernel so that it returns a flat list of arrays, checked against the definition."""
    dtypes = [unchecked_dtype(dtype) for dtype in bound.output_dtypes]
    is_one_list = len(bound.output_layout) == 1

    def run(*inputs: Any) -> list[Array]:
        results: list[Any] = function(*inputs)
        if not (is_one_list and type(results) is list and len(results) == len(dtypes)):
            results = flat_results(results, bound, "kernel")
        checked: list[Array] = []
        for result in results:
            if type(result) is not _NDARRAY or result.dtype is not dtypes[len(checked)]:
                result = checked_output(result, bound, len(checked))
            checked.append(result)
        return checked

    if not bound.has_one_output:
        return run
    (dtype,) = dtypes

    def run_single(*inputs: Any) -> list[Array]:
        result = function(*inputs)
        is_right = type(result) is np.ndarray and result.dtype is dtype
        return [result if is_right else checked_output(result, bound, 0)]

    return run_single


def unchecked_dtype(dtype: DType[Any]) -> np.dtype[Any] | None:
    """Returns the NumPy dtype that shows an output to be right, or None for strings."""
    return None if dtype.kind == "string" else dtype.numpy


def checked_output(result: Any, bound: BoundOp, index: int) -> Any:
    """Returns one result of a kernel as an array of the output's dtype, or raises."""
    dtype = bound.output_dtypes[index]
    if isinstance(result, _NUMPY_VALUES) and result.dtype == dtype.numpy:
        array = np.asarray(result)
        # The standard kernels are tested to give bytes, and a scan can cost more than they do.
        is_right = dtype.kind != "string" or kernels.is_standard(bound.spec.name)
        if is_right or set(map(type, array.flat)) <= {bytes}:
            return array
    arg = bound.spec.outputs[0] if bound.has_one_output else _output_arg(bound, index)
    if arg.is_ref:
        return result
    if dtype.kind == "opaque":
        box = np.empty((), object)
        box[()] = result
        return box
    if result is None or isinstance(result, tuple):
        raise InternalError(f'the kernel returned {describe(result)} for output "{arg.name}"')
    array = np.asarray(result, object if isinstance(result, bytes) else None)
    try:
        return exactly(array, dtype)
    except OpwrightError:
        raise InternalError(
            f'the kernel returned {array.dtype} for output "{arg.name}", which must be {dtype}'
        ) from None


def _output_arg(bound: BoundOp, index: int) -> Arg:
    places = zip(bound.spec.outputs, bound.output_layout, strict=True)
    return next(arg for arg, at in places if index < (at + 1 if isinstance(at, int) else at.stop))
