"""Tensors that hold one or two values."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, overload

import numpy as np

import opwright as ow
from opwright import DTypeLike, Input, Output
from opwright_functions._arguments import integers, scalar_of, tensor
from opwright_functions._axes import joined
from opwright_functions._op_calls import or_op
from opwright_functions._types import AnyOrFloat32, Integers, T
from opwright_ops import raw_ops

Indices: TypeAlias = Input[np.uint8] | Input[np.int8] | Integers


def zeros(
    shape: Integers,
    dtype: DTypeLike[AnyOrFloat32] | Literal["float32"] = "float32",
    name: str | None = None,
) -> Output[AnyOrFloat32]:
    """Makes a tensor that is 0 everywhere, or false, or the empty string."""
    return _filled(shape, dtype, 0, name)


def ones(
    shape: Integers,
    dtype: DTypeLike[AnyOrFloat32] | Literal["float32"] = "float32",
    name: str | None = None,
) -> Output[AnyOrFloat32]:
    """Makes a tensor that is 1 everywhere, or true."""
    return _filled(shape, dtype, 1, name)


def _filled(shape: object, dtype: object, number: int, name: str | None) -> Output:
    sizes = integers(shape, "int64")
    vector = raw_ops.Reshape(sizes, [1]) if sizes.ndim == 0 else sizes
    return raw_ops.Fill(vector, scalar_of(dtype, number), name=name)


@overload
def zeros_like(input: Input[T], dtype: None = None, name: str | None = None) -> Output[T]: ...
@overload
def zeros_like(input: Input[Any], dtype: DTypeLike[T], name: str | None = None) -> Output[T]: ...
@or_op("ZerosLike")
def zeros_like(
    input: Input[Any], dtype: DTypeLike[Any] | None = None, name: str | None = None
) -> Output[Any]:
    """Makes zeros in the shape of a tensor, and in its dtype unless another is given."""
    if dtype is None:
        return raw_ops.ZerosLike(input, name=name)
    return zeros(raw_ops.Shape(input), dtype, name)


@overload
def ones_like(input: Input[T], dtype: None = None, name: str | None = None) -> Output[T]: ...
@overload
def ones_like(input: Input[Any], dtype: DTypeLike[T], name: str | None = None) -> Output[T]: ...
@or_op("OnesLike")
def ones_like(
    input: Input[Any], dtype: DTypeLike[Any] | None = None, name: str | None = None
) -> Output[Any]:
    """Makes ones in the shape of a tensor, and in its dtype unless another is given."""
    if dtype is None:
        return raw_ops.OnesLike(input, name=name)
    return ones(raw_ops.Shape(input), dtype, name)


def eye(
    num_rows: Integers,
    num_columns: Integers | None = None,
    batch_shape: Integers | None = None,
    dtype: DTypeLike[AnyOrFloat32] | Literal["float32"] = "float32",
    name: str | None = None,
) -> Output[AnyOrFloat32]:
    """Makes matrices with ones on the diagonal and zeros elsewhere.

    Args:
        num_rows: The height of a matrix.
        num_columns: Its width, if it is not square.
        batch_shape: The sizes of the axes before the two of a matrix.
        dtype: The dtype of the result.
        name: A name for the node, in a graph.
    """
    rows = integers(num_rows)
    columns = rows if num_columns is None else integers(num_columns)
    matrix = one_hot(raw_ops.Range(0, rows, 1), columns, dtype=dtype)
    shape = joined([] if batch_shape is None else batch_shape, [rows, columns])
    return raw_ops.BroadcastTo(matrix, shape, name=name)


@overload
def one_hot(
    indices: Indices,
    depth: Input[np.int32],
    on_value: None = None,
    off_value: None = None,
    axis: int | None = None,
    dtype: None = None,
    name: str | None = None,
) -> Output[np.float32]: ...
@overload
def one_hot(
    indices: Indices,
    depth: Input[np.int32],
    on_value: Input[T] | None = None,
    off_value: Input[T] | None = None,
    axis: int | None = None,
    dtype: DTypeLike[T] | None = None,
    name: str | None = None,
) -> Output[T]: ...
def one_hot(
    indices: Input[Any],
    depth: Input[np.int32],
    on_value: Input[Any] | None = None,
    off_value: Input[Any] | None = None,
    axis: int | None = None,
    dtype: DTypeLike[Any] | None = None,
    name: str | None = None,
) -> Output[Any]:
    """Turns each index into a vector that has one value at that index and another elsewhere.

    Args:
        indices: The positions. One outside `[0, depth)` gives a vector of `off_value` alone.
        depth: The length of the vectors.
        on_value: The value at the index, by default 1.
        off_value: The value elsewhere, by default 0.
        axis: The new axis, along which the vectors lie. By default it is the last.
        dtype: The dtype of the result. By default it is that of the values, or else float32.
        name: A name for the node, in a graph.
    """
    on, off = on_value, off_value
    if on is None or off is None or dtype is not None:
        given = off if on is None else on
        chosen: Any = dtype
        if dtype is None:
            chosen = np.float32 if given is None else tensor(given).dtype
        on = scalar_of(chosen, 1) if on is None else ow.constant(on, chosen)
        off = scalar_of(chosen, 0) if off is None else ow.constant(off, chosen)
    return raw_ops.OneHot(indices, depth, on, off, axis=-1 if axis is None else axis, name=name)


ENDPOINTS = {
    zeros: ["zeros"],
    ones: ["ones"],
    zeros_like: ["zeros_like"],
    ones_like: ["ones_like"],
    eye: ["eye", "linalg.eye"],
    one_hot: ["one_hot"],
}
