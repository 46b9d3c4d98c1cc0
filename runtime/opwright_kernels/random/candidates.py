"""Draws the classes against which a sampled softmax or a contrastive loss is trained."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.random import _distributions
from opwright_kernels.random._bits import Stream, reserve
from opwright_kernels.support.checks import Shaped, require, require_indices, require_rank
from opwright_kernels.support.shapes import Size, merge_sizes, with_rank

_BLOCKS_PER_CANDIDATE = 512
_SAMPLERS = "UniformCandidateSampler", "LogUniformCandidateSampler"
ow.not_differentiable(*_SAMPLERS, "ComputeAccidentalHits")


def _uniform(stream: Stream, count: int, size: int) -> Array:
    return _distributions.integers(
        stream, (count,), np.array(0, np.int64), np.array(size, np.int64)
    )


def _log_uniform(stream: Stream, count: int, size: int) -> Array:
    exponents = _distributions.uniform(stream, (count,), np.dtype(np.float64)) * np.log1p(size)
    return np.asarray((np.exp(exponents).astype(np.int64) - 1) % size)


def _distinct(draw: Callable[[int], Array], count: int) -> tuple[Array, int]:
    """The first `count` different classes of a sequence, and how many draws they take."""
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
