"""Ops that measure, cut or recase each string."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence

import numpy as np

import opwright as ow
from opwright import Array, Shape
from opwright_kernels.strings import _unicode
from opwright_kernels.strings._arrays import each, strings
from opwright_kernels.support.checks import Shaped, require
from opwright_kernels.support.shapes import broadcast, like_first, merge

ow.not_differentiable("StringLength", "StringLower", "StringUpper", "StringStrip", "Substr")
ow.shape_function("StringLength", "StringLower", "StringUpper", "StringStrip")(like_first)

# These ops do not validate UTF-8: a character is a byte and the continuation bytes after it.
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_CHARACTER = re.compile(rb".[\x80-\xbf]*", re.DOTALL)


@ow.kernel("StringLength")
def length(x: Array, *, unit: str) -> Array:
    if unit == "BYTE":
        return each(len, x, np.int32)
    return each(lambda text: len(text.translate(None, _CONTINUATIONS)), x, np.int32)


@ow.kernel("StringStrip")
def strip(x: Array) -> Array:
    return each(bytes.strip, x)


def _recasing(
    ascii: Callable[[bytes], bytes], unicode: Callable[[str], str]
) -> Callable[..., Array]:
    def recased(text: bytes) -> bytes:
        text = text.partition(b"\0")[0]  # TensorFlow hands ICU a C string, which ends there.
        return ascii(text) if text.isascii() else unicode(text.decode("utf-8", "replace")).encode()

    def kernel(x: Array, *, encoding: str) -> Array:
        require(encoding in ("", "utf-8"), f'encoding must be "" or "utf-8", not "{encoding}"')
        return each(recased if encoding else ascii, x)

    return kernel


ow.kernel("StringLower")(_recasing(bytes.lower, _unicode.lower))
ow.kernel("StringUpper")(_recasing(bytes.upper, _unicode.upper))


def _start(units: Sequence[object], pos: int) -> int:
    if abs(pos) > len(units):
        raise ValueError(f"pos is {pos}, which is outside a string of length {len(units)}")
    return pos if pos >= 0 else pos + len(units)


def _cut_bytes(text: bytes, pos: int, count: int) -> bytes:
    start = _start(text, pos)
    return text[start : None if count < 0 else start + count]


def _cut_all_alike(x: Array, pos: int, count: int) -> Array:
    reaches_end = count < 0 or pos < 0 <= pos + count
    texts, part = x.ravel().tolist(), slice(pos, None if reaches_end else pos + count)
    pieces = list(map(operator.itemgetter(part), texts))
    if texts and (pos < 0 or not all(pieces)):  # Otherwise each string has shown that it has pos.
        _start(min(texts, key=len), pos)
    return strings(pieces).reshape(x.shape)


def _cut_characters(characters: list[bytes], pos: int, count: int) -> bytes:
    require(pos >= 0 or count >= 0, "pos and len must not both be negative to count characters")
    start = _start(characters, pos)
    return b"".join(characters[start : start + max(count, 0)])


@ow.kernel("Substr")
def substr(x: Array, pos: Array, count: Array, *, unit: str) -> Array:
    substr_shape(x, pos, count)
    if not pos.ndim and (unit == "BYTE" or (count >= 0 and all(map(bytes.isascii, x.flat)))):
        return _cut_all_alike(x, pos.item(), count.item())
    cut: Callable[..., bytes] = _cut_bytes
    if unit != "BYTE":  # A string that is cut many times is taken apart only once.
        x, cut = each(_CHARACTER.findall, x), _cut_characters
    arrays = np.broadcast_arrays(x, pos, count)
    return strings(map(cut, *(a.ravel().tolist() for a in arrays))).reshape(arrays[0].shape)


@ow.shape_function("Substr")
def substr_shape(x: Shaped, pos: Shaped, count: Shaped) -> Shape:
    return broadcast(x.shape, merge(pos.shape, count.shape, what="the shapes of pos and len"))
