"""Searches for the likeliest labellings of a sequence whose last class is the blank."""

from __future__ import annotations

import heapq
import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from opwright import Array


@dataclass(eq=False, repr=False, slots=True)
class _Prefix:
    """Holds a labelling as a node of a tree, so that extending and comparing it cost little."""

    parent: _Prefix | None = None
    label: int = -1
    children: dict[int, _Prefix] = field(default_factory=dict)

    def labels(self) -> list[int]:
        found, node = [], self
        while node.parent:
            found.append(node.label)
            node = node.parent
        return found[::-1]


class _Odds(NamedTuple):
    """Holds the log probabilities that the steps so far spell a prefix, by how they end."""

    total: float
    by_label: float
    by_blank: float


_Beam: TypeAlias = dict[_Prefix, _Odds]


def search(logs: Array, width: int, count: int) -> list[tuple[list[int], float]]:
    """Returns the best labellings with their log probabilities. `logs` has a row for each step."""
    beam = {_Prefix(): _Odds(0, -math.inf, 0)}
    for row in logs:
        beam = _advanced(beam, row, width)
    return [(prefix.labels(), beam[prefix].total) for prefix in itertools.islice(beam, count)]


def _log_sum(a: float, b: float) -> float:
    low, high = (a, b) if a < b else (b, a)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


def _leading_to(label: int, prefix: _Prefix, odds: _Odds) -> float:
    """Returns the log probability that `label` can come next. It repeats only after a blank."""
    return odds.by_blank if label == prefix.label else odds.total


def _carried(prefix: _Prefix, beam: _Beam, logs: list[float]) -> _Odds:
    """Returns the odds of a prefix in the beam, one step later."""
    by_label, by_blank = beam[prefix].by_label, beam[prefix].total + logs[-1]
    if (parent := prefix.parent) and parent in beam:
        by_label = _log_sum(by_label, _leading_to(prefix.label, parent, beam[parent]))
    by_label += logs[prefix.label]
    return _Odds(_log_sum(by_label, by_blank), by_label, by_blank)


def _advanced(beam: _Beam, row: Array, width: int) -> _Beam:
    """Returns the next beam, with the best prefix first.

    As in TensorFlow, candidates come one by one, and a prefix that is out of the new beam when its
    parent reaches it is not extended. Taking the best of all at once would find other paths.
    """
    logs, arrival = row.tolist(), itertools.count(step=-1)
    kept = {prefix: _carried(prefix, beam, logs) for prefix in beam}
    worst_first = sorted((odds.total, next(arrival), prefix) for prefix, odds in kept.items())
    given_up: set[_Prefix | None] = set()

    def bar() -> float:
        return worst_first[0][0] if len(kept) == width else -math.inf

    for prefix, odds in beam.items():
        if prefix in given_up or not odds.total > bar():
            continue
        promising = np.flatnonzero(row[:-1] + odds.total > bar()).tolist()
        present = [label for label, child in prefix.children.items() if child in beam]
        for label in sorted({*promising, *present}):
            if (child := prefix.children.get(label)) in kept:
                continue
            total = _leading_to(label, prefix, odds) + logs[label]
            if not total > bar():
                given_up.add(child)
                continue
            if len(kept) == width:
                del kept[heapq.heappop(worst_first)[-1]]
            child = prefix.children[label] = child or _Prefix(prefix, label)
            kept[child] = _Odds(total, total, -math.inf)
            heapq.heappush(worst_first, (total, next(arrival), child))
    return {prefix: kept[prefix] for *_, prefix in sorted(worst_first, reverse=True)}
