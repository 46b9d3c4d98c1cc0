"""Flattens nested lists, tuples and dicts, and rebuilds them."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from opwright._base.errors import ArgumentTypeError
from opwright._tensors.output_list import OutputList
from opwright._tensors.tensor import Output

_MAX_DEPTH = 100
_BRANCHES = (list, tuple, Mapping)


class _Branch(NamedTuple):
    kind: type
    keys: tuple[Any, ...] | None
    children: tuple[Structure, ...]


Structure = _Branch | None
"""A nest without its leaves. It is hashable, and None is a single leaf."""


def flatten(nest: object) -> tuple[list[Any], Structure]:
    """Returns the leaves of nested lists, tuples and mappings, and the structure around them."""
    leaves: list[Any] = []
    return leaves, _take_apart(nest, leaves, 0)


def _take_apart(nest: object, leaves: list[Any], depth: int) -> Structure:
    if isinstance(nest, Output) or not isinstance(nest, _BRANCHES):  # The first test is quicker.
        leaves.append(nest)
        return None
    if depth == _MAX_DEPTH:
        raise ArgumentTypeError(f"lists and dicts are nested more than {_MAX_DEPTH} deep")
    keys, items = (None, nest) if isinstance(nest, (list, tuple)) else (tuple(nest), nest.values())
    return _Branch(type(nest), keys, tuple([_take_apart(x, leaves, depth + 1) for x in items]))


def pack(structure: Structure, leaves: Iterable[Any]) -> Any:
    return _put_together(structure, iter(leaves))


def _put_together(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    kind, keys, children = structure
    items = [_put_together(child, leaves) for child in children]
    if keys is not None:
        return (OrderedDict if kind is OrderedDict else dict)(zip(keys, items, strict=True))
    if kind is OutputList:
        return OutputList(items)
    if not issubclass(kind, tuple):
        return items
    return kind(*items) if hasattr(kind, "_fields") else tuple(items)


def map_leaves(function: Callable[[Any], Any], nest: object) -> Any:
    leaves, structure = flatten(nest)
    return pack(structure, map(function, leaves))


def flatten_like(structure: Structure, nest: Any) -> list[Any]:
    """Flattens a nest only as deep as a structure goes. Lists and tuples count as alike."""
    if structure is None:
        return [nest]
    _, keys, children = structure
    if keys is None and isinstance(nest, list | tuple) and len(nest) == len(children):
        items = nest
    elif keys is not None and isinstance(nest, Mapping) and nest.keys() == set(keys):
        items = [nest[key] for key in keys]
    else:
        wanted = f"{len(children)} items" if keys is None else f"a dict of {list(keys)}"
        raise ArgumentTypeError(f"expected {wanted}, but got {nest!r}")
    return [x for pair in zip(children, items, strict=True) for x in flatten_like(*pair)]
