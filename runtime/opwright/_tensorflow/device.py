"""Runs ops on TensorFlow's kernels, through the same calls as TensorFlow's own wrappers."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.autograph.core import config as autograph
from tensorflow.python.eager import context, execute, record
from tensorflow.python.eager.forwardprop_util import pack_tangents

from opwright import _proto
from opwright._base import errors as _errors
from opwright._ops.bound import bind_by_name
from opwright._ops.registry import STANDARD_LIBRARY
from opwright._ops.spec import Attr
from opwright._tensorflow.definitions import attrs_for_tensorflow
from opwright._tensorflow.gradients import has_users_gradient, with_our_gradient
from opwright._tensors.context import current
from opwright._tensors.convert import as_tensor
from opwright._tensors.device import Device, DeviceOp, DeviceTensor, FlatFunction, handle_on
from opwright._tensors.tensor import Output, Tensor
from opwright._types.arrays import Array
from opwright._types.dtypes import DType, as_dtype
from opwright._types.shapes import Shape
from opwright._wire.attr_values import write_attr


class TensorFlowDevice(Device):
    """Runs ops on TensorFlow. Its handles are `tf.Tensor`s, symbolic inside `tf.function`."""

    def to_device(self, array: Array, dtype: DType[Any]) -> Any:
        if dtype.kind == "opaque" and tf.is_tensor(array.item()):
            return array.item()
        if dtype.kind == "quantized":
            return tf.bitcast(tf.constant(array), tf.as_dtype(dtype._number))
        return tf.constant(array, tf.as_dtype(dtype._number))

    def to_host(self, handle: Any) -> Array:
        if tf.is_symbolic_tensor(handle):
            raise _errors.ArgumentTypeError(
                f'"{handle.name}" has no value while tf.function traces; '
                "branch on it with ow.cond"
            )
        dtype = as_dtype(handle.dtype)
        if dtype.kind == "opaque":  # It stays TensorFlow's, in a box that `to_device` opens.
            box = np.empty((), object)
            box[()] = handle
            return box
        return np.asarray(handle.numpy(), dtype.numpy)

    def shape_of(self, handle: Any) -> Shape:
        return None if handle.shape.rank is None else tuple(handle.shape.as_list())

    def execute(self, op: DeviceOp, inputs: Sequence[Any]) -> Sequence[Any]:
        bound = op._bound
        if op.type == "Const":  # TensorFlow takes no tensor attrs eagerly.
            return [self.to_device(*bound.attrs["value"])]
        if not has_users_gradient(bound):
            return self._run(op, inputs, is_recorded=True)
        tensors = list(map(self._wrap, inputs, bound.input_dtypes))
        return with_our_gradient(self, bound, tensors, lambda *xs: self._run(op, xs, False))

    def _run(self, op: DeviceOp, inputs: Sequence[Any], is_recorded: bool) -> list[Any]:
        attrs = attrs_for_tensorflow(op._bound)
        flat = tuple(x for attr, value in attrs for x in (attr.name, _eager_attr(attr, value)))
        with _our_errors(op.type):
            if tf.executing_eagerly():
                outputs = execute.execute(
                    op.type.encode(), len(op.output_dtypes), list(inputs), flat, context.context()
                )
            else:
                outputs = _add_node(op, list(inputs), attrs)
        if is_recorded and outputs and execute.must_record_gradient():
            execute.record_gradient(op.type, list(inputs), flat, outputs)
        return list(outputs or ())

    def _wrap(self, handle: Any, dtype: DType[Any]) -> Tensor:
        return _TensorFlowTensor(self, handle, dtype)

    def _is_symbolic(self, handle: Any) -> bool:
        return bool(tf.is_symbolic_tensor(handle))

    def _is_watched(self, handle: Any) -> bool:
        return bool(record.should_record_backprop([handle]) or pack_tangents([handle])[1])

    def _switch(
        self, choice: Tensor, branches: Sequence[FlatFunction], arguments: Sequence[Tensor]
    ) -> list[Tensor]:
        if tf.executing_eagerly():
            return super()._switch(choice, branches, arguments)
        _require_no_tape()
        calls = [lambda branch=branch: self._handles(branch(arguments)) for branch in branches]
        return self._tensors(tf.switch_case(tf.cast(self._handles([choice])[0], tf.int32), calls))

    def _loop(
        self, condition: FlatFunction, body: FlatFunction, values: Sequence[Tensor]
    ) -> list[Tensor]:
        if tf.executing_eagerly():
            return super()._loop(condition, body, values)
        _require_no_tape()
        # Handles of variables only pass through, and those of ow.Variables cannot leave the host.
        moving = [index for index, x in enumerate(values) if x.dtype.name != "resource"]

        def whole(handles: Sequence[Any]) -> list[Tensor]:
            changed = dict(zip(moving, self._tensors(handles), strict=True))
            return [changed.get(index, x) for index, x in enumerate(values)]

        def part(tensors: Sequence[Tensor]) -> list[Any]:
            return self._handles([tensors[index] for index in moving])

        return whole(
            tf.while_loop(
                lambda *handles: self._handles(condition(whole(handles)))[0],
                lambda *handles: part(body(whole(handles))),
                part(values),
            )
        )

    def _handles(self, tensors: Sequence[Tensor]) -> list[Any]:
        return [handle_on(self, x) for x in tensors]

    def _tensors(self, handles: Any) -> list[Tensor]:
        return [self._wrap(x, as_dtype(x.dtype)) for x in tf.nest.flatten(handles)]

    def __repr__(self) -> str:
        return "TensorFlow"


DEVICE = TensorFlowDevice()

# AutoGraph rewrites whatever a tf.function calls, which for our code takes seconds.
autograph.CONVERSION_RULES += tuple(map(autograph.DoNotConvert, ["opwright", STANDARD_LIBRARY]))


def _require_no_tape() -> None:
    if current.get().recorders:
        raise _errors.UnimplementedError(
            "inside tf.function, ow.GradientTape cannot follow a branch or a loop; "
            "use tf.GradientTape, or put the tape inside the ow.function"
        )


def _eager_attr(attr: Attr, value: Any) -> Any:
    def convert(item: Any) -> Any:
        match attr.kind:
            case "string":
                return item.encode("utf-8", "surrogateescape")
            case "type":
                return item._number if item else 0
            case "shape" if item is not None:
                return list(item)
        return item

    return list(map(convert, value)) if attr.is_list else convert(value)


def _add_node(op: DeviceOp, inputs: list[Any], attrs: list[tuple[Attr, Any]]) -> list[Any]:
    messages = {}
    for attr, value in attrs:
        write_attr(attr, value, message := _proto.AttrValue())
        messages[attr.name] = tf.compat.v1.AttrValue.FromString(message.SerializeToString())
    graph = tf.compat.v1.get_default_graph()
    edges = [tf.convert_to_tensor(x) for x in inputs]
    name = op.name or op.type.replace(">", "_")
    return list(graph._create_op_internal(op.type, edges, name=name, attrs=messages).outputs)


@contextlib.contextmanager
def _our_errors(op_name: str) -> Iterator[None]:
    try:
        yield
    except tf.errors.OpError as error:
        ours = getattr(_errors, type(error).__name__, _errors.InternalError)
        raise ours(f"{op_name} on TensorFlow: {error.message}") from error


def adopt(value: Any) -> Output[Any]:
    """Wraps a TensorFlow tensor or variable as one of ours, without a copy."""
    if isinstance(value, tf.Variable):
        return _TensorFlowVariable(value)
    if isinstance(value, tf.TensorShape) and value.is_fully_defined():
        return as_tensor(value.as_list() or np.zeros(0, np.int32))
    if not isinstance(value, tf.Tensor | tf.IndexedSlices) and not hasattr(value, "__tf_tensor__"):
        raise _errors.ArgumentTypeError(f"a {type(value).__name__} is not a dense tensor")
    handle = tf.convert_to_tensor(value)
    return DEVICE._wrap(handle, as_dtype(handle.dtype))


class _TensorFlowVariable(Output[Any]):
    def __init__(self, variable: Any) -> None:
        self._variable = variable

    @property
    def dtype(self) -> DType[Any]:
        return as_dtype(self._variable.dtype)

    def _operand(self, dtype: DType[Any]) -> Tensor:
        is_handle = dtype.name == "resource"
        if is_handle and self._variable.trainable:
            self._variable.read_value()  # Makes TensorFlow's tapes watch it.
        handle = self._variable.handle if is_handle else tf.convert_to_tensor(self._variable)
        tensor = DEVICE._wrap(handle, as_dtype(handle.dtype))
        if not is_handle and (recorders := current.get().recorders):
            read = bind_by_name("ReadVariableOp", dtype=tensor._dtype)
            for recorder in recorders:  # A custom gradient must know which variables it reads.
                recorder.record(read, [], [tensor])
        return tensor


# TensorFlow takes our tensors as operands by conversion, and as the target of a gradient or the
# result of a tf.function by seeing them as composites of one tensor.


class _Spec(tf.TypeSpec):  # type: ignore[misc]
    def __init__(self, inner: Any) -> None:
        self._inner = inner

    @property
    def value_type(self) -> type:
        return _TensorFlowTensor

    @property
    def _component_specs(self) -> Any:
        return self._inner

    def _serialize(self) -> tuple[Any, ...]:
        return (self._inner,)

    def _to_components(self, value: Any) -> Any:
        return tf.convert_to_tensor(value)

    def _from_components(self, tensor: Any) -> Any:
        return tensor


class _Gradient:
    def get_gradient_components(self, value: DeviceTensor) -> Any:
        return value._handle

    def replace_gradient_components(self, value: DeviceTensor, gradient: Any) -> Any:
        return gradient


class _TensorFlowTensor(DeviceTensor, tf.__internal__.CompositeTensor):  # type: ignore[misc]
    __composite_gradient__ = _Gradient()

    @property
    def _type_spec(self) -> _Spec:
        return _Spec(tf.TensorSpec.from_tensor(self._handle))

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Any:
        return tf.convert_to_tensor(self._handle, dtype)
