"""Lists of tensors, which carry values through loops."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Shape
from opwright_kernels.support.checks import require, require_rank, scalar
from opwright_kernels.support.elements import concatenated, known, parts, rows, stacked, zeros
from opwright_kernels.support.gradients import Gradients, shape_of, to_first
from opwright_kernels.support.resources import opened
from opwright_kernels.support.shapes import (
    Tensor,
    joined,
    like_first,
    merge,
    part,
    scalar_output,
    with_rank,
)
from opwright_kernels.support.tensor_list import TensorList

DType = ow.DType[Any]
_ANY_SHAPE = -1
_MAKERS = ("EmptyTensorList", "TensorListReserve", "TensorListFromTensor", "TensorListSplit")
_SCATTERS = ("TensorListScatter", "TensorListScatterV2")
_CHANGERS = (
    "TensorListPushBack",
    "TensorListSetItem",
    "TensorListResize",
    "TensorListScatterIntoExistingList",
)

ow.shape_function(*_MAKERS, *_SCATTERS, *_CHANGERS, "TensorListLength")(scalar_output)
ow.shape_function("TensorListPushBackBatch", "TensorListConcatLists")(like_first)
ow.not_differentiable("EmptyTensorList", "TensorListReserve", "TensorListLength")
ow.not_differentiable("TensorListElementShape")


def _list(handle: Array, dtype: DType | None = None) -> TensorList:
    found = opened(handle, TensorList, "a tensor list")
    if dtype is not None and dtype is not found.dtype:
        raise ValueError(f"the list holds {found.dtype}, not {dtype}")
    return found


def _shape(element_shape: Array) -> Shape:
    """Reads a shape in which -1 is an unknown size, or by itself an unknown rank."""
    given = element_shape.tolist()
    if given == _ANY_SHAPE:
        return None
    if element_shape.ndim != 1 or min(given, default=0) < -1:
        raise ValueError(f"element_shape must be -1 or a vector of sizes and -1s, not {given}")
    return tuple(None if size == -1 else size for size in given)


def _static_shape(element_shape: Tensor) -> Shape:
    sizes = ow.static_sizes(element_shape) if element_shape.ndim == 1 else None
    return sizes and tuple(None if size == -1 else size for size in sizes)


def _common_shape(items: TensorList, given: Shape, elements: Iterable[Array | None]) -> Shape:
    shapes = {x.shape for x in elements if x is not None}
    return merge(items.element_shape, given, *shapes, what="the shapes of the elements")


def _length(x: Array, name: str, least: int = 0) -> int:
    length: int = scalar(x, name)
    require(length >= least, f"{name} must be at least {least}, but is {length}")
    return length


def _row_shape(x: Tensor) -> Tensor:
    return shape_of(x)[1:]


def _unset_like(handle: Tensor, dtype: DType) -> Tensor:
    return ops.tensor_list.reserve(_ANY_SHAPE, ops.tensor_list.length(handle), dtype)


@ow.kernel("EmptyTensorList")
def empty(element_shape: Array, max_num_elements: Array, *, element_dtype: DType) -> TensorList:
    limit = scalar(max_num_elements, "max_num_elements")
    return TensorList(element_dtype, _shape(element_shape), max_length=limit)


@ow.kernel("TensorListReserve")
def reserve(element_shape: Array, num_elements: Array, *, element_dtype: DType) -> TensorList:
    return TensorList(element_dtype, _shape(element_shape), _length(num_elements, "num_elements"))


@ow.kernel("TensorListLength")
def length(handle: Array) -> np.int32:
    return np.int32(_list(handle).length)


@ow.kernel("TensorListElementShape")
def element_shape(handle: Array, *, shape_type: DType) -> Array:
    shape = _list(handle).element_shape
    sizes = _ANY_SHAPE if shape is None else [-1 if size is None else size for size in shape]
    return np.array(sizes, shape_type)


@ow.shape_function("TensorListElementShape")
def element_shape_shape(handle: Tensor) -> Shape:
    return None


@ow.kernel("TensorListFromTensor")
def from_tensor(tensor: Array, element_shape: Array, *, element_dtype: DType) -> TensorList:
    elements, items = rows(tensor, "tensor"), TensorList(element_dtype, _shape(element_shape))
    items.require_fits(tensor.shape[1:])
    return items.changed(len(elements), enumerate(elements))


@ow.gradient("TensorListFromTensor")
def from_tensor_gradient(op: ow.OpCall, dlist: Tensor) -> Gradients:
    x = op.inputs[0]
    return ops.tensor_list.stack(dlist, _row_shape(x), x.dtype), None


def _stacked(items: TensorList, elements: list[Array | None], element_shape: Array) -> Array:
    shape = known(_common_shape(items, _shape(element_shape), elements), "an element")
    unset = zeros(shape, items.dtype)
    return stacked([unset if x is None else x for x in elements], shape, items.dtype)


@ow.kernel("TensorListStack")
def stack(handle: Array, element_shape: Array, *, element_dtype: DType, num_elements: int) -> Array:
    items = _list(handle, element_dtype)
    if num_elements not in (-1, items.length):
        raise ValueError(f"num_elements is {num_elements}, but the list has {items.length}")
    return _stacked(items, items.elements(), element_shape)


@ow.shape_function("TensorListStack")
def stack_shape(handle: Tensor, element_shape: Tensor, *, num_elements: int) -> Shape:
    return joined([None if num_elements < 0 else num_elements], _static_shape(element_shape))


@ow.gradient("TensorListStack")
def stack_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    return ops.tensor_list.from_tensor(dy, _ANY_SHAPE), None


@ow.kernel("TensorListGather")
def gather(handle: Array, indices: Array, element_shape: Array, *, element_dtype: DType) -> Array:
    items = _list(handle, element_dtype)
    return _stacked(items, list(map(items.get, indices.ravel().tolist())), element_shape)


@ow.shape_function("TensorListGather")
def gather_shape(handle: Tensor, indices: Tensor, element_shape: Tensor) -> Shape:
    return joined(with_rank(indices, "indices", 1), _static_shape(element_shape))


@ow.gradient("TensorListGather")
def gather_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    handle, indices, _ = op.inputs
    distinct, position = ops.raw_ops.Unique(x=indices)
    sums = ops.raw_ops.UnsortedSegmentSum(
        data=dy, segment_ids=position, num_segments=ops.size(distinct)
    )
    return to_first(op, ops.tensor_list.scatter_into(_unset_like(handle, dy.dtype), sums, distinct))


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
    return _scattered(TensorList(element_dtype, _shape(element_shape)), tensor, indices)


@ow.kernel("TensorListScatterV2")
def scatter(
    tensor: Array,
    indices: Array,
    element_shape: Array,
    num_elements: Array,
    *,
    element_dtype: DType,
) -> TensorList:
    wanted = _length(num_elements, "num_elements", least=-1)
    items = scatter_v1(tensor, indices, element_shape, element_dtype=element_dtype)
    require(wanted == -1 or items.length <= wanted, f"indices must be less than {wanted}")
    return items.resized(max(wanted, items.length))


@ow.gradient(*_SCATTERS)
def scatter_gradient(op: ow.OpCall, dlist: Tensor) -> Gradients:
    x, indices = op.inputs[:2]
    return to_first(op, ops.tensor_list.gather(dlist, indices, _row_shape(x), x.dtype))


@ow.kernel("TensorListScatterIntoExistingList")
def scatter_into(
    handle: Array, tensor: Array, indices: Array, *, element_dtype: DType
) -> TensorList:
    return _scattered(_list(handle, element_dtype), tensor, indices)


@ow.gradient("TensorListScatterIntoExistingList")
def scatter_into_gradient(op: ow.OpCall, dlist: Tensor) -> Gradients:
    handle, x, indices = op.inputs
    rest = ops.tensor_list.scatter_into(dlist, ops.zeros_like(x), indices)
    dx = ops.tensor_list.gather(dlist, indices, _row_shape(x), x.dtype)
    return ops.tensor_list.resize(rest, ops.tensor_list.length(handle)), dx, None


@ow.kernel("TensorListSplit")
def split(
    tensor: Array, element_shape: Array, lengths: Array, *, element_dtype: DType
) -> TensorList:
    elements = parts(tensor, "tensor", lengths)
    items = TensorList(element_dtype, _shape(element_shape))
    items.require_fits((None, *tensor.shape[1:]))
    return items.changed(len(elements), enumerate(elements))


@ow.gradient("TensorListSplit")
def split_gradient(op: ow.OpCall, dlist: Tensor) -> Gradients:
    x, _, lengths = op.inputs
    shape = ops.concat([[-1], _row_shape(x)], 0)
    return to_first(op, ops.tensor_list.concat(dlist, shape, lengths, x.dtype).tensor)


def _concatenated(items: TensorList, given: Shape, lengths: list[int]) -> tuple[Array, Array]:
    shape = _common_shape(items, given, ())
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
    return _concatenated(_list(handle, element_dtype), joined([None], part(element_shape, 1)), [])


@ow.kernel("TensorListConcatV2")
def concat(
    handle: Array, element_shape: Array, leading_dims: Array, *, element_dtype: DType
) -> tuple[Array, Array]:
    lengths = leading_dims.ravel().tolist()
    return _concatenated(_list(handle, element_dtype), _shape(element_shape), lengths)


@ow.shape_function("TensorListConcat")
def concat_v1_shape(handle: Tensor, *, element_shape: Shape) -> tuple[Shape, Shape]:
    return joined([None], part(element_shape, 1)), (None,)


@ow.shape_function("TensorListConcatV2")
def concat_shape(handle: Tensor, element_shape: Tensor, lengths: Tensor) -> tuple[Shape, Shape]:
    return concat_v1_shape(handle, element_shape=_static_shape(element_shape))


@ow.gradient("TensorListConcat", "TensorListConcatV2", zeros=False)
def concat_gradient(op: ow.OpCall, dy: Tensor, dlengths: None) -> Gradients:
    return to_first(op, ops.tensor_list.split(dy, _ANY_SHAPE, op.outputs[1]))


@ow.kernel("TensorListPushBack")
def push_back(handle: Array, tensor: Array, *, element_dtype: DType) -> TensorList:
    items = _list(handle, element_dtype)
    items.require_fits(tensor.shape)
    if 0 <= items.max_length <= items.length:
        raise ValueError(f"the list is full: max_num_elements is {items.max_length}")
    return items.changed(items.length + 1, [(items.length, tensor)])


@ow.gradient("TensorListPushBack")
def push_back_gradient(op: ow.OpCall, dlist: Tensor) -> Gradients:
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
        a, b = (_list(lists[(*at, ...)], element_dtype) for lists in (first, second))
        require(a.element_shape == b.element_shape, "the lists must have the same element_shape")
        result[at] = a.changed(a.length + b.length, [(a.length + i, x) for i, x in b.entries()])
    return result


@ow.kernel("TensorListGetItem")
def get_item(handle: Array, index: Array, element_shape: Array, *, element_dtype: DType) -> Array:
    return _element(_list(handle, element_dtype), scalar(index, "index"), element_shape)


def _element(items: TensorList, index: int, element_shape: Array) -> Array:
    if (element := items.get(index)) is not None:
        return element
    shape = _common_shape(items, _shape(element_shape), ())
    if shape is None or None in shape:
        shape = _common_shape(items, shape, (x for _, x in items.entries()))
    return zeros(known(shape, f"element {index}, which is not set,"), items.dtype)


@ow.shape_function("TensorListGetItem")
def get_item_shape(handle: Tensor, index: Tensor, element_shape: Tensor) -> Shape:
    require_rank(index, "index", 0)
    return _static_shape(element_shape)


@ow.gradient("TensorListGetItem")
def get_item_gradient(op: ow.OpCall, dy: Tensor) -> Gradients:
    handle, index, _ = op.inputs
    return to_first(op, ops.tensor_list.set_item(_unset_like(handle, dy.dtype), index, dy))


@ow.kernel("TensorListPopBack")
def pop_back(
    handle: Array, element_shape: Array, *, element_dtype: DType
) -> tuple[TensorList, Array]:
    items = _list(handle, element_dtype)
    require(items.length, "the list is empty")
    last = items.length - 1
    return items.changed(last, [(last, None)]), _element(items, last, element_shape)


@ow.shape_function("TensorListPopBack")
def pop_back_shape(handle: Tensor, element_shape: Tensor) -> tuple[Shape, Shape]:
    return (), _static_shape(element_shape)


@ow.gradient("TensorListPopBack", zeros=False)
def pop_back_gradient(op: ow.OpCall, dlist: Tensor | None, dy: Tensor | None) -> Gradients:
    rest, y = op.outputs
    dlist = _unset_like(rest, y.dtype) if dlist is None else dlist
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
    items, at = _list(handle, element_dtype), scalar(index, "index")
    if at < 0 or (at >= items.length and not resize_if_index_out_of_bounds):
        raise ValueError(f"index is {at}, but the list has {items.length} elements")
    items.require_fits(item.shape)
    return items.changed(max(items.length, at + 1), [(at, item)])


@ow.gradient("TensorListSetItem")
def set_item_gradient(op: ow.OpCall, dlist: Tensor) -> Gradients:
    handle, index, x = op.inputs
    rest = ops.tensor_list.set_item(dlist, index, ops.zeros_like(x))
    if op.attrs["resize_if_index_out_of_bounds"]:
        rest = ops.tensor_list.resize(rest, ops.tensor_list.length(handle))
    return rest, None, ops.tensor_list.get_item(dlist, index, shape_of(x), x.dtype)


@ow.kernel("TensorListResize")
def resize(handle: Array, size: Array) -> TensorList:
    return _list(handle).resized(_length(size, "size"))


@ow.gradient("TensorListResize")
def resize_gradient(op: ow.OpCall, dlist: Tensor) -> Gradients:
    return ops.tensor_list.resize(dlist, ops.tensor_list.length(op.inputs[0])), None
