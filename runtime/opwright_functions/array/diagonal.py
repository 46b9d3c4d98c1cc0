"""Makes, reads and replaces the diagonals of matrices."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from opwright import Input, Output
from opwright_functions._arguments import known_integer, require, scalar_of, shaped
from opwright_functions._types import NumberT, T
from opwright_ops import raw_ops

Alignment: TypeAlias = Literal["RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"]


def diag(
    diagonal: Input[T],
    name: str | None = "diag",
    k: Input[np.int32] = 0,
    num_rows: Input[np.int32] = -1,
    num_cols: Input[np.int32] = -1,
    padding_value: Input[T] = 0,
    align: Alignment = "RIGHT_LEFT",
) -> Output[T]:
    """Makes matrices from their diagonals.

    Args:
        diagonal: The diagonals, along the last axis. For a band, the axis before that runs over
            its diagonals from the highest to the lowest.
        name: A name for the node, in a graph.
        k: How far the diagonal lies above the main one, or the lowest and highest of a band.
        num_rows: The height of a matrix, or -1 for the least that fits.
        num_cols: Its width, likewise. If both are -1, the matrix is square.
        padding_value: The value of all other elements.
        align: On which side the shorter diagonals of a band lie: first those above the main one,
            then those below.
    """
    x, name = shaped(diagonal), _checked_name(name, k, "diag")
    padding = _padding(padding_value, x)
    return raw_ops.MatrixDiagV3(x, k, num_rows, num_cols, padding, align=align, name=name)


def diag_part(
    input: Input[T],
    name: str | None = "diag_part",
    k: Input[np.int32] = 0,
    padding_value: Input[T] = 0,
    align: Alignment = "RIGHT_LEFT",
) -> Output[T]:
    """Takes diagonals out of matrices, laid out as `linalg.diag` takes them.

    The shorter diagonals of a band are filled up with `padding_value`.
    """
    x, name = shaped(input), _checked_name(name, k, "diag_part")
    return raw_ops.MatrixDiagPartV3(x, k, _padding(padding_value, x), align=align, name=name)


def set_diag(
    input: Input[T],
    diagonal: Input[T],
    name: str | None = "set_diag",
    k: Input[np.int32] = 0,
    align: Alignment = "RIGHT_LEFT",
) -> Output[T]:
    """Gives matrices with other diagonals, which are laid out as `linalg.diag` takes them."""
    name = _checked_name(name, k, "set_diag")
    return raw_ops.MatrixSetDiagV3(input, diagonal, k, align=align, name=name)


def trace(x: Input[NumberT], name: str | None = None) -> Output[NumberT]:
    """Adds up the main diagonal of each matrix."""
    return raw_ops.Sum(diag_part(x), -1, name=name)


def _padding(value: Any, like: Any) -> Any:
    """Lets the default of 0 stand for false, or for the empty string."""
    return scalar_of(like.dtype, 0) if type(value) is int and value == 0 else value


def _checked_name(name: object, k: object, function: str) -> str | None:
    """Refuses an offset in the place of the name, which TensorFlow would pass over in silence."""
    if name is None or isinstance(name, str):
        return name
    require(
        known_integer(name) == known_integer(k) == 0,
        function,
        "name comes before k, as in TensorFlow; give k and what follows it by keyword",
    )
    return None


ENDPOINTS = {
    diag: ["linalg.diag"],
    diag_part: ["linalg.diag_part"],
    set_diag: ["linalg.set_diag"],
    trace: ["linalg.trace"],
}
