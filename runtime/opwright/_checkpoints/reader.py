"""Reads TensorFlow's checkpoints: PREFIX.index, which lists the tensors, and shards of bytes."""

from __future__ import annotations

import contextlib
import functools
import io
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
from google.protobuf.message import DecodeError

from opwright import _proto
from opwright._base.errors import (
    DataLossError,
    InvalidArgumentError,
    NotFoundError,
    UnimplementedError,
    did_you_mean,
)
from opwright._checkpoints.lock import locked
from opwright._checkpoints.slices import Part, overlap, read_part, shared_size, whole
from opwright._checkpoints.sorted_table import checksum, read_table
from opwright._ops.spec import TensorValue
from opwright._resources.paths import following_own_links, held_contents, readable_path
from opwright._types.arrays import Array
from opwright._types.dtypes import STRING, DType
from opwright._wire import files
from opwright._wire.cursor import Cursor
from opwright._wire.tensor_proto import read_dtype, read_sizes

Entries = dict[bytes, _proto.BundleEntryProto]

VERSION = 1
HEADER_KEY = b""
OBJECT_GRAPH_KEY = b"_CHECKPOINTABLE_OBJECT_GRAPH"
_MAX_SHARDS = 99_999


def index_path(prefix: str) -> Path:
    return Path(f"{prefix}.index")


def shard_paths(prefix: str, count: int) -> list[Path]:
    return [Path(f"{prefix}.data-{number:05d}-of-{count:05d}") for number in range(count)]


def shown(key: bytes) -> str:
    return key.decode("utf-8", "replace")


@functools.lru_cache(maxsize=1)  # Early graphs restore each variable with an op of its own.
def _parse_index(data: bytes) -> tuple[_proto.BundleHeaderProto, Entries]:
    table = read_table(data)
    header = _proto.BundleHeaderProto.FromString(table.pop(HEADER_KEY, b""))
    entries = {key: _proto.BundleEntryProto.FromString(value) for key, value in table.items()}
    if not 0 < header.num_shards <= _MAX_SHARDS:
        raise DataLossError(f"it claims {header.num_shards} shards")
    if not all(0 <= entry.shard_id < header.num_shards for entry in entries.values()):
        raise DataLossError(f"it lists a tensor outside its {header.num_shards} shards")
    return header, entries


