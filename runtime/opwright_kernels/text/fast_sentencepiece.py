"""tensorflow-text's own unigram tokenizer, which differs a little from SentencePiece's."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array
from opwright_kernels.ragged._splits import splits_of
from opwright_kernels.strings._arrays import lengths, strings
from opwright_kernels.support.checks import require, require_indices, scalar
from opwright_kernels.text._stored import FlatBuffer, keys_at, longest_key, reading
from opwright_kernels.text._tokens import cut_into_rows, vectors

_SPACE = rb"[ \t\r\n]"

ow.not_differentiable("TFText>FastSentencepieceTokenize", "TFText>FastSentencepieceDetokenize")
ow.shape_function("TFText>FastSentencepieceTokenize")(vectors(2))
ow.shape_function("TFText>FastSentencepieceDetokenize")(lambda *_: (None,))


class _Encoder(IntEnum):
    """Numbers the fields of EncoderConfig."""

    START_ID = 1
    END_ID = 2
    UNKNOWN_ID = 3
    UNKNOWN_SCORE = 4
    FIRST_ID = 5
    PIECES = 6
    SCORES = 7
    JOINS_SPACES = 8
    ADDS_SPACE = 9
    ESCAPES_SPACES = 10
    REPLACED = 11
    REPLACEMENTS = 12


class _Decoder(IntEnum):
    """Numbers the fields of DecoderConfig."""

    FIRST_ID = 1
    PIECES = 2
    DROPS_SPACE = 5


def _trie(model: FlatBuffer, field: int) -> memoryview:
    table = model.table(field)
    return (table.vector(0, 4) if table else memoryview(b"")).cast("I")


def _replaced(text: bytes, trie: memoryview, pool: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(text):
        end, at = longest_key(trie, 0, text, start)
        yield pool[at : pool.index(0, at)] if start < end else text[start : start + 1]
        start = max(end, start + 1)


def _normalized(model: FlatBuffer, pool: bytes, text: bytes) -> bytes:
    if text and model.flag(_Encoder.ADDS_SPACE):
        text = b" " + text
    if trie := _trie(model, _Encoder.REPLACED):
        text = b"".join(_replaced(text, trie, pool))
    if model.flag(_Encoder.JOINS_SPACES):
        text = re.sub(_SPACE + b"{2,}", b" ", text).rstrip(b" \t\r\n")
    return re.sub(_SPACE, "▁".encode(), text) if model.flag(_Encoder.ESCAPES_SPACES) else text


def _likeliest(model: FlatBuffer, text: bytes) -> Iterator[int]:
    """Returns the ids from the last to the first, by Viterbi's search.

    Unknown bytes in a row are one.
    """
    trie, first_id = _trie(model, _Encoder.PIECES), model.number(_Encoder.FIRST_ID)
    scores = np.frombuffer(model.vector(_Encoder.SCORES, 4), "<f4")
    unknown, penalty = model.number(_Encoder.UNKNOWN_ID, -1), model.real(_Encoder.UNKNOWN_SCORE)
    # For each place that is reached: the best score, and its last piece's code and start.
    best = {0: (np.float32(0), -1, 0)}
    for start in filter(best.__contains__, range(len(text))):
        score, last, last_start = best[start]
        steps = [(end, scores[code], code, start) for end, code in keys_at(trie, 0, text, start)]
        if unknown >= 0:
            steps.insert(0, (start + 1, penalty, unknown, last_start if last == unknown else start))
        for end, gain, code, origin in steps:
            if end not in best or best[end][0] < score + gain:
                best[end] = score + gain, code, origin
    place = len(text)
    while place and place in best:
        _, code, place = best[place]
        yield code if code == unknown else code + first_id


@ow.kernel("TFText>FastSentencepieceTokenize")
def tokenize(
    stored: Array, x: Array, *options: Array, out_type: ow.DType[Any], Tsplits: ow.DType[Any]
) -> tuple[Array, Array]:
    require(out_type == "int32", f"out_type must be int32, not {out_type}")
    add_bos, add_eos, reverse = map(scalar, options[2:], ("add_bos", "add_eos", "reverse"))
    with reading(stored, "sp_model") as model:
        first, last = [model.number(_Encoder.START_ID)], [model.number(_Encoder.END_ID)]
        pool = bytes(model.vector(_Encoder.REPLACEMENTS))
        found = (_likeliest(model, _normalized(model, pool, text)) for text in x.flat)
        rows = [[*last * add_eos, *ids, *first * add_bos][:: 1 if reverse else -1] for ids in found]
    ids = np.fromiter(itertools.chain.from_iterable(rows), np.int32)
    return ids, splits_of(lengths(rows), Tsplits.numpy)


@ow.kernel("TFText>FastSentencepieceDetokenize")
def detokenize(stored: Array, ids: Array, splits: Array) -> Array:
    with reading(stored, "sp_model") as model:
        codes, count = ids - model.number(_Decoder.FIRST_ID), len(model.vector(_Decoder.PIECES))
        require_indices(codes, count, "input_values, counted from the first piece,")
        space = b" " * model.flag(_Decoder.DROPS_SPACE)

        def joined(row: list[int]) -> bytes:
            pieces = [model.item(_Decoder.PIECES, code) for code in row] or [b""]
            return b"".join([pieces[0].removeprefix(space), *pieces[1:]])

        return strings(map(joined, cut_into_rows(codes, splits, "input_splits")))
