"""Evenly spaced numbers."""

from __future__ import annotations

from typing import Any, overload

import numpy as np

from opwright import DTypeLike, Input, Output
from opwright_functions._arguments import integers, tensor, tensor_as, tensors_alike
from opwright_functions._axes import from_start, rank_of
from opwright_functions._types import InexactT, Integers, LongIntegerT, RealT
from opwright_functions.math.division import divide
from opwright_ops import raw_ops

_WIDENING = ["int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"]


@overload
def range(
    start: int, limit: int | None = None, delta: int = 1, dtype: None = None, name: str | None = ...
) -> Output[np.int32]: ...
@overload
def range(
    start: Input[RealT],
    limit: Input[RealT] | None = None,
    delta: Input[RealT] = 1,
    dtype: None = None,
    name: str | None = ...,
) -> Output[RealT]: ...
@overload
def range(
    start: Input[Any],
    limit: Input[Any] | None = None,
    delta: Input[Any] = 1,
    *,
    dtype: DTypeLike[RealT],
    name: str | None = ...,
) -> Output[RealT]: ...
@overload
def range(
    start: Input[Any],
    limit: Input[Any] | None,
    delta: Input[Any],
    dtype: DTypeLike[RealT] | None = None,
    name: str | None = ...,
) -> Output[RealT]: ...
def range(
    start: Input[Any],
    limit: Input[Any] | None = None,
    delta: Input[Any] = 1,
    dtype: DTypeLike[Any] | None = None,
    name: str | None = "range",
) -> Output[Any]:
    """Counts from `start` up to `limit`, or from 0 up to `start`, as Python's `range` does.

    Args:
        start: The first number, or the limit if no other is given.
        limit: Where to stop. It is not part of the result.
        delta: The step, which may be negative or a fraction.
        dtype: The dtype of the result. By default it is the widest among the three numbers.
        name: A name for the node, in a graph.
    """
    numbers: list[Any] = [0, start, delta] if limit is None else [start, limit, delta]
    if dtype is not None:
        numbers = [tensor_as(number, dtype) for number in numbers]
    elif set(map(type, numbers)) != {int}:
        tensors = [tensor(number) for number in numbers]
        if all(x.dtype.name in _WIDENING for x in tensors):
            widest = max((x.dtype.name for x in tensors), key=_WIDENING.index)
            numbers = [tensor_as(x, widest) for x in tensors]
    return raw_ops.Range(numbers[0], numbers[1], numbers[2], name=name)


@overload
def linspace(
    start: Input[InexactT],
    stop: Input[InexactT],
    num: Integers,
    name: str | None = None,
    axis: Integers = 0,
) -> Output[InexactT]: ...
@overload
def linspace(
    start: Input[LongIntegerT],
    stop: Input[LongIntegerT],
    num: Integers,
    name: str | None = None,
    axis: Integers = 0,
) -> Output[np.float64]: ...
def linspace(
    start: Input[Any], stop: Input[Any], num: Integers, name: str | None = None, axis: Integers = 0
) -> Output[Any]:
    """Spaces `num` numbers evenly from `start` to `stop`, both included.

    Args:
        start: The first number, or a tensor of them. Integers become floats as in `divide`.
        stop: The last number, which broadcasts with `start`.
        num: How many numbers to give. A single one is `start`.
        name: A name for the node, in a graph.
        axis: The new axis of the result, along which the numbers run.
    """
    first, last = tensors_alike(start, stop)
    if first.dtype.kind == "int":
        first, last = divide(first, 1), divide(last, 1)
    count, span = integers(num), last - first
    rank = rank_of(span) + 1
    at = from_start(axis, rank, "linspace")
    first, last, span = (
        raw_ops.ExpandDims(raw_ops.BroadcastTo(x, raw_ops.Shape(span)), at)
        for x in (first, last, span)
    )
    steps = raw_ops.Reshape(raw_ops.Range(0, count, 1), raw_ops.OneHot(at, rank, count, 1))
    step = span / raw_ops.Maximum(count - 1, 1).astype(span.dtype)
    between = first + step * steps.astype(span.dtype)
    to_last = raw_ops.SelectV2(steps == count - 1, last, between)  # Rounding could miss the end.
    return raw_ops.SelectV2(steps == 0, first, to_last, name=name)


ENDPOINTS = {range: ["range"], linspace: ["linspace"]}
