"""Ops that split strings into the rows of a sparse tensor."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.ragged._splits import positions_of
from opwright_kernels.strings._arrays import lengths, strings
from opwright_kernels.support.checks import require_rank, scalar

Sparse = tuple[Array, Array, Array]

_BYTES = strings(bytes([code]) for code in range(256))

ow.not_differentiable("StringSplit", "StringSplitV2")


def _sparse(split: Callable[[bytes], list[bytes]], x: Array) -> Sparse:
    require_rank(x, "input", 1)
    rows = list(map(split, x.tolist()))
    return _in_rows(strings(itertools.chain.from_iterable(rows)), lengths(rows))


def _in_rows(pieces: Array, counts: Array) -> Sparse:
    return positions_of(counts), pieces, np.array([len(counts), counts.max(initial=0)], np.int64)


@ow.kernel("StringSplit")
def split_at_bytes(x: Array, delimiter: Array, *, skip_empty: bool) -> Sparse:
    delimiters = scalar(delimiter, "delimiter")
    if not delimiters:
        require_rank(x, "input", 1)
        return _in_rows(_BYTES[np.frombuffer(b"".join(x.flat), np.uint8)], lengths(x.flat))
    first = delimiters[:1]
    to_first = bytes.maketrans(delimiters, first * len(delimiters))

    def split(text: bytes) -> list[bytes]:
        pieces = text.translate(to_first).split(first) if text else []
        return list(filter(None, pieces)) if skip_empty else pieces

    return _sparse(split, x)


@ow.kernel("StringSplitV2")
def split_at_separator(x: Array, sep: Array, *, maxsplit: int) -> Sparse:
    separator = scalar(sep, "sep")

    def split(text: bytes) -> list[bytes]:
        if maxsplit == 0:
            return [text]
        pieces = text.split(separator or None, maxsplit)
        # Unlike in Python, a rest follows the last allowed piece, even if it is empty.
        if not separator and len(pieces) == maxsplit:
            pieces.append(b"")
        return pieces

    return _sparse(split, x)


@ow.shape_function("StringSplit", "StringSplitV2")
def split_shape(x: Output, separator: Output) -> tuple[Shape, Shape, Shape]:
    require_rank(x, "input", 1)
    require_rank(separator, "the separator", 0)
    return (None, 2), (None,), (2,)
