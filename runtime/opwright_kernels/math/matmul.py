"""Products of matrices and of vectors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.linalg._matrices import hermitian_transpose
from opwright_kernels.math._elementwise import per_input
from opwright_kernels.math._panels import by_panels, suits_panels
from opwright_kernels.support.checks import Shaped, require, require_min_rank, require_rank
from opwright_kernels.support.gradients import Gradients, conjugate, shape_of
from opwright_kernels.support.numbers import in_float32, widened
from opwright_kernels.support.shapes import Size, broadcast, joined, merge, merge_sizes, part


def _product_shape(x: Shaped, y: Shaped, flip_x: bool, flip_y: bool) -> tuple[Size, Size]:
    rows, inner_x = (part(x.shape, -2) or (None, None))[:: -1 if flip_x else 1]
    inner_y, columns = (part(y.shape, -2) or (None, None))[:: -1 if flip_y else 1]
    merge_sizes(inner_x, inner_y, what=f"the inner sizes of {x.shape} and {y.shape}")
    return rows, columns


def _for_blas(x: Array) -> Array:
    """Copies a view that BLAS cannot walk, for which NumPy would fall back on a slow loop."""
    strides = x.strides[-2:]
    return widened(x if min(strides) == x.itemsize else np.ascontiguousarray(x))


def _fits_float64(x: Array, y: Array) -> bool:
    """Returns whether every sum in a product of integers is exact as a float64."""
    peaks = [max(-int(each.min(initial=0)), int(each.max(initial=0))) for each in (x, y)]
    return bool(math.prod(peaks) * x.shape[-1] < 2**53)


def _product(x: Array, y: Array) -> Array:
    if x.ndim > 2 and y.ndim == 2:  # One large product is faster than a stack of small ones.
        rows = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
        return _product(rows, y).reshape(*x.shape[:-1], y.shape[1])
    if x.dtype.kind in "iu" and min(x.shape[-2], *y.shape[-2:]) >= 32 and _fits_float64(x, y):
        # NumPy has no fast product of integers.
        return _product(x.astype(np.float64), y.astype(np.float64)).astype(np.int64).astype(x.dtype)
    return _blas_product(_for_blas(x), _for_blas(y)).astype(x.dtype, copy=False)


def _blas_product(x: Array, y: Array) -> Array:
    is_plain = x.ndim == y.ndim == 2 and x.dtype.char in "fd" and y.flags.c_contiguous
    if is_plain and suits_panels(len(x), *y.shape):
        return by_panels(y, packs=False)(np.ascontiguousarray(x))
    product: Array = x @ y
    return product


@ow.shape_function("MatMul", "SparseMatMul")
def matmul_shape(a: Shaped, b: Shaped, *, transpose_a: bool, transpose_b: bool) -> Shape:
    require_rank(a, "a", 2)
    require_rank(b, "b", 2)
    return _product_shape(a, b, transpose_a, transpose_b)


@ow.kernel("MatMul")
def matmul(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    left, right = a.T if transpose_a else a, b.T if transpose_b else b
    if not (a.ndim == b.ndim == 2 and left.shape[1] == right.shape[0]):
        matmul_shape(a, b, transpose_a=transpose_a, transpose_b=transpose_b)
    # `dot` starts in half the time of `@`, but takes 0 * NaN for 0 if a matrix has one element.
    if 1 < a.size < 4096 and 1 < b.size < 4096 and a.itemsize > 2:
        product: Array = left.dot(right)
        return product
    if a.dtype.char in "fd" and a.flags.forc and b.flags.forc:  # Fit for BLAS as they are.
        return _blas_product(left, right)
    return _product(left, right)


@ow.kernel("SparseMatMul")
def sparse_matmul(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    return matmul(widened(a), widened(b), transpose_a=transpose_a, transpose_b=transpose_b)


@ow.gradient("MatMul", "SparseMatMul")
def matmul_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    first, second = op.inputs
    a, b, attrs = conjugate(_as(first, dz)), conjugate(_as(second, dz)), op.attrs
    flip_a, flip_b = attrs["transpose_a"], attrs["transpose_b"]
    da = db = None
    if op.needs[0]:
        da = _as(_times(b, flip_b, dz, True) if flip_a else _times(dz, False, b, not flip_b), first)
    if op.needs[1]:
        db = _as(
            _times(dz, True, a, flip_a) if flip_b else _times(a, not flip_a, dz, False), second
        )
    return da, db


def _times(x: Output, flip_x: bool, y: Output, flip_y: bool) -> Output:
    return ops.matmul(x, y, transpose_a=flip_x, transpose_b=flip_y)


def _as(x: Output, like: Output) -> Output:
    return x if x.dtype is like.dtype else x.astype(like.dtype)


@ow.shape_function("BatchMatMulV2", "BatchMatMulV3")
def batch_matmul_shape(x: Shaped, y: Shaped, *, adj_x: bool, adj_y: bool) -> Shape:
    require_min_rank(x, "x", 2)
    require_min_rank(y, "y", 2)
    batch = broadcast(part(x.shape, 0, -2), part(y.shape, 0, -2))
    return joined(batch, _product_shape(x, y, adj_x, adj_y))


@ow.kernel("BatchMatMulV2")
def batch_matmul(x: Array, y: Array, *, adj_x: bool, adj_y: bool) -> Array:
    if min(x.ndim, y.ndim) < 2 or x.shape[-2 if adj_x else -1] != y.shape[-1 if adj_y else -2]:
        batch_matmul_shape(x, y, adj_x=adj_x, adj_y=adj_y)
    return _product(hermitian_transpose(x) if adj_x else x, hermitian_transpose(y) if adj_y else y)


@ow.kernel("BatchMatMulV3")
def mixed_batch_matmul(
    x: Array, y: Array, *, adj_x: bool, adj_y: bool, Tout: ow.DType[Any]
) -> Array:
    x, y = x.astype(Tout, copy=False), y.astype(Tout, copy=False)
    return batch_matmul(x, y, adj_x=adj_x, adj_y=adj_y)


@ow.shape_function("BatchMatMul")
def paired_matmul_shape(x: Shaped, y: Shaped, *, adj_x: bool, adj_y: bool) -> Shape:
    require_min_rank(x, "x", 2)
    require_min_rank(y, "y", 2)
    batch = merge(part(x.shape, 0, -2), part(y.shape, 0, -2), what="the leading axes of x and y")
    return joined(batch, _product_shape(x, y, adj_x, adj_y))


@ow.kernel("BatchMatMul")
def paired_matmul(x: Array, y: Array, *, adj_x: bool, adj_y: bool) -> Array:
    paired_matmul_shape(x, y, adj_x=adj_x, adj_y=adj_y)
    return batch_matmul(x, y, adj_x=adj_x, adj_y=adj_y)


def _stacked_rows(x: Output) -> Output:
    shape = shape_of(x)
    return ops.reshape(x, [ops.reduce_prod(shape[:-1], 0), shape[-1]])


@ow.gradient("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def batch_matmul_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    x, y = (_as(operand, dz) for operand in op.inputs)
    adj_x, adj_y = op.attrs["adj_x"], op.attrs["adj_y"]

    def times(left: Output, adj_left: bool, right: Output, adj_right: bool) -> Output:
        return ops.linalg.batch_matmul(left, right, adj_x=adj_left, adj_y=adj_right)

    def by_x() -> Output:
        dx = times(y, adj_y, dz, True) if adj_x else times(dz, False, y, not adj_y)
        return _as(dx, op.inputs[0])

    def by_y() -> Output:
        rows, drows = x, dz
        if y.ndim == 2 and not adj_x:  # One product sums over the stack, with none kept apart.
            rows, drows = _stacked_rows(x), _stacked_rows(dz)
        dy = times(drows, True, rows, adj_x) if adj_y else times(rows, not adj_x, drows, False)
        return _as(dy, op.inputs[1])

    return per_input(op, by_x, by_y)


@ow.shape_function("Cross")
def cross_shape(a: Shaped, b: Shaped) -> Shape:
    shape = merge(a.shape, b.shape, what="the shapes of a and b")
    require(part(shape, -1) in (None, (None,), (3,)), f"a must end in a size of 3, not be {shape}")
    return joined(part(shape, 0, -1), [3])


@ow.kernel("Cross")
@in_float32
def cross(a: Array, b: Array) -> Array:
    cross_shape(a, b)
    return np.cross(a, b)


@ow.gradient("Cross")
def cross_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    a, b = op.inputs
    return ops.linalg.cross(b, dz), ops.linalg.cross(dz, a)
