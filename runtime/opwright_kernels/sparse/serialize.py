"""Ops that pack a sparse tensor into three strings or variants, so that it can be batched."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright._doors.messages import parse_tensor, serialize_tensor
from opwright._doors.ops import TensorValue
from opwright_kernels.sparse._tensors import (
    Sparse,
    as_sparse,
    count_and_rank,
    require_ascending,
    require_inside,
    sparse_shapes,
)
from opwright_kernels.state._resources import kept, require_dtype
from opwright_kernels.support.checks import require
from opwright_kernels.support.shapes import merge, merge_sizes, part

ow.not_differentiable("SerializeSparse", "SerializeManySparse")
ow.not_differentiable("DeserializeSparse", "DeserializeManySparse")


@dataclass(frozen=True, eq=False)
class _Part:
    """Holds the indices, the values or the shape of a sparse tensor, as a variant."""

    array: Array


def _part_dtypes(of_values: ow.DType[Any]) -> tuple[ow.DType[Any], ...]:
    return ow.as_dtype("int64"), of_values, ow.as_dtype("int64")


def _packed(x: Sparse, dtype: ow.DType[Any], out_type: ow.DType[Any]) -> list[object]:
    if out_type == "variant":
        return [_Part(kept(array)) for array in x.outputs()]
    pairs = zip(x.outputs(), _part_dtypes(dtype), strict=True)
    return [serialize_tensor(TensorValue(array, each)) for array, each in pairs]


def _unpacked(item: object, dtype: ow.DType[Any]) -> Array:
    if isinstance(item, bytes):
        item = _Part(parse_tensor(item).array)
    if not isinstance(item, _Part):
        raise ValueError("serialized_sparse holds a variant that is no part of a sparse tensor")
    require_dtype(item.array.dtype, dtype, "serialized_sparse")
    return item.array


@ow.kernel("SerializeSparse")
def serialize(
    indices: Array, values: Array, shape: Array, *, T: ow.DType[Any], out_type: ow.DType[Any]
) -> Array:
    return np.array(_packed(as_sparse(indices, values, shape, "sparse_"), T, out_type), object)


@ow.shape_function("SerializeSparse")
def serialize_shape(indices: Output, values: Output, shape: Output) -> Shape:
    count_and_rank(indices, values, shape, "sparse_")
    return (3,)


@ow.kernel("SerializeManySparse")
def serialize_many(
    indices: Array, values: Array, shape: Array, *, T: ow.DType[Any], out_type: ow.DType[Any]
) -> Array:
    sizes = as_sparse(indices, values, shape, "sparse_").shape
    require(len(sizes) >= 2, f"sparse_shape must hold 2 sizes or more, but is {sizes}")
    require_inside(indices, sizes, "sparse_indices")
    require_ascending(indices, "sparse_indices")
    result = np.empty((sizes[0], 3), object)
    splits = np.searchsorted(indices[:, 0], np.arange(sizes[0] + 1))
    for row, span in enumerate(map(slice, splits[:-1], splits[1:])):
        result[row] = _packed(Sparse(indices[span, 1:], values[span], sizes[1:]), T, out_type)
    return result


@ow.shape_function("SerializeManySparse")
def serialize_many_shape(indices: Output, values: Output, shape: Output) -> Shape:
    count_and_rank(indices, values, shape, "sparse_")
    return (ow.static_sizes(shape) or (None,))[0], 3


@ow.kernel("DeserializeSparse", "DeserializeManySparse")
def deserialize(serialized: Array, *, dtype: ow.DType[Any]) -> tuple[Array, ...]:
    merge(serialized.shape[-1:], (3,), what="the last size of serialized_sparse and 3")
    require(serialized.size, "serialized_sparse must hold at least one sparse tensor")
    pieces = []
    for row in serialized.reshape(-1, 3):
        indices, values, shape = map(_unpacked, row, _part_dtypes(dtype))
        pieces.append(as_sparse(indices, values, shape, "serialized "))
    merge_sizes(*{len(x.shape) for x in pieces}, what="the ranks of the serialized tensors")
    batch = serialized.shape[:-1]
    outer = np.argwhere(np.ones(batch, bool)).repeat([len(x.values) for x in pieces], 0)
    return Sparse(
        np.hstack([outer, np.concatenate([x.indices for x in pieces])]),
        np.concatenate([x.values for x in pieces]),
        (*batch, *np.max([x.shape for x in pieces], 0).tolist()),
    ).outputs()


@ow.shape_function("DeserializeSparse", "DeserializeManySparse")
def deserialize_shapes(serialized: Output) -> tuple[Shape, ...]:
    merge(part(serialized.shape, -1), (3,), what="the last size of serialized_sparse and 3")
    return sparse_shapes(None)
