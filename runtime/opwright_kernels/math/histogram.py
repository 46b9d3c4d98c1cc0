"""Ops that sort numbers into bins."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.math._segments import given_count, known_given_count, sum_rows
from opwright_kernels.support.checks import require, require_rank
from opwright_kernels.support.shapes import joined, like_first, merge, part

ow.not_differentiable("Bucketize", "HistogramFixedWidth")

# Within these, comparing with each edge is quicker than a search, whose branches are hard to guess.
_FEW_EDGES, _MANY_VALUES = 32, 4096


def _binned(rows: Array, size: int, weights: Array, name: str) -> Array:
    """Returns the bins of each row of a matrix."""
    require(rows.min(initial=0) >= 0, f"{name} must not hold negative integers")
    kept = rows.ravel() < size if rows.max(initial=0) >= size else slice(None)
    positions = (rows + size * np.arange(len(rows))[:, None] if len(rows) > 1 else rows).ravel()
    if weights.size:
        bins = sum_rows(weights.ravel()[kept], positions[kept], len(rows) * size)
    else:
        bins = np.bincount(positions[kept], minlength=len(rows) * size).astype(weights.dtype)
    return bins.reshape(len(rows), size)


@ow.kernel("Bincount")
def bincount(arr: Array, size: Array, weights: Array) -> Array:
    require(weights.size in (0, arr.size), "weights must be empty, or as many as arr's elements")
    return _binned(arr.reshape(1, -1), given_count(size, "size"), weights, "arr").ravel()


@ow.shape_function("Bincount")
def bincount_shape(arr: Output, size: Output, weights: Output) -> Shape:
    return (known_given_count(size, "size"),)


@ow.kernel("DenseBincount")
def dense_bincount(x: Array, size: Array, weights: Array, *, binary_output: bool) -> Array:
    require_rank(x, "input", 0, 1, 2)
    require(
        weights.shape == x.shape or not weights.size, "weights must be empty or shaped like input"
    )
    count = given_count(size, "size")
    bins = _binned(
        np.atleast_2d(x), count, weights.ravel()[:0] if binary_output else weights, "input"
    )
    return (np.sign(bins) if binary_output else bins).reshape(*x.shape[:-1], count)


@ow.shape_function("DenseBincount")
def dense_bincount_shape(x: Output, size: Output, weights: Output) -> Shape:
    require_rank(x, "input", 0, 1, 2)
    return joined(part(x.shape, 0, -1), [known_given_count(size, "size")])


@ow.kernel("HistogramFixedWidth")
def histogram(values: Array, value_range: Array, nbins: Array, *, dtype: ow.DType[Any]) -> Array:
    require(value_range.shape == (2,), f"value_range must have shape (2,), not {value_range.shape}")
    low, high = value_range.tolist()
    require(-np.inf < low < high < np.inf, f"value_range must be finite and ascend: {value_range}")
    count = given_count(nbins, "nbins")
    require(count, "nbins must not be 0")
    require(count == 1 or not np.isnan(values).any(), "values holds NaN, which fits no bin")
    # Each edge is scaled apart, as their difference may overflow.
    width = high / count - low / count
    bins = np.fmin((values.astype(np.float64) - low) / width, count - 1).clip(0)
    return np.bincount(bins.astype(np.intp).ravel(), minlength=count).astype(dtype)


@ow.shape_function("HistogramFixedWidth")
def histogram_shape(values: Output, value_range: Output, nbins: Output) -> Shape:
    merge(value_range.shape, (2,), what="the shape of value_range and that of a pair")
    return (known_given_count(nbins, "nbins"),)


@ow.kernel("Bucketize")
def bucketize(x: Array, *, boundaries: tuple[float, ...]) -> Array:
    edges = np.array(boundaries, np.float32)
    require(not (edges[1:] < edges[:-1]).any(), "boundaries must be sorted")
    # TensorFlow compares integers as float32 too.
    values = x.astype(np.float32) if x.dtype.kind == "i" else x
    if len(edges) <= _FEW_EDGES and x.size >= _MANY_VALUES:
        above = sum(((values < edge).view(np.int8) for edge in edges), np.zeros(x.shape, np.int8))
        return (len(edges) - above).astype(np.int32)
    return np.searchsorted(edges, values, side="right").astype(np.int32)


ow.shape_function("Bucketize")(like_first)
