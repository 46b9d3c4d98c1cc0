"""Greedy choice of the best items, where an item that is chosen suppresses those it overlaps."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from opwright import Array
from opwright_kernels.support.blocks import BLOCK

Overlaps: TypeAlias = Callable[[Array, Array], Array]
"""From the positions of candidates and of chosen items, a matrix of how much they overlap."""
Choice: TypeAlias = tuple[Array, Array]
"""The positions of the chosen items, best first, and their scores."""
Chooser: TypeAlias = Callable[[float], Choice]
"""Chooses among the items whose scores are above a floor."""

_ROUND = 128  # So many candidates are compared with each other at once.
_SAMPLING = 23  # A prime, so that a sample of every so many scores meets all classes.
_RUNNERS_UP = 16
_IS_WORSE = np.tri(_ROUND, k=-1, dtype=bool)


def intersection_over_union(boxes: Array) -> Overlaps:
    corners = boxes.T[:2], boxes.T[2:]
    lows, highs = np.minimum(*corners), np.maximum(*corners)
    table = np.concatenate([lows, highs, (highs - lows).prod(0, keepdims=True)])

    def overlaps(candidates: Array, chosen: Array) -> Array:
        own, other = table.take(candidates, 1)[..., None], table.take(chosen, 1)[:, None]
        sides = np.minimum(own[2:4], other[2:4])
        sides -= np.maximum(own[:2], other[:2])
        height, width = np.maximum(sides, 0, out=sides)
        shared = height * width
        return np.where(shared > 0, shared / (own[4] + other[4] - shared), 0)

    return overlaps


def from_the_top(choose_above: Chooser, scores: Array, count: int, floor: float) -> Choice:
    """Chooses `count` items, trying only the best scores first, as those are often enough."""
    stride = _SAMPLING if scores.size > _SAMPLING * 1000 else 1  # Any floor is right.
    sample = scores.ravel()[::stride]
    passing, rank = sample[sample > floor], -(-4 * count // stride)
    while 0 < 4 * rank < len(passing):
        choice = choose_above(float(np.partition(passing, ~rank)[~rank]))
        if len(choice[0]) >= count:
            return choice
        rank *= 8
    return choose_above(floor)


def choose(scores: Array, overlaps: Overlaps, count: int, limit: float, floor: float) -> Choice:
    """Chooses the best items that overlap no better one by more than `limit`."""
    ranked = np.flatnonzero(scores > floor)
    ranked = ranked[np.argsort(-scores[ranked], stable=True)]
    chosen = ranked[:0]
    for start in range(0, len(ranked), _ROUND):
        if len(chosen) >= count:
            break
        candidates = ranked[start : start + _ROUND]
        if len(chosen):
            candidates = candidates[~(overlaps(candidates, chosen) > limit).any(1)]
        is_worse = _IS_WORSE[: len(candidates), : len(candidates)]
        suppresses = ((overlaps(candidates, candidates) > limit) & is_worse).T
        stays = np.ones(len(candidates), bool)
        for better in np.flatnonzero(suppresses.any(1)):
            if stays[better]:
                stays[suppresses[better]] = False
        chosen = np.concatenate([chosen, candidates[stays]])[:count]
    return chosen.astype(np.int32), scores[chosen]


def choose_softly(
    scores: Array, overlaps: Overlaps, count: int, sigma: float, floor: float
) -> Choice:
    """Chooses as `choose` does, except that an overlap only moves a score toward 0."""
    candidates = np.flatnonzero(scores > floor)
    given = live = ranks = scores[candidates]
    decays: dict[int, Array] = {}
    chosen: list[int] = []
    chosen_scores = []
    while len(chosen) < min(count, len(candidates)) and ranks[best := int(ranks.argmax())] > floor:
        chosen.append(candidates[best])
        chosen_scores.append(live[best])
        if best not in decays:  # Those of the runners-up cost little more, and are often needed.
            more = min(_RUNNERS_UP, BLOCK // 4 // len(ranks), len(ranks) - 1)
            likely = [best, *np.argpartition(-ranks, more)[:more].tolist()]
            overlap = overlaps(candidates[likely], candidates)
            decays = dict(zip(likely, np.exp(-0.5 / sigma * overlap * overlap), strict=True))
        live = live * decays[best]
        live[best] = -np.inf
        # An overlap raises a negative score, but TensorFlow lets that gain it no rank.
        ranks = np.where(live > floor, np.minimum(live, given), -np.inf)
    return np.array(chosen, np.int32), np.array(chosen_scores, scores.dtype)


def choose_by_class(boxes: Array, scores: Array, count: int, limit: float, floor: float) -> Choice:
    """Applies `choose` to each column of scores.

    The positions are those in the flattened scores.
    """
    classes = scores.shape[1]
    passing = np.flatnonzero(scores > floor)
    labels = passing % classes
    groups = np.split(passing[np.argsort(labels, stable=True)], np.bincount(labels).cumsum()[:-1])
    chosen = [passing[:0]]
    for group in filter(len, groups):
        own = group // classes, group[0] % classes
        overlaps = intersection_over_union(boxes[own])
        chosen.append(group[choose(scores[own], overlaps, count, limit, floor)[0]])
    best = np.concatenate(chosen)
    best = best[np.argsort(-scores.flat[best], stable=True)]
    return best, scores.flat[best]
