"""Ops between the rows of one tensor and the elements of a list."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.state._elements import concatenated, known, parts, rows, stacked, zeros
from opwright_kernels.state._list_arguments import (
    ANY_SHAPE,
    common_shape,
    open_list,
    read_length,
    read_shape,
    static_shape,
    unset_like,
)
from opwright_kernels.state._tensor_list import TensorList
from opwright_kernels.support.checks import require, require_rank
from opwright_kernels.support.gradients import Gradients, shape_of, to_first
from opwright_kernels.support.shapes import joined, merge, part, scalar_output, with_rank

DType = ow.DType[Any]
_SCATTERS = ("TensorListScatter", "TensorListScatterV2")

ow.shape_function(*_SCATTERS, "TensorListScatterIntoExistingList")(scalar_output)
ow.shape_function("TensorListFromTensor", "TensorListSplit")(scalar_output)


def _row_shape(x: Output) -> Output:
    return shape_of(x)[1:]


@ow.kernel("TensorListFromTensor")
def from_tensor(tensor: Array, element_shape: Array, *, element_dtype: DType) -> TensorList:
    elements, items = rows(tensor, "tensor"), TensorList(element_dtype, read_shape(element_shape))
    items.require_fits(tensor.shape[1:])
    return items.changed(len(elements), enumerate(elements))


@ow.gradient("TensorListFromTensor")
def from_tensor_gradient(op: ow.OpCall, dlist: Output) -> Gradients:
    x = op.inputs[0]
    return ops.tensor_list.stack(dlist, _row_shape(x), x.dtype), None


def _stacked(items: TensorList, elements: list[Array | None], element_shape: Array) -> Array:
    shape = known(common_shape(items, read_shape(element_shape), elements), "an element")
    unset = np.broadcast_to(zeros((), items.dtype), shape)
    return stacked([unset if x is None else x for x in elements], shape, items.dtype)


@ow.kernel("TensorListStack")
def stack(handle: Array, element_shape: Array, *, element_dtype: DType, num_elements: int) -> Array:
    items = open_list(handle, element_dtype)
    if num_elements not in (-1, items.length):
        raise ValueError(f"num_elements is {num_elements}, but the list has {items.length}")
    return _stacked(items, items.elements(), element_shape)


@ow.shape_function("TensorListStack")
def stack_shape(handle: Output, element_shape: Output, *, num_elements: int) -> Shape:
    return joined([None if num_elements < 0 else num_elements], static_shape(element_shape))


@ow.gradient("TensorListStack")
def stack_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return ops.tensor_list.from_tensor(dy, ANY_SHAPE), None


@ow.kernel("TensorListGather")
def gather(handle: Array, indices: Array, element_shape: Array, *, element_dtype: DType) -> Array:
    items = open_list(handle, element_dtype)
    return _stacked(items, list(map(items.get, indices.ravel().tolist())), element_shape)


@ow.shape_function("TensorListGather")
def gather_shape(handle: Output, indices: Output, element_shape: Output) -> Shape:
    return joined(with_rank(indices, "indices", 1), static_shape(element_shape))


@ow.gradient("TensorListGather")
def gather_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    handle, indices, _ = op.inputs
    distinct, position = ops.raw_ops.Unique(x=indices)
    sums = ops.raw_ops.UnsortedSegmentSum(
        data=dy, segment_ids=position, num_segments=ops.size(distinct)
    )
    return to_first(op, ops.tensor_list.scatter_into(unset_like(handle, dy.dtype), sums, distinct))


def _scattered(items: TensorList, tensor: Array, indices: Array) -> TensorList:
    require_rank(indices, "indices", 1)
    elements, positions = rows(tensor, "tensor"), indices.tolist()
    require(len(elements) == len(positions), "tensor must have one row for each of indices")
    require(min(positions, default=0) >= 0, "indices must not be negative")
    items.require_fits(tensor.shape[1:])
    length = max(items.length, max(positions, default=-1) + 1)
    return items.changed(length, zip(positions, elements, strict=True))


@ow.kernel("TensorListScatter")
def scatter_v1(
    tensor: Array, indices: Array, element_shape: Array, *, element_dtype: DType
) -> TensorList:
    return _scattered(TensorList(element_dtype, read_shape(element_shape)), tensor, indices)


@ow.kernel("TensorListScatterV2")
def scatter(
    tensor: Array,
    indices: Array,
    element_shape: Array,
    num_elements: Array,
    *,
    element_dtype: DType,
) -> TensorList:
    wanted = read_length(num_elements, "num_elements", least=-1)
    items = scatter_v1(tensor, indices, element_shape, element_dtype=element_dtype)
    require(wanted == -1 or items.length <= wanted, f"indices must be less than {wanted}")
    return items.resized(max(wanted, items.length))


@ow.gradient(*_SCATTERS)
def scatter_gradient(op: ow.OpCall, dlist: Output) -> Gradients:
    x, indices = op.inputs[:2]
    return to_first(op, ops.tensor_list.gather(dlist, indices, _row_shape(x), x.dtype))


@ow.kernel("TensorListScatterIntoExistingList")
def scatter_into(
    handle: Array, tensor: Array, indices: Array, *, element_dtype: DType
) -> TensorList:
    return _scattered(open_list(handle, element_dtype), tensor, indices)


@ow.gradient("TensorListScatterIntoExistingList")
def scatter_into_gradient(op: ow.OpCall, dlist: Output) -> Gradients:
    handle, x, indices = op.inputs
    rest = ops.tensor_list.scatter_into(dlist, ops.zeros_like(x), indices)
    dx = ops.tensor_list.gather(dlist, indices, _row_shape(x), x.dtype)
    return ops.tensor_list.resize(rest, ops.tensor_list.length(handle)), dx, None


@ow.kernel("TensorListSplit")
def split(
    tensor: Array, element_shape: Array, lengths: Array, *, element_dtype: DType
) -> TensorList:
    elements = parts(tensor, "tensor", lengths)
    items = TensorList(element_dtype, read_shape(element_shape))
    items.require_fits((None, *tensor.shape[1:]))
    return items.changed(len(elements), enumerate(elements))


@ow.gradient("TensorListSplit")
def split_gradient(op: ow.OpCall, dlist: Output) -> Gradients:
    x, _, lengths = op.inputs
    shape = ops.concat([[-1], _row_shape(x)], 0)
    return to_first(op, ops.tensor_list.concat(dlist, shape, lengths, x.dtype).tensor)


def _concatenated(items: TensorList, given: Shape, lengths: list[int]) -> tuple[Array, Array]:
    shape = common_shape(items, given, ())
    require(shape != (), "elements must have rank 1 or more to be joined")
    elements = items.elements()
    shapes = {x.shape for x in elements if x is not None}
    row = merge(part(shape, 1), *(s[1:] for s in shapes), what="the shapes of the elements' rows")
    usual = shape[0] if shape else None
    if usual is None and len(shapes) == 1:
        usual = next(iter(shapes.pop()), None)

    def unset(index: int) -> Array:
        length = lengths[index] if index < len(lengths) else usual
        return zeros(known(joined([length], row), f"element {index}"), items.dtype)

    filled = [unset(index) if x is None else x for index, x in enumerate(elements)]
    return concatenated(filled, row, items.dtype)


@ow.kernel("TensorListConcat")
def concat_v1(handle: Array, *, element_dtype: DType, element_shape: Shape) -> tuple[Array, Array]:
    items = replace(open_list(handle, element_dtype), element_shape=None)  # Only the attr counts.
    return _concatenated(items, joined([None], part(element_shape, 1)), [])


@ow.kernel("TensorListConcatV2")
def concat(
    handle: Array, element_shape: Array, leading_dims: Array, *, element_dtype: DType
) -> tuple[Array, Array]:
    lengths = leading_dims.ravel().tolist()
    return _concatenated(open_list(handle, element_dtype), read_shape(element_shape), lengths)


@ow.shape_function("TensorListConcat")
def concat_v1_shape(handle: Output, *, element_shape: Shape) -> tuple[Shape, Shape]:
    return joined([None], part(element_shape, 1)), (None,)


@ow.shape_function("TensorListConcatV2")
def concat_shape(handle: Output, element_shape: Output, lengths: Output) -> tuple[Shape, Shape]:
    return concat_v1_shape(handle, element_shape=static_shape(element_shape))


@ow.gradient("TensorListConcat", "TensorListConcatV2", zeros=False)
def concat_gradient(op: ow.OpCall, dy: Output, dlengths: None) -> Gradients:
    return to_first(op, ops.tensor_list.split(dy, ANY_SHAPE, op.outputs[1]))
