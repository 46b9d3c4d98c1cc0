"""Feature crosses: each way to take one value from the same row of every input."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

import opwright as ow
from opwright import Array, Shape
from opwright_kernels.ragged._splits import lengths_of, ranges, rows_of, splits_of
from opwright_kernels.sparse._tensors import Sparse, as_sparse, sparse_shapes
from opwright_kernels.strings._arrays import each
from opwright_kernels.strings._fingerprints import fingerprints, shift_mixed
from opwright_kernels.strings._hashes import siphash
from opwright_kernels.support.checks import require, require_indices, require_rank, scalar
from opwright_kernels.support.shapes import merge_sizes

_SPARSE_CROSSES = "SparseCross", "SparseCrossV2", "SparseCrossHashed"
ow.not_differentiable(*_SPARSE_CROSSES, "RaggedCross")

_SEPARATOR = b"_X_"
_FACTOR = np.uint64(0xC6A4A7935BD1E995)


class _Column(NamedTuple):
    """Holds one input: its values row after row, and the length of each row."""

    values: Array
    lengths: Array


def _sparse_columns(
    indices: list[Array], values: list[Array], shapes: list[Array]
) -> list[_Column]:
    merge_sizes(len(indices), len(values), what="the numbers of sparse indices and values")
    columns = []
    for parts in zip(indices, values, shapes, strict=True):
        x = as_sparse(*parts)
        require(len(x.shape) == 2, f"a sparse input must be a matrix, but has shape {x.shape}")
        rows = x.indices[:, 0]
        require_indices(rows, x.shape[0], "the first column of indices")
        lengths = np.bincount(rows, minlength=x.shape[0])
        columns.append(_Column(x.values[np.argsort(rows, kind="stable")], lengths))
    return columns


def _dense_column(x: Array) -> _Column:
    require_rank(x, "each of dense_inputs", 2)
    return _Column(x.ravel(), np.full(len(x), x.shape[1]))


def _ragged_column(values: Array, splits: Array) -> _Column:
    require_rank(values, "each of ragged_values", 1)
    return _Column(values, lengths_of(splits, len(values), "ragged_row_splits"))


def _crossed(columns: Sequence[_Column], join: Callable[[Array, Array], Array]) -> _Column:
    """Joins the values of each combination. The last column changes fastest."""
    require(columns, "there must be at least one input")
    merge_sizes(*(len(x.lengths) for x in columns), what="the inputs' numbers of rows")
    counts = np.prod([x.lengths for x in columns], 0, np.float64)
    require(counts.sum() < 2**62, "there are too many combinations")
    lengths = counts.astype(np.int64)
    rows, numbers, stride = rows_of(lengths), ranges(0, lengths), lengths

    def picked(column: _Column) -> Array:
        nonlocal stride
        stride = stride // column.lengths.clip(1)
        places = numbers // stride[rows] % column.lengths[rows]
        return np.asarray(column.values[splits_of(column.lengths)[rows] + places])

    return _Column(functools.reduce(join, map(picked, columns)), lengths)


def _as_text(columns: Sequence[_Column], separator: bytes) -> _Column:
    texts = [
        x if x.values.dtype.hasobject else x._replace(values=each(b"%d".__mod__, x.values))
        for x in columns
    ]
    return _crossed(texts, lambda first, second: first + np.array(separator, object) + second)


def _fingerprints(x: Array) -> Array:
    """Returns the fingerprint of each value. An integer is its own fingerprint."""
    return fingerprints(x) if x.dtype.hasobject else x.astype(np.uint64)


def _chained(first: Array, second: Array) -> Array:
    """Combines two fingerprints into one, as TensorFlow does."""
    state = (first ^ _FACTOR ^ shift_mixed(second * _FACTOR) * _FACTOR) * _FACTOR
    chained: Array = shift_mixed(shift_mixed(state) * _FACTOR)
    return chained


def _as_buckets(hashed: Sequence[_Column], num_buckets: int) -> _Column:
    hashes, lengths = _crossed(hashed, _chained)
    modulus = np.uint64(num_buckets if num_buckets > 0 else 2**63 - 1)
    return _Column((hashes % modulus).astype(np.int64), lengths)


def _as_dtype(columns: list[_Column], dtype: ow.DType[Any], num_buckets: int, key: int) -> _Column:
    if dtype == "string":
        return _as_text(columns, _SEPARATOR)
    hashed = [x._replace(values=_fingerprints(x.values)) for x in columns]
    keyed = [
        x._replace(values=_chained(np.array([key % 2**64], np.uint64), x.values))
        for x in hashed[:1]
    ]
    return _as_buckets(keyed + hashed[1:], num_buckets)


def _sparse_outputs(x: _Column) -> tuple[Array, ...]:
    indices = np.column_stack([rows_of(x.lengths), ranges(0, x.lengths)])
    return Sparse(indices, x.values, (len(x.lengths), int(x.lengths.max(initial=0)))).outputs()


@ow.kernel("SparseCross")
def cross(
    *lists: list[Array],
    num_buckets: int,
    hash_key: int,
    out_type: ow.DType[Any],
    internal_type: ow.DType[Any],
) -> tuple[Array, ...]:
    require(
        internal_type != "string" or all(x.dtype.hasobject for x in [*lists[1], *lists[3]]),
        "internal_type must be int64 if an input holds integers",
    )
    columns = [*_sparse_columns(*lists[:3]), *map(_dense_column, lists[3])]
    return _sparse_outputs(_as_dtype(columns, out_type, num_buckets, hash_key))


@ow.kernel("SparseCrossV2")
def cross_text(
    indices: list[Array], values: list[Array], shapes: list[Array], dense: list[Array], sep: Array
) -> tuple[Array, ...]:
    columns = [*_sparse_columns(indices, values, shapes), *map(_dense_column, dense)]
    return _sparse_outputs(_as_text(columns, scalar(sep, "sep")))


def _low_bytes(x: Array) -> Array:
    """Returns what SparseCrossHashed hashes of a value: of an integer, only the low four bytes."""
    return x if x.dtype.hasobject else x.astype("<u4").view("V4").astype(object)


@ow.kernel("SparseCrossHashed")
def cross_hashed(
    indices: list[Array],
    values: list[Array],
    shapes: list[Array],
    dense: list[Array],
    num_buckets: Array,
    strong_hash: Array,
    salt: Array,
) -> tuple[Array, ...]:
    require(salt.shape == (2,), f"salt must have shape (2,), not {salt.shape}")
    sparse = _sparse_columns(indices, [*map(_low_bytes, values)], shapes)
    columns = [*sparse, *map(_dense_column, dense)]
    if scalar(strong_hash, "strong_hash"):
        hashed = [x._replace(values=siphash(_low_bytes(x.values), salt.tolist())) for x in columns]
    else:
        hashed = [x._replace(values=_fingerprints(x.values)) for x in columns]
    return _sparse_outputs(_as_buckets(hashed, scalar(num_buckets, "num_buckets")))


@ow.shape_function(*_SPARSE_CROSSES)
def cross_shapes(*_: Any) -> tuple[Shape, ...]:
    return sparse_shapes(2)


@ow.kernel("RaggedCross")
def ragged_cross(
    *lists: list[Array],
    input_order: str,
    num_buckets: int,
    hash_key: int,
    out_values_type: ow.DType[Any],
    out_row_splits_type: ow.DType[Any],
) -> tuple[Array, Array]:
    merge_sizes(len(lists[0]), len(lists[1]), what="the numbers of ragged values and splits")
    kinds = {
        "D": [*map(_dense_column, lists[5])],
        "R": [*map(_ragged_column, lists[0], lists[1])],
        "S": _sparse_columns(*lists[2:5]),
    }
    letters = [letter for letter, columns in kinds.items() for _ in columns]
    require(sorted(input_order) == letters, f"input_order must hold the letters {letters}")
    columns = [kinds[letter].pop(0) for letter in input_order]
    values, lengths = _as_dtype(columns, out_values_type, num_buckets, hash_key)
    return values, splits_of(lengths, out_row_splits_type.numpy)


@ow.shape_function("RaggedCross")
def ragged_cross_shapes(*_: Any) -> tuple[Shape, Shape]:
    return (None,), (None,)