class Checkpoint:
    """Reads a checkpoint's index at once, and each of its tensors on request."""

    def __init__(self, prefix: str) -> None:
        self.index = index_path(prefix)
        try:
            header, entries = _parse_index(files.read_bytes(self.index))
        except NotFoundError:
            if Path(prefix).is_file():
                raise NotFoundError(
                    f'"{prefix}" is a file, but a checkpoint goes by what comes before ".index"; '
                    "one from before TensorFlow 0.12 has no index, and must be saved again"
                ) from None
            raise
        except (DataLossError, DecodeError) as error:
            raise DataLossError(f'"{self.index}" is damaged: {error}') from None
        if header.version.min_consumer > VERSION or header.endianness != header.LITTLE:
            raise UnimplementedError(f'"{self.index}" is big-endian, or of a newer format')
        self.entries: Mapping[bytes, _proto.BundleEntryProto] = entries
        self.shards = shard_paths(prefix, header.num_shards)

    @classmethod
    @contextlib.contextmanager
    def open(cls, prefix: str) -> Iterator[Checkpoint]:
        """Opens a checkpoint for a block, during which no save replaces its files."""
        with following_own_links(prefix):
            if held_contents(index_path(prefix)) is None:
                readable_path(index_path(prefix))  # Taking the lock may make a file.
            with locked(prefix, shared=True):
                yield cls(prefix)

    @property
    def names(self) -> list[bytes]:
        """Lists the keys of its tensors, without those under which their slices are stored."""
        return [key for key in self.entries if not key.startswith(b"\0")]

    def read(self, name: bytes, dtype: DType[Any], wanted: Part | None = None) -> Array:
        """Reads a tensor, or a part of it, and checks it against its checksum."""
        entry, where = self._entry(name), f'"{shown(name)}" in "{self.index}"'
        try:
            shape, stored_dtype = read_sizes(entry.shape), read_dtype(entry.dtype)
            parts = [read_part(shape, message) for message in entry.slices]
        except InvalidArgumentError as error:
            raise DataLossError(f"{where} is damaged: {error}") from None
        if stored_dtype is not dtype:
            raise InvalidArgumentError(f"{where} has dtype {stored_dtype}, not {dtype}")
        if dtype.kind == "opaque":
            raise UnimplementedError(f"{where} has dtype {dtype}, which cannot be read")
        wanted = wanted or whole(shape)
        if wanted.whole_shape != shape:
            raise InvalidArgumentError(f"{where} has shape {shape}, not {wanted.whole_shape}")
        if not parts:
            array = self._read_stored(name, dtype, shape)
            return array if wanted.shape == shape else array[overlap(whole(shape), wanted)].copy()
        shares = {part: shared_size(part, wanted) for part in parts}
        if sum(shares.values()) == math.prod(wanted.shape):
            # The pieces come first, so that only a size that the shards do hold is allocated.
            pieces = {
                part: self._read_stored(part.key(name), dtype, part.shape)[overlap(part, wanted)]
                for part, size in shares.items()
                if size
            }
            array, is_set = np.empty(wanted.shape, dtype.numpy), np.zeros(wanted.shape, bool)
            for part, piece in pieces.items():
                array[overlap(wanted, part)], is_set[overlap(wanted, part)] = piece, True
            if is_set.all():
                return array
        raise DataLossError(f"the stored slices of {where} overlap or leave a gap")

    def read_whole(self, name: bytes) -> TensorValue:
        """Reads a tensor in the dtype that it was stored with."""
        dtype = read_dtype(self._entry(name).dtype)
        return TensorValue(self.read(name, dtype), dtype)

    def _entry(self, key: bytes) -> _proto.BundleEntryProto:
        if key not in self.entries:
            hint = did_you_mean(shown(key), map(shown, self.entries))
            raise NotFoundError(f'"{self.index}" has no tensor "{shown(key)}"{hint}')
        return self.entries[key]

    def _read_stored(self, key: bytes, dtype: DType[Any], shape: tuple[int, ...]) -> Array:
        entry = self._entry(key)
        path = self.shards[entry.shard_id]
        with files.reading(path) as file:
            try:
                return _read_values(file, entry, dtype, math.prod(shape)).reshape(shape)
            except DataLossError as error:
                raise DataLossError(f'"{path}" is damaged at "{shown(key)}": {error}') from None


def _read_values(
    file: BinaryIO, entry: _proto.BundleEntryProto, dtype: DType[Any], count: int
) -> Array:
    if not 0 <= entry.offset <= entry.offset + entry.size <= file.seek(0, os.SEEK_END):
        raise DataLossError(f"it ends before byte {entry.offset + entry.size}")
    file.seek(entry.offset)
    if dtype is STRING:
        cursor = Cursor(file.read(entry.size))
        lengths = cursor.varints(count)
        of_lengths, values = cursor.take(4), cursor.strings(lengths)
        found = checksum(np.array(lengths, "<u4").tobytes(), of_lengths, *values)
    elif entry.size == count * dtype.numpy.itemsize:
        raw = np.empty(entry.size, np.uint8)
        cast(io.BufferedIOBase, file).readinto(raw.data)
        values, found = raw.view(dtype.numpy), checksum(raw)
    else:
        raise DataLossError(f"{entry.size} bytes cannot hold {count} values of {dtype}")
    if int.from_bytes(found, "little") != entry.crc32c:
        raise DataLossError("its bytes do not match their checksum")
    return values
