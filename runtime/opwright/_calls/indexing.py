"""Implements NumPy's indexing with ops, so that it works in graphs and has a gradient."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright._base.errors import ArgumentTypeError, FailedPreconditionError, OutOfRangeError
from opwright._graphs.static_values import value_to_check
from opwright._ops.registry import call_op
from opwright._tensors.tensor import EagerTensor
from opwright._types.shapes import compatible

_FAR = 2**62  # An index past this means the same as this.


def index(tensor: Any, key: Any) -> Any:
    items = [_read(item) for item in (key if isinstance(key, tuple) else (key,))]
    if sum(item is Ellipsis for item in items) > 1:
        raise OutOfRangeError("an index can hold only one ellipsis")
    items = [part for item in items for part in _positions_if_mask(tensor, items, item)]
    if tensor.ndim is not None:
        _check_bounds(tensor.shape, items)
    ranks = [getattr(item, "ndim", 0) for item in items]
    if any(ranks) or (None in ranks and tensor.ndim is not None):
        return _gather(tensor, items)
    return _slice(tensor, items) if items else tensor


def _read(item: Any) -> Any:
    """Normalizes an item of a key to None, ..., a slice, an int, or an int64 or bool tensor."""
    if item is None or item is Ellipsis:
        return item
    if isinstance(item, slice):
        return slice(*map(_read_bound, (item.start, item.stop, item.step)))
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return max(-_FAR, min(int(item), _FAR))
    if isinstance(item, list) and not item:
        item = np.zeros(0, np.int64)
    tensor = call_op("Identity", item)
    if tensor.dtype.kind == "int":
        return tensor.astype(np.int64)
    if tensor.dtype.kind == "bool" and tensor.ndim is None:
        raise FailedPreconditionError("a mask needs a known rank; use ensure_shape")
    if tensor.dtype.kind == "bool" and tensor.ndim:
        return tensor
    raise ArgumentTypeError(f"an index must be an integer, a slice or a mask, not {tensor!r}")


def _read_bound(part: Any) -> Any:
    bound = _read(part)
    if bound is Ellipsis or isinstance(bound, slice) or getattr(bound, "ndim", None):
        raise ArgumentTypeError(f"the bounds of a slice must be integers or None, not {part!r}")
    return bound


def _is_mask(item: Any) -> bool:
    return hasattr(item, "dtype") and item.dtype.kind == "bool"


def _width(item: Any) -> int:
    """Returns how many of the tensor's axes an item indexes. An ellipsis counts as none."""
    return item.ndim if _is_mask(item) else int(item is not None and item is not Ellipsis)


def _first_axis(rank: int, items: list[Any], position: int) -> int:
    if any(item is Ellipsis for item in items[:position]):
        return rank - sum(map(_width, items[position:]))
    return sum(map(_width, items[:position]))


def _positions_if_mask(tensor: Any, items: list[Any], item: Any) -> list[Any]:
    if not _is_mask(item):
        return [item]
    if tensor.ndim is not None:
        position = next(i for i, other in enumerate(items) if other is item)
        sizes = tensor.shape[_first_axis(tensor.ndim, items, position) :][: item.ndim]
        if not compatible(sizes, item.shape):
            raise OutOfRangeError(f"a mask of shape {item.shape} does not fit the sizes {sizes}")
    return list(call_op("Unpack", call_op("Where", item), num=item.ndim, axis=1))


def _check_bounds(shape: tuple[int | None, ...], items: list[Any]) -> None:
    if sum(map(_width, items)) > len(shape):
        raise OutOfRangeError(f"too many indices for a tensor of shape {shape}")
    for position, item in enumerate(items):
        for pick in _known_extremes(item):
            axis = _first_axis(len(shape), items, position)
            if (size := shape[axis]) is not None and not -size <= pick < size:
                raise OutOfRangeError(f"index {pick} is out of range for axis {axis} of {shape}")


