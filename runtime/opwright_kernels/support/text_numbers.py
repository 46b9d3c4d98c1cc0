"""Numbers as TensorFlow reads them from text."""

import contextlib
from typing import Any

import numpy as np


def parse_number(text: bytes, dtype: np.dtype[Any]) -> Any:
    """Reads a decimal integer that fits the dtype, or a float, which may also be hexadecimal."""
    if b"_" not in text:  # Python would take it for a separator of digits.
        with contextlib.suppress(ValueError, OverflowError):
            if dtype.kind != "f":
                return dtype.type(int(text))
            return dtype.type(float.fromhex(text.decode()) if b"x" in text.lower() else float(text))
    raise ValueError(f"{text[:40]!r} is not a valid {dtype}")
