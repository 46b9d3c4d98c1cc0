"""Draws the classes that stand for the wrong answers in a sampled loss."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from opwright import Input
from opwright_functions._op_calls import or_op
from opwright_functions.random._seeds import seed_attrs
from opwright_ops import (
    FixedUnigramCandidateSamplerResult,
    LogUniformCandidateSamplerResult,
    UniformCandidateSamplerResult,
    raw_ops,
)


@or_op("UniformCandidateSampler")
def uniform_candidate_sampler(
    true_classes: Input[np.int64],
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> UniformCandidateSamplerResult:
    """Draws classes, all equally likely, to stand for the wrong answers in a sampled loss.

    Args:
        true_classes: The right classes of each example, in a matrix with `num_true` columns.
        num_true: How many right classes an example has.
        num_sampled: How many classes to draw, for all the examples together.
        unique: Whether to draw until there are that many different classes.
        range_max: The number of classes.
        seed: A seed, as for `random.normal`.
        name: A name for the node, in a graph.

    Returns:
        The drawn classes, and how often each right class and each drawn one is expected among them.
    """
    return raw_ops.UniformCandidateSampler(
        true_classes, num_true, num_sampled, unique, range_max, **seed_attrs(seed), name=name
    )


@or_op("LogUniformCandidateSampler")
def log_uniform_candidate_sampler(
    true_classes: Input[np.int64],
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> LogUniformCandidateSamplerResult:
    """Does as `random.uniform_candidate_sampler`, but draws low classes more often.

    Class `c` has the probability `log((c + 2) / (c + 1)) / log(range_max + 1)`, which suits words
    that are numbered by falling frequency.
    """
    return raw_ops.LogUniformCandidateSampler(
        true_classes, num_true, num_sampled, unique, range_max, **seed_attrs(seed), name=name
    )


def fixed_unigram_candidate_sampler(
    true_classes: Input[np.int64],
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Sequence[float] = (),
    seed: int | None = None,
    name: str | None = None,
) -> FixedUnigramCandidateSamplerResult:
    """Does as `random.uniform_candidate_sampler`, but draws each class by its weight.

    The weights are `unigrams`, or the last comma-separated field of each line of `vocab_file`,
    raised to the power `distortion`. Before them come `num_reserved_ids` classes that are never
    drawn. The classes are dealt into `num_shards` shards, and `range_max` is the size of `shard`.
    """
    return raw_ops.FixedUnigramCandidateSampler(
        true_classes,
        num_true,
        num_sampled,
        unique,
        range_max,
        vocab_file=vocab_file,
        distortion=distortion,
        num_reserved_ids=num_reserved_ids,
        num_shards=num_shards,
        shard=shard,
        unigrams=unigrams,
        **seed_attrs(seed),
        name=name,
    )


ENDPOINTS = {
    uniform_candidate_sampler: ["random.uniform_candidate_sampler"],
    log_uniform_candidate_sampler: ["random.log_uniform_candidate_sampler"],
    fixed_unigram_candidate_sampler: ["random.fixed_unigram_candidate_sampler"],
}
