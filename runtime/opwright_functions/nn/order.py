"""Sorts elements, and finds the highest."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from opwright import DTypeLike, Input, Output
from opwright_functions._arguments import named, require, require_kind, tensor
from opwright_functions._axes import is_last, swapped_with_last
from opwright_functions._op_calls import or_op, starts_with_floats
from opwright_functions._types import AxisT, IndexOrInt32, IndexT, Integers, RealT
from opwright_ops import IsotonicRegressionResult, TopKV2Result, raw_ops

Direction: TypeAlias = Literal["ASCENDING", "DESCENDING"]


def top_k(
    input: Input[RealT],
    k: Input[IndexT] = 1,
    sorted: bool = True,
    index_type: DTypeLike[IndexOrInt32] | Literal["int32"] = "int32",
    name: str | None = None,
) -> TopKV2Result[RealT, IndexOrInt32]:
    """Finds the `k` highest elements along the last axis, and their positions.

    Args:
        input: The tensor to search. Of equal elements, the first comes first.
        k: How many to find.
        sorted: Whether they must come from the highest to the lowest.
        index_type: The dtype of the positions.
        name: A name for the node, in a graph.
    """
    return raw_ops.TopKV2(input, k, sorted=sorted, index_type=index_type, name=name)


@or_op("InTopKV2", when=starts_with_floats)
def in_top_k(
    targets: Input[AxisT], predictions: Input[np.float32], k: Input[AxisT], name: str | None = None
) -> Output[np.bool_]:
    """Tells for each example whether its class is among the `k` with the highest scores.

    Args:
        targets: The right class of each example, a vector.
        predictions: A row of scores for each example. All classes that tie for last place count.
        k: How many classes count.
        name: A name for the node, in a graph.
    """
    return raw_ops.InTopKV2(predictions, targets, k, name=name)


def sort(
    values: Input[RealT],
    axis: Integers = -1,
    direction: Direction = "ASCENDING",
    name: str | None = None,
) -> Output[RealT]:
    """Sorts the elements along an axis. The place of NaN among them is unspecified."""
    return _sorted("sort", values, axis, direction, name)


def argsort(
    values: Input[RealT],
    axis: Integers = -1,
    direction: Direction = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Output[np.int32]:
    """Gives the positions along an axis that put the elements in the order of `sort`.

    Equal elements always keep their order, so `stable` has no effect.
    """
    return _sorted("argsort", values, axis, direction, name)


def _sorted(
    function: str, values: object, axis: object, direction: str, name: str | None
) -> Output:
    is_known = direction in ("ASCENDING", "DESCENDING")
    require(is_known, function, f"direction must be ASCENDING or DESCENDING, not {direction!r}")
    x = tensor(values)
    require_kind(x, function, "values", "int", "float")
    require(x.ndim != 0, function, "values must not be a scalar")
    rows = x if is_last(axis, x) else swapped_with_last(x, axis, function)
    turned = _turned_around if direction == "ASCENDING" else lambda x: x
    highest = raw_ops.TopKV2(turned(rows), raw_ops.Shape(rows)[-1])
    result = turned(highest.values) if function == "sort" else highest.indices
    return named(result, name) if rows is x else swapped_with_last(result, axis, function, name)


def _turned_around(x: Output) -> Output:
    """Reverses the order of values. Negating would fail for unsigned and the lowest integers."""
    return ~x if x.dtype.kind == "int" else -x


@or_op("IsotonicRegression")
def isotonic_regression(
    inputs: Input[RealT], decreasing: bool = True, axis: int = -1, name: str | None = None
) -> IsotonicRegressionResult[Any]:
    """Fits the closest sequence that never rises, or never falls, by least squares.

    Args:
        inputs: The values to fit. Integers of up to 16 bits give float32, and others float64.
        decreasing: Whether the fit never rises.
        axis: The axis along which the sequences lie.
        name: A name for the node of the fit, in a graph.

    Returns:
        The fit, and for each element the number of the run of equal values that it is in.
    """
    x = tensor(inputs)
    dtype: Any = x.dtype
    if x.dtype.kind == "int":
        dtype = np.float32 if x.dtype.name in ("int8", "int16", "uint8") else np.float64
    rows = swapped_with_last(x, axis, "isotonic_regression")
    if decreasing:
        fit, runs = raw_ops.IsotonicRegression(rows, output_dtype=dtype)
    else:
        negated, runs = raw_ops.IsotonicRegression(-rows.astype(dtype), output_dtype=dtype)
        fit = -negated
    return IsotonicRegressionResult(
        swapped_with_last(fit, axis, "isotonic_regression", name),
        swapped_with_last(runs, axis, "isotonic_regression"),
    )


ENDPOINTS = {
    top_k: ["math.top_k", "nn.top_k"],
    in_top_k: ["math.in_top_k", "nn.in_top_k"],
    sort: ["sort"],
    argsort: ["argsort"],
    isotonic_regression: ["nn.isotonic_regression"],
}
