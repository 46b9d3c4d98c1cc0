"""Ops that hash strings into buckets."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import opwright as ow
from opwright import Array
from opwright_kernels.strings._fingerprints import fingerprints
from opwright_kernels.strings._hashes import murmur, siphash
from opwright_kernels.support.checks import require
from opwright_kernels.support.shapes import like_first

_OPS = "StringToHashBucket", "StringToHashBucketFast", "StringToHashBucketStrong"
ow.not_differentiable(*_OPS)
ow.shape_function(*_OPS)(like_first)


def _buckets(hashes: Array, count: int) -> Array:
    # NumPy has vector instructions for dividing by a scalar, but none for the remainder.
    return np.asarray(hashes - hashes // np.uint64(count) * np.uint64(count), np.int64)


@ow.kernel("StringToHashBucketFast")
def farmhash_bucket(x: Array, *, num_buckets: int) -> Array:
    return _buckets(fingerprints(x), num_buckets)


@ow.kernel("StringToHashBucket")
def murmur_bucket(x: Array, *, num_buckets: int) -> Array:
    return _buckets(murmur(x), num_buckets)


@ow.kernel("StringToHashBucketStrong")
def siphash_bucket(x: Array, *, num_buckets: int, key: Sequence[int]) -> Array:
    require(len(key) == 2, f"key must be two numbers, but is {list(key)}")
    return _buckets(siphash(x, key), num_buckets)
