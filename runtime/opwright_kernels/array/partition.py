"""Ops that deal slices out to several tensors by index, and gather them again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.array._filling import zeros
from opwright_kernels.support.checks import Shaped, require, require_indices
from opwright_kernels.support.gradients import Gradients, rows_or_zeros, shape_of
from opwright_kernels.support.shapes import joined, merge, slice_shape


@ow.kernel("DynamicPartition")
def dynamic_partition(data: Array, partitions: Array, *, num_partitions: int) -> list[Array]:
    slice_shape(data, partitions, "partitions")
    rows = data.reshape(partitions.size, *data.shape[partitions.ndim :])
    require_indices(partitions, num_partitions, "partitions")
    flat = partitions.ravel()
    ends = np.bincount(flat, minlength=num_partitions).cumsum()
    return np.split(rows[np.argsort(flat, kind="stable")], ends[:-1])


@ow.shape_function("DynamicPartition")
def partition_shapes(data: Output, partitions: Output, *, num_partitions: int) -> list[Shape]:
    return [joined([None], slice_shape(data, partitions, "partitions"))] * num_partitions


@ow.gradient("DynamicPartition")
def partition_gradient(op: ow.OpCall, *dys: Output) -> Gradients:
    data, partitions = op.inputs
    flat = ops.reshape(partitions, [-1])
    origins = ops.dynamic_partition(ops.range(0, ops.size(flat), 1), flat, len(dys))
    return ops.reshape(ops.dynamic_stitch(origins, dys), shape_of(data)), None


def _row_shape(indices: Sequence[Shaped], data: Sequence[Shaped]) -> Any:
    shapes = [slice_shape(x, at, "indices") for x, at in zip(data, indices, strict=True)]
    return merge(*shapes, what="the shapes of the slices of data")


def _row_count(indices: Sequence[Any]) -> int:
    require(all(at.min(initial=0) == 0 for at in indices), "indices must not be negative")
    return max(int(at.max(initial=-1)) for at in indices) + 1


@ow.kernel("DynamicStitch", "ParallelDynamicStitch")
def dynamic_stitch(indices: list[Array], data: list[Array]) -> Array:
    row = _row_shape(indices, data)
    merged = zeros((_row_count(indices), *row), data[0].dtype)
    for at, x in zip(indices, data, strict=True):
        merged[at.ravel()] = x.reshape(at.size, *row)
    return merged


@ow.shape_function("DynamicStitch", "ParallelDynamicStitch")
def stitched_shape(indices: list[Output], data: list[Output]) -> Shape:
    known = [ow.static_value(at) for at in indices]
    count = None if any(at is None for at in known) else _row_count(known)
    return joined([count], _row_shape(indices, data))


@ow.gradient("DynamicStitch", "ParallelDynamicStitch")
def stitch_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    indices = op.inputs[: len(op.inputs) // 2]
    numbers, start = [], ow.constant(0)
    for at in indices:
        end = start + ops.size(at)
        numbers.append(ops.reshape(ops.range(start, end, 1), shape_of(at)))
        start = end
    # Stitching the slices' numbers shows which of them were not overwritten.
    winners = ops.dynamic_stitch(indices, numbers)
    return [None] * len(indices) + [
        rows_or_zeros(dy, ops.where(ops.equal(ops.gather(winners, at, axis=0), own), at, -1))
        for at, own in zip(indices, numbers, strict=True)
    ]
