"""Combines rows that share a segment id."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array
from opwright_kernels.support.checks import require, require_rank
from opwright_kernels.support.numbers import quotient_toward_zero, widened
from opwright_kernels.support.shapes import Size

_BLOCK = 2**16  # Elements whose positions are spelled out at a time.


def combine_rows(combine: np.ufunc, rows: Array, ids: Array, count: int, initial: Any) -> Array:
    """Folds each row into the result's row of its id, which the caller has checked."""
    wide, width = widened(rows), math.prod(rows.shape[1:])
    result = np.full(count * width, initial, wide.dtype)
    step = _BLOCK // max(width, 1) + 1
    for start in range(0, len(ids), step):
        # ufunc.at is many times faster on single elements than on rows.
        positions = ids[start : start + step, None].astype(np.intp) * width + np.arange(width)
        combine.at(result, positions.ravel(), wide[start : start + step].ravel())
    return result.reshape(count, *rows.shape[1:]).astype(rows.dtype, copy=False)


def sum_rows(rows: Array, ids: Array, count: int) -> Array:
    return combine_rows(np.add, rows, ids, count, 0)


def divided(totals: Array, divisors: Array) -> Array:
    """Divides each row by its own divisor; integers toward zero."""
    column = divisors.reshape(-1, *[1] * (totals.ndim - 1))
    if totals.dtype.kind in "iu":
        quotients = quotient_toward_zero(totals, column.astype(f"{totals.dtype.kind}8"))
    else:
        quotients = totals / column.astype(totals.dtype)
    return quotients.astype(totals.dtype, copy=False)


def sorted_count(segment_ids: Array) -> int:
    """How many segments there are up to the last of ids that must be sorted."""
    if not segment_ids.size:
        return 0
    require((segment_ids[:-1] <= segment_ids[1:]).all(), "segment_ids must be sorted")
    require(segment_ids[0] >= 0, f"segment_ids must not be negative, but holds {segment_ids[0]}")
    return int(segment_ids[-1]) + 1


def known_sorted_count(segment_ids: ow.Output[Any]) -> Size:
    known = ow.static_value(segment_ids)
    return None if known is None else sorted_count(known)


def given_count(count: Array, name: str) -> int:
    """The value of an input that is a number of rows or bins."""
    require_rank(count, name, 0)
    require(count >= 0, f"{name} must not be negative, but is {count}")
    return int(count)


def known_given_count(count: ow.Output[Any], name: str) -> Size:
    require_rank(count, name, 0)
    known = ow.static_value(count)
    return None if known is None else given_count(known, name)
