"""Rows of different lengths, which lie one after another in a flat array."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opwright import Array
from opwright_kernels.support.checks import require, require_min_rank, require_rank


def splits_of(lengths: Array, dtype: Any = np.int64) -> Array:
    """Returns where each row starts, and where the last one ends."""
    splits = np.concatenate([[0], lengths.cumsum(dtype=np.int64)])
    require(splits[-1] <= np.iinfo(dtype).max, f"{splits[-1]} values are too many for the splits")
    return splits.astype(dtype, copy=False)


def rows_of(lengths: Array) -> Array:
    """Returns, for each item, the row that it is in."""
    return np.repeat(np.arange(len(lengths), dtype=np.int64), lengths)


def ranges(starts: Array | int, lengths: Array) -> Array:
    """Returns, for each row, as many consecutive integers as it is long."""
    splits = splits_of(lengths)
    return np.asarray(np.arange(splits[-1]) + np.repeat(starts - splits[:-1], lengths))


def positions_of(lengths: Array) -> Array:
    """Returns, for each item, its row and its place in that row."""
    return np.stack([rows_of(lengths), ranges(0, lengths)], 1)


def lengths_of(splits: Array, count: int | None, name: str) -> Array:
    """Returns the rows' lengths, from splits that must cover `count` items if that is given."""
    require_rank(splits, name, 1)
    require(splits.size and splits[0] == 0, f"{name} must start with 0")
    require((splits[:-1] <= splits[1:]).all(), f"{name} must be sorted")
    require(count in (None, splits[-1]), f"{name} ends at {splits[-1]}, but must end at {count}")
    return np.diff(splits).astype(np.int64, copy=False)


def nested_lengths(nested_splits: Sequence[Array], values: Array, prefix: str) -> list[Array]:
    """Checks that inputs make up a ragged tensor, and gives the row lengths from the outside in."""
    require_min_rank(values, f"{prefix}dense_values", 1)
    levels: list[Array] = []
    for depth, splits in reversed(list(enumerate(nested_splits))):
        count = len(levels[0] if levels else values)
        levels.insert(0, lengths_of(splits, count, f"{prefix}nested_splits[{depth}]"))
    return levels


def of_similar_length(lengths: Array) -> Iterator[Array]:
    """Groups row numbers so that padding a group to its longest row at most doubles it."""
    magnitudes = np.frexp(lengths)[1]
    for magnitude in np.unique(magnitudes):
        yield np.flatnonzero(magnitudes == magnitude)
