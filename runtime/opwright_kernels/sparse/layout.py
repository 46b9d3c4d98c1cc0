"""Ops that move the entries of a sparse tensor: into a dense one, another shape or their order."""

from __future__ import annotations

import math

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.sparse._tensors import (
    Sparse,
    count_and_rank,
    offsets,
    require_ascending,
    require_inside,
    strides,
)
from opwright_kernels.support.checks import require, require_rank, sizes
from opwright_kernels.support.gradients import Gradients, unbroadcast
from opwright_kernels.support.shapes import merge_sizes, with_rank


@ow.kernel("SparseToDense")
def to_dense(
    indices: Array, output_shape: Array, values: Array, default: Array, *, validate_indices: bool
) -> Array:
    require_rank(indices, "sparse_indices", 0, 1, 2)
    require_rank(default, "default_value", 0)
    matrix = indices if indices.ndim == 2 else indices.reshape(-1, 1)
    shape = sizes(output_shape, "output_shape")
    merge_sizes(matrix.shape[1], len(shape), what="the ranks in sparse_indices and output_shape")
    require(
        values.shape in ((), (len(matrix),)),
        f"sparse_values must have shape () or ({len(matrix)},), not {values.shape}",
    )
    require_inside(matrix, shape, "sparse_indices")
    if validate_indices:
        require_ascending(matrix, "sparse_indices")
    dense = np.full(math.prod(shape), default, values.dtype)
    dense[offsets(matrix, shape)] = values
    return dense.reshape(shape)


@ow.shape_function("SparseToDense")
def to_dense_shape(indices: Output, output_shape: Output, values: Output, default: Output) -> Shape:
    return ow.static_sizes(output_shape)


@ow.gradient("SparseToDense")
def to_dense_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    indices, shape, values, _ = op.inputs
    stored = ops.gather_nd(dy, ops.reshape(indices, [-1, ops.size(shape)]))
    rest = ops.reduce_sum(ops.reshape(dy, [-1]), 0) - ops.reduce_sum(stored, 0)
    return None, None, unbroadcast(stored, values), rest


def _completed(new_shape: Array, count: int) -> tuple[int, ...]:
    """Replaces the -1 of a shape, if it has one, so that the shape holds `count` elements."""
    require_rank(new_shape, "new_shape", 1)
    wanted = new_shape.tolist()
    require(wanted.count(-1) <= 1, f"new_shape may hold only one -1, but is {wanted}")
    known = math.prod(sizes(new_shape[new_shape != -1], "new_shape"))
    require(known or -1 not in wanted, f"new_shape is {wanted}, but beside a 0 the -1 is ambiguous")
    shape = tuple(count // known if size == -1 else size for size in wanted)
    require(math.prod(shape) == count, f"new_shape is {wanted}, but there are {count} elements")
    return shape


@ow.kernel("SparseReshape")
def reshape(indices: Array, input_shape: Array, new_shape: Array) -> tuple[Array, Array]:
    require_rank(indices, "input_indices", 2)
    old = sizes(input_shape, "input_shape")
    merge_sizes(indices.shape[1], len(old), what="the ranks in input_indices and input_shape")
    new = _completed(new_shape, math.prod(old))
    if new == old:
        return indices, input_shape
    require(math.prod(old) or not len(indices), f"input_shape {old} has no room for any index")
    rest, moved = offsets(indices, old), np.empty((len(indices), len(new)), np.int64)
    for axis, stride in enumerate(strides(new)):
        moved[:, axis], rest = np.divmod(rest, stride)
    return moved, np.array(new, np.int64)


@ow.shape_function("SparseReshape")
def reshape_shapes(indices: Output, input_shape: Output, new_shape: Output) -> tuple[Shape, Shape]:
    (rank,) = with_rank(new_shape, "new_shape", 1)
    return (with_rank(indices, "input_indices", 2)[0], rank), (rank,)


ow.not_differentiable("SparseReshape")


@ow.kernel("SparseReorder")
def reorder(indices: Array, values: Array, shape: Array) -> tuple[Array, Array]:
    count_and_rank(indices, values, shape, "input_")
    return Sparse(indices, values, tuple(shape)).sorted()[:2]


@ow.shape_function("SparseReorder")
def reorder_shapes(indices: Output, values: Output, shape: Output) -> tuple[Shape, Shape]:
    count, rank = count_and_rank(indices, values, shape, "input_")
    return (count, rank), (count,)


@ow.gradient("SparseReorder")
def reorder_gradient(op: ow.OpCall, _: Output, dy: Output) -> Gradients:
    indices, values, shape = op.inputs
    _, origins = ops.sparse.reorder(indices, ops.range(0, ops.size(values), 1), shape)
    return None, ops.gather(dy, ops.math.invert_permutation(origins), axis=0), None