def _known_extremes(item: Any) -> tuple[int, ...]:
    """Returns the lowest and highest position that an item picks, or () if they are unknown."""
    if isinstance(item, int):
        return (item,)
    value = value_to_check(item) if hasattr(item, "dtype") else None
    return () if value is None or not value.size else (int(value.min()), int(value.max()))


def _slice(tensor: Any, items: list[Any]) -> Any:
    bounds: list[tuple[Any, Any, Any]] = []
    masks = dict.fromkeys(["begin", "end", "ellipsis", "new_axis", "shrink_axis"], 0)
    for position, item in enumerate(items):
        bit = 1 << position
        if isinstance(item, slice):
            masks["begin"] |= bit * (item.start is None)
            masks["end"] |= bit * (item.stop is None)
            bounds.append((_or(item.start, 0), _or(item.stop, 0), _or(item.step, 1)))
        elif item is None or item is Ellipsis:
            masks["new_axis" if item is None else "ellipsis"] |= bit
            bounds.append((0, 0, 1))
        else:
            masks["shrink_axis"] |= bit
            bounds.append((item, item + 1, 1))
    attrs: dict[str, Any] = {f"{name}_mask": mask for name, mask in masks.items()}
    return call_op("StridedSlice", tensor, *map(list, zip(*bounds, strict=True)), **attrs)


def _or(bound: Any, default: int) -> Any:
    return default if bound is None else bound


def _gather(tensor: Any, items: list[Any]) -> Any:
    """Indexes with arrays. It applies the slices, merges the picked axes, and gathers once."""
    if tensor.ndim is None:
        raise FailedPreconditionError("indexing with arrays needs a known rank; use ensure_shape")
    picks = [i for i, item in enumerate(items) if _width(item) and not isinstance(item, slice)]
    cuts = [slice(None) if i in picks else item for i, item in enumerate(items)]
    # A slice that takes everything would make the gradient of a few rows dense.
    is_whole = all(item is Ellipsis or _is_colon(item) for item in cuts)
    rest = call_op("Identity", tensor) if is_whole else _slice(tensor, cuts)
    as_slices = [item if item is Ellipsis else slice(None) for item in items]
    axes = [_first_axis(rest.ndim, as_slices, i) for i in picks]
    # In a graph, a fed constant can make the sizes differ from the static ones.
    sizes = (
        rest.shape
        if isinstance(rest, EagerTensor)
        else list(call_op("Shape", rest, out_type=np.int64))
    )
    picked_sizes = [sizes[axis] for axis in axes]
    positions = _flat_positions([items[i] for i in picks], picked_sizes)

    # NumPy puts the new axes in front unless the arrays stand side by side in the key.
    place = axes[0] if picks[-1] - picks[0] == len(picks) - 1 else 0
    if len(axes) > 1:
        others = [axis for axis in range(rest.ndim) if axis not in axes]
        moved = call_op("Transpose", rest, others[:place] + axes + others[place:])
        merged = [sizes[axis] for axis in others]
        merged.insert(place, math.prod(picked_sizes))
        rest = call_op("Reshape", moved, merged)
    return call_op("GatherV2", rest, positions, place)


def _is_colon(item: Any) -> bool:
    return isinstance(item, slice) and item.start is item.stop is item.step is None


def _flat_positions(picks: list[Any], sizes: list[Any]) -> Any:
    """Merges positions on several axes into row-major ones, out of range if any part is."""
    flat = None
    for pick, size in zip(picks, sizes, strict=True):
        given = call_op("Identity", np.int64(pick)) if isinstance(pick, int) else pick
        wrapped = call_op("SelectV2", given < 0, given + size, given)
        if flat is None:
            flat = wrapped
        else:
            is_inside = (wrapped >= 0) & (wrapped < size)
            flat = call_op("SelectV2", is_inside, flat * size + wrapped, -1)
    return flat
