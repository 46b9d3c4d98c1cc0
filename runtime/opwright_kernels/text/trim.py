"""Ops that shorten the segments of an example, such as a question and a passage, to one length."""

from __future__ import annotations

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.ragged._splits import lengths_of, ranges, splits_of
from opwright_kernels.support.checks import require, single

ow.not_differentiable("TFText>RoundRobinTrim", "TFText>RoundRobinGenerateMasks")


def _shares(limit: Array, values: list[Array], splits: list[Array]) -> tuple[Array, Array]:
    """Returns, for each segment and example, how many tokens it has and how many it keeps."""
    require(len({each.shape for each in splits}) == 1, "all segments must have as many rows")
    pairs = zip(values, splits, strict=True)
    sizes = np.array([lengths_of(rows, x.size, "input_row_splits") for x, rows in pairs])
    room = max(single(limit, "max_sequence_length"), 0)
    # If the shortest few segments are whole, the others can take this many turns each.
    ordered = np.sort(sizes, 0)
    others = np.arange(len(sizes), 0, -1)[:, None]
    turns = ((room - (ordered.cumsum(0) - ordered)) // others).max(0)
    kept, wants_more = np.minimum(sizes, turns), sizes > turns
    return sizes, kept + (wants_more & (wants_more.cumsum(0) <= room - kept.sum(0)))


@ow.kernel("TFText>RoundRobinGenerateMasks")
def masks(limit: Array, values: list[Array], splits: list[Array]) -> list[Array]:
    pairs = zip(*_shares(limit, values, splits), strict=True)
    return [ranges(0, sizes) < kept.repeat(sizes) for sizes, kept in pairs]


@ow.shape_function("TFText>RoundRobinGenerateMasks")
def mask_shapes(_: Output, values: list[Output], splits: list[Output]) -> list[Shape]:
    return [(None,)] * len(values)


@ow.kernel("TFText>RoundRobinTrim")
def trim(limit: Array, values: list[Array], splits: list[Array]) -> tuple[list[Array], ...]:
    segments = list(zip(values, splits, _shares(limit, values, splits)[1], strict=True))
    return (
        [x.take(ranges(rows[:-1], kept)) for x, rows, kept in segments],
        [splits_of(kept, rows.dtype) for _, rows, kept in segments],
    )


@ow.shape_function("TFText>RoundRobinTrim")
def trim_shapes(_: Output, values: list[Output], splits: list[Output]) -> tuple[list[Shape], ...]:
    return [(None,)] * len(values), [rows.shape for rows in splits]
