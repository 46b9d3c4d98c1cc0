"""A list of tensors that is a value, and yet cheap to change.

The elements are the leaves of a shallow tree of small dicts. A changed list copies one path of it
and shares the rest with the old one, so the cost of a change does not grow with the length.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import opwright as ow
from opwright import Array, Shape
from opwright.shapes import compatible
from opwright_kernels.state._elements import added, zeros_like
from opwright_kernels.support.checks import require
from opwright_kernels.support.shapes import merge

Tree = dict[int, Any]
Entries = Iterable[tuple[int, Array | None]]

_EMPTY: Tree = {}
_SHIFTS = (20, 15, 10, 5)  # Above the leaves, an index's key at each level is `index >> shift`.


def _tree(entries: Entries) -> Tree:
    root: Tree = {}
    for index, element in entries:
        node = root
        for shift in _SHIFTS:
            node = node.setdefault(index >> shift, {})
        node[index] = element
    return root


def _merged(first: Tree, second: Tree, combine: Callable[[Any, Any], Any]) -> Tree:
    """Merges two trees, and combines the elements that both have."""
    node = first | second
    for key in first.keys() & second.keys():
        a, b = first[key], second[key]
        node[key] = _merged(a, b, combine) if type(a) is dict else combine(a, b)
    return node


def _leaves(node: Tree) -> Iterator[tuple[int, Array]]:
    for key, child in node.items():
        if type(child) is dict:
            yield from _leaves(child)
        elif child is not None:
            yield key, child


def _sum(first: Array | None, second: Array | None) -> Array | None:
    return second if first is None else first if second is None else added(first, second)


@dataclass(eq=False)  # Not frozen, which would triple the cost of making one.
class TensorList:
    """Holds a list of tensors. An element that is not set is None, and stands for zeros."""

    dtype: ow.DType[Any]
    element_shape: Shape
    length: int = 0
    max_length: int = -1
    _root: Tree = field(default_factory=dict, repr=False)

    def get(self, index: int) -> Array | None:
        if not 0 <= index < self.length:
            raise ValueError(f"there is no element {index} in a list of {self.length}")
        node = self._root
        for shift in _SHIFTS:
            node = node.get(index >> shift, _EMPTY)
        return node.get(index)

    def entries(self) -> Iterator[tuple[int, Array]]:
        """Returns the elements that are set, with their indices, in no particular order."""
        return _leaves(self._root)

    def elements(self) -> list[Array | None]:
        found: list[Array | None] = [None] * self.length
        for index, element in self.entries():
            found[index] = element
        return found

    def changed(self, length: int, entries: Entries) -> TensorList:
        """Returns a list with another length and some other elements.

        Those cut off must be unset.
        """
        root = _merged(self._root, _tree(entries), lambda old, new: new)
        return TensorList(self.dtype, self.element_shape, length, self.max_length, root)

    def with_element(self, index: int, element: Array) -> TensorList:
        """Returns a list with one element changed, as in each turn of a loop.

        It grows to hold it.
        """
        root = node = self._root.copy()
        for shift in _SHIFTS:
            child = node.get(index >> shift, _EMPTY).copy()
            node[index >> shift] = child
            node = child
        node[index] = element
        length = max(self.length, index + 1)
        return TensorList(self.dtype, self.element_shape, length, self.max_length, root)

    def resized(self, length: int) -> TensorList:
        cut: Iterable[int] = range(length, self.length)
        if self.length - length > length:  # A reserved list may be far longer than what it holds.
            cut = [index for index, _ in self.entries() if index >= length]
        return self.changed(length, [(index, None) for index in cut])

    def require_fits(self, shape: Shape) -> None:
        if shape != self.element_shape and not compatible(shape, self.element_shape):
            raise ValueError(f"the list takes elements of shape {self.element_shape}, not {shape}")

    def zeros_like(self) -> TensorList:
        return self.changed(self.length, [(i, zeros_like(x)) for i, x in self.entries()])

    def __add__(self, other: object) -> TensorList:
        if not isinstance(other, TensorList) or other.dtype != self.dtype:
            raise ValueError(f"a list of {self.dtype} can be added only to another such list")
        require(
            self.length == other.length, f"cannot add lists of {self.length} and {other.length}"
        )
        shape = merge(self.element_shape, other.element_shape, what="the lists' element shapes")
        root = _merged(self._root, other._root, _sum)
        return TensorList(self.dtype, shape, self.length, self.max_length, root)
