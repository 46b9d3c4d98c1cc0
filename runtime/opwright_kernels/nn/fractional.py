"""Pools over cells of random sizes (Graham, 2014), cut as TensorFlow cuts them for a seed."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.nn._windows import scatter_sum
from opwright_kernels.random import _distributions
from opwright_kernels.random._bits import Stream, reserve
from opwright_kernels.support.checks import Shaped, require, require_rank, sizes
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.shapes import Size, merge, with_rank


@ow.shape_function("FractionalMaxPool", "FractionalAvgPool")
def pooled_shapes(x: Shaped, *, pooling_ratio: Sequence[float]) -> tuple[Any, Shape, Shape]:
    require(
        len(pooling_ratio) == 4 and min(pooling_ratio) == pooling_ratio[0] == pooling_ratio[3] == 1,
        f"pooling_ratio must be [1, rows, columns, 1] with none below 1, not {pooling_ratio}",
    )
    shape: list[Size] = [
        None if size is None else int(np.float32(size) / np.float32(ratio))
        for size, ratio in zip(with_rank(x, "value", 4), pooling_ratio, strict=True)
    ]
    require(0 not in shape, f"pooling_ratio leaves nothing of a value of shape {x.shape}")
    rows, columns = (None if size is None else size + 1 for size in shape[1:3])
    return tuple(shape), (rows,), (columns,)


def _even_cuts(stream: Stream, length: int, count: int) -> Array:
    """Returns evenly spaced cuts from a random start, early enough to keep both end cells legal."""
    step, narrow = length / count, length // count
    latest = min((narrow + 2) / step - 1, (length + 1 - narrow) / step - (count - 1))
    start = latest * _distributions.uniform(stream, (), np.dtype(np.float64))
    inner = np.ceil(step * (np.arange(1, count) + start)).astype(np.int64) - 1
    return np.concatenate([[0], inner, [length]])


def _shuffled_cuts(stream: Stream, length: int, count: int) -> Array:
    widths = length // count + (np.arange(count) < length % count)
    return np.concatenate([[0], _distributions.shuffled(stream, widths).cumsum()])


def _cuts(x: Array, state: ow.NodeState, attrs: dict[str, Any]) -> list[Array]:
    counts = pooled_shapes(x, pooling_ratio=attrs["pooling_ratio"])[0]
    seed, seed2 = attrs["seed"], attrs["seed2"]
    if not attrs["deterministic"]:
        require(seed == seed2 == 0, "seed and seed2 must be 0 unless deterministic is true")
    elif seed == seed2 == 0:
        seed = state.own(lambda: secrets.randbits(63) | 1)
    start = ow.NodeState()  # Every call reads its stream from the beginning.
    return [
        (
            _even_cuts(reserve(start, seed, seed2, 1), length, count)
            if attrs["pseudo_random"]
            else _shuffled_cuts(reserve(start, seed, seed2, -(-count // 4)), length, count)
        )
        for length, count in zip(x.shape[1:3], counts[1:3], strict=True)
    ]


def _spans(cuts: Array, length: int, overlapping: bool) -> tuple[Array, Array]:
    require_rank(cuts, "each pooling sequence", 1)
    starts, stops = cuts[:-1, None], np.minimum(cuts[1:, None] + overlapping, length)
    require(
        len(starts) and (starts >= 0).all() and (starts < stops).all(),
        f"each pooling sequence must rise from 0 or more to about {length}, but one is {cuts}",
    )
    members = starts + np.arange((stops - starts).max())
    return np.minimum(members, stops - 1), members < stops


def _cells(shape: Sequence[int], cuts: Sequence[Array], overlapping: bool) -> tuple[Array, Array]:
    """Returns the flat positions in each cell, as [batch, rows, columns, members, channels].

    Small cells repeat a member. A second array marks the members that are not repeats.
    """
    batch, height, width, channels = shape
    rows, is_new_row = _spans(cuts[0], height, overlapping)
    columns, is_new_column = _spans(cuts[1], width, overlapping)
    grid = (len(rows), len(columns), -1, 1)
    pixels = (rows[:, None, :, None] * width + columns[:, None, :]).reshape(grid)
    is_new = (is_new_row[:, None, :, None] & is_new_column[:, None, :]).reshape(grid)
    images = np.arange(batch).reshape(-1, 1, 1, 1, 1) * (height * width)
    return (images + pixels) * channels + np.arange(channels), is_new


@ow.kernel("FractionalMaxPool")
def max_pool(x: Array, *, node_state: ow.NodeState, **attrs: Any) -> tuple[Array, ...]:
    cuts = _cuts(x, node_state, attrs)
    positions, _ = _cells(x.shape, cuts, attrs["overlapping"])
    return x.take(positions).max(-2), *cuts


@ow.kernel("FractionalAvgPool")
def avg_pool(x: Array, *, node_state: ow.NodeState, **attrs: Any) -> tuple[Array, ...]:
    cuts = _cuts(x, node_state, attrs)
    positions, is_new = _cells(x.shape, cuts, attrs["overlapping"])
    return (x.take(positions).sum(-2, where=is_new) / is_new.sum(-2)).astype(x.dtype), *cuts


def _require_one_for_each(positions: Array, **arrays: Array) -> None:
    cells = positions.shape[:3] + positions.shape[4:]
    for name, array in arrays.items():
        merge(array.shape, cells, what=f"the shapes of {name} and of the sequences' cells")


@ow.kernel("FractionalMaxPoolGrad")
def max_pool_grad(x: Array, y: Array, dy: Array, *cuts: Array, overlapping: bool) -> Array:
    require_rank(x, "orig_input", 4)
    require(x.size, "orig_input must not be empty")
    positions, _ = _cells(x.shape, cuts, overlapping)
    _require_one_for_each(positions, orig_output=y, out_backprop=dy)
    members = x.take(positions)
    is_pooled = np.array_equal(members.max(-2), y, equal_nan=True)
    require(is_pooled, "orig_output must hold the maxima of the cells of orig_input")
    largest = members.argmax(-2, keepdims=True)
    return scatter_sum(dy, np.take_along_axis(positions, largest, -2), x.shape)


@ow.shape_function("FractionalMaxPoolGrad")
def max_pool_grad_shape(x: Output, *_: Output) -> Shape:
    return with_rank(x, "orig_input", 4)


@ow.kernel("FractionalAvgPoolGrad")
def avg_pool_grad(input_shape: Array, dy: Array, *cuts: Array, overlapping: bool) -> Array:
    shape = sizes(input_shape, "orig_input_tensor_shape")
    require(len(shape) == 4 and all(shape), f"the input must have 4 positive sizes, not {shape}")
    positions, is_new = _cells(shape, cuts, overlapping)
    _require_one_for_each(positions, out_backprop=dy)
    shares = np.where(is_new, (dy / is_new.sum(-2))[..., None, :], 0)
    return scatter_sum(shares, positions, shape).astype(dy.dtype)


@ow.shape_function("FractionalAvgPoolGrad")
def avg_pool_grad_shape(input_shape: Output, *_: Output) -> Shape:
    return merge(ow.static_sizes(input_shape), (None,) * 4, what="the input's rank and 4")


@ow.gradient("FractionalMaxPool", "FractionalAvgPool", zeros=False)
def pool_gradient(op: ow.OpCall, dy: Output, *_: Output | None) -> Gradients:
    (x,), (y, rows, columns), overlapping = op.inputs, op.outputs, op.attrs["overlapping"]
    if op.type == "FractionalMaxPool":
        return [ops.nn.fractional_max_pool_grad(x, y, dy, rows, columns, overlapping=overlapping)]
    shape = ops.shape(x, out_type=np.int64)
    return [ops.nn.fractional_avg_pool_grad(shape, dy, rows, columns, overlapping=overlapping)]
