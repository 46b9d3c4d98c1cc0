"""Draws the classes against which a sampled softmax or a contrastive loss is trained."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.random import _distributions, _unigrams
from opwright_kernels.random._bits import Stream, reserve
from opwright_kernels.support.checks import Shaped, require, require_indices, require_rank
from opwright_kernels.support.shapes import Size, merge_sizes, with_rank

_BLOCKS_PER_CANDIDATE = 512
_SAMPLERS = [f"{kind}CandidateSampler" for kind in ("Uniform", "LogUniform", "FixedUnigram", "All")]
ow.not_differentiable(*_SAMPLERS, "ComputeAccidentalHits")


def _uniform(stream: Stream, count: int, size: int) -> Array:
    return _distributions.integers(
        stream, (count,), np.array(0, np.int64), np.array(size, np.int64)
    )


def _log_uniform(stream: Stream, count: int, size: int) -> Array:
    exponents = _distributions.uniform(stream, (count,), np.dtype(np.float64)) * np.log1p(size)
    return np.asarray((np.exp(exponents).astype(np.int64) - 1) % size)


def _distinct(draw: Callable[[int], Array], count: int) -> tuple[Array, int]:
    """Returns the first `count` different classes of a sequence, and how many draws they take."""
    length = count
    while len(firsts := np.unique(drawn := draw(length), return_index=True)[1]) < count:
        length *= 2
    firsts = np.sort(firsts)[:count]
    return drawn[firsts], int(firsts[-1]) + 1


def _true_shape(true_classes: Shaped, num_true: int) -> tuple[Size, Size]:
    rows, columns = with_rank(true_classes, "true_classes", 2)
    return rows, merge_sizes(columns, num_true, what="the width of true_classes and num_true")


def _sampler(
    draw: Callable[[Stream, int, int], Array], probability: Callable[[Array, int], Array]
) -> Callable[..., tuple[Array, ...]]:
    def kernel(
        true_classes: Array,
        *,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int,
        seed2: int,
        node_state: ow.NodeState,
    ) -> tuple[Array, ...]:
        _true_shape(true_classes, num_true)
        require_indices(true_classes, range_max, "true_classes")
        require(
            not unique or num_sampled <= range_max, "num_sampled unique classes exceed range_max"
        )
        stream = reserve(node_state, seed, seed2, num_sampled * _BLOCKS_PER_CANDIDATE)
        if unique:
            sampled, tries = _distinct(lambda count: draw(stream, count, range_max), num_sampled)
        else:
            sampled, tries = draw(stream, num_sampled, range_max), num_sampled

        def expected(classes: Array) -> Array:
            p = probability(classes, range_max)
            counts = p * tries if tries == num_sampled else -np.expm1(tries * np.log1p(-p))
            return counts.astype(np.float32)

        return sampled, expected(true_classes), expected(sampled)

    return kernel


ow.kernel("UniformCandidateSampler")(_sampler(_uniform, lambda x, size: np.full(x.shape, 1 / size)))
ow.kernel("LogUniformCandidateSampler")(
    _sampler(_log_uniform, lambda x, size: np.log1p(1 / (x + 1)) / np.log1p(size))
)


@ow.kernel("FixedUnigramCandidateSampler")
def fixed_unigram(
    true_classes: Array,
    *,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str,
    distortion: float,
    num_reserved_ids: int,
    num_shards: int,
    shard: int,
    unigrams: Sequence[float],
    seed: int,
    seed2: int,
    node_state: ow.NodeState,
) -> tuple[Array, ...]:
    def load() -> _unigrams.AliasTable:
        require(bool(vocab_file) != bool(unigrams), "give either vocab_file or unigrams")
        require(shard < num_shards, f"shard must be less than {num_shards}, but is {shard}")
        require(num_reserved_ids >= 0, "num_reserved_ids must not be negative")
        given = _unigrams.read_weights(vocab_file) if vocab_file else unigrams
        distorted = np.array(given, np.float32) ** np.float32(distortion)
        # TensorFlow deals the classes as if only this shard's reserved ones came before them.
        reserved = len(range(shard, num_reserved_ids, num_shards))
        weights = np.pad(distorted[(shard - reserved) % num_shards :: num_shards], (reserved, 0))
        require(len(weights) == range_max, f"range_max must be {len(weights)}, one for each weight")
        return _unigrams.AliasTable(weights)

    weighting = vocab_file, tuple(unigrams), distortion, num_reserved_ids, num_shards, shard
    table = node_state.shared(("unigrams", range_max, weighting), load)
    require(
        not unique or num_sampled <= table.possible_classes,
        f"num_sampled unique classes exceed the {table.possible_classes} that can be drawn",
    )
    sample = _sampler(
        lambda stream, count, _: table.draw(stream, count), lambda x, _: table.probabilities[x]
    )
    return sample(
        true_classes,
        num_true=num_true,
        num_sampled=num_sampled,
        unique=unique,
        range_max=range_max,
        seed=seed,
        seed2=seed2,
        node_state=node_state,
    )


@ow.kernel("AllCandidateSampler")
def all_candidates(true_classes: Array, *, num_true: int, num_sampled: int) -> tuple[Array, ...]:
    _true_shape(true_classes, num_true)
    require_indices(true_classes, num_sampled, "true_classes")
    sampled = np.arange(num_sampled, dtype=np.int64)
    return sampled, np.ones(true_classes.shape, np.float32), np.ones(num_sampled, np.float32)


@ow.shape_function(*_SAMPLERS)
def sampler_shapes(true_classes: Output, *, num_true: int, num_sampled: int) -> tuple[Shape, ...]:
    return (num_sampled,), _true_shape(true_classes, num_true), (num_sampled,)


@ow.kernel("ComputeAccidentalHits")
def accidental_hits(true_classes: Array, sampled: Array, *, num_true: int) -> tuple[Array, ...]:
    _true_shape(true_classes, num_true)
    require_rank(sampled, "sampled_candidates", 1)
    is_hit, order = np.isin(true_classes, sampled), np.argsort(sampled, kind="stable")
    places = order[np.searchsorted(sampled, true_classes[is_hit], "right", order) - 1]
    weights = np.full(len(places), np.finfo(np.float32).min)
    return is_hit.nonzero()[0].astype(np.int32), places.astype(np.int64), weights


@ow.shape_function("ComputeAccidentalHits")
def accidental_hits_shapes(
    true_classes: Output, sampled: Output, *, num_true: int
) -> tuple[Shape, ...]:
    _true_shape(true_classes, num_true)
    return (None,), (None,), (None,)
