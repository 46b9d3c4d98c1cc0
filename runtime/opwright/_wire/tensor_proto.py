"""Reads tensors and shapes from their messages, and writes them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from opwright import _proto
from opwright._base.errors import InvalidArgumentError, ResourceExhaustedError, UnimplementedError
from opwright._ops.spec import TensorValue
from opwright._types.arrays import Array, Unread, padded
from opwright._types.dtypes import BY_NUMBER, REF_OFFSET, DType
from opwright._types.shapes import Shape
from opwright._wire.cursor import Cursor

_FIELDS = {
    "float32": "float_val",
    "float64": "double_val",
    "complex64": "scomplex_val",
    "complex128": "dcomplex_val",
    "int64": "int64_val",
    "uint32": "uint32_val",
    "uint64": "uint64_val",
    "bool": "bool_val",
    "string": "string_val",
}
_MAX_RANK = 64
_MAX_REPEATS = 2**22  # They take memory that the file does not.
_MAX_SIZE = 2**58  # Of any dtype, its bytes can still be counted in 64 bits.


def read_dtype(number: int) -> DType[Any]:
    """Returns the dtype with a number. A reference counts as the dtype that it refers to."""
    if (dtype := BY_NUMBER.get(number) or BY_NUMBER.get(number - REF_OFFSET)) is None:
        raise InvalidArgumentError(f"{number} is not the number of a dtype")
    return dtype


def read_shape(message: _proto.TensorShapeProto) -> Shape:
    if message.unknown_rank:
        return None
    return tuple(None if dim.size < 0 else dim.size for dim in message.dim)


def read_sizes(message: _proto.TensorShapeProto) -> tuple[int, ...]:
    """Reads the shape of a value, which must be one that an array can have."""
    sizes = tuple([dim.size for dim in message.dim[: _MAX_RANK + 1]])
    is_too_large = len(sizes) > _MAX_RANK or math.prod(filter(None, sizes)) > _MAX_SIZE
    if is_too_large or min(sizes, default=0) < 0:
        raise InvalidArgumentError(f"a tensor cannot have the shape {sizes}")
    return sizes


def write_shape(shape: Shape, message: _proto.TensorShapeProto) -> None:
    message.SetInParent()
    message.unknown_rank = shape is None
    for size in shape or ():
        message.dim.add(size=-1 if size is None else size)


def read_constant(message: _proto.TensorProto) -> TensorValue:
    if (dtype := read_dtype(message.dtype)).kind != "opaque":
        return read_tensor(message)
    box = np.empty((), object)
    box[()] = Unread(message.SerializeToString())
    return TensorValue(box, dtype)


def read_tensor(message: _proto.TensorProto) -> TensorValue:
    dtype = read_dtype(message.dtype)
    if dtype.kind == "opaque":
        raise UnimplementedError(f"a stored tensor of dtype {dtype} cannot be read")
    shape = read_sizes(message.tensor_shape)
    size = math.prod(shape)
    if content := message.tensor_content:
        array = _read_content(content, dtype, size).reshape(shape)
    else:
        values = read_values(message, dtype)[:size]
        if values.size > 1 and size - values.size > _MAX_REPEATS:
            raise ResourceExhaustedError(
                f"a tensor of shape {shape} lists {values.size} values, but the last one may "
                f"repeat only {_MAX_REPEATS:,} times"
            )
        array = values.reshape(shape) if values.size == size else padded(values, shape)
    array.setflags(write=False)
    return TensorValue(array, dtype)


def _read_content(content: bytes, dtype: DType[Any], size: int) -> Array:
    if dtype.kind == "string":
        cursor = Cursor(content)
        return cursor.strings(cursor.varints(size))
    if len(content) != size * dtype.numpy.itemsize:
        raise InvalidArgumentError(f"{len(content)} bytes cannot hold {size} values of {dtype}")
    return np.frombuffer(content, dtype.numpy)


def read_values(message: _proto.TensorProto, dtype: DType[Any]) -> Array:
    if dtype.name in ("float16", "bfloat16"):  # These and the smaller floats are stored as bits.
        return np.array(message.half_val[:], np.int32).astype(np.uint16).view(dtype.numpy)
    if dtype.kind == "float" and dtype.name not in _FIELDS:
        return np.frombuffer(message.float8_val, dtype.numpy)
    values = getattr(message, _FIELDS.get(dtype.name, "int_val"))[:]  # A list converts faster.
    if dtype.kind == "complex":
        parts = np.array(values[: len(values) // 2 * 2], np.finfo(dtype.numpy).dtype)
        return parts.view(dtype.numpy)
    return np.array(values, dtype.numpy if dtype.name in _FIELDS else np.int32).astype(dtype.numpy)


def write_tensor(value: TensorValue, message: _proto.TensorProto, *, compact: bool = True) -> None:
    """Writes a tensor. With `compact`, one that repeats a single value stores just that."""
    array, dtype = value
    is_repeated = compact and array.size and not any(array.strides)
    if dtype.kind == "opaque" and array.size == 1 and isinstance(array.item(), Unread):
        message.ParseFromString(array.item().message)
        return
    if dtype.kind == "opaque":
        raise UnimplementedError(f"a constant of dtype {dtype} cannot be stored")
    message.dtype = _proto.DataType.ValueType(dtype._number)
    write_shape(array.shape, message.tensor_shape)
    if dtype.kind == "string":
        message.string_val.extend(array.flat)
    elif is_repeated and dtype.name in _FIELDS and dtype.kind != "complex":
        getattr(message, _FIELDS[dtype.name]).append(array.item(0))
    else:
        message.tensor_content = array.tobytes()


def serialize_tensor(value: TensorValue) -> bytes:
    message = _proto.TensorProto()
    write_tensor(value, message, compact=False)
    return message.SerializeToString()


def parse_tensor(data: bytes) -> TensorValue:
    try:
        return read_tensor(_proto.TensorProto.FromString(data))
    except DecodeError:
        raise InvalidArgumentError(f"{data[:40]!r} is not a serialized tensor") from None
