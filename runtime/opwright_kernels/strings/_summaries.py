"""Tensors as text, in the layouts of TensorFlow's format and print ops."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from opwright import Array

_SPECIAL = re.compile(rb"""[\x00-\x1f\x7f"'\\]""")
_ESCAPES = {b"\n": b"n", b"\r": b"r", b"\t": b"t", b'"': b'"', b"'": b"'", b"\\": b"\\"}


def _escaped(text: bytes) -> bytes:
    return _SPECIAL.sub(lambda found: b"\\" + _ESCAPES.get(found[0], b"%03o" % found[0][0]), text)


def _float(item: Any) -> bytes:
    """Writes a float with a few digits if they give it back, and else with as many as any needs."""
    value = float(item)
    if math.isnan(value):
        return b"-nan" if math.copysign(1, value) < 0 else b"nan"
    kind, few, enough = (np.float64, 15, 17) if item.itemsize == 8 else (np.float32, 6, 9)
    short = b"%.*g" % (few, value)
    return short if float(kind(short)) == value else b"%.*g" % (enough, value)


def _element(item: Any, quote: bytes) -> bytes:
    if isinstance(item, bytes):
        return quote + _escaped(item) + quote
    return b"%d" % int(item) if item.dtype.kind in "biu" else _float(item)


def _is_printable(x: Array) -> bool:
    is_opaque = x.dtype.hasobject and x.size and not isinstance(x.flat[0], bytes)
    return x.dtype.kind != "c" and not is_opaque


def _unprintable(x: Array, count: int) -> bytes:
    return b" ".join([b"?"] * min(count, x.size)) + b"..." * (count < x.size)


def ends(x: Array, count: int) -> bytes:
    """Returns the first and last `count` entries of each axis, or all if that is negative, in
    brackets.
    """
    count = x.size if count < 0 else min(count, x.size)
    if not count and x.dtype == bool:  # TensorFlow leaves out even the brackets.
        return b""
    if not _is_printable(x) or not (x.ndim or count):
        return (b"[%b]" if x.ndim else b"%b") % _unprintable(x, count)

    def block(part: Any, depth: int) -> bytes:
        if depth == x.ndim:
            return _element(part, b'"')
        entries = [block(entry, depth + 1) for entry in part[:count]] or [b""]
        entries += [b"..."] * (len(part) > 2 * count)
        entries += [block(entry, depth + 1) for entry in part[max(count, len(part) - count) :]]
        inner = x.ndim - depth - 1
        return b"[%b]" % (b"\n" * inner + b" " * (depth + 1) if inner else b" ").join(entries)

    return block(x[()], 0)


def start(x: Array, count: int) -> bytes:
    """Returns the first `count` elements, or all if that is negative, with brackets around inner
    axes.
    """
    count = x.size if count < 0 else min(count, x.size)
    if not _is_printable(x):
        return _unprintable(x, count)

    def pieces(part: Array, left: int, is_inner: bool) -> Iterator[bytes]:
        if part.ndim == 1:
            yield b" ".join([_element(item, b"") for item in part[:left]])
            yield b"..." * (is_inner and left < len(part))
            return
        for row, rest in zip(part, range(left, 0, -part[0].size), strict=False):
            yield from (b"[", *pieces(row, rest, True), b"]")

    shown = b"".join(pieces(np.atleast_1d(x), count, False)) if count else b""
    return shown + b"..." * (count < x.size)
