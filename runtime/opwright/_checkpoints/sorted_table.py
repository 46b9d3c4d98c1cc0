"""Reads and writes LevelDB's file of sorted keys and values, which a checkpoint's index is.

The file is a row of blocks, each followed by its compression and its checksum, and then a footer.
The footer locates one block whose values locate all the blocks of data.
"""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import google_crc32c

from opwright._base.errors import DataLossError
from opwright._wire.cursor import Cursor, varints

# Keys share prefixes, so a small block could hold gigabytes. But writers spell out every 16th key.
_MAX_KEY_GROWTH = 16
_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
_FOOTER_SIZE = 48
_TRAILER_SIZE = 5
_PLAIN, _SNAPPY = b"\0", b"\1"


def checksum(*parts: Any) -> bytes:
    """Computes a CRC-32C, scrambled as LevelDB does so that data may itself hold checksums."""
    crc = 0
    for part in parts:
        crc = google_crc32c.extend(crc, part)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def read_table(data: bytes) -> dict[bytes, bytes]:
    if len(data) < _FOOTER_SIZE or not data.endswith(_MAGIC):
        raise DataLossError("it is cut off, or is not the index of a checkpoint")
    _, _, offset, size = Cursor(data[-_FOOTER_SIZE:]).varints(4)
    table: dict[bytes, bytes] = {}
    end = 0
    for _, location in _entries(_read_block(data, offset, size)):
        offset, size = Cursor(location).varints(2)
        if offset < end:
            raise DataLossError("its blocks overlap")
        table.update(_entries(_read_block(data, offset, size)))
        end = offset + size + _TRAILER_SIZE
    return table


def _read_block(data: bytes, offset: int, size: int) -> bytes:
    end = offset + size
    block, compression = data[offset:end], data[end : end + 1]
    if checksum(block, compression) != data[end + 1 : end + _TRAILER_SIZE]:
        raise DataLossError(f"the block at byte {offset} does not match its checksum")
    if compression not in (_PLAIN, _SNAPPY):
        raise DataLossError(f"the block at byte {offset} has an unknown compression")
    return _unsnappy(block) if compression == _SNAPPY else block


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yields a block's keys and values. It skips the offsets at the end, which serve searches."""
    offset_count = int.from_bytes(block[-4:], "little")
    if 4 * (offset_count + 1) > len(block):
        raise DataLossError("a block is shorter than its list of offsets")
    cursor, key = Cursor(block[: -4 * (offset_count + 1)]), b""
    allowance = _MAX_KEY_GROWTH * len(block)
    while cursor.remaining:
        shared, unshared, value_size = cursor.varints(3)
        allowance -= shared + unshared
        if shared > len(key) or allowance < 0:
            raise DataLossError("a key repeats too much of the one before it")
        key = key[:shared] + cursor.take(unshared)
        yield key, cursor.take(value_size)


def _unsnappy(data: bytes) -> bytes:
    """Decompresses Snappy, where each piece is literal bytes or a copy of earlier output."""
    cursor, output = Cursor(data), bytearray()
    size = cursor.varint()
    while cursor.remaining:
        high, kind = divmod(cursor.integer(1), 4)
        if kind == 0:
            output += cursor.take(1 + (high if high < 60 else cursor.integer(high - 59)))
            continue
        if kind == 1:
            length, distance = 4 + high % 8, high // 8 * 256 + cursor.integer(1)
        else:
            length, distance = 1 + high, cursor.integer(2 if kind == 2 else 4)
        if not 0 < distance <= len(output):
            raise DataLossError("a compressed block copies from before its start")
        start = len(output) - distance
        output += (output[start : start + length] * (length // distance + 1))[:length]
    if len(output) != size:
        raise DataLossError(f"a compressed block has {len(output)} bytes instead of {size}")
    return bytes(output)


def write_table(table: Mapping[bytes, bytes]) -> bytes:
    data = _block(sorted(table.items()))
    filters = _block([])
    index = _block([(max(table), _location(0, data))])
    footer = _location(len(data), filters) + _location(len(data) + len(filters), index)
    return data + filters + index + footer.ljust(_FOOTER_SIZE - len(_MAGIC), b"\0") + _MAGIC


def _block(items: Sequence[tuple[bytes, bytes]]) -> bytes:
    entries = [varints(0, len(key), len(value)) + key + value for key, value in items]
    offsets = [0, *itertools.accumulate(map(len, entries[:-1]))]
    block = b"".join(entries) + struct.pack(f"<{len(offsets) + 1}I", *offsets, len(offsets))
    return block + _PLAIN + checksum(block, _PLAIN)


def _location(offset: int, block: bytes) -> bytes:
    return varints(offset, len(block) - _TRAILER_SIZE)
