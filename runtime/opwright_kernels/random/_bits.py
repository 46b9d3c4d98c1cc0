"""Streams of random bits: TensorFlow's Philox4x32-10 (Salmon et al., 2011), and its seeding."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

import opwright as ow
from opwright import Array, new_lock
from opwright_kernels.support.checks import Shaped, require, require_rank, scalar
from opwright_kernels.support.shapes import merge

Stream: TypeAlias = Callable[[Array], Array]
"""From a vector of positions to the block at each: a row of four uint32 words."""

BLOCKS_PER_VALUE = 256
"""How far a generator moves on for each value, so that rejection sampling has room."""

PHILOX, THREEFRY, AUTO_SELECT = 1, 2, 3

_WORD, _LONG = 2**32 - 1, 2**64 - 1
_MULTIPLIERS = np.array([[0xD2511F53], [0xCD9E8D57]], np.uint64)
_KEY_STEPS = np.arange(10, dtype=np.uint64)[:, None, None] * np.array(
    [[0x9E3779B9], [0xBB67AE85]], np.uint64
)
_SCRAMBLING_KEY = 0x02461E29_3EC8F720
_CHUNK = 8192  # Blocks that stay in the cache through all the rounds.


@dataclass(frozen=True)
class Philox:
    """Generates the stream that has a 64-bit key and starts at a 128-bit counter."""

    key: int
    counter: int

    def __call__(self, positions: Array) -> Array:
        blocks = np.empty((len(positions), 4), np.uint32)
        keys = (_KEY_STEPS + np.array([[self.key & _WORD], [self.key >> 32]], np.uint64)) & _WORD
        for start in range(0, len(positions), _CHUNK):
            steps = positions[start : start + _CHUNK].astype(np.uint64)
            low = steps + np.uint64(self.counter & _LONG)
            counters = np.stack([low, np.uint64(self.counter >> 64 & _LONG) + (low < steps)])
            even, odd = counters & _WORD, counters >> 32
            for key in keys:
                products = (even * _MULTIPLIERS)[::-1]
                even = products >> 32
                even ^= odd
                even ^= key
                odd = products & _WORD
            chunk = blocks[start : start + _CHUNK]
            (chunk[:, 0], chunk[:, 2]), (chunk[:, 1], chunk[:, 3]) = even, odd
        return blocks

    def counter_halves(self) -> Array:
        return np.array([self.counter & _LONG, self.counter >> 64 & _LONG], np.uint64)


def words(stream: Stream, count: int) -> Array:
    """Returns the first words of a stream."""
    return stream(np.arange(-(-count // 4))).ravel()[:count]


def joined_halves(low: int, high: int) -> int:
    return (high & _LONG) << 64 | low & _LONG


def require_seed(seed: Shaped) -> None:
    merge(seed.shape, (2,), what="the shape of seed and that of a pair")


def from_seed(seed: Array) -> Philox:
    """Scrambles a pair of integers, so that similar seeds give unrelated streams."""
    require_seed(seed)
    require(seed.dtype.kind == "i", f"seed must be int32 or int64, not {seed.dtype}")
    mixer = Philox(_SCRAMBLING_KEY, joined_halves(*seed.tolist()))
    a, b, c, d = words(mixer, 4).tolist()
    return Philox(b << 32 | a, (d << 32 | c) << 64)


def require_philox(alg: Array) -> None:
    if (number := scalar(alg, "alg")) == THREEFRY:
        raise ow.UnimplementedError(f"alg {THREEFRY} (ThreeFry) is not implemented; use {PHILOX}")
    require(number in (PHILOX, AUTO_SELECT), f"alg must be {PHILOX} or {AUTO_SELECT}, not {number}")


def from_key(key: Array, counter: Array, alg: Array) -> Philox:
    require_philox(alg)
    require(key.shape == (1,), f"key must have shape (1,), not {key.shape}")
    require_rank(counter, "counter", 1)
    require(len(counter) >= 2, f"counter must hold 2 numbers, not {len(counter)}")
    return Philox(key.item(), joined_halves(*counter[:2].tolist()))


class _Position:
    """Counts the blocks that a seeded op has used."""

    def __init__(self, used: int = 0) -> None:
        self._used = used
        self._lock = new_lock()

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return _Position, (self._used,)

    def advance(self, blocks: int) -> int:
        with self._lock:
            start, self._used = self._used, self._used + blocks
        return start


def reserve(state: ow.NodeState, seed: int, seed2: int, blocks: int) -> Stream:
    """Returns the next stretch of a stateful op's stream."""
    if seed or seed2:
        return Philox(seed & _LONG, joined_halves(state.own(_Position).advance(blocks), seed2))
    # Nobody can tell which unseeded stream this is, so NumPy's faster generator will do.
    draw = np.random.SFC64().random_raw
    return lambda positions: draw((len(positions), 2)).view(np.uint32)
