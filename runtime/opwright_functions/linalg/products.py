"""Products of matrices and of tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, overload

import opwright as ow
from opwright import DTypeLike, Input, Output
from opwright_functions._arguments import (
    SHAPED,
    integers,
    is_complex,
    known_integer,
    require,
    tensors_alike,
)
from opwright_functions._axes import all_axes, from_start, joined, product, rank_of
from opwright_functions._types import Integers, NumberT
from opwright_ops import raw_ops


@overload
def matmul(
    a: Input[NumberT],
    b: Input[NumberT],
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: None = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Output[NumberT]: ...
@overload
def matmul(
    a: Input[Any],
    b: Input[Any],
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    *,
    output_type: DTypeLike[NumberT],
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Output[NumberT]: ...
def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: DTypeLike[Any] | None = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Output[Any]:
    """Multiplies matrices. Axes before the last two are batch axes, and broadcast.

    Args:
        a: The matrices on the left.
        b: The matrices on the right.
        transpose_a: Whether to transpose `a` first.
        transpose_b: Likewise for `b`.
        adjoint_a: Whether to transpose and conjugate `a` first.
        adjoint_b: Likewise for `b`.
        a_is_sparse: A hint that `a` has many zeros. It has no effect.
        b_is_sparse: Likewise for `b`.
        output_type: The dtype of the result, if it is to be wider, such as int32 for int8.
        grad_a: A hint for XLA that `a` is a gradient.
        grad_b: Likewise for `b`.
        name: A name for the node, in a graph.
    """
    if not (isinstance(a, SHAPED) and isinstance(b, SHAPED)):
        a, b = tensors_alike(a, b)
    if a.ndim == b.ndim == 2 and not (adjoint_a or adjoint_b) and output_type is None:
        return raw_ops.MatMul(
            a,
            b,
            transpose_a=transpose_a,
            transpose_b=transpose_b,
            grad_a=grad_a,
            grad_b=grad_b,
            name=name,
        )
    require(
        not (transpose_a and adjoint_a) and not (transpose_b and adjoint_b),
        "matmul",
        "a matrix can be transposed or be made its adjoint, but not both",
    )
    # The batched ops know only adjoints, so a transpose is the adjoint of the conjugate.
    a = raw_ops.Conj(a) if transpose_a and is_complex(a) else a
    b = raw_ops.Conj(b) if transpose_b and is_complex(b) else b
    attrs: dict[str, Any] = {"adj_x": transpose_a or adjoint_a, "adj_y": transpose_b or adjoint_b}
    attrs |= {"grad_x": grad_a, "grad_y": grad_b, "name": name}
    if output_type is None:
        return raw_ops.BatchMatMulV2(a, b, **attrs)
    return raw_ops.BatchMatMulV3(a, b, output_type, **attrs)


def tensordot(
    a: Input[NumberT], b: Input[NumberT], axes: Integers, name: str | None = None
) -> Output[NumberT]:
    """Multiplies two tensors, and sums over pairs of their axes.

    Args:
        a: The first tensor, whose other axes come first in the result.
        b: The second tensor.
        axes: A number n pairs the last n axes of `a` with the first n of `b`. Otherwise it is a
            pair: an axis or a list of axes of `a`, and their partners in `b`.
        name: A name for the node, in a graph.
    """
    x, y = tensors_alike(a, b)
    of_x, of_y = _paired_axes(axes)
    summed_x, free_x = _summed_and_free(x, of_x)
    summed_y, free_y = _summed_and_free(y, of_y)
    sizes = [_sizes(x, free_x), _sizes(x, summed_x), _sizes(y, summed_y), _sizes(y, free_y)]
    paired = [ow.static_sizes(each) for each in sizes[1:3]]
    require(ow.shapes.compatible(*paired), "tensordot", f"the paired axes have the sizes {paired}")
    counts = [product(each) for each in sizes]
    left = raw_ops.Reshape(raw_ops.Transpose(x, joined(free_x, summed_x)), counts[:2])
    right = raw_ops.Reshape(raw_ops.Transpose(y, joined(summed_y, free_y)), counts[2:])
    return raw_ops.Reshape(raw_ops.MatMul(left, right), joined(sizes[0], sizes[3]), name=name)


def _paired_axes(axes: Any) -> tuple[Output, Output]:
    if not isinstance(axes, Sequence):
        axes = integers(axes)
        if axes.ndim == 0:
            count = known_integer(axes)
            require(count is None or count >= 0, "tensordot", f"axes is negative: {count}")
            return raw_ops.Range(-axes, 0, 1), raw_ops.Range(0, axes, 1)
        axes = raw_ops.Unpack(axes, 2)
    require(len(axes) == 2, "tensordot", f"axes must be a number or a pair, not {axes}")
    return raw_ops.Reshape(integers(axes[0]), [-1]), raw_ops.Reshape(integers(axes[1]), [-1])


def _summed_and_free(x: Output, axes: Output) -> tuple[Any, Any]:
    if x.ndim is None or (known := ow.static_value(axes)) is None:
        summed = from_start(axes, rank_of(x), "tensordot")
        return summed, raw_ops.ListDiff(all_axes(x), summed).out
    summed = [from_start(axis, x.ndim, "tensordot") for axis in known.tolist()]
    return summed, [axis for axis in range(x.ndim) if axis not in summed]


def _sizes(x: Output, axes: Any) -> Output:
    return raw_ops.GatherV2(raw_ops.Shape(x), integers(axes), 0)


ENDPOINTS = {matmul: ["linalg.matmul", "matmul"], tensordot: ["tensordot", "linalg.tensordot"]}
