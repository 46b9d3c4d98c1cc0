"""Writes and merges checkpoints."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from opwright import _proto
from opwright._base.errors import (
    InvalidArgumentError,
    OpwrightError,
    UnimplementedError,
)
from opwright._checkpoints.lock import locked
from opwright._checkpoints.reader import (
    HEADER_KEY,
    VERSION,
    Checkpoint,
    Entries,
    index_path,
    shard_paths,
    shown,
)
from opwright._checkpoints.slices import Part
from opwright._checkpoints.sorted_table import checksum, write_table
from opwright._ops.spec import TensorValue
from opwright._types.arrays import Array
from opwright._types.dtypes import STRING, DType
from opwright._wire import files
from opwright._wire.cursor import varints
from opwright._wire.tensor_proto import write_shape

Stored = tuple[bytes, TensorValue, Part | None]
"""An entry of a checkpoint: its key, its value, and which part of a larger tensor that is."""


def write_checkpoint(prefix: str, tensors: Iterable[Stored]) -> None:
    entries: Entries = {}
    with files.drafting(index_path(prefix)) as draft:
        with files.writing(draft, [*_shards_of(prefix), index_path(prefix)][0]) as file:
            for name, (array, dtype), part in tensors:
                if part and part.shape != array.shape:
                    raise InvalidArgumentError(
                        f'"{shown(name)}" has shape {array.shape}, but its slice {part.shape}'
                    )
                if part and part.shape != part.whole_shape:
                    listing = _new_entry(dtype, part.whole_shape)
                    part.write(listing.slices.add())
                    _add(entries, name, listing)
                    name = part.key(name)
                _add(entries, name, _write_values(file, array, dtype))
        with locked(prefix, shared=False):
            _commit(prefix, entries, [draft])


def _new_entry(dtype: DType[Any], shape: tuple[int, ...]) -> _proto.BundleEntryProto:
    entry = _proto.BundleEntryProto(dtype=_proto.DataType.ValueType(dtype._number))
    write_shape(shape, entry.shape)
    return entry


def _write_values(file: BinaryIO, array: Array, dtype: DType[Any]) -> _proto.BundleEntryProto:
    if dtype.kind == "opaque":
        raise UnimplementedError(f"a tensor of dtype {dtype} cannot be saved")
    entry = _new_entry(dtype, array.shape)
    entry.offset = file.tell()
    if dtype is STRING:
        lengths = list(map(len, array.flat))
        wide_lengths = np.array(lengths, "<u4").tobytes()
        rest = [checksum(wide_lengths), *array.flat]
        file.writelines([varints(*lengths), *rest])
        crc = checksum(wide_lengths, *rest)
    else:
        raw = array.ravel().view(np.uint8)
        file.write(raw.data)
        crc = checksum(raw)
    entry.size, entry.crc32c = file.tell() - entry.offset, int.from_bytes(crc, "little")
    return entry


def _add(entries: Entries, key: bytes, entry: _proto.BundleEntryProto) -> None:
    """Adds an entry to the index. Two may share a key only to list more slices of one tensor."""
    if key == HEADER_KEY:
        raise InvalidArgumentError("a tensor's name must not be empty")
    if (earlier := entries.setdefault(key, entry)) is not entry:
        is_alike = (earlier.dtype, earlier.shape) == (entry.dtype, entry.shape)
        if not (is_alike and earlier.slices and entry.slices):
            raise InvalidArgumentError(f'two tensors are named "{shown(key)}"')
        earlier.slices.extend(entry.slices)


def merge_checkpoints(sources: Sequence[str], prefix: str) -> None:
    """Moves the sources' shards into one checkpoint."""
    entries: Entries = {}
    shards: dict[Path, int] = {}
    for checkpoint in map(Checkpoint, sources):
        for key, entry in copy.deepcopy(checkpoint.entries).items():
            if not entry.slices:
                entry.shard_id = shards.setdefault(checkpoint.shards[entry.shard_id], len(shards))
            _add(entries, key, entry)
    with files.drafting(index_path(prefix)), locked(prefix, shared=False):
        _commit(prefix, entries, list(shards))
        for source in {index_path(source).resolve() for source in sources}:
            if source != index_path(prefix).resolve():
                source.unlink()


def _commit(prefix: str, entries: Entries, shards: Sequence[Path]) -> None:
    """Makes finished shards the checkpoint, in such a way that an earlier one is never half gone.

    Only one rename is atomic, so the index decides. A shard's name holds the number of shards:
    if that is the earlier checkpoint's, one more, empty shard keeps the names apart.
    """
    earlier = _shards_of(prefix)
    like = [*earlier, index_path(prefix)][0]
    count = max(len(shards), 1)
    targets = shard_paths(prefix, count + (count == len(earlier)))
    header = _proto.BundleHeaderProto(
        num_shards=len(targets), version=_proto.VersionDef(producer=VERSION)
    )
    table = {key: entry.SerializeToString() for key, entry in entries.items()}
    index = write_table(table | {HEADER_KEY: header.SerializeToString()})
    for shard, target in zip(shards, targets, strict=False):
        files.copy_permissions(like, shard)
        shard.replace(target)
    for target in targets[len(shards) :]:
        with files.replacing(target, like):
            pass
    with files.replacing(index_path(prefix)) as file:
        file.write(index)
    for shard in earlier:
        shard.unlink(missing_ok=True)


def _shards_of(prefix: str) -> list[Path]:
    with contextlib.suppress(OpwrightError):
        return Checkpoint(prefix).shards
    return []
