"""Limits elements to an interval."""

from __future__ import annotations

from typing import Any

import opwright as ow
from opwright import Input, Output
from opwright_functions._arguments import tensors_alike
from opwright_functions._types import NumberT
from opwright_ops import raw_ops


def clip_by_value(
    t: Input[NumberT],
    clip_value_min: Input[NumberT],
    clip_value_max: Input[NumberT],
    name: str | None = None,
) -> Output[NumberT]:
    """Limits each element to an interval. One that lies on a bound keeps its gradient.

    Args:
        t: The tensor to limit. The two parts of a complex element are limited separately.
        clip_value_min: The lower bound, which broadcasts to the shape of `t`. It wins over a
            lower `clip_value_max`.
        clip_value_max: The upper bound, likewise. Where a bound is NaN, so is the result.
        name: A name for the node, in a graph.
    """
    low: Any = clip_value_min
    high: Any = clip_value_max
    x: Output = t if isinstance(t, Output) else tensors_alike(t, low, high)[0]
    if x.dtype.kind not in ("int", "float"):
        return raw_ops.ClipByValue(x, low, high, name=name)
    clipped = raw_ops.Maximum(raw_ops.Minimum(x, high), low, name=name)
    if clipped.shape != x.shape and not ow.shapes.compatible(clipped.shape, x.shape):
        raise ow.InvalidArgumentError(
            f"clip_by_value: the bounds must broadcast to the shape of t, {x.shape}, "
            f"but make it {clipped.shape}"
        )
    return clipped


ENDPOINTS = {clip_by_value: ["clip_by_value"]}
