"""Ops between encoded strings and Unicode code points."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.ragged._splits import lengths_of, splits_of
from opwright_kernels.strings import _charsets as charsets
from opwright_kernels.strings._arrays import each, lengths, strings
from opwright_kernels.strings._scripts import script_of
from opwright_kernels.support.checks import Shaped, require, require_rank
from opwright_kernels.support.shapes import like_first, product, total, with_rank

ow.not_differentiable("UnicodeDecode", "UnicodeDecodeWithOffsets", "UnicodeEncode")
ow.not_differentiable("UnicodeTranscode", "UnicodeScript")
ow.shape_function("UnicodeTranscode", "UnicodeScript")(like_first)

_LAST = 0x10FFFF


def _repaired(
    points: Array, splits: Array, is_bad: Array, errors: str, replacement: int
) -> tuple[Array, Array, Array]:
    """Applies the policy for errors: the new code points, their splits, and which were kept."""
    require(0 <= replacement <= _LAST, f"replacement_char is {replacement}, not a code point")
    is_kept = ~is_bad if errors == "ignore" else np.ones_like(is_bad)
    return np.where(is_bad, replacement, points)[is_kept], splits_of(is_kept)[splits], is_kept


def _decoded(x: Array, encoding: str, is_strict: bool) -> tuple[Array, Array]:
    """Returns all code points, with marks for what is malformed, and the splits between the
    strings.
    """
    codec = charsets.codec_of(encoding)
    texts = [charsets.decode(data, codec) for data in x.ravel().tolist()]
    points, splits = charsets.code_points("".join(texts)), splits_of(lengths(texts))
    if is_strict:
        _refuse(charsets.is_surrogate(points), splits, f"is not valid {encoding}")
    return points, splits


def _refuse(is_bad: Array, splits: Array, problem: str) -> None:
    if is_bad.any():
        index = np.searchsorted(splits, is_bad.argmax(), "right") - 1
        raise ValueError(f'string {index} {problem}, and errors is "strict"')


def _is_bad(points: Array, replace_control_characters: bool) -> Array:
    return charsets.is_surrogate(points) | (points < (0x20 if replace_control_characters else 0))


def _encoded(points: Array, splits: Array, encoding: str) -> Array:
    if encoding == "UTF-8":  # It cannot hold a replacement_char that is a surrogate.
        points = np.where(charsets.is_surrogate(points), 0xFFFD, points)
    data = points.astype("<i4").tobytes()
    rows = (data[4 * start : 4 * stop] for start, stop in itertools.pairwise(splits.tolist()))
    texts = (row.decode("utf-32-le", "surrogatepass") for row in rows)
    return strings(text.encode(encoding, "surrogatepass") for text in texts)


def _decoding(with_offsets: bool) -> Callable[..., tuple[Array, ...]]:
    def kernel(
        x: Array,
        *,
        input_encoding: str,
        errors: str,
        replacement_char: int,
        replace_control_characters: bool,
        Tsplits: ow.DType[Any],
    ) -> tuple[Array, ...]:
        points, splits = _decoded(x, input_encoding, errors == "strict")
        is_bad = _is_bad(points, replace_control_characters)
        values, row_splits, is_kept = _repaired(points, splits, is_bad, errors, replacement_char)
        if not with_offsets:
            return row_splits.astype(Tsplits), values
        codec = charsets.codec_of(input_encoding)
        starts = charsets.starts(points, splits, x.ravel().tolist(), codec)
        return row_splits.astype(Tsplits), values, starts[is_kept]

    return kernel


ow.kernel("UnicodeDecode")(_decoding(with_offsets=False))
ow.kernel("UnicodeDecodeWithOffsets")(_decoding(with_offsets=True))


@ow.shape_function("UnicodeDecode")
def decode_shape(x: Output) -> tuple[Shape, Shape]:
    return (total([product(x.shape), 1]),), (None,)


@ow.shape_function("UnicodeDecodeWithOffsets")
def decode_with_offsets_shape(x: Output) -> tuple[Shape, Shape, Shape]:
    return *decode_shape(x), (None,)


@ow.kernel("UnicodeEncode")
def encode(
    points: Array, splits: Array, *, errors: str, output_encoding: str, replacement_char: int
) -> Array:
    encode_shape(points, splits)
    lengths_of(splits, len(points), "input_splits")
    is_bad = charsets.is_surrogate(points) | (points < 0) | (points > _LAST)
    if errors == "strict":
        _refuse(is_bad, splits, "has a value that is a surrogate or no code point")
    points, splits, _ = _repaired(points, splits, is_bad, errors, replacement_char)
    return _encoded(points, splits, output_encoding)


@ow.shape_function("UnicodeEncode")
def encode_shape(points: Shaped, splits: Shaped) -> Shape:
    require_rank(points, "input_values", 1)
    (count,) = with_rank(splits, "input_splits", 1)
    require(count != 0, "input_splits must not be empty")
    return (total([count, -1]),)


@ow.kernel("UnicodeTranscode")
def transcode(
    x: Array,
    *,
    input_encoding: str,
    output_encoding: str,
    errors: str,
    replacement_char: int,
    replace_control_characters: bool,
) -> Array:
    points, splits = _decoded(x, input_encoding, errors == "strict")
    is_bad = _is_bad(points, replace_control_characters)
    if errors == "strict":  # UnicodeDecode replaces these even then.
        _refuse(is_bad, splits, "has a control character")
    points, splits, _ = _repaired(points, splits, is_bad, errors, replacement_char)
    return _encoded(points, splits, output_encoding).reshape(x.shape)


@ow.kernel("UnicodeScript")
def script(x: Array) -> Array:
    distinct, inverse = np.unique(x.ravel(), return_inverse=True)
    return each(script_of, distinct, np.int32)[inverse].reshape(x.shape)
