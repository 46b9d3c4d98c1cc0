"""The arrays of tensors that TensorFlow 1's loops read and write in place."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright._doors.calls import current
from opwright_kernels.state._elements import concatenated, parts, rows, stacked
from opwright_kernels.state._resources import maker, opened
from opwright_kernels.state._tensor_array import ELEMENT_SHAPES, TensorArray
from opwright_kernels.support.checks import require, require_rank, scalar, sizes
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.shapes import joined, merge, no_outputs, scalar_output, with_rank

DType = ow.DType[Any]
_MAKERS = ("TensorArrayV3", "TensorArrayGradV3", "TensorArrayGradWithShape")
_WRITERS = ("TensorArrayWriteV3", "TensorArrayScatterV3", "TensorArraySplitV3")

ow.shape_function(*_WRITERS, "TensorArraySizeV3")(scalar_output)
ow.shape_function("TensorArrayCloseV3")(no_outputs)
ow.not_differentiable(*_MAKERS, "TensorArraySizeV3", "TensorArrayCloseV3")


def _open(handle: Array, dtype: DType | None = None) -> TensorArray:
    array = opened(handle, TensorArray, "a tensor array")
    require(not array.is_closed, "the array is closed")
    if dtype is not None and dtype is not array.dtype:
        raise ValueError(f"the array holds {array.dtype}, not {dtype}")
    return array


def _static_element_shape(handle: Output) -> Shape:
    node = maker(handle)
    return node.attrs["element_shape"] if node and node.type == "TensorArrayV3" else None


def _gradient_array(op: ow.OpCall, flow: Output) -> tuple[Output, Output]:
    """Returns the array for gradients. Each call of ow.gradients has its own, by its name scope."""
    context = current.get()
    if context.graph is None:
        raise NotImplementedError("tensor arrays have gradients only in graphs; use a list")
    return ops.tensor_array.gradient(op.inputs[0], flow, context.name_scope)


@ow.kernel("TensorArrayV3")
def create(
    size: Array,
    *,
    dtype: DType,
    element_shape: Shape,
    dynamic_size: bool,
    clear_after_read: bool,
    identical_element_shapes: bool,
) -> tuple[TensorArray, np.float32]:
    require((count := scalar(size, "size")) >= 0, f"size must not be negative, but is {size}")
    options = dynamic_size, clear_after_read, identical_element_shapes
    return TensorArray(dtype, count, element_shape, *options), np.float32(0)


@ow.shape_function(*_MAKERS)
def handle_and_flow_shapes(*inputs: Output) -> tuple[Shape, Shape]:
    return (), ()


@ow.kernel("TensorArrayGradV3")
def gradient(handle: Array, flow: Array, *, source: str) -> tuple[TensorArray, Array]:
    return _open(handle).gradient(source, ()), flow


@ow.kernel("TensorArrayGradWithShape")
def gradient_with_shape(
    handle: Array, flow: Array, batch: Array, *, source: str
) -> tuple[TensorArray, Array]:
    return _open(handle).gradient(source, sizes(batch, "shape_to_prepend")), flow


@ow.kernel("TensorArrayWriteV3")
def write(handle: Array, index: Array, value: Array, flow: Array, *, T: DType) -> Array:
    _open(handle, T).write(scalar(index, "index"), value)
    return flow


@ow.kernel("TensorArrayScatterV3")
def scatter(handle: Array, indices: Array, value: Array, flow: Array, *, T: DType) -> Array:
    array, elements = _open(handle, T), rows(value, "value")
    require(indices.shape == (len(elements),), "indices must have one index for each row of value")
    for index, element in zip(indices.tolist(), elements, strict=True):
        array.write(index, element)
    return flow


@ow.kernel("TensorArraySplitV3")
def split(handle: Array, value: Array, lengths: Array, flow: Array, *, T: DType) -> Array:
    array, elements = _open(handle, T), parts(value, "value", lengths)
    if len(elements) < array.size or (len(elements) > array.size and not array.can_grow):
        raise ValueError(f"lengths has {len(elements)} items, but the array has {array.size}")
    array.split_size = len(elements)
    for index, element in enumerate(elements):
        array.write(index, element)
    return flow


@ow.gradient(*_WRITERS)
def write_gradient(op: ow.OpCall, dflow: Output) -> Gradients:
    # Adding the flows makes the gradient array wait for this write, and so learn its shape.
    handle, flow = _gradient_array(op, dflow + op.outputs[0])
    dtype = op.attrs["T"]
    if op.type == "TensorArraySplitV3":
        return None, ops.tensor_array.concat(handle, flow, dtype).value, None, dflow
    if op.type == "TensorArrayScatterV3":
        return None, None, ops.tensor_array.gather(handle, op.inputs[1], flow, dtype), dflow
    return None, None, ops.tensor_array.read(handle, op.inputs[1], flow, dtype), dflow


@ow.kernel("TensorArrayReadV3")
def read(handle: Array, index: Array, flow: Array, *, dtype: DType) -> Array:
    return _open(handle, dtype).read(scalar(index, "index"))


@ow.shape_function("TensorArrayReadV3")
def read_shape(handle: Output, index: Output, flow: Output) -> Shape:
    require_rank(index, "index", 0)
    return _static_element_shape(handle)


@ow.gradient("TensorArrayReadV3")
def read_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    handle, flow = _gradient_array(op, op.inputs[2])
    return None, None, ops.tensor_array.write(handle, op.inputs[1], dy, flow)


@ow.kernel("TensorArrayGatherV3")
def gather(
    handle: Array, indices: Array, flow: Array, *, dtype: DType, element_shape: Shape
) -> Array:
    require_rank(indices, "indices", 1)
    array = _open(handle, dtype)
    shape = array.element_shape = merge(element_shape, array.element_shape, what=ELEMENT_SHAPES)
    return stacked(list(map(array.read, indices.tolist())), shape, dtype)


@ow.shape_function("TensorArrayGatherV3")
def gather_shape(handle: Output, indices: Output, flow: Output, *, element_shape: Shape) -> Shape:
    shape = merge(element_shape, _static_element_shape(handle), what=ELEMENT_SHAPES)
    return joined(with_rank(indices, "indices", 1), shape)


@ow.gradient("TensorArrayGatherV3")
def gather_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    handle, flow = _gradient_array(op, op.inputs[2])
    return None, None, ops.tensor_array.scatter(handle, op.inputs[1], dy, flow)


@ow.kernel("TensorArrayConcatV3")
def concat(
    handle: Array, flow: Array, *, dtype: DType, element_shape_except0: Shape
) -> tuple[Array, Array]:
    array = _open(handle, dtype)
    undoes_split = array.is_gradient and array.split_size is not None
    count = array.split_size if undoes_split else array.size
    elements = list(map(array.read, range(count or 0)))
    whole, lengths = concatenated(elements, element_shape_except0, dtype)
    merge(whole.shape[1:], element_shape_except0, what="a row's shape and element_shape_except0")
    return whole, lengths


@ow.shape_function("TensorArrayConcatV3")
def concat_shape(
    handle: Output, flow: Output, *, element_shape_except0: Shape
) -> tuple[Shape, Shape]:
    return joined([None], element_shape_except0), (None,)


@ow.gradient("TensorArrayConcatV3", zeros=False)
def concat_gradient(op: ow.OpCall, dy: Output, dlengths: None) -> Gradients:
    handle, flow = _gradient_array(op, op.inputs[1])
    return None, ops.tensor_array.split(handle, dy, op.outputs[1], flow)


@ow.kernel("TensorArraySizeV3")
def size(handle: Array, flow: Array) -> np.int32:
    return np.int32(_open(handle).size)


@ow.kernel("TensorArrayCloseV3")
def close(handle: Array) -> None:
    array = opened(handle, TensorArray, "a tensor array")
    array.elements, array.is_closed = {}, True
