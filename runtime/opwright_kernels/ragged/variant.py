"""Ops that box a ragged tensor, or each of its rows, so that loops and lists can carry it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.ragged._splits import lengths_of, nested_lengths, splits_of
from opwright_kernels.state._elements import added, concatenated, stacked, zeros, zeros_like
from opwright_kernels.state._resources import kept, require_dtype
from opwright_kernels.support.checks import require, require_min_rank, sizes
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.shapes import part, with_rank


@dataclass(frozen=True, eq=False)
class Ragged:
    nested_splits: tuple[Array, ...]
    values: Array

    def row(self, index: int) -> Ragged:
        if not self.nested_splits:
            return Ragged((), self.values[index, ...])
        start, stop = self.nested_splits[0][index : index + 2]
        inner = []
        for splits in self.nested_splits[1:]:
            inner.append(splits[start : stop + 1] - splits[start])
            start, stop = splits[start], splits[stop]
        return Ragged(tuple(inner), self.values[start:stop])

    def row_count(self) -> int:
        require_min_rank(self.values, "a ragged tensor with rows", 1)
        return len(self.nested_splits[0]) - 1 if self.nested_splits else len(self.values)

    def zeros_like(self) -> Ragged:
        return Ragged(self.nested_splits, zeros_like(self.values))

    def __add__(self, other: object) -> Ragged:
        if not isinstance(other, Ragged):
            raise ValueError("a ragged tensor can be added only to another one")
        return Ragged(self.nested_splits, added(self.values, other.values))


@ow.kernel("RaggedTensorToVariant")
def to_variant(nested_splits: list[Array], values: Array, *, batched_input: bool) -> Array:
    if nested_splits:
        nested_lengths(nested_splits, values, "rt_")
    whole = Ragged(tuple(map(kept, nested_splits)), kept(values))
    return np.array([*map(whole.row, range(whole.row_count()))] if batched_input else whole, object)


@ow.shape_function("RaggedTensorToVariant")
def to_variant_shape(nested_splits: list[Output], values: Output, *, batched_input: bool) -> Shape:
    if not batched_input:
        return ()
    if not nested_splits:
        return part(values.shape, 0, 1) or (None,)
    (count,) = with_rank(nested_splits[0], "rt_nested_splits[0]", 1)
    return (count - 1 if count else None,)


@ow.gradient("RaggedTensorToVariant")
def to_variant_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    *nested_splits, values = op.inputs
    shape = shape_of(values)
    splits = nested_splits[0] if nested_splits else ow.constant(0, np.int64)
    for inner in nested_splits[1:]:  # Where each outer row starts among the innermost values.
        splits = ops.gather(inner, splits, axis=0)
    return *[None] * len(nested_splits), ops.ragged.to_variant_grad(dy, splits, shape, values.dtype)


@ow.kernel("RaggedTensorToVariantGradient")
def to_variant_grad(boxes: Array, splits: Array, shape: Array, *, Tvalues: ow.DType[Any]) -> Array:
    wanted = sizes(shape, "dense_values_shape")
    total = zeros((math.prod(wanted),), Tvalues).copy()
    if boxes.ndim == 0:
        bounds = np.array([0, total.size])
    else:
        rows = splits if splits.ndim else np.arange(boxes.size + 1)
        lengths = lengths_of(rows, (*wanted, 1)[0], "row_splits")
        require(len(lengths) == boxes.size, "row_splits must have a row for each variant")
        bounds = splits_of(lengths) * math.prod(wanted[1:])
    for box, start, stop in zip(boxes.flat, bounds[:-1], bounds[1:], strict=True):
        if isinstance(box, Ragged):  # Anything else is a row that no gradient has reached.
            require_dtype(box.values.dtype, Tvalues, "encoded_ragged_grad")
            require(box.values.size == stop - start, "a row's gradient does not fit row_splits")
            total[start:stop] = box.values.ravel()
    return total.reshape(wanted)


@ow.shape_function("RaggedTensorToVariantGradient")
def to_variant_grad_shape(boxes: Output, splits: Output, shape: Output) -> Shape:
    return ow.static_sizes(shape)


ow.not_differentiable("RaggedTensorToVariantGradient")


def _opened(box: object, ragged_rank: int, dtype: ow.DType[Any], splits: ow.DType[Any]) -> Ragged:
    if not isinstance(box, Ragged):
        raise ValueError(f"encoded_ragged must hold ragged tensors, not {type(box).__name__}")
    found = len(box.nested_splits)
    require(
        found == ragged_rank, f"encoded_ragged holds the ragged rank {found}, not {ragged_rank}"
    )
    require_dtype(box.values.dtype, dtype, "encoded_ragged")
    for each in box.nested_splits:
        require_dtype(each.dtype, splits, "a row split of encoded_ragged")
    return box


@ow.kernel("RaggedTensorFromVariant")
def from_variant(
    boxes: Array,
    *,
    input_ragged_rank: int,
    output_ragged_rank: int,
    Tvalues: ow.DType[Any],
    Tsplits: ow.DType[Any],
) -> tuple[list[Array], Array]:
    is_dense = output_ragged_rank == 0 and boxes.ndim == 1
    inner_rank = 0 if is_dense else output_ragged_rank - boxes.ndim
    require(
        inner_rank >= 0 and input_ragged_rank in (-1, inner_rank),
        "output_ragged_rank must be input_ragged_rank plus the rank of encoded_ragged",
    )
    rows = [_opened(box, inner_rank, Tvalues, Tsplits) for box in boxes.flat]
    if boxes.ndim == 0:
        return list(rows[0].nested_splits), rows[0].values
    if is_dense:
        return [], stacked([row.values for row in rows], (), Tvalues)
    levels = [np.full(math.prod(boxes.shape[:i]), boxes.shape[i]) for i in range(1, boxes.ndim)]
    levels.append(np.array([row.row_count() for row in rows], np.int64))
    for depth in range(inner_rank):
        lengths = [np.diff(row.nested_splits[depth]) for row in rows]
        levels.append(np.concatenate([zeros((0,), np.int64), *lengths]))
    # A row without values may not know their inner shape.
    parts = [row.values for row in rows if len(row.values)] or [row.values for row in rows[:1]]
    return [splits_of(x, Tsplits.numpy) for x in levels], concatenated(parts, (), Tvalues)[0]


@ow.shape_function("RaggedTensorFromVariant")
def from_variant_shapes(boxes: Output, *, output_ragged_rank: int) -> tuple[list[Shape], Shape]:
    return [(None,)] * output_ragged_rank, None


@ow.gradient("RaggedTensorFromVariant")
def from_variant_gradient(op: ow.OpCall, *dys: Output) -> Gradients:
    boxes, nested_splits = op.inputs[0], list(op.outputs[:-1])
    rank = boxes.ndim
    if rank is None:
        rank = len(nested_splits) - max(op.attrs["input_ragged_rank"], 0)
    rows = ops.ragged.to_variant(nested_splits[max(rank - 1, 0) :], dys[-1], rank > 0)
    return [ops.reshape(rows, shape_of(boxes)) if rank > 1 else rows]
