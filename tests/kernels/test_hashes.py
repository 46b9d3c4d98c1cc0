"""Hashes of strings of every length, many at once and few at a time."""

import numpy as np
import pytest

from opwright_kernels.strings import _fingerprints
from opwright_kernels.strings._arrays import strings
from opwright_ops import raw_ops

TEXTS = strings(bytes((7 * i + n) % 251 for i in range(n)) for n in range(400))
# The XOR of the buckets that TensorFlow gives them.
EXPECTED = {
    "StringToHashBucketFast": ({}, 0x3EDB1953CBD8F4D3),
    "StringToHashBucketStrong": ({"key": [1, -2]}, 0x1E973AA08CA33631),
    "StringToHashBucket": ({}, 0x14915FE5004FBDC0),
}


@pytest.fixture(autouse=True)
def without_cityhash(monkeypatch):
    monkeypatch.setattr(_fingerprints, "_HAS_CITYHASH", False)


def buckets(op, texts):
    return raw_ops.lookup(op)(texts, 2**62 + 1, **EXPECTED[op][0]).numpy()


@pytest.mark.parametrize("op", EXPECTED)
def test_buckets_equal_tensorflows_however_the_strings_are_batched(op):
    once = buckets(op, TEXTS)
    assert np.bitwise_xor.reduce(once) == EXPECTED[op][1]
    assert (buckets(op, np.tile(TEXTS, (30, 1))) == once).all()
    assert [buckets(op, TEXTS[n, ...]) for n in range(0, 140, 3)] == list(once[:140:3])
    assert buckets(op, TEXTS[:0]).shape == (0,)


@pytest.mark.parametrize("count", [20, 5000])
@pytest.mark.parametrize("lowest", [0, 1, 255])
def test_fingerprints_equal_those_of_the_reference_code(count, lowest):
    farmhash = pytest.importorskip("farmhash")
    random = np.random.default_rng(count)
    lengths = [*random.integers(0, 200, count), 20_000]
    texts = strings(random.integers(lowest, 256, n, np.uint8).tobytes() for n in lengths)
    assert _fingerprints.fingerprints(texts).tolist() == list(map(farmhash.Fingerprint64, texts))
