"""64-bit hashes of all the strings of an array at once."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from opwright import Array
from opwright_kernels.support.strings import each

_MURMUR_SEED = np.uint64(0xDECAFCAFFE)
_MURMUR_FACTOR = np.uint64(0xC6A4A7935BD1E995)
_SIP_START = np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8")


class _Words:
    """Strings as 64-bit words, longest first, so that all can be hashed in step.

    Attributes:
        lengths: The number of bytes of each string.
        tails: The up to seven bytes that each has after its whole words.
    """

    def __init__(self, x: Array) -> None:
        lengths = each(len, x, np.int64).ravel()
        self._shape = x.shape
        self._order = np.argsort(-lengths)
        self._counts = lengths[self._order] // 8
        texts = x.ravel()[self._order].tolist()
        self._words = np.frombuffer(b"".join([t + bytes(8 - len(t) % 8) for t in texts]), "<u8")
        ends = np.cumsum(self._counts + 1) - 1
        self._starts = ends - self._counts
        self.lengths = lengths[self._order].astype(np.uint64)
        self.tails = self._words[ends]

    def columns(self) -> Iterator[Array]:
        """The first word of all strings that have one, then the second, and so on."""
        heights = np.searchsorted(-self._counts, -np.arange(self._counts.max(initial=0)))
        for column, height in enumerate(heights.tolist()):
            yield self._words[self._starts[:height] + column]

    def in_given_order(self, hashes: Array) -> Array:
        result = np.empty_like(hashes)
        result[self._order] = hashes
        return result.reshape(self._shape)


def _murmur_mixed(x: Array) -> Array:
    x = x * _MURMUR_FACTOR
    mixed: Array = x ^ (x >> 47)
    return mixed


def murmur(x: Array) -> Array:
    """MurmurHash64A."""
    words = _Words(x)
    state = _MURMUR_SEED ^ (words.lengths * _MURMUR_FACTOR)
    for column in words.columns():
        live = state[: len(column)]
        live ^= _murmur_mixed(column) * _MURMUR_FACTOR
        live *= _MURMUR_FACTOR
    state = np.where(words.lengths % 8, (state ^ words.tails) * _MURMUR_FACTOR, state)
    return words.in_given_order(_murmur_mixed(state ^ (state >> 47)))


def _rotate(x: Array, bits: int) -> None:
    np.bitwise_or(x << bits, x >> (64 - bits), out=x)


def _sip_rounds(state: Array, count: int) -> None:
    v0, v1, v2, v3 = state
    for _ in range(count):
        for total, mixed, bits in (v0, v1, 13), (v2, v3, 16), (v2, v1, 17), (v0, v3, 21):
            total += mixed
            _rotate(mixed, bits)
            mixed ^= total
            if mixed is v1:
                _rotate(total, 32)


def siphash(x: Array, key: Sequence[int]) -> Array:
    """SipHash-2-4."""
    words = _Words(x)
    start = _SIP_START ^ np.array([*key, *key], np.int64).view(np.uint64)
    state = np.repeat(start[:, None], x.size, 1)
    for column in itertools.chain(words.columns(), [words.tails | (words.lengths << 56)]):
        live = state[:, : len(column)]
        live[3] ^= column
        _sip_rounds(live, 2)
        live[0] ^= column
    state[2] ^= 0xFF
    _sip_rounds(state, 4)
    return words.in_given_order(np.bitwise_xor.reduce(state))
