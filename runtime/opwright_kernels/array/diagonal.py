"""Ops on the diagonals of matrices."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.array._filling import zeros
from opwright_kernels.support.checks import Shaped, require, require_min_rank, require_rank, scalar
from opwright_kernels.support.gradients import Gradients, to_first
from opwright_kernels.support.shapes import Size, joined, merge

_DIAG = "MatrixDiag", "MatrixDiagV2", "MatrixDiagV3"
_DIAG_PART = "MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3"
_SET_DIAG = "MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3"
_OLD_ALIGN = "LEFT_LEFT"  # What the versions without the attr do.


@ow.kernel("Diag")
def diag(diagonal: Array) -> Array:
    shape = diag_shape(diagonal)
    return np.diagflat(diagonal).reshape(shape)


@ow.shape_function("Diag")
def diag_shape(diagonal: Shaped) -> Any:
    require_min_rank(diagonal, "diagonal", 1)
    return joined(diagonal.shape, diagonal.shape)


@ow.gradient("Diag")
def diag_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [ops.linalg.tensor_diag_part(dy)]


@ow.kernel("DiagPart")
def diag_part(x: Array) -> Array:
    shape = diag_part_shape(x)
    size = math.prod(shape)
    return x.reshape(size, size).diagonal().reshape(shape)


@ow.shape_function("DiagPart")
def diag_part_shape(x: Shaped) -> Any:
    if x.shape is None:
        return None
    half = len(x.shape) // 2
    return merge(x.shape[:half], x.shape[half:], what="the two halves of the shape of input")


@ow.gradient("DiagPart")
def diag_part_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [ops.linalg.tensor_diag(dy)]


@dataclass(frozen=True)
class _Band:
    """Describes neighbouring diagonals.

    Packed, they are a matrix's rows; a lone one is a vector.
    """

    low: int = 0
    high: int = 0

    @classmethod
    def of(cls, k: Array | None) -> _Band:
        if k is None:
            return cls()
        require(k.ndim <= 1 and k.size in (1, 2), f"k must be one or two numbers: {k.tolist()}")
        low, high = int(k.flat[0]), int(k.flat[-1])
        require(low <= high, f"k must be [low, high], but is {k.tolist()}")
        return cls(low, high)

    @property
    def stack(self) -> tuple[int, ...]:
        """Returns the axis that counts the packed diagonals, if there is one."""
        return () if self.low == self.high else (self.high - self.low + 1,)

    def packed_shape(self, matrices: tuple[Size, ...]) -> Any:
        *batch, rows, columns = matrices
        if rows is None or columns is None:
            return (*batch, *self.stack, None)
        for k in (self.low, self.high):
            require(k == 0 or -rows < k < columns, f"k holds {k}, outside {rows} by {columns}")
        return (*batch, *self.stack, min(rows + min(self.high, 0), columns - max(self.low, 0)))

    def matrix_shape(self, packed: tuple[Size, ...], rows: Size, columns: Size) -> Any:
        if self.stack:
            merge(packed[-2:-1], self.stack, what="the numbers of diagonals in diagonal and k")
        batch, length = packed[: -1 - len(self.stack)], packed[-1]
        if length is None or rows is None or columns is None:
            return (*batch, *(None if size == -1 else size for size in (rows, columns)))
        least = length - min(self.high, 0), length + max(self.low, 0)
        if rows == columns == -1:
            return (*batch, max(least), max(least))
        rows, columns = least[0] if rows == -1 else rows, least[1] if columns == -1 else columns
        require(
            min(rows - least[0], columns - least[1]) == 0,
            f"num_rows and num_cols are {rows} and {columns}, but the diagonals need {least[0]} "
            f"and {least[1]}, and only one of those may be exceeded",
        )
        return (*batch, rows, columns)

    def places(self, rows: int, columns: int, length: int, align: str) -> tuple[Any, Any]:
        """Returns indices of the same elements in the matrices and in the packed diagonals."""
        k = np.arange(self.high, self.low - 1, -1)[:, None]
        lengths = np.minimum(rows + np.minimum(k, 0), columns - np.maximum(k, 0))
        is_right = np.where(k > 0, align.startswith("RIGHT"), align.endswith("RIGHT"))
        steps = np.arange(length) - is_right * (length - lengths)
        is_used = (steps >= 0) & (steps < lengths)
        row, column = steps + np.maximum(-k, 0), steps + np.maximum(k, 0)
        return (..., row[is_used], column[is_used]), (..., is_used if self.stack else is_used[0])


def _static_band(k: Output | None) -> _Band | None:
    if k is None:
        return _Band()
    return None if (given := ow.static_value(k)) is None else _Band.of(given)


def _background(shape: tuple[int, ...], like: Array, padding_value: Array | None) -> Array:
    if padding_value is None:
        return zeros(shape, like.dtype)
    require_rank(padding_value, "padding_value", 0)
    return np.full(shape, padding_value, like.dtype)


def _write(matrices: Array, diagonal: Array, band: _Band, align: str) -> Array:
    rows, columns = matrices.shape[-2:]
    in_matrices, in_packed = band.places(rows, columns, diagonal.shape[-1], align)
    matrices[in_matrices] = diagonal[in_packed]
    return matrices


@ow.kernel(*_DIAG)
def matrix_diag(
    diagonal: Array,
    k: Array | None = None,
    num_rows: Array | None = None,
    num_cols: Array | None = None,
    padding_value: Array | None = None,
    *,
    align: str = _OLD_ALIGN,
) -> Array:
    require_min_rank(diagonal, "diagonal", 1)
    rows = -1 if num_rows is None else scalar(num_rows, "num_rows")
    columns = -1 if num_cols is None else scalar(num_cols, "num_cols")
    band = _Band.of(k)
    shape = band.matrix_shape(diagonal.shape, rows, columns)
    return _write(_background(shape, diagonal, padding_value), diagonal, band, align)


@ow.shape_function(*_DIAG)
def matrix_diag_shape(diagonal: Output, k: Output | None = None, *others: Output) -> Any:
    require_min_rank(diagonal, "diagonal", 1)
    if diagonal.shape is None or (band := _static_band(k)) is None:
        return None
    given = [ow.static_value(size) for size in others[:2]]
    rows, columns = [None if size is None else size.item() for size in given] or (-1, -1)
    return band.matrix_shape(diagonal.shape, rows, columns)


@ow.kernel(*_DIAG_PART)
def matrix_diag_part(
    x: Array, k: Array | None = None, padding_value: Array | None = None, *, align: str = _OLD_ALIGN
) -> Array:
    require_min_rank(x, "input", 2)
    band = _Band.of(k)
    packed = _background(band.packed_shape(x.shape), x, padding_value)
    in_matrices, in_packed = band.places(x.shape[-2], x.shape[-1], packed.shape[-1], align)
    packed[in_packed] = x[in_matrices]
    return packed


@ow.shape_function(*_DIAG_PART)
def matrix_diag_part_shape(x: Output, k: Output | None = None, *_: Output) -> Any:
    require_min_rank(x, "input", 2)
    band = _static_band(k)
    return None if x.shape is None or band is None else band.packed_shape(x.shape)


def _require_fit(x: Shaped, diagonal: Shaped, band: _Band | None) -> None:
    require_min_rank(x, "input", 2)
    if x.shape is not None and band is not None:
        what = "the shapes of diagonal and of the diagonals of input"
        merge(diagonal.shape, band.packed_shape(x.shape), what=what)


@ow.kernel(*_SET_DIAG)
def matrix_set_diag(
    x: Array, diagonal: Array, k: Array | None = None, *, align: str = _OLD_ALIGN
) -> Array:
    _require_fit(x, diagonal, band := _Band.of(k))
    return _write(x.copy(), diagonal, band, align)


@ow.shape_function(*_SET_DIAG)
def matrix_set_diag_shape(x: Output, diagonal: Output, k: Output | None = None) -> Shape:
    _require_fit(x, diagonal, _static_band(k))
    return x.shape


def _band_of(op: ow.OpCall, position: int) -> dict[str, Any]:
    """Returns the arguments that give the newest version of an op the band of this call."""
    k = op.inputs[position] if position < len(op.inputs) else 0
    return {"k": k, "align": op.attrs.get("align", _OLD_ALIGN)}


@ow.gradient(*_DIAG)
def matrix_diag_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return to_first(op, ops.linalg.diag_part(dy, padding_value=0, **_band_of(op, 1)))


@ow.gradient(*_DIAG_PART)
def matrix_diag_part_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return to_first(op, ops.linalg.set_diag(ops.zeros_like(op.inputs[0]), dy, **_band_of(op, 1)))


@ow.gradient(*_SET_DIAG)
def matrix_set_diag_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    taken = ops.linalg.diag_part(dy, padding_value=0, **_band_of(op, 2))
    kept = ops.linalg.set_diag(dy, ops.zeros_like(taken), **_band_of(op, 2))
    return [kept, taken, None][: len(op.inputs)]


@ow.kernel("MatrixBandPart")
def band_part(x: Array, num_lower: Array, num_upper: Array) -> Array:
    band_part_shape(x, num_lower, num_upper)
    (rows, columns), lower, upper = x.shape[-2:], num_lower.item(), num_upper.item()
    require(lower <= rows, f"num_lower is {lower}, but input has only {rows} rows")
    require(upper <= columns, f"num_upper is {upper}, but input has only {columns} columns")
    if not (0 <= lower < rows - 1 or 0 <= upper < columns - 1):
        return x
    inside = np.tri(rows, columns, columns if upper < 0 else upper, bool)
    inside &= ~np.tri(rows, columns, -1 - (rows if lower < 0 else lower), bool)
    return np.where(inside, x, zeros((), x.dtype))


@ow.shape_function("MatrixBandPart")
def band_part_shape(x: Shaped, num_lower: Shaped, num_upper: Shaped) -> Shape:
    require_min_rank(x, "input", 2)
    require_rank(num_lower, "num_lower", 0)
    require_rank(num_upper, "num_upper", 0)
    return x.shape


@ow.gradient("MatrixBandPart")
def band_part_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return to_first(op, ops.linalg.band_part(dy, op.inputs[1], op.inputs[2]))
