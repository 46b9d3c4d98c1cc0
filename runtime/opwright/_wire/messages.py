"""Reads a file that holds one protobuf message, in binary or as text."""

from __future__ import annotations

import contextlib
import io
import re
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.message import DecodeError, EncodeError, Message

from opwright import _proto
from opwright._base.errors import DataLossError, ResourceExhaustedError
from opwright._wire import files
from opwright._wire.foreign import HEAD_SIZE, other_format

M = TypeVar("M", bound=Message)

TEXT_SUFFIXES = (".pbtxt", ".txtpb", ".textproto", ".prototxt", ".txt")
MAX_SIZE = 2**31 - 1  # protobuf's own limit.
_CONTROL_CHARACTER = rb"[\x00-\x08\x0e-\x1f]"
_FIRST_FIELD = rb"(?:\xef\xbb\xbf)?(?:\s|#[^\r\n]*)*+(\w+)"


def read_message(path: Path, kind: type[M]) -> M:
    return _parse(path, _read(path), kind)


def serialized(message: Message) -> bytes:
    """Serializes a message that holds a graph. Equal messages give equal bytes."""
    with contextlib.suppress(EncodeError):
        if len(data := message.SerializeToString(deterministic=True)) <= MAX_SIZE:
            return data
    raise ResourceExhaustedError("a GraphDef holds at most 2 GiB; keep large weights in variables")


def read_meta_graph(path: Path) -> _proto.MetaGraphDef:
    """Reads a MetaGraphDef, or a GraphDef within an empty one. The content says which it is."""
    data = _read(path)
    if _is_text(path, data):
        first = re.match(_FIRST_FIELD, data)
        if first and first[1].decode() in _proto.MetaGraphDef.DESCRIPTOR.fields_by_name:
            return _parse(path, data, _proto.MetaGraphDef)
    else:
        with contextlib.suppress(DecodeError):
            # A GraphDef that parses so gives its functions as nodes, whose ops are no names.
            meta = _proto.MetaGraphDef.FromString(data)
            if meta.graph_def.node and re.fullmatch(r"[\w>.\-/]+", meta.graph_def.node[0].op):
                return meta
    meta = _proto.MetaGraphDef()
    _parse_into(path, data, meta.graph_def)
    return meta


def _read(path: Path) -> bytes:
    with files.reading(path) as file:
        if complaint := other_format(path, file.read(HEAD_SIZE)):
            raise DataLossError(complaint)
        if file.seek(0, 2) > MAX_SIZE:
            raise ResourceExhaustedError(f'"{path}" is larger than the limit of 2 GiB')
        file.seek(0)
        return file.read()


def _is_text(path: Path, data: bytes) -> bool:
    """Tells whether a file is text, which tf.io.write_graph writes under any suffix."""
    return path.suffix.lower() in TEXT_SUFFIXES or not re.search(_CONTROL_CHARACTER, data)


def _parse(path: Path, data: bytes, kind: type[M]) -> M:
    _parse_into(path, data, message := kind())
    return message


def _parse_into(path: Path, data: bytes, message: Message) -> None:
    if _is_text(path, data):
        message.CopyFrom(_parse_text(path, data, type(message)))
        return
    try:
        message.ParseFromString(data)
    except DecodeError:
        kind = type(message).__name__
        raise DataLossError(f'"{path}" is damaged, or is not a binary {kind}') from None


def _parse_text(path: Path, data: bytes, kind: type[M]) -> M:
    from google.protobuf import text_format

    any_types: Any = _AnyTypes()
    try:
        message = text_format.Parse(
            io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read(),  # A lone CR ends a comment too.
            kind(),
            # The schema has all of a GraphDef, but only what is needed of the messages around it.
            allow_unknown_field=kind is not _proto.GraphDef,
            descriptor_pool=any_types,
        )
        return kind.FromString(message.SerializeToString())  # Holds text to the binary limits.
    except (RecursionError, EncodeError, DecodeError):
        raise ResourceExhaustedError(f'"{path}" nests messages more than 100 deep') from None
    except UnicodeDecodeError as error:
        raise DataLossError(f'"{path}" is not UTF-8 text: see byte {error.start}') from None
    except (text_format.ParseError, ValueError) as error:
        complaint = str(error)  # It may quote a line that holds megabytes.
        shown = complaint if len(complaint) < 300 else f"{complaint[:100]}...{complaint[-200:]}"
        raise DataLossError(f'"{path}" is not a text {kind.__name__}: {shown}') from None


class _AnyTypes:
    """Finds our message for one that a text names as `[type.googleapis.com/tensorflow.Name]`."""

    def FindMessageTypeByName(self, name: str) -> Any:
        """Returns our type of that name, or an empty one, as no run can depend on the others."""
        from google.protobuf.empty_pb2 import Empty

        return _proto.DESCRIPTOR.message_types_by_name.get(
            name.rpartition(".")[2], Empty.DESCRIPTOR
        )
