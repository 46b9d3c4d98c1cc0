"""Ops that take a regular part of a tensor, or reorder its elements along axes."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.array._filling import zeros
from opwright_kernels.array._indexed import detached
from opwright_kernels.array._strided import MASKS, assign, key_of, select, selected_shape
from opwright_kernels.support.checks import (
    Shaped,
    axes_of,
    axis_of,
    require,
    require_indices,
    require_min_rank,
    require_rank,
    sizes,
)
from opwright_kernels.support.gradients import Gradients, shape_of, unbroadcast
from opwright_kernels.support.shapes import (
    Size,
    like_first,
    merge,
    merge_sizes,
    replaced,
    unknown_sizes,
    with_rank,
)


def _box_size(limit: Size, begin: Size, size: Size) -> Size:
    """Returns the size of one axis of Slice's result."""
    if size == -1:
        size = None if limit is None or begin is None else limit - begin
    start, length = begin or 0, size or 0
    if start < 0 or length < 0 or (limit is not None and start + length > limit):
        raise ValueError(f"begin {begin} and size {size} do not fit in an axis of size {limit}")
    return size


def _box_rank(x: Shaped, begin: Shaped, size: Shaped) -> int | None:
    lengths = *with_rank(begin, "begin", 1), *with_rank(size, "size", 1)
    return merge_sizes(x.ndim, *lengths, what="the rank of input and the lengths of begin and size")


@ow.kernel("Slice")
def slice_box(x: Array, begin: Array, size: Array) -> Array:
    if not begin.shape == size.shape == (x.ndim,):
        _box_rank(x, begin, size)
    axes = zip(x.shape, begin.tolist(), size.tolist(), strict=True)
    box = [slice(start, start + _box_size(limit, start, length)) for limit, start, length in axes]
    key: tuple[Any, ...] = (*box, ...)
    return detached(x[key], x)


@ow.shape_function("Slice")
def box_shape(x: Output, begin: Output, size: Output) -> Shape:
    if (unknown := unknown_sizes(_box_rank(x, begin, size))) is None:
        return None
    known = x.shape, ow.static_sizes(begin), ow.static_sizes(size)
    return tuple(map(_box_size, *(values or unknown for values in known)))


@ow.gradient("Slice")
def slice_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x, before = op.inputs[0], op.inputs[1].astype(np.int32)
    after = shape_of(x) - shape_of(dy) - before
    return ops.ensure_shape(ops.pad(dy, ops.stack([before, after], axis=1)), x.shape), None, None


@ow.kernel("StridedSlice")
def strided_slice(x: Array, begin: Array, end: Array, strides: Array, **attrs: Any) -> Array:
    return detached(select(x, key_of(begin, end, strides, attrs)), x)


@ow.shape_function("StridedSlice")
def strided_shape(x: Output, begin: Output, end: Output, strides: Output, **attrs: Any) -> Shape:
    return selected_shape(x.shape, begin, end, strides, attrs)


def _masks(op: ow.OpCall) -> dict[str, Any]:
    attrs = op.attrs
    return {name: attrs[name] for name in MASKS}


@ow.gradient("StridedSlice")
def strided_slice_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x, *bounds = op.inputs
    shape = shape_of(x)
    if bounds[0].dtype != shape.dtype:
        shape = shape.astype(np.int64)
        bounds = [bound if bound.dtype == np.int64 else bound.astype(np.int64) for bound in bounds]
    begin, end, strides = bounds
    return ops.strided_slice_grad(shape, begin, end, strides, dy, **_masks(op)), None, None, None


@ow.kernel("StridedSliceGrad")
def strided_slice_grad(
    shape: Array, begin: Array, end: Array, strides: Array, dy: Array, **attrs: Any
) -> Array:
    result = zeros(sizes(shape, "shape"), dy.dtype)
    selection = select(result, key_of(begin, end, strides, attrs))
    if selection.shape != dy.shape:
        raise ValueError(f"dy has shape {dy.shape}, but the slice has shape {selection.shape}")
    selection[...] = dy
    return result


@ow.shape_function("StridedSliceGrad")
def strided_slice_grad_shape(shape: Output, *_: Output) -> Shape:
    return ow.static_sizes(shape)


@ow.gradient("StridedSliceGrad")
def strided_slice_grad_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    begin, end, strides = op.inputs[1:4]
    return None, None, None, None, ops.strided_slice(dy, begin, end, strides, **_masks(op))


