"""Describes the parts in which a checkpoint stores a partitioned tensor."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from opwright import _proto
from opwright._base.errors import InvalidArgumentError

_WHOLE_AXIS = 0, -1


class Part(NamedTuple):
    """Marks a box within a tensor, by a start and a length for each axis, or _WHOLE_AXIS."""

    whole_shape: tuple[int, ...]
    extents: tuple[tuple[int, int], ...]

    @property
    def ranges(self) -> list[range]:
        pairs = zip(self.whole_shape, self.extents, strict=True)
        return [range(size) if n < 0 else range(start, start + n) for size, (start, n) in pairs]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.ranges))

    def key(self, name: bytes) -> bytes:
        """Returns this part's key in the index, encoded so that keys sort as their numbers do."""
        escaped = re.sub(rb"[\0\xff]", lambda byte: byte[0] + bytes([byte[0][0] ^ 0xFF]), name)
        numbers = b"".join(_sortable(number) for extent in self.extents for number in extent)
        return b"\0" + escaped + b"\0\1" + bytes([1, len(self.extents)]) + numbers

    def write(self, message: _proto.TensorSliceProto) -> None:
        for start, length in self.extents:
            message.extent.add(start=start, length=None if length < 0 else length)


def _sortable(number: int) -> bytes:
    """Encodes a number in two's complement, with as many leading bits flipped as it has bytes."""
    size = max(number, ~number).bit_length() // 7 + 1
    return (number % (1 << 8 * size) ^ ((1 << size) - 1) << 7 * size).to_bytes(size, "big")


def whole(shape: tuple[int, ...]) -> Part:
    return Part(shape, (_WHOLE_AXIS,) * len(shape))


def read_part(shape: tuple[int, ...], message: _proto.TensorSliceProto) -> Part:
    extents = [(e.start, e.length) if e.HasField("length") else _WHOLE_AXIS for e in message.extent]
    return _checked(shape, extents)


def parse_part(text: bytes) -> Part | None:
    """Reads a text such as "10 4 2,3:-". An empty one stands for a whole tensor of any shape."""
    if not text:
        return None
    if not re.fullmatch(rb"(\d{1,18} )+(-|\d+,\d+)(:(-|\d+,\d+))*", text):
        raise InvalidArgumentError(f'{text!r} is not a shape and a slice, such as "10 4 2,3:-"')
    *sizes, box = text.split()
    axes = [axis.split(b",") for axis in box.split(b":")]
    extents = [(int(axis[0]), int(axis[1])) if axis[1:] else _WHOLE_AXIS for axis in axes]
    return _checked(tuple(map(int, sizes)), extents)


def _checked(shape: tuple[int, ...], extents: list[tuple[int, int]]) -> Part:
    if len(shape) != len(extents) or not all(
        (start, length) == _WHOLE_AXIS or 0 <= start < start + length <= size
        for size, (start, length) in zip(shape, extents, strict=True)
    ):
        raise InvalidArgumentError(f"the starts and lengths {extents} do not fit the shape {shape}")
    return Part(shape, tuple(extents))


def overlap(part: Part, other: Part) -> tuple[slice, ...]:
    """Returns the slices of the array of `part` that it has in common with `other`."""
    return tuple(
        slice(max(b.start - a.start, 0), max(min(a.stop, b.stop) - a.start, 0))
        for a, b in zip(part.ranges, other.ranges, strict=True)
    )


def shared_size(part: Part, other: Part) -> int:
    return math.prod(max(axis.stop - axis.start, 0) for axis in overlap(part, other))
