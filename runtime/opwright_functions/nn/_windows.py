"""Turns the short forms of strides, window sizes and padding into the attrs of the ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from opwright_functions._arguments import require

Sizes: TypeAlias = int | Sequence[int]
Padding: TypeAlias = Literal["SAME", "VALID"]
AnyPadding: TypeAlias = Padding | Sequence[Sequence[int]]


def per_axis(sizes: Sizes | None, data_format: str, function: str, argument: str) -> list[int]:
    """Gives a size for each axis from one for all spatial axes, or from one for each of those."""
    listed: list[int] = np.ravel(1 if sizes is None else sizes).tolist()
    spatial = len(data_format) - 2
    if len(listed) == spatial + 2:
        return listed
    require(
        len(listed) in (1, spatial),
        function,
        f"{argument} must have 1, {spatial} or {spatial + 2} numbers, but is {sizes}",
    )
    listed *= spatial // len(listed)
    return [1, 1, *listed] if data_format[1] == "C" else [1, *listed, 1]


def padding_attrs(padding: AnyPadding) -> dict[str, Any]:
    if isinstance(padding, str | bytes):
        return {"padding": padding}
    return {"padding": "EXPLICIT", "explicit_paddings": np.ravel(padding).tolist()}


def checked_format(data_format: str | bytes | None, function: str, *allowed: str) -> Any:
    """Returns the data format. None stands for the first that is allowed."""
    chosen = data_format.decode() if isinstance(data_format, bytes) else data_format or allowed[0]
    require(chosen in allowed, function, f"data_format must be {' or '.join(allowed)}: {chosen!r}")
    return chosen
