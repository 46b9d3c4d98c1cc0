"""Reads the tables of tensorflow-text's fast tokenizers in place, so a call has nothing to load."""

from __future__ import annotations

import contextlib
import struct
from collections.abc import Iterator

from opwright import Array

_WORD = struct.Struct("<I")


class FlatBuffer:
    """Reads a table of a FlatBuffer. A field goes by its place in the schema."""

    def __init__(self, data: memoryview, reference: int = 0) -> None:
        self._data = data
        self._table = reference + self._word(reference)
        layout = self._table - struct.unpack_from("<i", self._data, self._table)[0]
        size = struct.unpack_from("<H", self._data, layout)[0]
        self._places = struct.unpack_from(f"<{size // 2 - 2}H", self._data, layout + 4)

    def _word(self, at: int) -> int:
        return int(_WORD.unpack_from(self._data, at)[0])

    def _place(self, field: int) -> int:
        """Returns where a field is, or 0 if it was left out for being zero or empty."""
        place = self._places[field] if field < len(self._places) else 0
        return place and self._table + place

    def _vector(self, reference: int, item_size: int) -> memoryview:
        start = reference + self._word(reference) + 4
        return self._data[start : start + self._word(start - 4) * item_size]

    def flag(self, field: int) -> bool:
        return bool((place := self._place(field)) and self._data[place])

    def number(self, field: int, default: int = 0) -> int:
        place = self._place(field)
        return int(struct.unpack_from("<i", self._data, place)[0]) if place else default

    def real(self, field: int) -> float:
        return (place := self._place(field)) and struct.unpack_from("<f", self._data, place)[0]

    def table(self, field: int) -> FlatBuffer | None:
        return FlatBuffer(self._data, place) if (place := self._place(field)) else None

    def vector(self, field: int, item_size: int = 1) -> memoryview:
        """Returns the bytes of a string or of a vector of numbers."""
        return self._vector(place, item_size) if (place := self._place(field)) else self._data[:0]

    def item(self, field: int, index: int) -> bytes:
        """Returns one of a vector of strings."""
        place = self._place(field)
        return bytes(self._vector(place + self._word(place) + 4 + 4 * index, 1))


@contextlib.contextmanager
def reading(data: Array, name: str) -> Iterator[FlatBuffer]:
    try:
        yield FlatBuffer(data.ravel().data)
    except (struct.error, IndexError, TypeError):
        raise ValueError(f"{name} is damaged, or is not a model of this kind") from None


def keys_at(trie: memoryview, node: int, text: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Returns the end and the value of each key that stands at `start`, the shortest first.

    The trie is a double array in the layout of the darts-clone library, and its root is node 0.
    """
    children = node ^ _offset(trie[node])
    for position in range(start, len(text)):
        node = children ^ text[position]
        unit = trie[node]
        if unit & 0x800000FF != text[position]:
            return
        children = node ^ _offset(unit)
        if unit & 0x100:
            yield position + 1, trie[children] & 0x7FFFFFFF


def longest_key(trie: memoryview, node: int, text: bytes, start: int = 0) -> tuple[int, int]:
    """Returns the end and the value of the longest key at `start`.

    Without one, the end is `start`.
    """
    return max(keys_at(trie, node, text, start), default=(start, 0))


def _offset(unit: int) -> int:
    return unit >> 10 << (8 if unit & 0x200 else 0)
