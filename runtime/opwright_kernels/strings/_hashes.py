"""64-bit hashes of all the strings of an array at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from opwright import Array
from opwright_kernels.strings._fingerprints import shift_mixed
from opwright_kernels.strings._packed import PackedStrings, hash_each

_MURMUR_SEED = np.uint64(0xDECAFCAFFE)
_MURMUR_FACTOR = np.uint64(0xC6A4A7935BD1E995)
_LOW_BYTES = np.array([256**count - 1 for count in range(8)], np.uint64)
_SIP_START = np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8")


def _whole_words(texts: PackedStrings) -> Iterator[tuple[Array, Array]]:
    """Yields the strings that have a first word with those words, then the second, and so on."""
    owners, done = np.arange(len(texts.starts)), 0
    while len(owners := owners[texts.lengths[owners] >= done + 8]):
        yield owners, texts.words[texts.starts[owners] + done]
        done += 8


def _tails(texts: PackedStrings) -> Array:
    """Returns the up to seven bytes that each string has after its whole words."""
    tails: Array = texts.words[texts.starts + (texts.lengths & ~7)] & _LOW_BYTES[texts.lengths & 7]
    return tails


def _murmur(texts: PackedStrings) -> Array:
    state = _MURMUR_SEED ^ (texts.lengths.astype(np.uint64) * _MURMUR_FACTOR)
    for owners, words in _whole_words(texts):
        mixed = shift_mixed(words * _MURMUR_FACTOR) * _MURMUR_FACTOR
        state[owners] = (state[owners] ^ mixed) * _MURMUR_FACTOR
    state = np.where(texts.lengths & 7, (state ^ _tails(texts)) * _MURMUR_FACTOR, state)
    hashes: Array = shift_mixed(shift_mixed(state) * _MURMUR_FACTOR)
    return hashes


def murmur(x: Array) -> Array:
    """Hashes each string with MurmurHash64A."""
    return hash_each(_murmur, x)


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


def _sip_absorbed(state: Array, words: Array) -> Array:
    state[3] ^= words
    _sip_rounds(state, 2)
    state[0] ^= words
    return state


def _siphash(texts: PackedStrings, start: Array) -> Array:
    state = np.repeat(start[:, None], len(texts.starts), 1)
    for owners, words in _whole_words(texts):
        state[:, owners] = _sip_absorbed(state.take(owners, 1), words)
    state = _sip_absorbed(state, _tails(texts) | (texts.lengths.astype(np.uint64) << 56))
    state[2] ^= 0xFF
    _sip_rounds(state, 4)
    hashes: Array = np.bitwise_xor.reduce(state)
    return hashes


def siphash(x: Array, key: Sequence[int]) -> Array:
    """Hashes each string with SipHash-2-4."""
    start = _SIP_START ^ np.array([*key, *key], np.int64).view(np.uint64)
    return hash_each(lambda texts: _siphash(texts, start), x)
