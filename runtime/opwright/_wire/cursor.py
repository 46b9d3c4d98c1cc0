"""Reads and writes the integers and strings that binary formats are built from."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from opwright._base.errors import DataLossError
from opwright._types.arrays import Array


class Cursor:
    """Moves through bytes, and raises DataLossError instead of passing their end."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    @property
    def remaining(self) -> int:
        return len(self._data) - self._position

    def take(self, size: int) -> bytes:
        if size > self.remaining:
            raise DataLossError(f"{size} bytes are needed where {self.remaining} are left")
        self._position += size
        return self._data[self._position - size : self._position]

    def integer(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def varint(self) -> int:
        """Reads an integer of seven bits a byte, lowest first. A top bit says that more follow."""
        value = 0
        for shift in range(0, 64, 7):
            byte = self.take(1)[0]
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise DataLossError("an integer has more than 64 bits")

    def varints(self, count: int) -> list[int]:
        return [self.varint() for _ in range(count)]

    def strings(self, lengths: Sequence[int]) -> Array:
        """Reads all the bytes that are left, as strings of the given lengths."""
        if sum(lengths) != self.remaining:
            raise DataLossError(f"{self.remaining} bytes do not hold {len(lengths)} strings")
        return np.array([self.take(length) for length in lengths], object)


def varints(*values: int) -> bytes:
    encoded = bytearray()
    for value in values:
        while value >= 0x80:
            encoded.append(value & 0x7F | 0x80)
            value >>= 7
        encoded.append(value)
    return bytes(encoded)
