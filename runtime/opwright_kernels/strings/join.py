"""Ops that join strings."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.array import _filling
from opwright_kernels.math._segments import given_count, known_given_count
from opwright_kernels.ragged._splits import lengths_of, ranges, rows_of, splits_of
from opwright_kernels.strings._arrays import as_bytes, strings
from opwright_kernels.support.checks import (
    Shaped,
    axes_of,
    require,
    require_indices,
    require_min_rank,
    require_rank,
)
from opwright_kernels.support.shapes import joined, merge, part, unknown_sizes, with_rank

ow.not_differentiable("StringJoin", "ReduceJoin", "UnsortedSegmentJoin", "StringNGrams")


@ow.kernel("StringJoin")
def join(inputs: list[Array], *, separator: str) -> Array | bytes:
    if not inputs:
        return b""
    if len(inputs) == 1:
        return inputs[0]
    join_shape(inputs)
    shape = max((x.shape for x in inputs), key=len)
    columns = [np.broadcast_to(x, shape).ravel().tolist() for x in inputs]
    return strings(map(as_bytes(separator).join, zip(*columns, strict=True))).reshape(shape)


@ow.shape_function("StringJoin")
def join_shape(inputs: Sequence[Shaped]) -> Shape:
    shapes = [x.shape for x in inputs if x.ndim != 0]
    return merge(*shapes, what="the shapes of inputs that are not scalars") if shapes else ()


@ow.kernel("ReduceJoin")
def reduce_join(x: Array, reduction_indices: Array, *, keep_dims: bool, separator: str) -> Array:
    axes = axes_of(reduction_indices.ravel().tolist(), x.ndim, "reduction_indices")
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = [x.shape[axis] for axis in kept]
    count = math.prod(x.shape[axis] for axis in axes)
    # The axis that is named first varies fastest.
    rows = x.transpose([*kept, *axes[::-1]]).reshape(math.prod(shape), count).tolist()
    result = strings(map(as_bytes(separator).join, rows)).reshape(shape)
    return np.expand_dims(result, axes) if keep_dims else result


@ow.shape_function("ReduceJoin")
def reduce_join_shape(x: Output, reduction_indices: Output, *, keep_dims: bool) -> Shape:
    if x.shape is None or (given := ow.static_value(reduction_indices)) is None:
        return unknown_sizes(x.ndim) if keep_dims else None
    axes = axes_of(given.ravel().tolist(), len(x.shape), "reduction_indices")
    return tuple(1 if i in axes else n for i, n in enumerate(x.shape) if keep_dims or i not in axes)


@ow.kernel("UnsortedSegmentJoin")
def segment_join(x: Array, segment_ids: Array, num_segments: Array, *, separator: str) -> Array:
    _row_shape(x, segment_ids)
    count = given_count(num_segments, "num_segments")
    require_indices(segment_ids, count, "segment_ids")
    result = _filling.zeros((count, *x.shape[segment_ids.ndim :]), x.dtype)
    width = math.prod(x.shape[segment_ids.ndim :])
    targets = segment_ids.reshape(-1, 1).astype(np.intp) * width + np.arange(width)
    groups: dict[int, list[bytes]] = {}
    for target, text in zip(targets.ravel().tolist(), x.ravel().tolist(), strict=True):
        if text or target in groups:  # No separator follows the empty strings that lead a segment.
            groups.setdefault(target, []).append(text)
    result.flat[list(groups)] = strings(map(as_bytes(separator).join, groups.values()))
    return result


def _row_shape(x: Shaped, segment_ids: Shaped) -> Shape:
    require_min_rank(segment_ids, "segment_ids", 1)
    if (rank := segment_ids.ndim) is None:
        return None
    what = "the first sizes of inputs and the shape of segment_ids"
    merge(part(x.shape, 0, rank), segment_ids.shape, what=what)
    return part(x.shape, rank)


@ow.shape_function("UnsortedSegmentJoin")
def segment_join_shape(x: Output, segment_ids: Output, num_segments: Output) -> Shape:
    return joined([known_given_count(num_segments, "num_segments")], _row_shape(x, segment_ids))


@ow.kernel("StringNGrams")
def ngrams(
    data: Array,
    data_splits: Array,
    *,
    separator: str,
    ngram_widths: Sequence[int],
    left_pad: str,
    right_pad: str,
    pad_width: int,
    preserve_short_sequences: bool,
) -> tuple[Array, Array]:
    ngrams_shape(data, data_splits)
    lengths = lengths_of(data_splits, len(data), "data_splits")
    require(min(ngram_widths, default=1) > 0, f"ngram_widths must be positive: {ngram_widths}")
    if not data.size:  # Not even padding makes n-grams then.
        return data, np.zeros_like(data_splits)
    between, left, right = map(as_bytes, (separator, left_pad, right_pad))
    grams, counts = [data[:0]], [np.zeros_like(lengths)]
    for width in ngram_widths:
        pad = width - 1 if pad_width < 0 else min(pad_width, width - 1)
        tokens, starts = _padded_rows(data, lengths, pad, left, right)
        counts.append((lengths + 2 * pad - width + 1).clip(0))
        grams.append(_joined_runs(tokens, ranges(starts, counts[-1]), width, between))
    if preserve_short_sequences and (is_short := (sum(counts) == 0) & (lengths > 0)).any():
        require(pad_width >= 0, "pad_width must not be negative to preserve a short sequence")
        rows = (data[data_splits[i] : data_splits[i + 1]] for i in np.flatnonzero(is_short))
        padded = ([left] * pad_width + row.tolist() + [right] * pad_width for row in rows)
        grams.append(strings(map(between.join, padded)))
        counts.append(is_short.astype(np.int64))
    by_row = np.argsort(np.concatenate([*map(rows_of, counts)]), stable=True)
    return np.concatenate(grams)[by_row], splits_of(np.sum(counts, 0), data_splits.dtype)


def _padded_rows(
    data: Array, lengths: Array, pad: int, left: bytes, right: bytes
) -> tuple[Array, Array]:
    """Returns the tokens with `pad` more at each end of each row, and where the rows start then."""
    splits = splits_of(lengths + 2 * pad)
    if not pad:
        return data, splits[:-1]
    tokens = _filling.filled((splits[-1],), np.array(right, object))
    tokens[splits[:-1, None] + np.arange(pad)] = np.array(left, object)
    tokens[ranges(splits[:-1] + pad, lengths)] = data
    return tokens, splits[:-1]


def _joined_runs(tokens: Array, starts: Array, width: int, between: bytes) -> Array:
    if width == 1:
        return tokens.take(starts)
    columns = [tokens[starts + i].tolist() for i in range(width if starts.size else 0)]
    return strings(map(between.join, zip(*columns, strict=True)))


@ow.shape_function("StringNGrams")
def ngrams_shape(data: Shaped, data_splits: Shaped) -> tuple[Shape, Shape]:
    require_rank(data, "data", 1)
    return (None,), with_rank(data_splits, "data_splits", 1)
