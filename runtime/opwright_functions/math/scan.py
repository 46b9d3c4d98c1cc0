"""Running totals along an axis."""

from __future__ import annotations

from opwright import Input, Output
from opwright_functions._types import AxisT, FloatT, NumberT
from opwright_ops import raw_ops


def cumsum(
    x: Input[NumberT],
    axis: Input[AxisT] = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Output[NumberT]:
    """Gives each element's sum with those before it along an axis.

    Args:
        x: The tensor to add up.
        axis: The axis to run along.
        exclusive: Whether each sum leaves out the element itself.
        reverse: Whether to run from the end to the start.
        name: A name for the node, in a graph.
    """
    return raw_ops.Cumsum(x, axis, exclusive=exclusive, reverse=reverse, name=name)


def cumprod(
    x: Input[NumberT],
    axis: Input[AxisT] = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Output[NumberT]:
    """Gives each element's product with those before it, with the arguments of `cumsum`."""
    return raw_ops.Cumprod(x, axis, exclusive=exclusive, reverse=reverse, name=name)


def cumulative_logsumexp(
    x: Input[FloatT],
    axis: Input[AxisT] = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Output[FloatT]:
    """Computes `log(cumsum(exp(x)))` without overflow, with the arguments of `cumsum`."""
    return raw_ops.CumulativeLogsumexp(x, axis, exclusive=exclusive, reverse=reverse, name=name)


ENDPOINTS = {
    cumsum: ["math.cumsum", "cumsum"],
    cumprod: ["math.cumprod"],
    cumulative_logsumexp: ["math.cumulative_logsumexp"],
}
