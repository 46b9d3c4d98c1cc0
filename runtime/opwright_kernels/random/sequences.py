"""Fixed sequences that look random, and that can be entered at any place."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.math._segments import known_given_count
from opwright_kernels.sparse._tensors import distinct
from opwright_kernels.support.checks import Shaped, require, require_rank, scalar
from opwright_kernels.support.shapes import merge, part

ow.not_differentiable("RandomIndexShuffle", "SobolSample")

_MIN_WIDTH = 8
_ROUND_BITS = 0x7369F885192C0EF5
_FEW_CIPHERS = 16
_MAX_DIMENSIONS = 21200


def _rotated(x: Array, bits: Array | int, width: Array) -> Array:
    rotated: Array = (x << bits | x >> (width - bits)) & ((1 << width) - 1)
    return rotated


class _Simon(NamedTuple):
    """Holds Simon ciphers (Beaulieu et al., 2013), one an element, with words of any width."""

    width: Array
    keys: Array

    @staticmethod
    def from_seeds(seeds: Array, width: Array, rounds: int) -> _Simon:
        mask = (1 << width) - 1
        keys = list(seeds.T & mask)
        for step in range(rounds - 3):
            constant = 0xFFFFFFFC ^ ((_ROUND_BITS & mask) >> min(step, 63) & 1)
            mixed = _rotated(keys[-1], width - 3, width) ^ _rotated(keys[-1], width - 4, width)
            keys.append((constant ^ keys[-3] ^ mixed) & mask)
        return _Simon(width, np.array(keys))

    def selected(self, rows: Any) -> _Simon:
        return _Simon(self.width[rows], self.keys[:, rows])

    def __call__(self, x: Array) -> Array:
        width, mask = self.width, (1 << self.width) - 1
        left: Array = x >> width & mask
        right: Array = x & mask
        for key in self.keys:
            one, two, eight = (_rotated(right, bits, width) for bits in (1, 2, 8))
            left, right = right, left ^ (one & eight) ^ two ^ key
        encrypted: Array = left << width | right
        return encrypted


def _walked(cipher: _Simon, indices: Array, limits: Array) -> Array:
    """Encrypts each index again and again, until it is within its limit."""
    result = cipher(indices)
    _, job_of = distinct(np.column_stack([limits, cipher.keys[:3].T]).view(np.int64))
    rows = np.flatnonzero(result > limits)
    while rows.size:
        is_small = limits[rows].max() < 4**_MIN_WIDTH // 64
        if is_small and len(left := np.unique(job_of[rows])) <= _FEW_CIPHERS:
            for job in left:
                own = rows[job_of[rows] == job]
                result[own] = _walk_ends(cipher.selected(own[:1]), limits[own[0]])[result[own]]
            break
        result[rows] = cipher.selected(rows)(result[rows])
        rows = rows[result[rows] > limits[rows]]
    return result


def _walk_ends(cipher: _Simon, limit: int) -> Array:
    """Finds where the walk from each of the smallest blocks ends. Each pass doubles the stride."""
    blocks = np.arange(4**_MIN_WIDTH, dtype=np.uint64)
    ends = np.where(blocks <= limit, blocks, cipher(blocks)).astype(np.intp)
    for _ in range(2 * _MIN_WIDTH):
        ends = ends[ends]
    return ends


@ow.shape_function("RandomIndexShuffle")
def index_shuffle_shape(index: Shaped, seed: Shaped, max_index: Shaped) -> Shape:
    require_rank(index, "index", 0, 1)
    require_rank(seed, "seed", 1, 2)
    require_rank(max_index, "max_index", 0, 1)
    merge(part(seed.shape, -1), (3,), what="the last size of seed and 3")
    batches = [x for x in (index.shape, part(seed.shape, 0, -1), max_index.shape) if x != ()]
    return merge(*batches or [()], what="the lengths of index, seed and max_index")


@ow.kernel("RandomIndexShuffle")
def index_shuffle(index: Array, seed: Array, max_index: Array, *, rounds: int) -> Array:
    require(rounds >= 4 and rounds % 2 == 0, f"rounds must be even and at least 4, not {rounds}")
    shape: Any = index_shuffle_shape(index, seed, max_index)
    require(((index >= 0) & (index <= max_index)).all(), "index must be in [0, max_index]")
    indices, limits = (
        np.broadcast_to(x, shape).ravel().astype(np.uint64) for x in (index, max_index)
    )
    seeds = np.broadcast_to(seed, (*shape, 3)).reshape(-1, 3).astype(np.uint64)
    width = np.ceil(np.log2(limits.clip(1)) / 2).clip(_MIN_WIDTH).astype(np.uint64)
    shuffled = _walked(_Simon.from_seeds(seeds, width, rounds), indices, limits)
    return shuffled.astype(index.dtype).reshape(shape)


@ow.kernel("SobolSample")
def sobol(dim: Array, num_results: Array, skip: Array, *, dtype: ow.DType[Any]) -> Array:
    from scipy.stats import qmc

    width, count = scalar(dim, "dim"), scalar(num_results, "num_results")
    start = scalar(skip, "skip")
    require(1 <= width <= _MAX_DIMENSIONS, f"dim is {width}, but must be 1 to {_MAX_DIMENSIONS}")
    require(count >= 1, f"num_results must be at least 1, but is {count}")
    require(start >= 0, f"skip must not be negative, but is {start}")
    require(start + count < 2**31 - 1, "num_results and skip must add up to less than 2**31 - 1")
    # TensorFlow leaves out the first point, which is the origin.
    points = qmc.Sobol(width, scramble=False, bits=32).fast_forward(start + 1).random(count)
    return np.asarray(points, dtype.numpy)


@ow.shape_function("SobolSample")
def sobol_shape(dim: Output, num_results: Output, skip: Output) -> Shape:
    return known_given_count(num_results, "num_results"), known_given_count(dim, "dim")
