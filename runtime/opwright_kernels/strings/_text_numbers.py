"""Numbers as TensorFlow reads them from text."""

import contextlib
import math
import re
from decimal import Decimal
from typing import Any

import numpy as np

from opwright import Array

_NAN_WITH_PAYLOAD = re.compile(rb"\s*[+-]?nan\(\w*\)\s*", re.IGNORECASE)


class NotANumberError(ValueError):
    def __init__(self, text: bytes, dtype: np.dtype[Any]) -> None:
        super().__init__(text, dtype)
        self.text, self.dtype = text, dtype

    def __str__(self) -> str:
        return f"{self.text[:40]!r} is not a valid {self.dtype}"


def parse_numbers(x: Array, dtype: np.dtype[Any]) -> Array:
    """Parses each text of a vector, in one sweep where Python reads them as TensorFlow does."""
    texts = x.tolist()
    characters = b"".join(texts)
    if b"_" not in characters and (dtype.kind != "u" or b"-" not in characters):
        with contextlib.suppress(ValueError, OverflowError):
            if dtype.kind != "f":
                return np.fromiter(map(int, texts), dtype, len(texts))
            values = np.fromiter(map(float, texts), np.float64, len(texts))
            for tie in np.flatnonzero(_is_between_float32s(values)):
                values[tie] = _parse_float(texts[tie], dtype)
            return values.astype(dtype)
    return np.array([parse_number(text, dtype) for text in texts], dtype)


def _is_between_float32s(x: Any) -> Any:
    """Tells whether a float64 lies exactly halfway between two float32s."""
    return np.asarray(x).view(np.int64) & (2**29 - 1) == 2**28


def parse_number(text: bytes, dtype: np.dtype[Any]) -> Any:
    """Reads a decimal integer that fits the dtype, or a float, which may also be hexadecimal."""
    if b"_" not in text:  # Python would take it for a separator of digits.
        with contextlib.suppress(ValueError, OverflowError):
            if dtype.kind == "f":
                return dtype.type(_parse_float(text, dtype))
            if dtype.kind != "u" or b"-" not in text:
                return dtype.type(int(text))
    raise NotANumberError(text, dtype)


def _parse_float(text: bytes, dtype: np.dtype[Any]) -> float:
    if _NAN_WITH_PAYLOAD.fullmatch(text):
        return math.nan
    if b"x" in text.lower():
        try:
            return float.fromhex(text.decode())
        except OverflowError:
            return -math.inf if text.lstrip().startswith(b"-") else math.inf
    value = float(text)
    if dtype == np.float32 and _is_between_float32s(value):
        # Rounding has put it halfway between two float32s, so the digits must break the tie.
        side = int(Decimal(text.decode()).compare(Decimal.from_float(value)))
        return value + side * math.ulp(value)
    return value
