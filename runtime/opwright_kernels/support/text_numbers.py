"""Numbers as TensorFlow reads them from text."""

import contextlib
import math
import re
from decimal import Decimal
from typing import Any

import numpy as np

_NAN_WITH_PAYLOAD = re.compile(rb"\s*[+-]?nan\(\w*\)\s*", re.IGNORECASE)


def parse_number(text: bytes, dtype: np.dtype[Any]) -> Any:
    """Reads a decimal integer that fits the dtype, or a float, which may also be hexadecimal."""
    if b"_" not in text:  # Python would take it for a separator of digits.
        with contextlib.suppress(ValueError, OverflowError):
            if dtype.kind == "f":
                return dtype.type(_parse_float(text, dtype))
            if dtype.kind != "u" or b"-" not in text:
                return dtype.type(int(text))
    raise ValueError(f"{text[:40]!r} is not a valid {dtype}")


def _parse_float(text: bytes, dtype: np.dtype[Any]) -> float:
    if _NAN_WITH_PAYLOAD.fullmatch(text):
        return math.nan
    if b"x" in text.lower():
        try:
            return float.fromhex(text.decode())
        except OverflowError:
            return -math.inf if text.lstrip().startswith(b"-") else math.inf
    value = float(text)
    if dtype == np.float32 and math.frexp(value)[0] * 2**25 % 2 == 1:
        # Rounding has put it halfway between two float32s, so the digits must break the tie.
        side = int(Decimal(text.decode()).compare(Decimal.from_float(value)))
        return value + side * math.ulp(value)
    return value
