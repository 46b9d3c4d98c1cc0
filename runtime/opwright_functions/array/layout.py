"""Reorders, takes apart and pads the axes of a tensor."""

from __future__ import annotations

from typing import Any

from opwright import Input, Output, OutputList
from opwright_functions._arguments import is_complex, require, shaped
from opwright_functions._axes import from_start, reversed_axes
from opwright_functions._op_calls import or_op
from opwright_functions._types import AxisT, T
from opwright_ops import raw_ops


@or_op("Transpose")
def transpose(
    a: Input[T],
    perm: Input[AxisT] | None = None,
    conjugate: bool = False,
    name: str | None = "transpose",
) -> Output[T]:
    """Puts the axes of a tensor in another order.

    Args:
        a: The tensor to transpose.
        perm: For each axis of the result, the axis of `a` that it is. By default they are reversed.
        conjugate: Whether to conjugate complex numbers as well.
        name: A name for the node, in a graph.
    """
    x = shaped(a)
    order = reversed_axes(x) if perm is None else perm
    if conjugate and is_complex(x):
        return raw_ops.ConjugateTranspose(x, order, name=name)
    return raw_ops.Transpose(x, order, name=name)


def unstack(
    value: Input[T], num: int | None = None, axis: int = 0, name: str | None = "unstack"
) -> OutputList[T]:
    """Takes a tensor apart into its slices along an axis, which they lack.

    Args:
        value: The tensor to take apart.
        num: The size of the axis. It is needed only in a graph that does not know it.
        axis: The axis to remove.
        name: A name for the node, in a graph.
    """
    x = shaped(value)
    count: Any = num
    if num is None and x.ndim is not None:
        count = x.shape[from_start(axis, x.ndim, "unstack")]
    require(count is not None, "unstack", f"the size of axis {axis} is unknown; give it as num=")
    return raw_ops.Unpack(x, count, axis=axis, name=name)


@or_op("Pad")
def pad(
    tensor: Input[T],
    paddings: Input[AxisT],
    mode: str = "CONSTANT",
    constant_values: Input[T] = 0,
    name: str | None = None,
) -> Output[T]:
    """Adds elements before and after each axis.

    Args:
        tensor: The tensor to pad.
        paddings: A matrix with a row for each axis: how many elements to add before and after it.
        mode: "CONSTANT" adds `constant_values`. "REFLECT" mirrors the tensor at its outermost
            elements, and "SYMMETRIC" repeats those too. Case does not matter.
        constant_values: The scalar that "CONSTANT" adds.
        name: A name for the node, in a graph.
    """
    kind: Any = mode.upper()
    modes = "CONSTANT", "REFLECT", "SYMMETRIC"
    require(kind in modes, "pad", f"mode must be one of {', '.join(modes)}, not {mode!r}")
    if kind != "CONSTANT":
        return raw_ops.MirrorPad(tensor, paddings, kind, name=name)
    if type(constant_values) is int and constant_values == 0:
        return raw_ops.Pad(tensor, paddings, name=name)
    return raw_ops.PadV2(tensor, paddings, constant_values, name=name)


ENDPOINTS = {transpose: ["transpose"], unstack: ["unstack"], pad: ["pad"]}
