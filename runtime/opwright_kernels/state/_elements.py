"""Arithmetic on the tensors that lists, arrays, queues and optionals hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Shape
from opwright_kernels.array import _filling
from opwright_kernels.support.checks import require, require_min_rank, sizes


def known(shape: Shape, what: str) -> tuple[int, ...]:
    """Returns a shape, and raises unless all of its sizes are known."""
    if shape is None or None in shape:
        told = "nothing" if shape is None else f"only {shape}"
        raise ValueError(f"the shape of {what} is needed, but {told} is known of it")
    return tuple(size or 0 for size in shape)


def zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Returns zeros that stand for an element.

    They may be a view, so they are not to be written to.
    """
    return _filling.filled(shape, _filling.zeros((), np.dtype(dtype)))


def zeros_like(x: Array) -> Array:
    """Returns zeros like a tensor, which may itself be a list or an optional."""
    if x.dtype.hasobject and x.size == 1 and not isinstance(x.item(), bytes):
        return np.full(x.shape, x.item().zeros_like(), object)
    return zeros(x.shape, x.dtype)


def added(first: Array, second: Array) -> Array:
    if first.shape != second.shape:
        raise ValueError(f"cannot add elements of shapes {first.shape} and {second.shape}")
    total: Array = np.add(first, second, out=np.empty(first.shape, first.dtype))
    return total


def rows(x: Array, name: str) -> list[Array]:
    """Returns the slices along the first axis, as arrays even if they are scalars."""
    require_min_rank(x, name, 1)
    return [x[index, ...] for index in range(len(x))]


def parts(x: Array, name: str, lengths: Array) -> list[Array]:
    """Returns consecutive runs of rows, which must use them all."""
    require_min_rank(x, name, 1)
    counts = sizes(lengths, "lengths")
    require(sum(counts) == len(x), f"lengths add up to {sum(counts)}, but {name} has {len(x)} rows")
    return np.split(x, np.cumsum(counts[:-1], dtype=np.int64)) if counts else []


def stacked(elements: Sequence[Array], shape: Shape, dtype: ow.DType[Any]) -> Array:
    """Returns elements of one shape as rows; `shape` is needed only if there are none."""
    if not elements:
        return zeros((0, *known(shape, "an element")), dtype)
    if len(shapes := {x.shape for x in elements}) > 1:
        raise ValueError(f"elements must have one shape to be stacked, but have {sorted(shapes)}")
    return np.stack(elements) if len(elements) > 1 else elements[0][None]


def end_to_end(tensors: Sequence[Array], axis: int) -> Array:
    """Does what `np.concatenate` does, but copies nothing if one tensor is all that there is."""
    full = [x for x in tensors if x.size]
    if len(full) != 1:
        return np.concatenate(tensors, axis)
    # Joining none of its slices with the others checks their shapes.
    nothing = (slice(None),) * axis + (slice(0),)
    np.concatenate([x[nothing] if x.size else x for x in tensors], axis)
    return full[0]


def concatenated(
    elements: Sequence[Array], row_shape: Shape, dtype: ow.DType[Any]
) -> tuple[Array, Array]:
    """Returns elements joined along their first axis, and the length of each."""
    for x in elements:
        require_min_rank(x, "each element", 1)
    whole = end_to_end(elements, 0) if elements else stacked([], row_shape, dtype)
    return whole, np.array([len(x) for x in elements], np.int64)
