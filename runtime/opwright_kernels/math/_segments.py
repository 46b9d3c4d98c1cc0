"""Combines rows that share a segment id."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array
from opwright_kernels.support.blocks import row_blocks
from opwright_kernels.support.checks import require, require_rank
from opwright_kernels.support.numbers import quotient_toward_zero, widened
from opwright_kernels.support.shapes import Size

_WORTH_SCIPY = 2**18  # Below so many elements, a short script would not earn its import back.


def combine_rows(combine: np.ufunc, rows: Array, ids: Array, count: int, initial: Any) -> Array:
    """Folds each row into the result's row of its id, which the caller has checked."""
    return _combined(combine, rows, ids, count, initial, None).astype(rows.dtype, copy=False)


def sum_rows(rows: Array, ids: Array, count: int) -> Array:
    return combine_rows(np.add, rows, ids, count, 0)


def sum_picked_rows(rows: Array, picks: Array, ids: Array, count: int) -> Array:
    """Computes `sum_rows` of `widened(rows[picks])` in pieces, as that may be too large to make."""
    return _combined(np.add, rows, ids, count, 0, picks)


def _combined(
    combine: np.ufunc, rows: Array, ids: Array, count: int, initial: Any, picks: Array | None
) -> Array:
    width = math.prod(rows.shape[1:])
    is_plain = rows.dtype in (np.float32, np.float64) and rows.flags.c_contiguous
    if combine is np.add and is_plain and width >= 4 and len(ids) * width >= _WORTH_SCIPY:
        return _sum_by_product(rows, ids, count, np.arange(len(ids)) if picks is None else picks)
    result = np.full(count * width, initial, widened(rows[:0]).dtype)
    for block in row_blocks(len(ids), width):
        # ufunc.at is many times faster on single elements than on rows.
        positions = ids[block, None].astype(np.intp) * width + np.arange(width)
        terms = widened(rows[block if picks is None else picks[block]])
        combine.at(result, positions.ravel(), terms.ravel())
    return result.reshape(count, *rows.shape[1:])


def _sum_by_product(rows: Array, ids: Array, count: int, picks: Array) -> Array:
    """Sums rows by a product with a sparse matrix of ones, which adds whole rows in order."""
    from scipy.sparse import coo_array

    ones = coo_array((np.ones(len(ids), rows.dtype), (ids, picks)), (count, len(rows)))
    return np.asarray(ones @ rows.reshape(len(rows), -1)).reshape(count, *rows.shape[1:])


def divided(totals: Array, divisors: Array) -> Array:
    """Divides each row by its own divisor; integers toward zero."""
    column = divisors.reshape(-1, *[1] * (totals.ndim - 1))
    if totals.dtype.kind in "iu":
        quotients = quotient_toward_zero(totals, column.astype(f"{totals.dtype.kind}8"))
    else:
        quotients = totals / column.astype(totals.dtype)
    return quotients.astype(totals.dtype, copy=False)


def sorted_count(segment_ids: Array) -> int:
    """Counts the segments up to the last id, and checks that the ids are sorted."""
    if not segment_ids.size:
        return 0
    require((segment_ids[:-1] <= segment_ids[1:]).all(), "segment_ids must be sorted")
    require(segment_ids[0] >= 0, f"segment_ids must not be negative, but holds {segment_ids[0]}")
    return int(segment_ids[-1]) + 1


def known_sorted_count(segment_ids: ow.Output[Any]) -> Size:
    known = ow.static_value(segment_ids)
    return None if known is None else sorted_count(known)


def given_count(count: Array, name: str) -> int:
    """Returns the value of an input that is a number of rows or bins."""
    require_rank(count, name, 0)
    require(count >= 0, f"{name} must not be negative, but is {count}")
    return int(count)


def known_given_count(count: ow.Output[Any], name: str) -> Size:
    require_rank(count, name, 0)
    known = ow.static_value(count)
    return None if known is None else given_count(known, name)
