"""Picks elements by their positions, by a mask, or several times each."""

from __future__ import annotations

from typing import Any, overload

import numpy as np

import opwright as ow
from opwright import Input, Output
from opwright_functions._arguments import integers, known_integer, require, shaped, tensor
from opwright_functions._axes import from_start, joined, rank_of
from opwright_functions._op_calls import or_op
from opwright_functions._types import AxisT, IndexT, Integers, T
from opwright_ops import raw_ops


def gather(
    params: Input[T],
    indices: Input[IndexT],
    validate_indices: bool | None = None,
    axis: Input[AxisT] | None = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Output[T]:
    """Takes the slices of a tensor that indices name, along one axis.

    Args:
        params: The tensor to take from.
        indices: Positions along the axis, in any shape, which takes that axis's place.
        validate_indices: Has no effect, since an index out of range is always an error.
        axis: The axis to index. By default it is the first after the batch axes.
        batch_dims: How many leading axes `params` and `indices` share. Each item of that batch
            is gathered with its own indices.
        name: A name for the node, in a graph.
    """
    along: Any = batch_dims if axis is None else axis
    if validate_indices is not None and not isinstance(validate_indices, bool):
        _require_same_axis(validate_indices, along, params)
    return raw_ops.GatherV2(params, indices, along, batch_dims=batch_dims, name=name)


def _require_same_axis(third: object, axis: object, params: object) -> None:
    """Refuses an axis in the third place, which TensorFlow would pass over in silence."""
    meant, used, rank = known_integer(third), known_integer(axis), shaped(params).ndim
    require(
        meant is not None and used is not None and abs(meant - used) in (0, rank),
        "gather",
        "the third argument is validate_indices; give the axis by keyword, as axis=",
    )


@overload
def where(
    condition: Input[Any], x: None = None, y: None = None, name: str | None = None
) -> Output[np.int64]: ...
@overload
def where(
    condition: Input[np.bool_], x: Input[T], y: Input[T], name: str | None = None
) -> Output[T]: ...
@or_op("SelectV2")
def where(
    condition: Input[Any],
    x: Input[Any] | None = None,
    y: Input[Any] | None = None,
    name: str | None = None,
) -> Output[Any]:
    """Takes elements from `x` where a condition holds and from `y` elsewhere. All three broadcast.

    Without `x` and `y`, it gives a matrix with the position of each element that is true or not 0.
    """
    if x is not None and y is not None:
        return raw_ops.SelectV2(condition, x, y, name=name)
    require(x is None and y is None, "where", "give both x and y, or neither")
    return raw_ops.Where(condition, name=name)


def boolean_mask(
    tensor: Input[T],
    mask: Input[np.bool_],
    axis: Integers | None = None,
    name: str | None = "boolean_mask",
) -> Output[T]:
    """Keeps the slices of a tensor where a mask is true, as NumPy's `tensor[mask]` does.

    Args:
        tensor: The tensor to take from.
        mask: A tensor whose shape is that of the axes to mask. These become one axis.
        axis: The first axis to mask, by default 0.
        name: A name for the node, in a graph.
    """
    x, flags = shaped(tensor), shaped(mask)
    require(flags.ndim != 0, "boolean_mask", "mask must not be a scalar")
    start = from_start(0 if axis is None else axis, rank_of(x), "boolean_mask")
    stop = start + rank_of(flags)
    if isinstance(stop, int):
        require(
            ow.shapes.compatible(x.shape[start:stop], flags.shape),
            "boolean_mask",
            f"mask has shape {flags.shape}, but the axes that it masks have {x.shape[start:stop]}",
        )
    shape = raw_ops.Shape(x)
    merged = raw_ops.Reshape(x, joined(shape[:start], [raw_ops.Size(flags)], shape[stop:]))
    kept = raw_ops.Squeeze(raw_ops.Where(raw_ops.Reshape(flags, [-1])), axis=[1])
    return raw_ops.GatherV2(merged, kept, start, name=name)


def repeat(
    input: Input[T], repeats: Integers, axis: int | None = None, name: str | None = None
) -> Output[T]:
    """Repeats each slice along an axis, with its copies side by side.

    Args:
        input: The tensor whose slices are repeated.
        repeats: How many copies to give: one number for all slices, or a vector with one for each.
        axis: The axis to repeat along. By default the tensor is flattened first.
        name: A name for the node, in a graph.
    """
    x, counts = tensor(input), integers(repeats)
    require(counts.ndim in (None, 0, 1), "repeat", "repeats must be a scalar or a vector")
    known = ow.static_value(counts)
    require(known is None or (known >= 0).all(), "repeat", "repeats must not be negative")
    counts = raw_ops.Maximum(counts, 0)  # As in TensorFlow, for those that only a run knows.
    if axis is None or x.ndim == 0:
        x = raw_ops.Reshape(x, [-1])
    at = from_start(axis or 0, rank_of(x), "repeat")
    slices = raw_ops.Shape(x)[at]
    if counts.size == 1:
        count = raw_ops.Reshape(counts, [])
        sources = raw_ops.Range(0, slices * count, 1) // raw_ops.Maximum(count, 1)
    else:
        size = known_integer(slices)
        require(
            counts.size is None or size in (None, counts.size),
            "repeat",
            f"repeats has {counts.size} numbers, but the axis has {size} slices",
        )
        counts = raw_ops.BroadcastTo(counts, [slices])
        places = raw_ops.Range(0, raw_ops.Sum(counts, 0), 1)
        sources = raw_ops.UpperBound(raw_ops.Cumsum(counts, 0)[None], places[None])[0]
    return raw_ops.GatherV2(x, sources, at, name=name)


ENDPOINTS = {
    gather: ["gather"],
    where: ["where"],
    boolean_mask: ["boolean_mask"],
    repeat: ["repeat"],
}
