"""Ops that split text into words, and tell where each is from."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

import numpy as np

import opwright as ow
from opwright import Array
from opwright_kernels.ragged._splits import lengths_of, positions_of
from opwright_kernels.strings._arrays import as_bytes
from opwright_kernels.strings.unicode import script
from opwright_kernels.support.checks import scalar
from opwright_kernels.text._tokens import Token, columns, splitter, vectors

_OPS = "RegexSplitWithOffsets", "TFText>WhitespaceTokenizeWithOffsetsV2"
_ON_CODE_POINTS = "WhitespaceTokenizeWithOffsets", "UnicodeScriptTokenizeWithOffsets"
_WHITE_SPACE = [*range(9, 14), 0x20, 0x85, 0xA0, 0x1680, *range(0x2000, 0x200B)]
_WHITE_SPACE += [0x2028, 0x2029, 0x202F, 0x205F, 0x3000]

ow.not_differentiable(*_OPS, *_ON_CODE_POINTS)
ow.shape_function(*_ON_CODE_POINTS)(vectors(5))
ow.shape_function(*_OPS)(vectors(4))


@ow.kernel("RegexSplitWithOffsets")
def regex_split(x: Array, separator: Array, kept: Array) -> tuple[Array, ...]:
    patterns = scalar(separator, "delim_regex_pattern"), scalar(kept, "keep_delim_regex_pattern")
    split = splitter(*patterns)
    splits, *fields = columns([list(split(text)) for text in x.flat], object, np.int64, np.int64)
    return *fields, splits


@functools.lru_cache(4)
def _spaces(config: bytes) -> re.Pattern[bytes]:
    codes = np.flatnonzero(np.unpackbits(np.frombuffer(config, np.uint8), bitorder="little"))
    return re.compile(b"|".join(re.escape(as_bytes(chr(code))) for code in codes) or b"(?!)")


def _words(spaces: re.Pattern[bytes], text: bytes) -> Iterator[Token]:
    start = 0
    for space in spaces.finditer(text):
        if start < space.start():
            end = space.end() - 1  # tensorflow-text takes every space for one byte here.
            yield text[start:end], start, end
        start = space.end()
    if start < len(text):
        yield text[start:], start, len(text)


@ow.kernel("TFText>WhitespaceTokenizeWithOffsetsV2")
def whitespace_split(x: Array, config: Array) -> tuple[Array, ...]:
    spaces = _spaces(scalar(config, "input_config"))
    rows = [list(_words(spaces, text)) for text in x.flat]
    splits, words, starts, ends = columns(rows, object, np.int32, np.int32)
    return words, splits, starts, ends


def _runs(codes: Array, splits: Array, kinds: Array, is_kept: Array) -> tuple[Array, ...]:
    """Makes a token of what is kept of each run of code points of one kind."""
    rows, places = positions_of(lengths_of(splits, codes.size, "input_splits")).T
    runs = ((places == 0) | (np.diff(kinds, prepend=0) != 0)).cumsum()[is_kept]
    edges = np.flatnonzero(np.diff(runs, prepend=-1, append=-2))
    rows, places = rows[is_kept], places[is_kept]
    outer = np.searchsorted(rows[edges[:-1]], np.arange(len(splits)))
    starts, ends = places[edges[:-1]], places[edges[1:] - 1] + 1
    return codes[is_kept], edges.astype(splits.dtype), starts, ends, outer.astype(splits.dtype)


@ow.kernel("WhitespaceTokenizeWithOffsets")
def split_code_points(codes: Array, splits: Array) -> tuple[Array, ...]:
    is_space = np.isin(codes.ravel(), _WHITE_SPACE)
    return _runs(codes.ravel(), splits, is_space, ~is_space)


@ow.kernel("UnicodeScriptTokenizeWithOffsets")
def split_scripts(codes: Array, splits: Array, *, keep_whitespace: bool) -> tuple[Array, ...]:
    is_space = np.isin(codes.ravel(), _WHITE_SPACE)
    kinds = script(codes.ravel()) * 2 + (is_space & keep_whitespace)
    return _runs(codes.ravel(), splits, kinds, ~is_space | keep_whitespace)
