"""Arithmetic between a sparse tensor and a sparse or dense one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._segments import sum_rows
from opwright_kernels.sparse._tensors import (
    Sparse,
    as_sparse,
    count_and_rank,
    offsets,
    require_inside,
    sparse_shapes,
    union,
    values_at,
)
from opwright_kernels.support.checks import Shaped, require, require_rank
from opwright_kernels.support.gradients import Gradients, conjugate, shape_of
from opwright_kernels.support.numbers import in_float32, quotient_toward_zero
from opwright_kernels.support.shapes import Size, merge, merge_sizes, with_rank


def _common_rank(*x: Shaped) -> Size:
    a, b = count_and_rank(x[0], x[1], x[2], "a_"), count_and_rank(x[3], x[4], x[5], "b_")
    return merge_sizes(a[1], b[1], what="the ranks of a and b")


def _aligned(*x: Array) -> tuple[Sparse, Sparse, Array]:
    """Returns two operands with the same indices, and how many of them stored each index."""
    a, b = as_sparse(x[0], x[1], x[2], "a_"), as_sparse(x[3], x[4], x[5], "b_")
    merge(a.shape, b.shape, what="a_shape and b_shape")
    require(a.shape, "a_shape and b_shape must not be empty")
    indices, in_a, in_b = union(a.indices, b.indices)
    return (
        Sparse(indices, sum_rows(a.values, in_a, len(indices)), a.shape),
        Sparse(indices, sum_rows(b.values, in_b, len(indices)), a.shape),
        np.bincount(np.concatenate([in_a, in_b])),
    )


@ow.kernel("SparseAdd")
def add(*inputs: Array) -> tuple[Array, ...]:
    *parts, thresh = inputs
    require_rank(thresh, "thresh", 0)
    a, b, counts = _aligned(*parts)
    total = a._replace(values=a.values + b.values)
    return total.selected((counts == 1) | (thresh <= np.abs(total.values))).outputs()


@ow.shape_function("SparseAdd")
def add_shapes(*inputs: Output) -> tuple[Shape, ...]:
    return sparse_shapes(_common_rank(*inputs[:6]))


@ow.gradient("SparseAdd")
def add_gradient(op: ow.OpCall, _: Output, dy: Output, __: Output) -> Gradients:
    da, db = ops.sparse.add_grad(dy, op.inputs[0], op.inputs[3], op.outputs[0])
    return None, da, None, None, db, None, None


@ow.shape_function("SparseAddGrad")
def add_grad_shapes(dy: Shaped, a: Shaped, b: Shaped, total: Shaped) -> tuple[Shape, Shape]:
    named = {"a_indices": a, "b_indices": b, "sum_indices": total}
    counts, ranks = zip(*(with_rank(x, name, 2) for name, x in named.items()), strict=True)
    merge_sizes(*ranks, what="the ranks in a_indices, b_indices and sum_indices")
    merge(dy.shape, counts[2:], what="the shape of backprop_val_grad and that of the sum's values")
    return counts[:1], counts[1:2]


@ow.kernel("SparseAddGrad")
def add_grad(dy: Array, a: Array, b: Array, total: Array) -> tuple[Array, Array]:
    add_grad_shapes(dy, a, b, total)
    return values_at(a, total, dy), values_at(b, total, dy)


def _extreme(choose: np.ufunc) -> Callable[..., Any]:
    def kernel(*parts: Array) -> tuple[Array, Array]:
        a, b, _ = _aligned(*parts)
        require_inside(a.indices, a.shape, "a_indices or b_indices")
        return a.indices, choose(a.values, b.values)

    return kernel


ow.kernel("SparseSparseMaximum")(_extreme(np.maximum))
ow.kernel("SparseSparseMinimum")(_extreme(np.minimum))
ow.not_differentiable("SparseAddGrad", "SparseSparseMaximum", "SparseSparseMinimum")


@ow.shape_function("SparseSparseMaximum", "SparseSparseMinimum")
def extreme_shapes(*parts: Output) -> tuple[Shape, ...]:
    return sparse_shapes(_common_rank(*parts))[:2]


def _divide(x: Array, y: Array) -> Array:
    require(y.all(), "dense holds 0 where the sparse tensor stores a value")
    return quotient_toward_zero(x, y) if x.dtype.kind in "iu" else x / y


def _at_stored(combine: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    def kernel(indices: Array, values: Array, shape: Array, dense: Array) -> Array:
        x = as_sparse(indices, values, shape, "sp_")
        extra = len(x.shape) - dense.ndim
        pairs = zip(dense.shape, x.shape[extra:], strict=True)
        require(
            extra >= 0 and all(size == full or size == 1 <= full for size, full in pairs),
            f"dense has shape {dense.shape}, which does not broadcast to sp_shape {x.shape}",
        )
        require_inside(indices, x.shape, "sp_indices")
        places = offsets(indices[:, extra:] * (np.array(dense.shape) > 1), dense.shape)
        return combine(values, dense.take(places))

    return kernel


ow.kernel("SparseDenseCwiseAdd")(_at_stored(np.add))
ow.kernel("SparseDenseCwiseMul")(_at_stored(np.multiply))
ow.kernel("SparseDenseCwiseDiv")(_at_stored(_divide))


@ow.shape_function("SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv")
def at_stored_shape(indices: Output, values: Output, shape: Output, dense: Output) -> Shape:
    return count_and_rank(indices, values, shape, "sp_")[:1]


def _at_stored_gradient(
    partials: Callable[[Output, Output, Output], tuple[Output, Output]],
) -> Callable[..., Gradients]:
    def gradient(op: ow.OpCall, dy: Output) -> Gradients:
        indices, values, shape, dense = op.inputs
        count = ops.size(dense)
        numbered = ops.reshape(ops.range(0, count, 1), shape_of(dense))
        nothing = ops.fill(shape_of(values), 0)
        places = ops.sparse.add_dense_values(indices, nothing, shape, numbered)
        met = ops.gather(ops.reshape(dense, [-1]), places, axis=0)
        d_values, d_met = partials(dy, conjugate(values), conjugate(met))
        d_dense = ops.math.unsorted_segment_sum(d_met, places, count)
        return None, d_values, None, ops.reshape(d_dense, shape_of(dense))

    return gradient


ow.gradient("SparseDenseCwiseAdd")(_at_stored_gradient(lambda dy, x, y: (dy, dy)))
ow.gradient("SparseDenseCwiseMul")(_at_stored_gradient(lambda dy, x, y: (dy * y, dy * x)))
ow.gradient("SparseDenseCwiseDiv")(_at_stored_gradient(lambda dy, x, y: (dy / y, -dy * x / y / y)))


@ow.kernel("SparseTensorDenseAdd")
def add_to_dense(indices: Array, values: Array, shape: Array, b: Array) -> Array:
    merge(as_sparse(indices, values, shape, "a_").shape, b.shape, what="a_shape and b's shape")
    require_inside(indices, b.shape, "a_indices")
    total = b.flatten()
    np.add.at(total, offsets(indices, b.shape), values)
    return total.reshape(b.shape)


@ow.shape_function("SparseTensorDenseAdd")
def add_to_dense_shape(indices: Output, values: Output, shape: Output, b: Output) -> Shape:
    count_and_rank(indices, values, shape, "a_")
    return merge(ow.static_sizes(shape), b.shape, what="a_shape and b's shape")


@ow.gradient("SparseTensorDenseAdd")
def add_to_dense_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return None, ops.gather_nd(dy, op.inputs[0]), None, dy


def _product_shape(a: Shape, b: Shaped, adjoint_a: bool, adjoint_b: bool) -> tuple[Size, Size]:
    require(a is None or len(a) == 2, f"a_shape must hold 2 sizes, but is {a}")
    rows, inner = (a or (None, None))[:: -1 if adjoint_a else 1]
    other_inner, columns = with_rank(b, "b", 2)[:: -1 if adjoint_b else 1]
    merge_sizes(inner, other_inner, what="the inner sizes of a and b")
    return rows, columns


@ow.kernel("SparseTensorDenseMatMul")
@in_float32
def matmul(
    indices: Array, values: Array, shape: Array, b: Array, *, adjoint_a: bool, adjoint_b: bool
) -> Array:
    from scipy.sparse import csr_array

    a = as_sparse(indices, values, shape, "a_")
    _product_shape(a.shape, b, adjoint_a, adjoint_b)
    require_inside(indices, a.shape, "a_indices")
    if adjoint_a:
        a = Sparse(indices[:, ::-1], values.conj(), a.shape[::-1])
    entries: Any = a.values, (a.indices[:, 0], a.indices[:, 1])
    matrix = csr_array(entries, (a.shape[0], a.shape[1]))
    return np.asarray(matrix @ (b.conj().T if adjoint_b else b), b.dtype)


@ow.shape_function("SparseTensorDenseMatMul")
def matmul_shape(
    indices: Output, values: Output, shape: Output, b: Output, *, adjoint_a: bool, adjoint_b: bool
) -> Shape:
    count_and_rank(indices, values, shape, "a_")
    return _product_shape(ow.static_sizes(shape), b, adjoint_a, adjoint_b)


@ow.gradient("SparseTensorDenseMatMul")
def matmul_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    indices, values, shape, b = op.inputs
    adjoint_a, adjoint_b = op.attrs["adjoint_a"], op.attrs["adjoint_b"]
    rows, inner = indices[:, int(adjoint_a)], indices[:, int(not adjoint_a)]
    factors = ops.gather(ops.transpose(b, [1, 0]) if adjoint_b else conjugate(b), inner, axis=0)
    da = ops.reduce_sum(ops.gather(dy, rows, axis=0) * factors, 1)
    db = ops.sparse.sparse_dense_matmul(indices, values, shape, dy, adjoint_a=not adjoint_a)
    db = conjugate(ops.transpose(db, [1, 0])) if adjoint_b else db
    return None, conjugate(da) if adjoint_a else da, None, db
