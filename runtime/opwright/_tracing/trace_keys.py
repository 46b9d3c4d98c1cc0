"""Decides which calls of a Python function may share a trace."""

from __future__ import annotations

import dataclasses
import types
from collections.abc import Hashable, Sequence

from opwright._tensors.nest import Structure
from opwright._tensors.tensor import Output, Tensor
from opwright._tracing.trace import TensorSpec
from opwright._types.dtypes import DType

_PLAIN_TYPES = frozenset((type(None), bool, int, str, bytes, DType))
_CONTAINERS = (tuple, frozenset, list, dict, set)
_MAX_DEPTH = 100


class TraceKey:
    """Identifies the calls that may share a trace.

    Comparing the arguments would not do, as 1, 1.0 and True are equal but trace differently.

    Attributes:
        value: Equal for two calls that may share a trace.
        identified: The objects that `value` names by their id, so as not to keep them alive.
    """

    def __init__(self, structure: Structure, leaves: Sequence[object]) -> None:
        self.identified: list[object] = []
        self._entered: dict[int, object] = {}
        leaf_keys = [
            (x.dtype, x.shape) if isinstance(x, (Tensor, TensorSpec)) else self._key_of(x, 0)
            for x in leaves
        ]
        self.value: Hashable = structure, *leaf_keys, *self._dict_keys(structure)

    def _dict_keys(self, structure: Structure) -> list[Hashable]:
        if structure is None:
            return []
        found = [self._key_of(key, 0) for key in structure.keys or () if type(key) is not str]
        for child in filter(None, structure.children):
            found += self._dict_keys(child)
        return found

    def _key_of(self, value: object, depth: int) -> Hashable:
        kind: type = type(value)
        if kind in _PLAIN_TYPES:
            return kind, value
        if isinstance(value, float | complex):
            return kind, repr(value)  # Tells -0.0 from 0.0, and makes NaN equal itself.
        # A set that is itself an argument counts by identity, like all else without a hash.
        is_container = isinstance(value, _CONTAINERS if depth else frozenset)
        if depth == _MAX_DEPTH or not (is_container or _compares_by_value(value)):
            self.identified.append(value)
            return id(value)
        if id(value) in self._entered:  # It holds itself.
            return "cycle", list(self._entered).index(id(value))
        self._entered[id(value)] = value
        parts = [self._key_of(part, depth + 1) for part in _parts_of(value)]
        del self._entered[id(value)]
        if isinstance(value, set | frozenset):
            return kind, frozenset(parts)
        is_only_its_parts = (
            is_container or kind is types.MethodType or dataclasses.is_dataclass(value)
        )
        return kind, None if is_only_its_parts else value, *parts


def _compares_by_value(value: object) -> bool:
    if isinstance(value, Output) or type(value).__eq__ is object.__eq__:
        return False
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _parts_of(value: object) -> Sequence[object]:
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    if isinstance(value, slice):
        return value.start, value.stop, value.step
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, _CONTAINERS):
        return list(value)
    # Its attributes and slots. A type that is written in C has none, but prints its contents.
    return [object.__getstate__(value) or repr(value)]
