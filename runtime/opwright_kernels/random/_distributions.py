"""Turns streams of random bits into numbers, word for word as TensorFlow's CPU kernels do."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.random._bits import Stream, words
from opwright_kernels.support.checks import require, require_rank, scalar, sizes
from opwright_kernels.support.shapes import joined, with_rank

Sizes = tuple[int, ...]
_FRACTION_BITS = {"bfloat16": 7, "float16": 10, "float32": 23}
_TRUNCATED_BLOCKS_PER_VALUE = 64


def _words_per_value(dtype: np.dtype[Any]) -> int:
    return 2 if dtype.itemsize == 8 else 1


def _words_for(stream: Stream, count: int, dtype: np.dtype[Any]) -> Array:
    return words(stream, count * _words_per_value(dtype))


def fractions(bits: Array, dtype: np.dtype[Any]) -> Array:
    """Returns numbers in [0, 1) from the words along the last axis, two for each float64."""
    if dtype == np.float64:
        return np.asarray(((bits[..., ::2] & 0xFFFFF) * 2.0**32 + bits[..., 1::2]) * 2.0**-52)
    scale = 2 ** _FRACTION_BITS[dtype.name]
    values: Array = (bits & (scale - 1)).view(np.int32).astype(np.float32)
    values *= 1 / scale
    return values.astype(dtype, copy=False)


def box_muller(bits: Array, dtype: np.dtype[Any]) -> Array:
    """Returns normal numbers, a pair from each pair of fractions. Narrow floats stay float32."""
    values = fractions(bits, dtype if dtype == np.float64 else np.dtype(np.float32))
    radius = np.sqrt(-2 * np.log(np.maximum(values[..., ::2], 1e-7)))
    angle = (values[..., 1::2] * np.float64(2 * np.pi)).astype(values.dtype)
    values[..., ::2], values[..., 1::2] = radius * np.sin(angle), radius * np.cos(angle)
    return values


def uniform(stream: Stream, shape: Sizes, dtype: np.dtype[Any]) -> Array:
    return fractions(_words_for(stream, math.prod(shape), dtype), dtype).reshape(shape)


def normal(stream: Stream, shape: Sizes, dtype: np.dtype[Any]) -> Array:
    count = math.prod(shape)
    values = box_muller(_words_for(stream, count + count % 2, dtype), dtype)
    return values[:count].astype(dtype, copy=False).reshape(shape)


def truncated_normal(stream: Stream, shape: Sizes, dtype: np.dtype[Any]) -> Array:
    """Draws each block's worth of values, by rejection, from its own stretch of the stream."""
    count, width = math.prod(shape), 4 // _words_per_value(dtype)
    groups = np.empty((-(-count // width), width), dtype)
    filled, pending = np.zeros(len(groups), np.int8), np.arange(len(groups))
    attempt = 0
    while pending.size:
        positions = pending * (width * _TRUNCATED_BLOCKS_PER_VALUE) + attempt
        for candidates in box_muller(stream(positions), dtype).T:
            fits = (np.abs(candidates) < 2) & (filled[pending] < width)
            rows = pending[fits]
            groups[rows, filled[rows]] = candidates[fits]
            filled[rows] += 1
        pending, attempt = pending[filled[pending] < width], attempt + 1
    return groups.ravel()[:count].reshape(shape)


def any_integers(stream: Stream, shape: Sizes, dtype: np.dtype[Any]) -> Array:
    return _words_for(stream, math.prod(shape), dtype).view(dtype).reshape(shape)


def integers(stream: Stream, shape: Sizes, minval: Array, maxval: Array) -> Array:
    low, high = scalar(minval, "minval"), scalar(maxval, "maxval")
    if 0 in shape:
        return np.empty(shape, minval.dtype)
    require(low < high, f"minval must be less than maxval, but they are {low} and {high}")
    bits = any_integers(stream, (math.prod(shape),), np.dtype(f"u{minval.itemsize}"))
    offsets: Array = (bits % (high - low)).view(minval.dtype)
    return (offsets + minval).reshape(shape)


def swap_count(value: Array) -> int:
    """Returns how many words a shuffle takes."""
    return len(value) - 1 if value.size > 1 else 0


def shuffled(stream: Stream, value: Array) -> Array:
    """Shuffles as Fisher and Yates do, where each swap depends on those before it."""
    if not (count := swap_count(value)):
        return value
    places = np.arange(count)
    partners = places + words(stream, count) % (len(value) - places).astype(np.uint32)
    return value.take(_swapped(np.append(partners, count)), 0)


def _swapped(partners: Array) -> Array:
    """Returns the order after swapping each place in turn with its partner, here or later."""
    held, width = np.arange(len(partners)), len(partners).bit_length()
    pairs = np.sort(partners << width | held)
    targets, turns = pairs >> width, pairs & (2**width - 1)
    # At its turn, a place holds what the last one to swap with it held at its own, and so on.
    is_repeated = np.append(targets[1:] == targets[:-1], False)
    lasts = np.flatnonzero(~is_repeated)
    moving = targets[lasts]
    held[moving] = turns[lasts]
    while len(moving):
        earlier = held[moving]
        held[moving] = earliest = held[earlier]
        moving = moving[np.flatnonzero(earlier != earliest)]
    # A turn takes away its partner's first value, or what the turn before it left there.
    order, repeats = partners.copy(), np.flatnonzero(is_repeated)
    order[turns[repeats + 1]] = held[turns[repeats]]
    return order


def categorical_sizes(logits: Array, num_samples: Array) -> tuple[int, int]:
    require_rank(logits, "logits", 2)
    require(logits.shape[1], "logits must have at least one class")
    count = scalar(num_samples, "num_samples")
    require(count >= 0, f"num_samples must not be negative, but is {count}")
    return len(logits), count


def categorical(stream: Stream, logits: Array, shape: Sizes, dtype: np.dtype[Any]) -> Array:
    logits = logits.astype(np.float64)
    logits[~np.isfinite(logits)] = -np.inf
    peaks = logits.max(1, keepdims=True, initial=np.finfo(np.float64).min)
    logits -= peaks
    totals = np.exp(logits, out=logits).cumsum(1, out=logits)
    targets = uniform(stream, shape, logits.dtype) * totals[:, -1:]
    if shape[1] == 1:
        return np.asarray((totals <= targets).sum(1, keepdims=True), dtype)
    # Complex numbers sort by their real part first, so one search serves all rows.
    rows = np.arange(len(logits))[:, None]
    found = np.searchsorted((rows + 1j * totals).ravel(), rows + 1j * targets, "right")
    return np.asarray(found - rows * logits.shape[1], dtype)


def requested_shape(shape: Output, *_: Output) -> Shape:
    """Gives the output shape of an op that is told its shape by its first input."""
    return ow.static_sizes(shape)


def categorical_shape(logits: Output, num_samples: Output, *_: Output) -> Shape:
    require_rank(num_samples, "num_samples", 0)
    count = ow.static_value(num_samples)
    return with_rank(logits, "logits", 2)[0], None if count is None else int(count)


def shape_before(shape: Output, parameter: Output) -> Shape:
    """Gives the output shape of an op that draws values of a given shape for each parameter."""
    return joined(ow.static_sizes(shape), parameter.shape)


def sizes_ending_in(shape: Array, parameters: Sizes, names: str) -> Sizes:
    """Returns the value of a `shape` that takes in the axes of the distribution's parameters."""
    wanted = sizes(shape, "shape")
    require(
        wanted[max(len(wanted) - len(parameters), 0) :] == parameters,
        f"shape is {wanted}, but must end in {parameters}, the shape of {names}",
    )
    return wanted
