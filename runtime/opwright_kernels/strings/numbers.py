"""Ops that write numbers as text and read them back."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array
from opwright_kernels.strings import _summaries
from opwright_kernels.strings._arrays import as_bytes, each, strings
from opwright_kernels.strings._text_numbers import parse_numbers
from opwright_kernels.support.checks import require
from opwright_kernels.support.shapes import like_first, scalar_output

ow.not_differentiable("AsString", "StringToNumber", "StringFormat")
ow.shape_function("AsString", "StringToNumber")(like_first)
ow.shape_function("StringFormat")(scalar_output)


def _float_writer(flag: str, width: str, conversion: str) -> Callable[[float], bytes]:
    finite = f"%{flag}{width}{conversion}".encode()
    padded = f"%{'-' * (flag == '-')}{width}b".encode()
    plus = flag.encode() if flag in "+ " else b""

    def write(value: float) -> bytes:
        if math.isfinite(value):
            return finite % value
        # Unlike Python, C pads these with spaces even under the flag 0, and shows a NaN's sign.
        return padded % (b"%b%f" % (b"-" if math.copysign(1, value) < 0 else plus, abs(value)))

    return write


@ow.kernel("AsString")
def as_string(
    x: Array,
    *,
    T: ow.DType[Any],
    precision: int,
    scientific: bool,
    shortest: bool,
    width: int,
    fill: str,
) -> Array:
    require(fill in ("", " ", "+", "-", "0", "#"), f'fill must be one of " +-0#", not "{fill}"')
    require(not (scientific and shortest), "scientific and shortest exclude each other")
    digits = str(width) if width > 0 else ""
    if T.kind in ("float", "complex"):
        places = f".{precision}" if precision >= 0 else ""
        write = _float_writer(fill, digits, places + ("e" if scientific else "fg"[shortest]))
        if T.kind == "complex":
            return each(lambda z: b"(%b,%b)" % (write(z.real), write(z.imag)), x)
        return each(write, x.astype(np.float64))
    if T.kind == "string":
        return each(f"%{'-' * (fill == '-')}{digits}b".encode().__mod__, x) if digits else x
    require(
        precision < 0 and not scientific and not shortest,
        f"precision, scientific and shortest are for floats, but input is {T}",
    )
    if T.kind == "bool":
        return each((b"false", b"true").__getitem__, x)
    if T.kind != "int":
        return each(lambda value: str(value).encode(), x)
    flag = "" if x.dtype.kind == "u" and fill in "+ " else fill
    listed = f"%{flag}{digits}d,".encode() * x.size % tuple(x.ravel().tolist())
    return strings(listed.split(b",")[:-1]).reshape(x.shape)


@ow.kernel("StringToNumber")
def to_number(x: Array, *, out_type: ow.DType[Any]) -> Array:
    return parse_numbers(x.ravel(), out_type.numpy).reshape(x.shape)


@ow.kernel("StringFormat")
def format_(inputs: list[Array], *, template: str, placeholder: str, summarize: int) -> bytes:
    text, mark = as_bytes(template), as_bytes(placeholder)
    first, *others = text.split(mark) if mark else [bytes([byte]) for byte in text] or [b""]
    require(
        len(others) == len(inputs),
        f'template holds "{placeholder}" {len(others)} times, but there are {len(inputs)} inputs',
    )
    shown = (_summaries.ends(x, summarize) + after for x, after in zip(inputs, others, strict=True))
    return b"".join([first, *shown])
