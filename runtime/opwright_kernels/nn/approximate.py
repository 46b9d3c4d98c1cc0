"""ApproxTopK, which is exact everywhere but on a TPU."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.nn.order import top_k
from opwright_kernels.support.checks import Shaped, axis_of, require
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.shapes import replaced


def _candidate_count(length: int, rank: int, k: int, recall: float, whole_length: int) -> int:
    """Returns how many values a TPU keeps. It halves a row's tiles while the recall allows."""
    tile = 1024 if rank == 1 else 128
    if length <= tile:
        return length
    require(length <= whole_length, f"reduction_input_size_override must be {length} or more")
    if k == 1:
        return tile
    needed = length if recall == 1 else min(max(int((1 - k) / math.log(recall)), tile), length)
    halvings = (whole_length // needed).bit_length() - 1
    if recall == 1 or not halvings:
        return length
    halvings = min(halvings, (length // tile - 1).bit_length())
    return -(-length // (tile << halvings)) * tile


@ow.shape_function("ApproxTopK")
def approx_top_k_shape(
    x: Shaped, *, k: int, reduction_dimension: int, recall_target: float, **attrs: Any
) -> tuple[Shape, Shape]:
    require(0 < recall_target <= 1, f"recall_target must be in (0, 1], but is {recall_target}")
    if x.shape is None:
        return None, None
    axis = axis_of(reduction_dimension, len(x.shape), "reduction_dimension")
    length = x.shape[axis]
    require(length is None or k <= length, f"k is {k}, but the axis holds only {length}")
    count = k if attrs["aggregate_to_topk"] else None
    if count is None and length is not None:
        override = attrs["reduction_input_size_override"]
        whole_length = length if override < 0 else override
        count = _candidate_count(length, len(x.shape), k, recall_target, whole_length)
    shape = replaced(x.shape, axis, count)
    return shape, shape


@ow.kernel("ApproxTopK")
def approx_top_k(x: Array, **attrs: Any) -> tuple[Array, Array]:
    shape, _ = approx_top_k_shape(x, **attrs)
    assert shape is not None
    axis = attrs["reduction_dimension"]
    rows = np.moveaxis(x if attrs["is_max_k"] else -x, axis, -1)
    positions = np.moveaxis(top_k(rows, k=shape[axis])[1], -1, axis)
    return np.take_along_axis(x, positions, axis), positions


@ow.gradient("ApproxTopK")
def approx_top_k_gradient(op: ow.OpCall, dy: Output, _: Output) -> Gradients:
    shape, positions = shape_of(op.inputs[0]), op.outputs[1]
    axis = op.attrs["reduction_dimension"] % ops.size(shape)
    outer, inner = ops.reduce_prod(shape[:axis], 0), ops.reduce_prod(shape[axis + 1 :], 0)
    rows = ops.reshape(ops.range(0, outer, 1), [outer, 1, 1]) * shape[axis]
    rows += ops.reshape(positions, [outer, shape_of(positions)[axis], inner])
    places = ops.reshape(rows * inner + ops.range(0, inner, 1), [-1, 1])
    spread = ops.scatter_nd(places, ops.reshape(dy, [-1]), [ops.reduce_prod(shape, 0)])
    return [ops.reshape(spread, shape)]
