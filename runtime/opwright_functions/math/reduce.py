"""Reductions over some axes or all."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from opwright import DTypeLike, Input, Output
from opwright_functions._arguments import scalar_of, shaped, tensor
from opwright_functions._axes import all_axes
from opwright_functions._op_calls import or_op
from opwright_functions._types import AxisT, IndexOrInt64, IndexT, NumberT, OrderedT, RealOrInt64
from opwright_ops import raw_ops


def _every_axis(value: object) -> Any:
    return all_axes(shaped(value))


@or_op("Sum")
def reduce_sum(
    input_tensor: Input[NumberT],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[NumberT]:
    """Adds up the elements along some axes.

    Args:
        input_tensor: The tensor to reduce.
        axis: An axis or a vector of axes. None stands for all.
        keepdims: Whether the reduced axes stay, with size 1.
        name: A name for the node, in a graph.
    """
    axes = _every_axis(input_tensor) if axis is None else axis
    return raw_ops.Sum(input_tensor, axes, keep_dims=keepdims, name=name)


@or_op("Prod")
def reduce_prod(
    input_tensor: Input[NumberT],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[NumberT]:
    """Multiplies the elements along some axes, as `reduce_sum` adds them."""
    axes = _every_axis(input_tensor) if axis is None else axis
    return raw_ops.Prod(input_tensor, axes, keep_dims=keepdims, name=name)


@or_op("Mean")
def reduce_mean(
    input_tensor: Input[NumberT],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[NumberT]:
    """Averages along some axes, as `reduce_sum` adds. A mean of integers is rounded toward 0."""
    axes = _every_axis(input_tensor) if axis is None else axis
    return raw_ops.Mean(input_tensor, axes, keep_dims=keepdims, name=name)


@or_op("Max")
def reduce_max(
    input_tensor: Input[OrderedT],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[OrderedT]:
    """Finds the highest element along some axes, which are given as for `reduce_sum`."""
    axes = _every_axis(input_tensor) if axis is None else axis
    return raw_ops.Max(input_tensor, axes, keep_dims=keepdims, name=name)


@or_op("Min")
def reduce_min(
    input_tensor: Input[OrderedT],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[OrderedT]:
    """Finds the lowest element along some axes, which are given as for `reduce_sum`."""
    axes = _every_axis(input_tensor) if axis is None else axis
    return raw_ops.Min(input_tensor, axes, keep_dims=keepdims, name=name)


@or_op("All")
def reduce_all(
    input_tensor: Input[np.bool_],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[np.bool_]:
    """Tells whether all elements are true along some axes, which are given as for `reduce_sum`."""
    axes = _every_axis(input_tensor) if axis is None else axis
    return raw_ops.All(input_tensor, axes, keep_dims=keepdims, name=name)


@or_op("Any")
def reduce_any(
    input_tensor: Input[np.bool_],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[np.bool_]:
    """Tells whether any element is true along some axes, which are given as for `reduce_sum`."""
    axes = _every_axis(input_tensor) if axis is None else axis
    return raw_ops.Any(input_tensor, axes, keep_dims=keepdims, name=name)


@or_op("EuclideanNorm")
def reduce_euclidean_norm(
    input_tensor: Input[NumberT],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[NumberT]:
    """Takes the root of the summed squares along some axes, which are given as for `reduce_sum`."""
    axes = _every_axis(input_tensor) if axis is None else axis
    return raw_ops.EuclideanNorm(input_tensor, axes, keep_dims=keepdims, name=name)


def count_nonzero(
    input: Input[Any],
    axis: Input[AxisT] | None = None,
    keepdims: bool | None = None,
    dtype: DTypeLike[RealOrInt64] | Literal["int64"] = "int64",
    name: str | None = None,
) -> Output[RealOrInt64]:
    """Counts the elements that are not 0, false or an empty string, as `reduce_sum` adds."""
    x = tensor(input)
    ones = raw_ops.NotEqual(x, scalar_of(x.dtype, 0)).astype(np.int64)
    return raw_ops.Cast(reduce_sum(ones, axis, bool(keepdims)), dtype, name=name)


def argmax(
    input: Input[NumberT] | Input[np.bool_],
    axis: Input[IndexT] | None = None,
    output_type: DTypeLike[IndexOrInt64] | Literal["int64"] = "int64",
    name: str | None = None,
) -> Output[IndexOrInt64]:
    """Finds the position of the highest element along an axis, or the first of several.

    Args:
        input: The tensor to search.
        axis: The axis to search along. None stands for the first, not for all as in NumPy.
        output_type: The dtype of the positions.
        name: A name for the node, in a graph.
    """
    return _position(raw_ops.ArgMax, input, axis, output_type, name)


def argmin(
    input: Input[NumberT] | Input[np.bool_],
    axis: Input[IndexT] | None = None,
    output_type: DTypeLike[IndexOrInt64] | Literal["int64"] = "int64",
    name: str | None = None,
) -> Output[IndexOrInt64]:
    """Finds the position of the lowest element along an axis, or the first of several.

    Args:
        input: The tensor to search.
        axis: The axis to search along. None stands for the first, not for all as in NumPy.
        output_type: The dtype of the positions.
        name: A name for the node, in a graph.
    """
    return _position(raw_ops.ArgMin, input, axis, output_type, name)


def _position(
    op: Callable[..., Output], x: object, axis: object, dtype: object, name: str | None
) -> Output:
    return op(x, 0 if axis is None else axis, output_type=dtype, name=name)


ENDPOINTS = {
    reduce_sum: ["math.reduce_sum", "reduce_sum"],
    reduce_prod: ["math.reduce_prod", "reduce_prod"],
    reduce_mean: ["math.reduce_mean", "reduce_mean"],
    reduce_max: ["math.reduce_max", "reduce_max"],
    reduce_min: ["math.reduce_min", "reduce_min"],
    reduce_all: ["math.reduce_all", "reduce_all"],
    reduce_any: ["math.reduce_any", "reduce_any"],
    argmax: ["math.argmax", "argmax"],
    argmin: ["math.argmin", "argmin"],
    reduce_euclidean_norm: ["math.reduce_euclidean_norm"],
    count_nonzero: ["math.count_nonzero"],
}
