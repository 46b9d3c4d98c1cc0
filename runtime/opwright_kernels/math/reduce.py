"""Reductions along axes."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.support.blocks import by_rows
from opwright_kernels.support.checks import axes_of, axis_of, require, scalar
from opwright_kernels.support.gradients import Gradients, conjugate, is_static, shape_of
from opwright_kernels.support.numbers import extremes, in_float32, quotient_toward_zero, widened
from opwright_kernels.support.shapes import product, unknown_sizes

Axes = tuple[int, ...]
Reduction = Callable[[Array, Axes, bool], Any]
_MANY_ROWS = 1024
_SHORT_ROW = 16

# NumPy's stubs take only a literal for keepdims.
_sum: Any = np.add.reduce
_prod: Any = np.multiply.reduce
_max: Any = np.maximum.reduce
_min: Any = np.minimum.reduce


def _total(x: Array, axes: Axes, keep: bool) -> Any:
    """Sums along axes.

    Two rounds over groups of rows are faster and more exact than NumPy's one.
    """
    if x.size > _MANY_ROWS and axes and x.flags.c_contiguous:
        first = min(axes)
        end = next(axis for axis in range(first, x.ndim + 1) if axis not in axes)
        count, row = math.prod(x.shape[first:end]), x.shape[end:]
        if count >= _MANY_ROWS and math.prod(row) > 1:
            rows, group = x.reshape(-1, count, math.prod(row)), math.isqrt(count)
            left_over = count % group
            groups = rows[:, left_over:].reshape(len(rows), count // group, group, -1)
            sums = _sum(groups, 1, x.dtype)
            sums[:, :left_over] += rows[:, :left_over]
            x = _sum(sums, 1, x.dtype).reshape(x.shape[:first] + (1,) * (end - first) + row)
    return _sum(x, axes, x.dtype, None, keep)


def _mean(x: Array, axes: Axes, keep: bool) -> Any:
    count = math.prod([x.shape[axis] for axis in axes])
    if x.dtype.kind != "f":  # Only real floats average nothing to NaN.
        count = max(count, 1)
    if x.dtype.kind not in "iu":
        return _total(x, axes, keep) / count
    total = _sum(x, axes, keepdims=keep)  # Integers are added in 64 bits.
    return quotient_toward_zero(total, count).astype(x.dtype)


def _norm(x: Array, axes: Axes, keep: bool) -> Any:
    return np.sqrt(_total(x * x.conj(), axes, keep)).astype(x.dtype)


_REDUCTIONS: dict[str, Reduction] = {
    "Sum": _total,
    "Prod": lambda x, axes, keep: _prod(x, axes, x.dtype, None, keep),
    "Max": lambda x, axes, keep: _max(x, axes, keepdims=keep, initial=extremes(x)[0]),
    "Min": lambda x, axes, keep: _min(x, axes, keepdims=keep, initial=extremes(x)[1]),
    "All": lambda x, axes, keep: x.all(axes, keepdims=keep),
    "Any": lambda x, axes, keep: x.any(axes, keepdims=keep),
    "Mean": _mean,
    "EuclideanNorm": _norm,
}


@functools.lru_cache(1024)
def _checked_axes(given: int | tuple[int, ...], rank: int) -> Axes:
    return axes_of(given if isinstance(given, tuple) else [given], rank)


def _of_short_rows(reduce: Reduction, x: Array) -> Array:
    """Reduces short rows as columns, because NumPy starts its inner loop anew for each row."""
    rows = x.reshape(-1, x.shape[-1])
    reduced = by_rows(lambda few: reduce(widened(few).T.copy(), (0,), False), rows)
    return reduced.astype(x.dtype, copy=False)


def _reduction(reduce: Reduction) -> Callable[..., Any]:
    def kernel(x: Array, axis: Array, *, keep_dims: bool) -> Any:
        axes = _checked_axes(tuple(axis.ravel().tolist()) if axis.ndim else axis.item(), x.ndim)
        if x.itemsize > 2 and x.size <= _MANY_ROWS:
            return np.asarray(reduce(x, axes, keep_dims))
        if not axes and reduce is not _norm:  # As in the gradient of an op that did not broadcast.
            return x
        if axes == (x.ndim - 1,) and 1 < x.shape[-1] <= min(_SHORT_ROW, x.size // _MANY_ROWS):
            return _of_short_rows(reduce, x).reshape(x.shape[:-1] + (1,) * keep_dims)
        return np.asarray(reduce(widened(x), axes, keep_dims), x.dtype)

    return kernel


for _name, _reduce in _REDUCTIONS.items():
    ow.kernel(_name)(_reduction(_reduce))


@ow.shape_function(*_REDUCTIONS)
def reduced_shape(x: Output, axis: Output, *, keep_dims: bool) -> Shape:
    if x.shape is None or (given := ow.static_value(axis)) is None:
        return unknown_sizes(x.ndim) if keep_dims else None
    axes = axes_of(given.ravel().tolist(), len(x.shape))
    if keep_dims:
        return tuple(1 if i in axes else size for i, size in enumerate(x.shape))
    return tuple(size for i, size in enumerate(x.shape) if i not in axes)


def _is_reduced(op: ow.OpCall) -> Output:
    """Tells, for each axis of the input, whether it is reduced."""
    x, axis = op.inputs
    rank = ops.rank(x)
    axes = ops.reshape(axis.astype(np.int32), [-1, 1]) % rank
    return ops.reduce_any(ops.equal(axes, ops.range(0, rank, 1)), 0)


def _with_kept_axes(op: ow.OpCall, reduced: Output) -> Output:
    """Reshapes a tensor like the output so that it broadcasts against the input."""
    x, axis = op.inputs
    if op.attrs["keep_dims"] or reduced.ndim == 0:
        return reduced
    if is_static(x) and (shape := reduced_shape(x, axis, keep_dims=True)) and None not in shape:
        return ops.reshape(reduced, np.array(shape, np.int32))
    return ops.reshape(reduced, ops.where(_is_reduced(op), 1, shape_of(x)))


def _spread(op: ow.OpCall, dy: Output) -> Output:
    return ops.broadcast_to(_with_kept_axes(op, dy), shape_of(op.inputs[0]))


@ow.gradient("Sum")
def sum_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return _spread(op, dy), None


@ow.gradient("Mean")
def mean_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x, y = op.inputs[0], op.outputs[0]
    total, results = product(x.shape), product(y.shape)
    if total and results and dy.dtype.numpy.itemsize > 2:
        return _spread(op, dy / (total // results)), None
    inputs, outputs = (ops.size(each, out_type=np.int64) for each in (x, dy))
    count = inputs // ops.maximum(outputs, 1)
    return _spread(op, dy / count.astype(dy.dtype)), None


@ow.gradient("Max", "Min")
def extreme_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x, axis = op.inputs
    is_extreme = ops.equal(x, _with_kept_axes(op, op.outputs[0])).astype(dy.dtype)
    share = is_extreme / ops.reduce_sum(is_extreme, axis, keepdims=True)
    return share * _with_kept_axes(op, dy), None


@ow.gradient("EuclideanNorm")
def norm_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return op.inputs[0] * _with_kept_axes(op, ops.math.divide_no_nan(dy, op.outputs[0])), None


@ow.gradient("Prod")
def prod_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    # The product of the other elements comes from two scans, as a division would fail at zeros.
    x, is_reduced = op.inputs[0], _is_reduced(op)
    reduced, kept = (ops.nonzero(mask)[:, 0].astype(np.int32) for mask in (is_reduced, ~is_reduced))
    order = ops.concat([reduced, kept], 0)
    moved = ops.transpose(x, order)
    rows = ops.reshape(
        moved, [ops.reduce_prod(ops.gather(shape_of(x), a, axis=0), 0) for a in (reduced, kept)]
    )
    before = ops.math.cumprod(rows, 0, exclusive=True)
    after = ops.math.cumprod(rows, 0, exclusive=True, reverse=True)
    others = ops.reshape(conjugate(before * after), shape_of(moved))
    return ops.transpose(others, ops.math.invert_permutation(order)) * _with_kept_axes(op, dy), None


def _position(find: Callable[..., Any], loser: int) -> Callable[..., Array]:
    def kernel(x: Array, dimension: Array, *, output_type: ow.DType[Any]) -> Array:
        axis = axis_of(scalar(dimension, "dimension"), x.ndim, "dimension")
        require(x.shape[axis], f"dimension {axis} of input is empty")
        found = np.asarray(find(x, axis, keepdims=True))
        if x.dtype.kind == "f" and np.isnan(np.take_along_axis(x, found, axis)).any():
            # NumPy lets a NaN win, and TensorFlow passes over it.
            found = find(np.where(np.isnan(x), extremes(x)[loser], x), axis, keepdims=True)
        return found.squeeze(axis).astype(output_type)

    return in_float32(kernel)


ow.kernel("ArgMax")(_position(np.argmax, loser=0))
ow.kernel("ArgMin")(_position(np.argmin, loser=1))
ow.not_differentiable("All", "Any", "ArgMax", "ArgMin")


@ow.shape_function("ArgMax", "ArgMin")
def position_shape(x: Output, dimension: Output) -> Shape:
    if x.ndim and ow.static_value(dimension) is None:
        return unknown_sizes(x.ndim - 1)
    return reduced_shape(x, dimension, keep_dims=False)
