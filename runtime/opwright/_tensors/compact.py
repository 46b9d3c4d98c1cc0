"""Eager tensors that have no array until one is needed, such as the gradient of a few rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from opwright._ops.bound import BoundOp
from opwright._tensors.tensor import EagerTensor
from opwright._types.arrays import Array
from opwright._types.dtypes import DType


class Compact(Protocol):
    """Stands for an array in a shorter form.

    The kernels define such forms, and what ops do on them.
    """

    @property
    def shape(self) -> tuple[int, ...]: ...

    def dense(self) -> Array: ...

    def shortcut(self, bound: BoundOp, inputs: Sequence[Any]) -> Sequence[Compact] | None:
        """Runs an op on arrays and compact forms, or gives None if it needs arrays alone."""


class CompactTensor(EagerTensor):
    """Acts as any eager tensor, and expands its compact form when an array is first needed."""

    __slots__ = ("compact",)

    def __init__(self, compact: Compact, dtype: DType[Any]) -> None:
        self.compact = compact
        self._dtype = dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.compact.shape

    def __getattr__(self, name: str) -> Any:
        """Fills the slot `_array` when it is first read."""
        if name == "_array":
            super().__init__(self.compact.dense(), self._dtype)
        return object.__getattribute__(self, name)
