"""FarmHash's Fingerprint64 (Pike, 2014), which TensorFlow buckets and crosses strings with.

The cityhash package computes it where it has wheels, and the formulas here do everywhere else. They
take Python's integers for one string, or arrays of uint64 for many of about the same length.
"""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright import Array
from opwright_kernels.strings._arrays import each
from opwright_kernels.strings._packed import PackedStrings, hash_each

Word: TypeAlias = Any
"""An integer, of which only the low 64 bits count, or an array of uint64."""
Reader: TypeAlias = Callable[[Word], Word]
"""From a position in a string to the word that starts there."""

_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_BYTE, _HALF, _WORD = 2**8 - 1, 2**32 - 1, 2**64 - 1
_SEED = 81
_FORMULA_STARTS = np.array([0, 1, 4, 8, 17, 33])  # Each further 64 bytes add a round.
_FEW = 24  # Fewer strings are hashed faster one by one.
_HAS_CITYHASH = importlib.util.find_spec("cityhash") is not None


def fingerprints(x: Array) -> Array:
    if _HAS_CITYHASH:  # One long string takes it a thousandth of the time.
        import farmhash

        return each(farmhash.Fingerprint64, x, np.uint64)
    return hash_each(_in_groups, x)


def _in_groups(texts: PackedStrings) -> Array:
    kinds = np.searchsorted(_FORMULA_STARTS, texts.lengths, "right") + (texts.lengths - 1) // 64
    hashes = np.empty(len(kinds), np.uint64)
    for kind in np.unique(kinds):
        group = np.flatnonzero(kinds == kind)
        starts, lengths = texts.starts[group], texts.lengths[group]
        if len(group) >= _FEW:
            hashes[group] = _of_many(texts.words, starts, lengths)
        else:
            pairs = zip(starts.tolist(), lengths.tolist(), strict=True)
            hashes[group] = [_of_one(texts.words, *pair) for pair in pairs]
    return hashes


def _of_one(words: Array, start: int, length: int) -> Word:
    return _fingerprint(words[start:].item, length, length)


def _of_many(words: Array, starts: Array, lengths: Array) -> Word:
    def read(position: Word) -> Word:
        return words[starts + np.asarray(position, np.intp)]

    return _fingerprint(read, lengths.astype(np.uint64), int(lengths[0]))


def _fingerprint(read: Reader, n: Word, typical: int) -> Word:
    """Hashes strings of `n` bytes, which all take the formula for the `typical` length."""
    factor = _K2 + n * 2
    if typical == 0:
        return _K2
    if typical < 4:
        first, middle, last = (read(position) & _BYTE for position in (0, n >> 1, n - 1))
        return shift_mixed((first + (middle << 8)) * _K2 ^ (n + (last << 2)) * _K0) * _K2 & _WORD
    if typical < 8:
        return _merged(n + ((read(0) & _HALF) << 3), read(n - 4) & _HALF, factor)
    if typical <= 16:
        a, b = read(0) + _K2, read(n - 8)
        return _merged(_rotated(b, 37) * factor + a, (_rotated(a, 25) + b) * factor, factor)
    if typical > 64:
        return _of_long(read, n, (typical - 1) // 64)
    a = read(0) * (_K1 if typical <= 32 else _K2)
    y, z = _of_four(a, read(8), read(n - 8) * factor, read(n - 16) * _K2, _K2, factor)
    if typical <= 32:
        return z
    c, d = (y + read(n - 32)) * factor, (z + read(n - 24)) * factor
    return _of_four(read(16) * factor, read(24), c, d, a, factor)[1]


def _of_four(a: Word, b: Word, c: Word, d: Word, salt: Word, factor: Word) -> tuple[Word, Word]:
    rough = _rotated(a + b, 43) + _rotated(c, 30) + d
    return rough, _merged(rough, a + _rotated(b + salt, 18) + c, factor)


def _of_long(read: Reader, n: Word, rounds: int) -> Word:
    v0 = v1 = w0 = w1 = n * 0
    x, y = (v0 + _SEED) * _K2 + read(0), (v0 + _SEED) * _K1 + 113
    z = shift_mixed(y * _K2 + 113) * _K2
    start, factor, weight = 0, _K1, 1
    for step in range(rounds + 1):
        if step == rounds:  # The last 64 bytes, which may overlap the round before.
            start, factor, weight = n - 64, _K1 + ((z & _BYTE) << 1), 9
            w0 = w0 + ((n - 1) & 63)
            v0 = v0 + w0
            w0 = w0 + v0
        block = [read(start + offset) for offset in range(0, 64, 8)]
        x = _rotated(x + y + v0 + block[1], 37) * factor ^ w1 * weight
        y = _rotated(y + v1 + block[6], 42) * factor + v0 * weight + block[5]
        z = _rotated(z + w0, 33) * factor
        v0, v1 = _absorbed(block[:4], v1 * factor, x + w0)
        w0, w1 = _absorbed(block[4:], z + w1, y + block[2])
        x, z, start = z, x, start + 64
    left = _merged(v0, w0, factor) + shift_mixed(y) * _K0 + z
    return _merged(left, _merged(v1, w1, factor) + x, factor)


def _absorbed(words: list[Word], a: Word, b: Word) -> tuple[Word, Word]:
    first = (a + words[0]) & _WORD
    total = first + words[1] + words[2]
    return total + words[3], _rotated(b + first + words[3], 21) + _rotated(total, 44) + first


def _merged(u: Word, v: Word, factor: Word) -> Word:
    return shift_mixed((v ^ shift_mixed((u ^ v) * factor)) * factor) * factor & _WORD


def _rotated(x: Word, bits: int) -> Word:
    return (x & _WORD) >> bits | x << (64 - bits) & _WORD


def shift_mixed(x: Word) -> Word:
    return x ^ (x & _WORD) >> 47
