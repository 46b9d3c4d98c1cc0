"""The norms of vectors and matrices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, overload

import opwright as ow
from opwright import Input, Output
from opwright_functions import _arguments
from opwright_functions._arguments import is_complex, named, require, require_kind
from opwright_functions._axes import all_axes, from_start, joined, rank_of
from opwright_functions._types import AxisT, ComplexT, InexactT, RealT
from opwright_functions.math import convert
from opwright_functions.math.reduce import reduce_max, reduce_sum
from opwright_ops import raw_ops


@overload
def norm(
    tensor: Input[RealT],
    ord: float | Literal["euclidean", "fro"] = "euclidean",
    axis: int | Sequence[int] | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Output[RealT]: ...
@overload
def norm(
    tensor: Input[ComplexT],
    ord: float | Literal["euclidean", "fro"] = "euclidean",
    axis: int | Sequence[int] | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Output[Any]: ...
def norm(
    tensor: Input[Any],
    ord: float | Literal["euclidean", "fro"] = "euclidean",
    axis: int | Sequence[int] | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Output[Any]:
    """Computes the norms of vectors or of matrices.

    Args:
        tensor: The tensor to measure. If it is complex, the Euclidean norm has its dtype, and the
            others are real.
        ord: "euclidean" is the root of the summed squares. For vectors, a positive number p gives
            the p-norm, and infinity the highest magnitude. For matrices, "fro" is "euclidean",
            and 1, 2 and infinity give the norms that those of vectors induce.
        axis: The axis of the vectors, or the two axes of the matrices. By default all elements
            make one vector.
        keepdims: Whether those axes stay, with size 1.
        name: A name for the node, in a graph.
    """
    x = _arguments.tensor(tensor)
    if not isinstance(axis, Sequence):
        return named(_vector_norm(x, ord, axis, bool(keepdims)), name)
    require(len(set(axis)) == len(axis) == 2, "norm", f"axis must be one axis or two, not {axis}")
    norms = _matrix_norm(x, ord, *axis)
    return named(norms, name) if keepdims else raw_ops.Squeeze(norms, axis=axis, name=name)


def _vector_norm(x: Output, order: float | str, axis: Any, keepdims: bool) -> Output:
    if order in ("euclidean", 2):
        require_kind(x, "norm", "tensor", "float", "complex")
        return raw_ops.Sqrt(reduce_sum(x * convert.conj(x), axis, keepdims))
    if isinstance(order, str) or not order > 0:
        raise ow.InvalidArgumentError(
            f'norm: ord must be "euclidean" or positive for vectors, but is {order!r}'
        )
    magnitudes: Output = convert.abs(x)
    if order == 1:
        return reduce_sum(magnitudes, axis, keepdims)
    if order == math.inf:
        return reduce_max(magnitudes, axis, keepdims)
    return reduce_sum(magnitudes**order, axis, keepdims) ** (1 / order)


def _matrix_norm(x: Output, order: float | str, rows: int, columns: int) -> Output:
    """Returns the norms with both axes kept."""
    if order in ("euclidean", "fro"):
        return _vector_norm(x, "euclidean", [rows, columns], keepdims=True)
    if order in (1, math.inf):
        sums = _vector_norm(x, 1, rows if order == 1 else columns, keepdims=True)
        return reduce_max(sums, [rows, columns], keepdims=True)
    orders = '"euclidean", "fro", 1, 2 or infinity'
    require(order == 2, "norm", f"ord must be {orders} for matrices, but is {order!r}")
    pair = [from_start(axis, rank_of(x), "norm") for axis in (rows, columns)]
    if x.ndim is None:
        moved = joined(raw_ops.ListDiff(all_axes(x), pair).out, pair)
    else:
        moved = joined([axis for axis in range(x.ndim) if axis not in pair], pair)
    singular = raw_ops.Svd(raw_ops.Transpose(x, moved), compute_uv=False).s
    highest: Output = reduce_max(convert.abs(singular), -1)
    return raw_ops.Transpose(highest[..., None, None], raw_ops.InvertPermutation(moved))


def l2_normalize(
    x: Input[InexactT],
    axis: Input[AxisT] | None = None,
    epsilon: float = 1e-12,
    name: str | None = None,
) -> Output[InexactT]:
    """Scales vectors to a Euclidean norm of 1.

    Args:
        x: The tensor to scale.
        axis: The axis or axes that make up a vector. None stands for all.
        epsilon: The least that a squared norm is taken to be, so that zeros stay zeros.
        name: A name for the node, in a graph.
    """
    given = _arguments.tensor(x)
    require_kind(given, "l2_normalize", "x", "float", "complex")
    squares: Output = (
        convert.real(given * raw_ops.Conj(given)) if is_complex(given) else given * given
    )
    scale = raw_ops.Rsqrt(raw_ops.Maximum(reduce_sum(squares, axis, keepdims=True), epsilon))
    return raw_ops.Mul(given, _arguments.tensor_as(scale, given.dtype), name=name)


ENDPOINTS = {
    norm: ["norm", "linalg.norm"],
    l2_normalize: ["math.l2_normalize", "linalg.l2_normalize", "nn.l2_normalize"],
}
