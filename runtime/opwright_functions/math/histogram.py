"""Counts how often each integer occurs."""

from __future__ import annotations

from typing import Any, Literal, overload

import numpy as np

import opwright as ow
from opwright import DTypeLike, Input, Output
from opwright_functions._arguments import require, tensor, tensor_as
from opwright_functions._op_calls import or_op
from opwright_functions._types import Integers, RealOrInt32, RealT
from opwright_functions.math.reduce import reduce_max
from opwright_ops import raw_ops


@overload
def bincount(
    arr: Integers,
    weights: None = None,
    minlength: Integers | None = None,
    maxlength: Integers | None = None,
    dtype: DTypeLike[RealOrInt32] | Literal["int32"] = "int32",
    name: str | None = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Output[RealOrInt32]: ...
@overload
def bincount(
    arr: Integers,
    weights: Input[RealT],
    minlength: Integers | None = None,
    maxlength: Integers | None = None,
    dtype: DTypeLike[Any] = "int32",
    name: str | None = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Output[RealT]: ...
@or_op("DenseBincount")
def bincount(
    arr: Integers,
    weights: Input[Any] | None = None,
    minlength: Integers | None = None,
    maxlength: Integers | None = None,
    dtype: DTypeLike[Any] = "int32",
    name: str | None = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Output[Any]:
    """Counts how often each integer occurs, from 0 to the highest.

    Args:
        arr: Integers that are not negative.
        weights: What each element adds in place of 1. They give the result their dtype.
        minlength: The least number of counts.
        maxlength: The greatest number of counts. Integers from there on are left out.
        dtype: The dtype of the result if there are no weights.
        name: A name for the node, in a graph.
        axis: -1 to count each row of a matrix by itself. None or 0 counts all elements together.
        binary_output: Whether to give 1 for every count above 0.
    """
    require(axis in (None, 0, -1), "bincount", f"axis must be None, 0 or -1, not {axis}")
    require(weights is None or not binary_output, "bincount", "binary_output takes no weights")
    values = tensor(arr, np.int32)
    amounts = ow.constant([], dtype) if weights is None else tensor(weights)
    require(
        amounts.size == 0 or ow.shapes.compatible(amounts.shape, values.shape),
        "bincount",
        f"weights has shape {amounts.shape}, but arr {values.shape}; give a size as minlength=",
    )
    size = raw_ops.Maximum(reduce_max(values), -1) + 1
    if minlength is not None:
        size = raw_ops.Maximum(size, tensor_as(minlength, size.dtype))
    if maxlength is not None:
        size = raw_ops.Minimum(size, tensor_as(maxlength, size.dtype))
    if axis != -1:
        values, amounts = raw_ops.Reshape(values, [-1]), raw_ops.Reshape(amounts, [-1])
    return raw_ops.DenseBincount(values, size, amounts, binary_output=binary_output, name=name)


ENDPOINTS = {bincount: ["math.bincount"]}
