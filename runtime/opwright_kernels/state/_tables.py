"""Defines the object behind a hash table's handle."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array
from opwright_kernels.state._resources import require_dtype, shared
from opwright_kernels.support.checks import require

DType = ow.DType[Any]


@dataclass(eq=False)
class Table:
    """Maps Python's own keys to values. A dict changes in whole steps, so it needs no lock."""

    key_dtype: DType
    value_dtype: DType
    value_shape: tuple[int, ...]
    is_mutable: bool
    entries: dict[Any, Any] = field(default_factory=dict, repr=False)
    is_initialized: bool = False

    def clear(self) -> None:
        self.entries, self.is_initialized = {}, self.is_mutable

    def fill(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        """Fills a table that is only read afterwards.

        Filling it again with the same is harmless.
        """
        entries: dict[Any, Any] = {}
        for key, value in pairs:
            if key in entries and entries[key] != value:
                raise ow.FailedPreconditionError(
                    f"the key {key!r} has two values, {entries[key]!r} and {value!r}"
                )
            entries[key] = value
        if not self.is_initialized:
            self.entries, self.is_initialized = entries, True
        elif entries.keys() != self.entries.keys():
            raise ow.FailedPreconditionError("the table was already filled with other keys")

    def flat_keys(self, keys: Array) -> list[Any]:
        require_dtype(self.key_dtype, keys.dtype, "each key of the table")
        flat: list[Any] = keys.ravel().tolist()
        return flat

    def flat_values(self, values: Array, keys: Array, name: str = "values") -> list[Any]:
        require_dtype(self.value_dtype, values.dtype, "each value of the table")
        wanted = (*keys.shape, *self.value_shape)
        require(values.shape == wanted, f"{name} must have shape {wanted}, not {values.shape}")
        flat: list[Any] = values.reshape(keys.size, *self.value_shape).tolist()
        return flat

    def pairs(self, keys: Array, values: Array) -> Iterable[tuple[Any, Any]]:
        return zip(self.flat_keys(keys), self.flat_values(values, keys), strict=True)

    def imported(self, keys: Array, values: Array) -> Iterable[tuple[Any, Any]]:
        return self.pairs(keys, values)

    def listed(self) -> tuple[Array, Array]:
        """Returns its keys and their values."""
        entries = self.entries.copy()
        values = np.array(list(entries.values()), self.value_dtype)
        return np.array(list(entries), self.key_dtype), values.reshape(
            len(entries), *self.value_shape
        )

    def exported(self) -> tuple[Array, Array]:
        return self.listed()


def named_table(state: ow.NodeState, attrs: dict[str, Any], make: Callable[[], Table]) -> Table:
    by_node = state.name if attrs["use_node_name_sharing"] else None
    name = attrs["shared_name"] or by_node or ""
    table = shared(state, "table", attrs["container"], name, make)
    if (table.key_dtype, table.value_dtype) != (attrs["key_dtype"], attrs["value_dtype"]):
        raise ValueError(f'a table of other dtypes has the shared_name "{name}"')
    return table
