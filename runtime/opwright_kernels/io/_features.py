"""Gathers the features of Example and SequenceExample messages into arrays."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from google.protobuf.message import DecodeError

from opwright import Array, DType, Shape, _proto
from opwright_kernels.ragged._splits import rows_of
from opwright_kernels.strings._arrays import lengths, strings
from opwright_kernels.support.checks import require, require_rank

Labeler: TypeAlias = Callable[[int], str]
"""Says in errors where a row is from."""

_FIELDS = {"float32": "float_list", "int64": "int64_list", "string": "bytes_list"}


class Column(NamedTuple):
    """Holds the values of one feature in many rows, which are messages or steps."""

    key: str
    values: Array
    lengths: Array
    is_present: Array
    label: Labeler

    def require(self, holds: Array, complaint: str) -> None:
        if not holds.all():
            row = int(holds.argmin())
            count = f"{self.lengths[row]} values" if self.is_present[row] else "no value"
            raise ValueError(f'"{self.key}" has {count} in {self.label(row)}, but {complaint}')


class Batch:
    """Holds parsed messages. All results have a batch axis, even for a scalar `serialized`."""

    def __init__(self, serialized: Array, names: Array | None) -> None:
        require_rank(serialized, "serialized", 0, 1)
        self._names = names.ravel() if names is not None and names.size else None
        if names is not None and names.size:
            require(names.shape == serialized.shape, "there must be one name for each example")
        self._messages: list[_proto.UnparsedExample] = []
        records = serialized.ravel().tolist()
        try:
            self._messages.extend(map(_proto.UnparsedExample.FromString, records))
        except DecodeError:
            row = len(self._messages)
            problem = f"is not a serialized message: {records[row][:40]!r}"
            raise ValueError(f"{self._label(row)} {problem}") from None
        self._features = [message.context.feature for message in self._messages]

    def _label(self, row: int) -> str:
        return f"example {row}" if self._names is None else f'example "{text(self._names[row])}"'

    def feature(self, key: str, dtype: DType[Any]) -> Column:
        # For a key that it lacks, a map of bytes gives b"", which is a Feature of no kind.
        return _column(key, dtype, list(map(operator.itemgetter(key), self._features)), self._label)


class SequenceBatch(Batch):
    """Holds parsed SequenceExamples, whose context stands where an Example has its features."""

    def feature(self, key: str, dtype: DType[Any]) -> Column:
        # Here TensorFlow takes a Feature of no kind for an empty one, and not for a missing one.
        found = [features.get(key) for features in self._features]
        column = _column(key, dtype, [feature or b"" for feature in found], self._label)
        return column._replace(is_present=np.array([each is not None for each in found], bool))

    def feature_list(self, key: str, dtype: DType[Any], required: bool) -> tuple[Column, Array]:
        """Returns all steps as one column, and the number of steps in each message."""
        lists = [message.feature_lists.feature_list.get(key) for message in self._messages]
        if required and None in lists:
            raise ValueError(f'the list "{key}" is missing in {self._label(lists.index(None))}')
        steps = [found.feature[:] if found else [] for found in lists]
        counts = lengths(steps)

        def label(step: int) -> str:
            return f"a step of {self._label(rows_of(counts)[step])}"

        return _column(key, dtype, list(itertools.chain(*steps)), label), counts


def text(key: bytes) -> str:
    return key.decode("utf-8", "replace")


def _column(key: str, dtype: DType[Any], features: list[bytes], label: Labeler) -> Column:
    """Merges serialized Features into one list, which spares making a Python object of each."""
    field, merged = _FIELDS[dtype.name], _proto.MergedFeatures()
    getattr(merged, field).SetInParent()
    values, merge, ends = getattr(merged, field).value, merged.MergeFromString, [0]
    try:
        for feature in features:
            merge(feature)
            ends.append(len(values))
    except DecodeError:
        raise ValueError(f'"{key}" is not a serialized Feature in {label(len(ends) - 1)}') from None
    if len(merged.ListFields()) > 1:
        for row, feature in enumerate(features):
            if others := _kinds(feature) - {field}:
                raise ValueError(f'"{key}" is a {min(others)} in {label(row)}, but must be {dtype}')
    counts = np.diff(np.array(ends, np.int64))
    is_present = counts > 0
    for row in np.flatnonzero(~is_present).tolist():  # An empty list is not a missing one.
        if features[row]:
            is_present[row] = field in _kinds(features[row])
    array = strings(values[:]) if dtype == "string" else np.array(values, dtype.numpy)
    return Column(key, array, counts, is_present, label)


def _kinds(feature: bytes) -> set[str]:
    return {field.name for field, _ in _proto.MergedFeatures.FromString(feature).ListFields()}


def pad(items: Array, lengths: Array, filler: Any) -> Array:
    """Deals items out to rows of the given lengths, and fills those up to the longest."""
    longest = lengths.max(initial=0)
    result = np.empty((lengths.size, longest, *items.shape[1:]), items.dtype)
    result.fill(filler)
    result[np.arange(longest) < lengths[:, None]] = items
    return result


def dense(column: Column, shape: Shape, default: Array) -> Array:
    """Returns one value of the shape for each row.

    A first size of None lets the rows' lengths vary.
    """
    if shape is None or None in shape[1:]:
        raise ValueError(f'only the first size of "{column.key}" may be unknown, not {shape}')
    sizes = [size for size in shape if size is not None]
    size = math.prod(sizes)
    if None in shape:
        require(default.size == 1, f'the default of "{column.key}" must be one element to pad with')
        counts = column.lengths // max(size, 1)
        column.require(counts * size == column.lengths, f"needs a multiple of {size}")
        return pad(column.values.reshape(counts.sum(), *sizes), counts, default.item())
    if default.size and default.shape != shape:
        raise ValueError(f'the default of "{column.key}" has shape {default.shape}, not {shape}')
    if size and (column.lengths == size).all():
        return column.values.reshape(column.lengths.size, *sizes)
    fits = np.where(column.is_present, column.lengths == size, default.size == size)
    column.require(fits, f"needs {size} for its shape {shape}")
    result = np.empty((column.lengths.size, *sizes), column.values.dtype)
    result[column.is_present] = column.values.reshape(column.is_present.sum(), *sizes)
    if default.size:
        result[~column.is_present] = default
    return result
