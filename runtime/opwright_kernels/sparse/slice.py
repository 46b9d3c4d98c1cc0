"""Ops that cut sparse tensors up and join them."""

from __future__ import annotations

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.sparse._tensors import (
    Sparse,
    as_sparse,
    count_and_rank,
    require_inside,
    sparse_shapes,
    union,
    values_at,
)
from opwright_kernels.support.checks import axis_of, require, require_rank, scalar, sizes
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.shapes import merge, merge_sizes, replaced, total, with_rank

ow.not_differentiable("SparseConcat", "SparseSplit", "SparseSliceGrad")


@ow.kernel("SparseConcat")
def concat(*lists: list[Array], concat_dim: int) -> tuple[Array, ...]:
    pieces = [as_sparse(*parts) for parts in zip(*lists, strict=True)]
    axis = axis_of(concat_dim, len(pieces[0].shape), "concat_dim")
    merge_sizes(*(len(x.shape) for x in pieces), what="the ranks of the inputs")
    merge(*(replaced(x.shape, axis, None) for x in pieces), what="shapes, but for concat_dim,")
    lengths = [x.shape[axis] for x in pieces]
    require(sum(lengths) < 2**63, "the sizes along concat_dim add up to more than an int64 holds")
    indices = np.concatenate(lists[0])
    indices[:, axis] += np.repeat(np.cumsum([0, *lengths[:-1]]), [len(x.values) for x in pieces])
    shape = (*pieces[0].shape[:axis], sum(lengths), *pieces[0].shape[axis + 1 :])
    return Sparse(indices, np.concatenate(lists[1]), shape).sorted().outputs()


@ow.shape_function("SparseConcat")
def concat_shapes(*lists: list[Output]) -> tuple[Shape, ...]:
    found = [count_and_rank(*parts) for parts in zip(*lists, strict=True)]
    counts, ranks = zip(*found, strict=True)
    return sparse_shapes(merge_sizes(*ranks, what="the ranks of the inputs"), total(counts))


@ow.kernel("SparseSplit")
def split(
    split_dim: Array, indices: Array, values: Array, shape: Array, *, num_split: int
) -> tuple[list[Array], ...]:
    x = as_sparse(indices, values, shape)
    axis = axis_of(scalar(split_dim, "split_dim"), len(x.shape), "split_dim")
    size = x.shape[axis]
    require(num_split <= size, f"num_split is {num_split}, but split_dim has only the size {size}")
    require_inside(x.indices, x.shape)
    lengths = size // num_split + (np.arange(num_split) < size % num_split)
    owners = np.searchsorted(lengths.cumsum(), x.indices[:, axis], side="right")
    order = np.argsort(owners, kind="stable")
    indices, values, _ = x.selected(order)
    indices[:, axis] -= (lengths.cumsum() - lengths)[owners[order]]
    cuts = np.bincount(owners, minlength=num_split).cumsum()[:-1]
    shapes = np.full((num_split, len(x.shape)), x.shape, np.int64)
    shapes[:, axis] = lengths
    return np.split(indices, cuts), np.split(values, cuts), list(shapes)


@ow.shape_function("SparseSplit")
def split_shapes(
    split_dim: Output, indices: Output, values: Output, shape: Output, *, num_split: int
) -> tuple[list[Shape], ...]:
    rank = count_and_rank(indices, values, shape)[1]
    return tuple([each] * num_split for each in sparse_shapes(rank))


@ow.kernel("SparseSlice")
def slice_(
    indices: Array, values: Array, shape: Array, start: Array, size: Array
) -> tuple[Array, ...]:
    x = as_sparse(indices, values, shape)
    merge(shape.shape, start.shape, size.shape, what="the shapes of shape, start and size")
    box = zip(x.shape, start.tolist(), sizes(size, "size"), strict=True)
    cut = tuple(max(min(length, full - first), 0) for full, first, length in box)
    is_inside = ((indices >= start) & (indices - start < size)).all(1)
    return Sparse(indices[is_inside] - start, values[is_inside], cut).outputs()


@ow.shape_function("SparseSlice")
def slice_shapes(indices: Output, values: Output, shape: Output, *_: Output) -> tuple[Shape, ...]:
    return sparse_shapes(count_and_rank(indices, values, shape)[1])


@ow.gradient("SparseSlice")
def slice_gradient(op: ow.OpCall, _: Output, dy: Output, __: Output) -> Gradients:
    d_values = ops.sparse.slice_grad(dy, op.inputs[0], op.inputs[3], op.outputs[0])
    return None, d_values, None, None, None


@ow.kernel("SparseSliceGrad")
def slice_grad(dy: Array, indices: Array, start: Array, kept: Array) -> Array:
    require_rank(indices, "input_indices", 2)
    merge(start.shape, indices.shape[1:], what="the shapes of input_start and of an index")
    what = "the shape of output_indices and that which backprop_val_grad and input_start call for"
    merge(kept.shape, (*with_rank(dy, "backprop_val_grad", 1), len(start)), what=what)
    _, stored, wanted = union(indices, kept + start)
    require(np.isin(wanted, stored).all(), "output_indices must come from input_indices")
    return values_at(indices, kept + start, dy)


@ow.shape_function("SparseSliceGrad")
def slice_grad_shape(dy: Output, indices: Output, start: Output, kept: Output) -> Shape:
    return with_rank(indices, "input_indices", 2)[:1]
