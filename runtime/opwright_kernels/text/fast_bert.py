"""The ops of tensorflow-text's FastBertTokenizer, whose settings come as stored tables."""

from __future__ import annotations

import functools
from collections.abc import Callable
from enum import IntEnum

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.ragged._splits import splits_of
from opwright_kernels.strings._arrays import as_bytes, lengths, strings
from opwright_kernels.support.checks import require, require_indices
from opwright_kernels.text._stored import FlatBuffer, longest_key, reading
from opwright_kernels.text._tokens import as_text, columns, cut_into_rows, splitter, vectors

Piece = tuple[bytes, int, int, int]  # Its text, id, start and end.

# BERT's punctuation, which has ASCII's symbols too, and the Chinese characters: each is a word.
_MARK = (
    rb"[\p{P}!-/:-@\[-`{-~\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}"
    rb"\x{20000}-\x{2A6DF}\x{2A700}-\x{2CEAF}\x{2F800}-\x{2FA1F}]"
)
_SPACES = rb"[\t-\r\x{85}\p{Z}]+"
_IS_REPLACED = 1 << 30

ow.not_differentiable(
    "FastBertNormalize", "FastWordpieceTokenizeWithOffsets", "TFText>FastWordpieceDetokenize"
)
ow.shape_function("FastWordpieceTokenizeWithOffsets")(vectors(5))


class _Normalizer(IntEnum):
    """Numbers the fields of FastBertNormalizerModel."""

    TRIE = 1
    VALUE_OF_NUL = 2
    REPLACEMENTS = 3


class _Wordpiece(IntEnum):
    """Numbers the fields of FastWordpieceTokenizerConfig."""

    TRIE = 0
    SUFFIX_ROOT = 3
    MAX_BYTES = 4
    SUFFIX_INDICATOR = 5
    UNKNOWN = 6
    UNKNOWN_ID = 7
    SPLITS_WORDS = 10
    CAN_JOIN = 11
    PIECES = 12
    IS_SUFFIX = 13


def _replacer(model: FlatBuffer) -> Callable[[str], bytes]:
    trie, pool = model.vector(_Normalizer.TRIE, 4).cast("I"), model.vector(_Normalizer.REPLACEMENTS)

    @functools.cache
    def replaced(character: str) -> bytes:
        old = as_bytes(character)
        is_nul = old == b"\0"
        value = model.number(_Normalizer.VALUE_OF_NUL) if is_nul else longest_key(trie, 0, old)[1]
        start, size = divmod(value & ~_IS_REPLACED, 64)
        return bytes(pool[start : start + size]) if value & _IS_REPLACED else old

    return replaced


def _sources(text: str, replaced: Callable[[str], bytes]) -> list[int]:
    """Returns, for each byte of the new text and for its end, the place in the old text."""
    places: list[int] = []
    start = 0
    for old, new in zip(map(as_bytes, text), map(replaced, text), strict=True):
        places += range(start, start + len(old)) if new == old else [start] * len(new)
        start += len(old)
    return [*places, start]


@ow.kernel("FastBertNormalize")
def normalize(x: Array, stored: Array, *, get_offsets: bool) -> tuple[Array, ...]:
    texts = list(map(as_text, x.flat))
    with reading(stored, "fast_bert_normalizer_model") as model:
        replaced = _replacer(model)
        result = strings(b"".join(map(replaced, text)) for text in texts).reshape(x.shape)
    rows = [_sources(text, replaced) for text in texts] if get_offsets else []
    offsets = np.array([place for row in rows for place in row], np.int64)
    return result, offsets, splits_of(lengths(rows)) if get_offsets else offsets


@ow.shape_function("FastBertNormalize")
def normalize_shapes(x: Output, _: Output) -> tuple[Shape, ...]:
    return x.shape, (None,), (None,)


def _cutter(model: FlatBuffer) -> Callable[[bytes], list[Piece]]:
    trie, suffix_root = model.vector(_Wordpiece.TRIE, 4).cast("I"), model.number(
        _Wordpiece.SUFFIX_ROOT
    )
    indicator = bytes(model.vector(_Wordpiece.SUFFIX_INDICATOR))
    unknown = bytes(model.vector(_Wordpiece.UNKNOWN))
    unknown_id, most = model.number(_Wordpiece.UNKNOWN_ID), model.number(_Wordpiece.MAX_BYTES)

    @functools.cache
    def cut(word: bytes) -> list[Piece]:
        pieces, start = [], 0
        while start < len(word):
            end, value = longest_key(trie, suffix_root if start else 0, word, start)
            if end == start or len(word) > most:
                return [(unknown, unknown_id, 0, len(word))]
            number = value >> 8 & 0x3FFFFF
            text = unknown if number == unknown_id else word[start:end]
            pieces.append((indicator + text if start else text, number, start, end))
            start = end
        return pieces

    return cut


@ow.kernel("FastWordpieceTokenizeWithOffsets")
def tokenize(x: Array, stored: Array) -> tuple[Array, ...]:
    split = splitter(_SPACES + b"|" + _MARK, _MARK)
    with reading(stored, "wp_model") as model:
        cut, splits_words = _cutter(model), model.flag(_Wordpiece.SPLITS_WORDS)
        rows = [
            [
                (piece, number, offset + start, offset + end)
                for word, offset, _ in (split(text) if splits_words else [(text, 0, 0)])
                for piece, number, start, end in cut(word)
            ]
            for text in x.flat
        ]
    splits, pieces, ids, starts, ends = columns(rows, object, np.int64, np.int64, np.int64)
    return pieces, ids, splits, starts, ends


@ow.kernel("TFText>FastWordpieceDetokenize")
def detokenize(ids: Array, splits: Array, stored: Array) -> Array:
    with reading(stored, "wp_model") as model:
        require(model.flag(_Wordpiece.CAN_JOIN), "wp_model was made without support_detokenization")
        is_suffix = model.vector(_Wordpiece.IS_SUFFIX)
        indicator = bytes(model.vector(_Wordpiece.SUFFIX_INDICATOR))
        require_indices(ids, len(is_suffix), "input_values")

        def piece(position: int, number: int) -> bytes:
            later, first = (b"", indicator) if is_suffix[number] else (b" ", b"")
            return (later if position else first) + model.item(_Wordpiece.PIECES, number)

        rows = cut_into_rows(ids, splits, "input_row_splits")
        return strings(b"".join(map(piece, range(len(row)), row)) for row in rows)


@ow.shape_function("TFText>FastWordpieceDetokenize")
def detokenize_shape(*_: Output) -> Shape:
    return (None,)
