"""The table that TensorFlow keeps, and saves, as an array of buckets."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Shape
from opwright_kernels.state._elements import known, zeros
from opwright_kernels.state._tables import Table, named_table
from opwright_kernels.strings._hashes import murmur
from opwright_kernels.support.checks import require
from opwright_kernels.support.shapes import scalar_output

ow.shape_function("MutableDenseHashTableV2")(scalar_output)
ow.not_differentiable("MutableDenseHashTableV2")


@dataclass(eq=False)
class DenseTable(Table):
    reserved_keys: tuple[Any, ...] = ()

    def flat_keys(self, keys: Array) -> list[Any]:
        flat = super().flat_keys(keys)
        for key in self.reserved_keys:
            require(key not in flat, f"{key!r} is the table's empty_key or deleted_key")
        return flat

    def imported(self, keys: Array, values: Array) -> Iterable[tuple[Any, Any]]:
        keys = keys.ravel()
        values = values.reshape(keys.size, *self.value_shape)
        is_used = [key not in self.reserved_keys for key in keys.tolist()]
        return self.pairs(keys[is_used], values[is_used])

    def exported(self) -> tuple[Array, Array]:
        """Returns a row for each bucket.

        TensorFlow imports these as they are, and probes as done here.
        """
        keys, values = self.listed()
        count = 4 << keys.size.bit_length()
        rows: dict[int, int] = {}
        for row, bucket in enumerate((murmur(keys) if keys.dtype == object else keys).tolist()):
            probes = 0
            while bucket % count in rows:
                probes += 1
                bucket += probes
            rows[bucket % count] = row
        all_keys = np.array([self.reserved_keys[:1]] * count, keys.dtype)
        all_values = zeros((count, math.prod(self.value_shape)), self.value_dtype)
        all_keys[list(rows), 0] = keys
        all_values[list(rows)] = values.reshape(keys.size, all_values.shape[1])
        return all_keys, all_values


@ow.kernel("MutableDenseHashTableV2")
def dense_table(
    empty_key: Array,
    deleted_key: Array,
    *,
    value_shape: Shape,
    node_state: ow.NodeState,
    **attrs: Any,
) -> Table:
    if empty_key.ndim or deleted_key.ndim:
        raise ow.UnimplementedError("empty_key and deleted_key, like all keys, must be scalars")
    reserved = empty_key.item(), deleted_key.item()
    require(reserved[0] != reserved[1], "empty_key and deleted_key must differ")
    described = attrs["key_dtype"], attrs["value_dtype"], known(value_shape, "a value")
    table = DenseTable(*described, is_mutable=True, is_initialized=True, reserved_keys=reserved)
    return named_table(node_state, attrs, lambda: table)
