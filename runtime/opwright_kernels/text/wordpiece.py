"""WordPiece, with its vocabulary in a lookup table."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array
from opwright_kernels.state.table import filled
from opwright_kernels.strings._arrays import as_bytes
from opwright_kernels.support.checks import require
from opwright_kernels.text._tokens import Token, as_text, columns, vectors

ow.not_differentiable("WordpieceTokenizeWithOffsets")
ow.shape_function("WordpieceTokenizeWithOffsets")(vectors(4))


@ow.kernel("WordpieceTokenizeWithOffsets")
def wordpiece(
    words: Array, handle: Array, *, output_row_partition_type: str, **attrs: Any
) -> tuple[Array, ...]:
    table = filled(handle)
    is_vocabulary = (table.key_dtype.name, table.value_dtype.name) == ("string", "int64")
    require(is_vocabulary, "vocab_lookup_table must map string to int64")
    cut = functools.cache(functools.partial(_pieces, table.entries, attrs))
    splits, pieces, starts, ends = columns(list(map(cut, words.flat)), object, np.int64, np.int64)
    rows = splits if output_row_partition_type == "row_splits" else np.diff(splits)
    return pieces, rows, starts, ends


def _pieces(vocabulary: Mapping[bytes, int], attrs: Mapping[str, Any], word: bytes) -> list[Token]:
    def unknown(text: bytes) -> bytes:
        return as_bytes(attrs["unknown_token"]) if attrs["use_unknown_token"] else text

    if len(word) > attrs["max_bytes_per_word"]:
        return [(unknown(word), 0, len(unknown(word)))]  # Not where the word ends, oddly.
    edges = [0, *itertools.accumulate(len(as_bytes(character)) for character in as_text(word))]
    reach = max(attrs["max_chars_per_token"], 0) or len(edges)
    pieces, first, prefix = [], 0, b""
    while (start := edges[first]) < len(word):
        for last in range(min(first + reach, len(edges) - 1), first, -1):
            if vocabulary.get(piece := prefix + word[start : edges[last]], -1) != -1:
                break
        else:
            if not attrs["split_unknown_characters"]:
                return [(unknown(word), 0, len(word))]
            piece = prefix + unknown(word[start : edges[last]])
        pieces.append((piece, start, edges[last]))
        first, prefix = last, as_bytes(attrs["suffix_indicator"])
    return pieces
