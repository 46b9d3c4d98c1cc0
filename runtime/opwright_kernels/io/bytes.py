"""Ops that decode and encode strings of bytes."""

from __future__ import annotations

import base64
import re
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.strings._arrays import each
from opwright_kernels.support.checks import require, require_rank, scalar
from opwright_kernels.support.shapes import joined, like_first

ow.not_differentiable("DecodeRaw", "DecodePaddedRaw")
ow.not_differentiable("EncodeBase64", "DecodeBase64", "DecodeCompressed")
ow.shape_function("EncodeBase64", "DecodeBase64", "DecodeCompressed")(like_first)

_BASE64 = re.compile(rb"(?:[\w-]{4})*+(?:[\w-]{2}(?:==)?|[\w-]{3}=?)?")
_WINDOW_BITS = {"ZLIB": zlib.MAX_WBITS, "GZIP": zlib.MAX_WBITS + 16}
_MAX_INFLATED = 2**30
_BLOCK = 2**14  # It inflates to at most about a thousand times as much.


@ow.kernel("EncodeBase64")
def encode_base64(x: Array, *, pad: bool) -> Array:
    return each(lambda data: base64.urlsafe_b64encode(data).rstrip(b"" if pad else b"="), x)


@ow.kernel("DecodeBase64")
def decode_base64(x: Array) -> Array:
    def decode(text: bytes) -> bytes:
        if not _BASE64.fullmatch(text):
            raise ValueError(f"{text[:40]!r} is not base64 of the alphabet with - and _")
        return base64.urlsafe_b64decode(text + b"=" * (-len(text) % 4))

    return each(decode, x)


def _numbers(x: Array, length: int, dtype: ow.DType[Any], little_endian: bool) -> Array:
    """Decodes strings of one length as numbers."""
    size = dtype.numpy.itemsize
    require(length % size == 0, f"{length} bytes are no whole number of {dtype} values")
    part = size // 2 if dtype.kind == "complex" else size
    bits = np.frombuffer(b"".join(x.ravel().tolist()), f"{'<' if little_endian else '>'}u{part}")
    values = (
        bits != 0 if dtype.kind == "bool" else bits.astype(f"u{part}", copy=False).view(dtype.numpy)
    )
    return values.reshape(*x.shape, length // size)


@ow.kernel("DecodeRaw")
def decode_raw(x: Array, *, out_type: ow.DType[Any], little_endian: bool) -> Array:
    length, *others = sorted(set(map(len, x.flat))) or [0]
    if others:
        raise ValueError(f"bytes must have one length, but has both {length} and {others[0]}")
    return _numbers(x, length, out_type, little_endian)


@ow.shape_function("DecodeRaw")
def decode_raw_shape(x: Output) -> Shape:
    return joined(x.shape, [None])


@ow.kernel("DecodePaddedRaw")
def decode_padded_raw(
    x: Array, fixed_length: Array, *, out_type: ow.DType[Any], little_endian: bool
) -> Array:
    length = _fixed_length(fixed_length)
    padded = each(lambda data: data[:length].ljust(length, b"\0"), x)
    return _numbers(padded, length, out_type, little_endian)


def _fixed_length(x: Array) -> int:
    length: int = scalar(x, "fixed_length")
    require(length > 0, f"fixed_length must be positive, but is {length}")
    return length


@ow.shape_function("DecodePaddedRaw")
def decode_padded_raw_shape(x: Output, fixed_length: Output, *, out_type: ow.DType[Any]) -> Shape:
    require_rank(fixed_length, "fixed_length", 0)
    known = ow.static_value(fixed_length)
    count = None if known is None else _fixed_length(known) // out_type.numpy.itemsize
    return joined(x.shape, [count])


@ow.kernel("DecodeCompressed")
def decode_compressed(x: Array, *, compression_type: str) -> Array:
    if not compression_type:
        return x
    if compression_type == "ZSTD":
        raise NotImplementedError("ZSTD is not supported; compress with ZLIB or GZIP")
    require(
        compression_type in _WINDOW_BITS,
        f'compression_type must be "", "ZLIB" or "GZIP", not "{compression_type}"',
    )
    room = _MAX_INFLATED

    def inflate(data: bytes) -> bytes:
        nonlocal room
        pieces = []
        for piece in _inflated(data, compression_type):
            if (room := room - len(piece)) < 0:
                raise ow.ResourceExhaustedError(f"bytes inflates to over {_MAX_INFLATED} bytes")
            pieces.append(piece)
        return b"".join(pieces)

    try:
        return each(inflate, x)
    except zlib.error as error:
        raise ow.DataLossError(f"bytes is not {compression_type} data: {error}") from None


def _inflated(data: bytes, compression_type: str) -> Iterator[bytes]:
    """Yields decompressed data a little at a time. As in TensorFlow, a cut file gives a part."""
    stream = zlib.decompressobj(_WINDOW_BITS[compression_type])
    for start in range(0, len(data), _BLOCK):
        block = data[start : start + _BLOCK]
        while block:
            if stream.eof and compression_type == "ZLIB":
                return
            if stream.eof:  # A gzip file may have several members.
                stream = zlib.decompressobj(_WINDOW_BITS[compression_type])
            yield stream.decompress(block)
            block = stream.unused_data
