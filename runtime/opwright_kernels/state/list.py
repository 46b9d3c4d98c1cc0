"""Lists of tensors, which carry values through loops: making them, and their single elements."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.state._elements import known, rows, zeros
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
from opwright_kernels.support.checks import require, require_rank, scalar
from opwright_kernels.support.gradients import Gradients, shape_of, to_first
from opwright_kernels.support.shapes import like_first, merge, scalar_output

DType = ow.DType[Any]

ow.shape_function("EmptyTensorList", "TensorListReserve", "TensorListLength")(scalar_output)
ow.shape_function("TensorListPushBack", "TensorListSetItem", "TensorListResize")(scalar_output)
ow.shape_function("TensorListPushBackBatch", "TensorListConcatLists")(like_first)
ow.not_differentiable("EmptyTensorList", "TensorListReserve", "TensorListLength")
ow.not_differentiable("TensorListElementShape")


@ow.kernel("EmptyTensorList")
def empty(element_shape: Array, max_num_elements: Array, *, element_dtype: DType) -> TensorList:
    limit = scalar(max_num_elements, "max_num_elements")
    return TensorList(element_dtype, read_shape(element_shape), max_length=limit)


@ow.kernel("TensorListReserve")
def reserve(element_shape: Array, num_elements: Array, *, element_dtype: DType) -> TensorList:
    return TensorList(
        element_dtype, read_shape(element_shape), read_length(num_elements, "num_elements")
    )


@ow.kernel("TensorListLength")
def length(handle: Array) -> np.int32:
    return np.int32(open_list(handle).length)


@ow.kernel("TensorListElementShape")
def element_shape(handle: Array, *, shape_type: DType) -> Array:
    shape = open_list(handle).element_shape
    sizes = ANY_SHAPE if shape is None else [-1 if size is None else size for size in shape]
    return np.array(sizes, shape_type)


@ow.shape_function("TensorListElementShape")
def element_shape_shape(handle: Output) -> Shape:
    return None


@ow.kernel("TensorListPushBack")
def push_back(handle: Array, tensor: Array, *, element_dtype: DType) -> TensorList:
    items = open_list(handle, element_dtype)
    items.require_fits(tensor.shape)
    if 0 <= items.max_length <= items.length:
        raise ValueError(f"the list is full: max_num_elements is {items.max_length}")
    return items.changed(items.length + 1, [(items.length, tensor)])


@ow.gradient("TensorListPushBack")
def push_back_gradient(op: ow.OpCall, dlist: Output) -> Gradients:
    x = op.inputs[1]
    return ops.tensor_list.pop_back(dlist, shape_of(x), x.dtype)


@ow.kernel("TensorListPushBackBatch")
def push_back_batch(handles: Array, tensor: Array, *, element_dtype: DType) -> Array:
    require_rank(handles, "input_handles", 1)
    elements = rows(tensor, "tensor")
    require(len(elements) == len(handles), "tensor must have one row for each list")
    pairs = zip(rows(handles, "input_handles"), elements, strict=True)
    return np.array([push_back(*pair, element_dtype=element_dtype) for pair in pairs], object)


@ow.kernel("TensorListConcatLists")
def concat_lists(first: Array, second: Array, *, element_dtype: DType) -> Array:
    result = np.empty(first.shape, object)
    merge(first.shape, second.shape, what="the shapes of input_a and input_b")
    for at in np.ndindex(first.shape):
        a, b = (open_list(lists[(*at, ...)], element_dtype) for lists in (first, second))
        require(a.element_shape == b.element_shape, "the lists must have the same element_shape")
        result[at] = a.changed(a.length + b.length, [(a.length + i, x) for i, x in b.entries()])
    return result


@ow.kernel("TensorListGetItem")
def get_item(handle: Array, index: Array, element_shape: Array, *, element_dtype: DType) -> Array:
    return _element(open_list(handle, element_dtype), scalar(index, "index"), element_shape)


def _element(items: TensorList, index: int, element_shape: Array) -> Array:
    if (element := items.get(index)) is not None:
        return element
    shape = common_shape(items, read_shape(element_shape), ())
    if shape is None or None in shape:
        shape = common_shape(items, shape, (x for _, x in items.entries()))
    return zeros(known(shape, f"element {index}, which is not set,"), items.dtype)


@ow.shape_function("TensorListGetItem")
def get_item_shape(handle: Output, index: Output, element_shape: Output) -> Shape:
    require_rank(index, "index", 0)
    return static_shape(element_shape)


@ow.gradient("TensorListGetItem")
def get_item_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    handle, index, _ = op.inputs
    return to_first(op, ops.tensor_list.set_item(unset_like(handle, dy.dtype), index, dy))


@ow.kernel("TensorListPopBack")
def pop_back(
    handle: Array, element_shape: Array, *, element_dtype: DType
) -> tuple[TensorList, Array]:
    items = open_list(handle, element_dtype)
    require(items.length, "the list is empty")
    last = items.length - 1
    return items.changed(last, [(last, None)]), _element(items, last, element_shape)


@ow.shape_function("TensorListPopBack")
def pop_back_shape(handle: Output, element_shape: Output) -> tuple[Shape, Shape]:
    return (), static_shape(element_shape)


@ow.gradient("TensorListPopBack", zeros=False)
def pop_back_gradient(op: ow.OpCall, dlist: Output | None, dy: Output | None) -> Gradients:
    rest, y = op.outputs
    dlist = unset_like(rest, y.dtype) if dlist is None else dlist
    return ops.tensor_list.push_back(dlist, ops.zeros_like(y) if dy is None else dy), None


@ow.kernel("TensorListSetItem")
def set_item(
    handle: Array,
    index: Array,
    item: Array,
    *,
    element_dtype: DType,
    resize_if_index_out_of_bounds: bool,
) -> TensorList:
    items, at = open_list(handle, element_dtype), scalar(index, "index")
    if at < 0 or (at >= items.length and not resize_if_index_out_of_bounds):
        raise ValueError(f"index is {at}, but the list has {items.length} elements")
    items.require_fits(item.shape)
    return items.with_element(at, item)


@ow.gradient("TensorListSetItem")
def set_item_gradient(op: ow.OpCall, dlist: Output) -> Gradients:
    handle, index, x = op.inputs
    rest = ops.tensor_list.set_item(dlist, index, ops.zeros_like(x))
    if op.attrs["resize_if_index_out_of_bounds"]:
        rest = ops.tensor_list.resize(rest, ops.tensor_list.length(handle))
    return rest, None, ops.tensor_list.get_item(dlist, index, shape_of(x), x.dtype)


@ow.kernel("TensorListResize")
def resize(handle: Array, size: Array) -> TensorList:
    return open_list(handle).resized(read_length(size, "size"))


@ow.gradient("TensorListResize")
def resize_gradient(op: ow.OpCall, dlist: Output) -> Gradients:
    return ops.tensor_list.resize(dlist, ops.tensor_list.length(op.inputs[0])), None