@ow.kernel("TensorStridedSliceUpdate")
def strided_update(
    x: Array, begin: Array, end: Array, strides: Array, value: Array, **attrs: Any
) -> Array:
    result = x.copy()
    assign(result, key_of(begin, end, strides, attrs), value)
    return result


ow.shape_function("TensorStridedSliceUpdate")(like_first)


@ow.gradient("TensorStridedSliceUpdate")
def strided_update_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    _, begin, end, strides, value = op.inputs
    taken = ops.strided_slice(dy, begin, end, strides, **_masks(op))
    kept = ops.tensor_strided_slice_update(
        dy, begin, end, strides, ops.zeros_like(taken), **_masks(op)
    )
    return kept, None, None, None, unbroadcast(taken, value)


@ow.kernel("ReverseV2")
def reverse(tensor: Array, axis: Array) -> Array:
    require_rank(axis, "axis", 1)
    return np.flip(tensor, axes_of(axis.tolist(), tensor.ndim)) if axis.size else tensor


@ow.shape_function("ReverseV2")
def reversed_shape(tensor: Output, axis: Output) -> Shape:
    if tensor.shape is not None:
        given = ow.static_sizes(axis) or ()
        axes_of([axis for axis in given if axis is not None], len(tensor.shape))
    return tensor.shape


@ow.kernel("Reverse")
def reverse_by_mask(tensor: Array, dims: Array) -> Array:
    reversed_by_mask_shape(tensor, dims)
    return reverse(tensor, np.flatnonzero(dims)) if tensor.ndim else tensor


@ow.shape_function("Reverse")
def reversed_by_mask_shape(tensor: Shaped, dims: Shaped) -> Shape:
    if tensor.ndim:
        merge((tensor.ndim,), dims.shape, what="the rank of tensor and the length of dims")
    return tensor.shape


@ow.gradient("ReverseV2", "Reverse")
def reverse_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    again = ops.reverse if op.type == "ReverseV2" else ops.legacy.reverse
    return again(dy, op.inputs[1]), None


@ow.kernel("ReverseSequence")
def reverse_sequence(x: Array, seq_lengths: Array, *, seq_dim: int, batch_dim: int) -> Array:
    reversed_sequence_shape(x, seq_lengths, seq_dim=seq_dim, batch_dim=batch_dim)
    require_indices(seq_lengths, x.shape[seq_dim] + 1, "seq_lengths")
    steps, lengths = np.arange(x.shape[seq_dim]), seq_lengths[:, None]
    sources = np.where(steps < lengths, lengths - 1 - steps, steps)
    batches = np.moveaxis(x, (batch_dim, seq_dim), (0, 1))
    result = batches[np.arange(len(lengths))[:, None], sources]
    return np.moveaxis(result, (0, 1), (batch_dim, seq_dim))


@ow.shape_function("ReverseSequence")
def reversed_sequence_shape(
    x: Shaped, seq_lengths: Shaped, *, seq_dim: int, batch_dim: int
) -> Shape:
    require(
        min(seq_dim, batch_dim) >= 0 and seq_dim != batch_dim,
        f"seq_dim and batch_dim must differ and not be negative, but are {seq_dim}, {batch_dim}",
    )
    require_min_rank(x, "input", max(seq_dim, batch_dim) + 1)
    (count,) = with_rank(seq_lengths, "seq_lengths", 1)
    if x.shape is None:
        return None
    what = "the batch size and the length of seq_lengths"
    return replaced(x.shape, batch_dim, merge_sizes(x.shape[batch_dim], count, what=what))


@ow.gradient("ReverseSequence")
def reverse_sequence_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    seq_dim, batch_dim = op.attrs["seq_dim"], op.attrs["batch_dim"]
    return ops.reverse_sequence(dy, op.inputs[1], seq_dim, batch_dim=batch_dim), None


@ow.kernel("Roll")
def roll(x: Array, shift: Array, axis: Array) -> Array:
    rolled_shape(x, shift, axis)
    axes = [axis_of(given, x.ndim) for given in axis.ravel().tolist()]
    steps = shift.ravel().tolist()
    moves = x.size and any(step % x.shape[i] for step, i in zip(steps, axes, strict=True))
    return np.roll(x, steps, axes) if moves else x


@ow.shape_function("Roll")
def rolled_shape(x: Shaped, shift: Shaped, axis: Shaped) -> Shape:
    require_min_rank(x, "input", 1)
    require_rank(shift, "shift", 0, 1)
    merge(shift.shape, axis.shape, what="the shapes of shift and axis")
    return x.shape


@ow.gradient("Roll")
def roll_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return ops.roll(dy, -op.inputs[1], op.inputs[2]), None, None
