"""Works with the axes of a tensor whose rank, or whose sizes, a graph may not know yet.

What is known is worked out in Python, so that results keep their static shapes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright import Output
from opwright_functions._arguments import integers, known_integer, require
from opwright_ops import raw_ops


def rank_of(x: Any) -> Any:
    """Returns the rank as an int, or as a tensor if it is unknown."""
    return raw_ops.Rank(x) if x.ndim is None else x.ndim


def all_axes(x: Any) -> Any:
    return raw_ops.Range(0, raw_ops.Rank(x), 1) if x.ndim is None else list(range(x.ndim))


def reversed_axes(x: Any) -> Any:
    return all_axes(x)[::-1]


def from_start(axis: object, rank: Any, function: str) -> Any:
    """Counts an axis from the start. The result is an int if both arguments are known."""
    if (known := known_integer(axis)) is None or not isinstance(rank, int):
        given = integers(axis)
        return raw_ops.SelectV2(given < 0, given + rank, given)
    require(-rank <= known < rank, function, f"axis must be in [{-rank}, {rank}), but is {known}")
    return known % rank


def swapped_with_last(x: Output, axis: object, function: str, name: str | None = None) -> Output:
    """Exchanges an axis with the last one. Doing so twice gives the tensor back."""
    rank = rank_of(x)
    at = from_start(axis, rank, function)
    if isinstance(at, int):
        order = list(range(rank))
        order[at], order[-1] = order[-1], order[at]
        return raw_ops.Transpose(x, order, name=name)
    swap = raw_ops.TensorScatterUpdate(all_axes(x), [[at], [rank - 1]], [rank - 1, at])
    return raw_ops.Transpose(x, swap, name=name)


def is_last(axis: object, x: Output) -> bool:
    known = known_integer(axis)
    return known == -1 or (x.ndim is not None and known == x.ndim - 1)


def joined(*parts: Any) -> Output:
    """Joins vectors of sizes or of axes."""
    return raw_ops.ConcatV2([integers(part) for part in parts], 0)


def product(sizes: Any) -> Output:
    return raw_ops.Prod(sizes, 0)


def with_one_batch_axis(x: Output, item_rank: int) -> Output:
    """Merges all axes but the last `item_rank` into one, which has size 1 if there are none."""
    shape = raw_ops.Shape(x)
    return raw_ops.Reshape(x, joined([product(shape[:-item_rank])], shape[-item_rank:]))


def over_batches(
    apply: Callable[[Output, str | None], Output], x: Output, item_rank: int, name: str | None
) -> Output:
    """Calls `apply(batch, name)`, which needs one batch axis, for a tensor with any number."""
    if x.ndim == item_rank + 1:
        return apply(x, name)
    result = apply(with_one_batch_axis(x, item_rank), None)
    shape = joined(raw_ops.Shape(x)[:-item_rank], raw_ops.Shape(result)[1:])
    return raw_ops.Reshape(result, shape, name=name)


def padded_at_end(x: Output, axis: Any, count: Any, value: Any) -> Output:
    """Appends copies of a value along an axis, which is counted from the start."""
    after = raw_ops.OneHot(axis, rank_of(x), count, np.int32(0))
    return raw_ops.PadV2(x, raw_ops.Pack([raw_ops.ZerosLike(after), after], axis=1), value)
