"""The stacks on which TensorFlow 1's loops keep values for their gradients."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.state._resources import opened
from opwright_kernels.support.checks import require, scalar
from opwright_kernels.support.shapes import no_outputs, scalar_output

ow.shape_function("StackV2")(scalar_output)
ow.shape_function("StackCloseV2")(no_outputs)
ow.not_differentiable("StackV2", "StackPushV2", "StackPopV2", "StackCloseV2")


@dataclass(eq=False)
class Stack:
    dtype: ow.DType[Any]
    max_size: int
    elements: list[Array] = field(default_factory=list, repr=False)
    is_closed: bool = False


def _open(handle: Array, dtype: ow.DType[Any]) -> Stack:
    stack = opened(handle, Stack, "a stack")
    require(not stack.is_closed, "the stack is closed")
    if dtype is not stack.dtype:
        raise ValueError(f"the stack holds {stack.dtype}, not {dtype}")
    return stack


@ow.kernel("StackV2")
def new(max_size: Array, *, elem_type: ow.DType[Any]) -> Stack:
    return Stack(elem_type, scalar(max_size, "max_size"))


@ow.kernel("StackPushV2")
def push(handle: Array, elem: Array, *, T: ow.DType[Any]) -> Array:
    stack = _open(handle, T)
    if 0 <= stack.max_size <= len(stack.elements):
        raise ValueError(f"the stack is full: max_size is {stack.max_size}")
    stack.elements.append(elem)
    return elem


@ow.shape_function("StackPushV2")
def push_shape(handle: Output, elem: Output) -> Shape:
    return elem.shape


@ow.kernel("StackPopV2")
def pop(handle: Array, *, elem_type: ow.DType[Any]) -> Array:
    elements = _open(handle, elem_type).elements
    require(elements, "the stack is empty")
    return elements.pop()


@ow.shape_function("StackPopV2")
def pop_shape(handle: Output) -> Shape:
    return None


@ow.kernel("StackCloseV2")
def close(handle: Array) -> None:
    stack = opened(handle, Stack, "a stack")
    stack.elements, stack.is_closed = [], True
