"""Reads the bounds and masks of StridedSlice and its kin as a NumPy index."""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping
from typing import Any

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.support.checks import Shaped, require
from opwright_kernels.support.shapes import Size, merge_sizes, with_rank

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
_masks_in = operator.itemgetter(*MASKS)

Key = tuple[Any, ...]


def key_of(begin: Array, end: Array, strides: Array, attrs: Mapping[str, Any]) -> Key:
    """Returns the NumPy index of a slice. It holds an ellipsis, so it never selects a scalar."""
    if begin.ndim != 1 or not begin.shape == end.shape == strides.shape:
        _item_count(begin, end, strides)
    return _key(_masks_in(attrs), *begin.tolist(), *end.tolist(), *strides.tolist())


def _item_count(begin: Shaped, end: Shaped, strides: Shaped) -> Size:
    bounds = {"begin": begin, "end": end, "strides": strides}
    lengths = [with_rank(x, name, 1)[0] for name, x in bounds.items()]
    return merge_sizes(*lengths, what="the lengths of begin, end and strides")


@functools.lru_cache(maxsize=4096)
def _key(masks: tuple[int, ...], *bounds: int) -> Key:
    """Builds the index from begin, end and strides in one tuple, which is the cheapest to hash."""
    require(masks[2].bit_count() <= 1, "ellipsis_mask may have only one bit set")
    count = len(bounds) // 3
    items: list[Any] = []
    for i in range(count):
        begin, end, stride = bounds[i::count]
        no_begin, no_end, is_ellipsis, is_new, shrinks = (mask >> i & 1 for mask in masks)
        if is_ellipsis or is_new:
            items.append(... if is_ellipsis else None)
        elif stride == 0 or (shrinks and stride < 0):
            raise ValueError(f"strides[{i}] must not be {stride}")
        elif shrinks:
            items.append(begin)
        else:
            items.append(slice(None if no_begin else begin, None if no_end else end, stride))
    return tuple(items) if ... in items else (*items, ...)


def select(x: Array, key: Key) -> Array:
    try:
        return x[key]
    except IndexError as error:
        raise ValueError(f"begin does not fit a tensor of shape {x.shape}: {error}") from None


def assign(target: Array, key: Key, value: Array) -> None:
    selection = select(target, key)
    try:
        selection[...] = value
    except ValueError:
        raise ValueError(
            f"value has shape {value.shape}, which does not broadcast to {selection.shape}"
        ) from None


def selected_shape(
    shape: Shape, begin: Output, end: Output, strides: Output, attrs: Mapping[str, Any]
) -> Shape:
    count = _item_count(begin, end, strides)
    if shape is None or count is None:
        return None
    bounds = [b for x in (begin, end, strides) for b in ow.static_sizes(x) or [None] * count]
    # An item that differs between two guesses at the unknown bounds depends on them.
    key, other = (_key(_masks_in(attrs), *[n if b is None else b for b in bounds]) for n in (1, 2))
    skipped = len(shape) - sum(item is not None and item is not ... for item in key)
    require(skipped >= 0, f"begin has too many items for a tensor of shape {shape}")
    sizes = iter(shape)
    result: list[Size] = []
    for item, guess in zip(key, other, strict=True):
        if item is None or item is ...:
            result += [1] if item is None else [next(sizes) for _ in range(skipped)]
            continue
        size = next(sizes)
        is_known = size is not None and item == guess
        if isinstance(item, slice):
            result.append(len(range(size or 0)[item]) if is_known else None)
        elif is_known and not -(size or 0) <= item < (size or 0):
            raise ValueError(f"begin holds {item}, which is out of range for a size of {size}")
    return tuple(result)
