"""DecodeProtoV2, which reads fields of any protobuf message."""

from __future__ import annotations

import functools
import importlib
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

import opwright as ow
from opwright import Array, Output, Shape, _proto
from opwright._doors.files import read_bytes
from opwright_kernels.strings._arrays import as_bytes, lengths
from opwright_kernels.support.checks import require
from opwright_kernels.support.shapes import joined

_Field = descriptor_pb2.FieldDescriptorProto

_DTYPES = {
    getattr(_Field, f"TYPE_{kind}"): dtypes.split()
    for kinds, dtypes in {
        "BOOL": "bool",
        "FLOAT": "float32 float64",
        "DOUBLE": "float64",
        "ENUM": "int32",
        "INT32 SINT32 SFIXED32": "int32 int64",
        "INT64 SINT64 SFIXED64": "int64",
        "UINT32 FIXED32": "uint32 uint64",
        "UINT64 FIXED64": "uint64",
        "STRING BYTES MESSAGE": "string",
    }.items()
    for kind in kinds.split()
}
# Types that look the same on the wire, and that protobuf neither checks nor looks into.
_READ_AS = {
    _Field.TYPE_ENUM: _Field.TYPE_INT32,
    _Field.TYPE_STRING: _Field.TYPE_BYTES,
    _Field.TYPE_MESSAGE: _Field.TYPE_BYTES,
}
_WELL_KNOWN_FILES = "any", "duration", "empty", "field_mask", "struct", "timestamp", "wrappers"

ow.not_differentiable("DecodeProtoV2")


@ow.shape_function("DecodeProtoV2")
def decode_shapes(x: Output, *, field_names: Sequence[str]) -> tuple[Shape, list[Shape]]:
    return joined(x.shape, [len(field_names)]), [joined(x.shape, [None])] * len(field_names)


@ow.kernel("DecodeProtoV2")
def decode(
    x: Array,
    *,
    message_type: str,
    field_names: Sequence[str],
    output_types: Sequence[ow.DType[Any]],
    descriptor_source: str,
    message_format: str,
    sanitize: bool,
) -> tuple[Array, list[Array]]:
    require(message_format in ("binary", "text"), 'message_format must be "binary" or "text"')
    require(len(field_names) == len(output_types), "there must be a dtype for each field")
    require(x.size, "bytes must hold a message")
    descriptor = _message_type(message_type, descriptor_source)
    fields = tuple(map(functools.partial(_field, descriptor), field_names, output_types))
    parse = _flat_message(fields).FromString
    try:
        data = x.ravel().tolist()
        if sanitize or message_format == "text":
            data = [_rewritten(descriptor, each, message_format) for each in data]
        messages = list(map(parse, data))
    except (DecodeError, text_format.ParseError, RecursionError) as error:
        raise ow.DataLossError(f"bytes holds what is not a {message_type}: {error}") from None

    sizes, values = np.empty((x.size, len(fields)), np.int32), []
    for field, dtype, counts in zip(fields, output_types, sizes.T, strict=True):
        kept = slice(None if _is_repeated(field) else -1, None)
        rows = [getattr(message, f"field_{field.number}")[kept] for message in messages]
        counts[:] = lengths(rows)
        table = np.empty((x.size, counts.max(initial=1)), dtype.numpy)
        table.fill(_default(field, dtype))
        found = np.fromiter(itertools.chain.from_iterable(rows), dtype.numpy)
        table[np.arange(table.shape[1]) < counts[:, None]] = found
        values.append(table.reshape(*x.shape, -1))
    return sizes.reshape(*x.shape, len(fields)), values


def _message_type(name: str, source: str) -> Any:
    try:
        if source in ("", "local://"):
            return _local_type(name)
        is_inline = source.startswith("bytes://")
        data = as_bytes(source.removeprefix("bytes://")) if is_inline else read_bytes(source)
        return _pool(data).FindMessageTypeByName(name)
    except KeyError:
        raise ValueError(f'descriptor_source does not define the message "{name}"') from None


def _local_type(name: str) -> Any:
    if name.startswith("google.protobuf."):
        for file in _WELL_KNOWN_FILES:
            importlib.import_module(f"google.protobuf.{file}_pb2")
    try:
        return descriptor_pool.Default().FindMessageTypeByName(name)
    except KeyError:
        ours = name.replace("tensorflow.", f"{_proto.DESCRIPTOR.package}.", 1)
        return _proto.DESCRIPTOR.pool.FindMessageTypeByName(ours)


@functools.lru_cache(16)
def _pool(data: bytes) -> Any:
    pool = descriptor_pool.DescriptorPool()
    try:
        for file in descriptor_pb2.FileDescriptorSet.FromString(data).file:
            pool.Add(file)
    except (DecodeError, TypeError) as error:
        raise ValueError(
            f"descriptor_source must be a FileDescriptorSet with its imports first: {error}"
        ) from None
    return pool


def _field(message: Any, name: str, dtype: ow.DType[Any]) -> Any:
    field = message.fields_by_name.get(name)
    if field is None:
        extensions = message.file.pool.FindAllExtensions(message)
        field = next((each for each in extensions if each.full_name == name), None)
    require(field, f'{message.full_name} has no field "{name}"')
    if field.type == _Field.TYPE_GROUP:
        raise ow.UnimplementedError(f'"{name}" is a group, which cannot be read')
    allowed = _DTYPES[field.type]
    require(dtype.name in allowed, f'"{name}" can be {" or ".join(allowed)}, but not {dtype}')
    return field


def _is_repeated(field: Any) -> bool:
    """Tells a repeated field by its default, as protobuf's attribute for it varies by release."""
    return isinstance(field.default_value, list)


def _default(field: Any, dtype: ow.DType[Any]) -> Any:
    if _is_repeated(field) and field.enum_type:
        return field.enum_type.values[0].number
    value = field.default_value or (b"" if dtype == "string" else 0)
    return value.encode() if isinstance(value, str) else value


@functools.lru_cache(64)
def _flat_message(fields: tuple[Any, ...]) -> Any:
    """Builds a message class with only those fields, all repeated, so it keeps all on the wire."""
    file = descriptor_pb2.FileDescriptorProto(name="flat.proto")
    message = file.message_type.add(name="Flat")
    for field in dict.fromkeys(fields):
        kind, name = _READ_AS.get(field.type, field.type), f"field_{field.number}"
        message.field.add(name=name, number=field.number, type=kind, label=_Field.LABEL_REPEATED)
    return message_factory.GetMessages([file])["Flat"]


def _rewritten(descriptor: Any, data: bytes, message_format: str) -> bytes:
    message: Any = message_factory.GetMessageClass(descriptor)()
    if message_format == "text":
        text_format.Parse(data, message, descriptor_pool=descriptor.file.pool)
    else:
        message.ParseFromString(data)
    if missing := message.FindInitializationErrors():
        raise DecodeError(f"it lacks {', '.join(missing)}")
    return bytes(message.SerializeToString())
