"""Reads the arguments of the ops on lists of tensors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright._doors.state import Unread
from opwright_kernels.state._resources import opened
from opwright_kernels.state._tensor_list import TensorList
from opwright_kernels.support.checks import require, scalar
from opwright_kernels.support.shapes import merge

DType = ow.DType[Any]
ANY_SHAPE = -1


def open_list(handle: Array, dtype: DType | None = None) -> TensorList:
    found = handle.item() if handle.size == 1 else None
    if type(found) is Unread:
        from opwright_kernels.state._stored_lists import stored_list  # It loads protobuf.

        found = stored_list(found)
    elif type(found) is not TensorList:
        found = opened(handle, TensorList, "a tensor list")
    if dtype is not None and dtype is not found.dtype:
        raise ValueError(f"the list holds {found.dtype}, not {dtype}")
    return found


def read_shape(element_shape: Array) -> Shape:
    """Reads a shape in which -1 is an unknown size, or by itself an unknown rank."""
    given = element_shape.tolist()
    if given == ANY_SHAPE:
        return None
    if element_shape.ndim != 1 or min(given, default=0) < -1:
        raise ValueError(f"element_shape must be -1 or a vector of sizes and -1s, not {given}")
    return tuple(None if size == -1 else size for size in given)


def static_shape(element_shape: Output) -> Shape:
    sizes = ow.static_sizes(element_shape) if element_shape.ndim == 1 else None
    return sizes and tuple(None if size == -1 else size for size in sizes)


def common_shape(items: TensorList, given: Shape, elements: Iterable[Array | None]) -> Shape:
    shapes = {x.shape for x in elements if x is not None}
    return merge(items.element_shape, given, *shapes, what="the shapes of the elements")


def read_length(x: Array, name: str, least: int = 0) -> int:
    length: int = scalar(x, name)
    require(length >= least, f"{name} must be at least {least}, but is {length}")
    return length


def unset_like(handle: Output, dtype: DType) -> Output:
    return ops.tensor_list.reserve(ANY_SHAPE, ops.tensor_list.length(handle), dtype)
