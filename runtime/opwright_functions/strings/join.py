"""Joins strings along axes."""

from __future__ import annotations

import numpy as np

from opwright import Input, Output
from opwright_functions._arguments import shaped
from opwright_functions._axes import reversed_axes
from opwright_functions._op_calls import or_op
from opwright_ops import raw_ops


@or_op("ReduceJoin")
def reduce_join(
    inputs: Input[np.object_],
    axis: Input[np.int32] | None = None,
    keepdims: bool = False,
    separator: str | bytes = "",
    name: str | None = None,
) -> Output[np.object_]:
    """Joins the strings along some axes.

    Args:
        inputs: The strings.
        axis: An axis, or a vector of axes that are joined one after the other. None joins all
            strings in row-major order.
        keepdims: Whether the joined axes stay, with size 1.
        separator: What to put between two strings.
        name: A name for the node, in a graph.
    """
    x = shaped(inputs)
    axes = reversed_axes(x) if axis is None else axis
    return raw_ops.ReduceJoin(x, axes, keep_dims=keepdims, separator=separator, name=name)


ENDPOINTS = {reduce_join: ["strings.reduce_join"]}
