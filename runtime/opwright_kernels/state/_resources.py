"""Handles: how kernels make, share and open the objects that hold state."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

import opwright as ow
from opwright import Array, Output, Ref, Shape

R = TypeVar("R")
Handle: TypeAlias = Array | Ref
"""A resource or variant input, which is a box around an object, or a ref input."""

_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"  # TensorFlow's shared_name for a new resource.


class NamedHandle(Ref):
    """Stands for TensorFlow 1's handle, a reference to two strings that name a resource."""

    def __init__(self, container: str, name: str, resource: object) -> None:
        names = [text.encode("utf-8", "surrogateescape") for text in (container, name)]
        super().__init__(name, (2,), np.array(names, object))
        self.resource = resource


def opened(handle: Handle, kind: type[R], noun: str) -> R:
    """Returns the object that an input stands for, which must be of a kind."""
    found: object = handle
    if isinstance(handle, np.ndarray) and handle.size == 1:
        found = handle.item()
    elif isinstance(handle, NamedHandle):
        found = handle.resource
    if not isinstance(found, kind):
        raise ValueError(f"the input must be {noun}, but is {type(found).__name__}")
    return found


def variable(handle: Handle) -> Ref:
    """Returns the cell of a ref variable or of a resource variable."""
    return opened(handle, Ref, "a variable")


def shared(
    state: ow.NodeState, kind: str, container: str, shared_name: str, make: Callable[[], R]
) -> R:
    """Returns the resource with a shared name, else the node's own, or eagerly a new one."""
    if shared_name == _ANONYMOUS or not (shared_name or state.name):
        return make()
    return state.shared((kind, container, shared_name), make) if shared_name else state.own(make)


def kept(value: Array) -> Array:
    """Returns an array that is safe to store, copying one that its owner could still write to."""
    return value if value.flags.owndata and not value.flags.writeable else value.copy()


def require_dtype(found: Any, wanted: Any, what: str) -> None:
    """Compares what a resource holds with what an op gives or expects, as NumPy stores them."""
    if np.dtype(found) != np.dtype(wanted):
        raise ValueError(f"{what} holds {ow.as_dtype(found)}, not {ow.as_dtype(wanted)}")


def value_of(cell: Ref, dtype: Any) -> Array:
    value = cell.read()
    if value.dtype is not dtype:
        require_dtype(value.dtype, dtype, f'variable "{cell.name}"')
    return value


def maker(handle: Output) -> ow.Operation | None:
    """Returns the node that made a handle, if the graph shows it."""
    node: ow.Operation | None = getattr(handle, "op", None)
    while node is not None and node.type in ("Identity", "Enter", "Switch"):
        node = node.inputs[0].op
    return node


def variable_shape(handle: Output) -> Shape:
    """Returns what is known of a variable's shape from its reference or its handle."""
    if handle.dtype != "resource":
        return handle.shape
    if (node := maker(handle)) is not None and node.type == "VarHandleOp":
        shape: Shape = node.attrs["shape"]
        return shape
    return None if (box := ow.static_value(handle)) is None else variable(box).shape
