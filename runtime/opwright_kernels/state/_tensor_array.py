"""Defines the object behind a tensor array's handle."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import opwright as ow
from opwright import Array, Shape, new_lock
from opwright_kernels.state._elements import added, known, zeros
from opwright_kernels.support.checks import require
from opwright_kernels.support.shapes import joined, merge

ELEMENT_SHAPES = "the shapes of an element and of the array's elements"


@dataclass(eq=False, repr=False)
class TensorArray:
    dtype: ow.DType[Any]
    size: int
    element_shape: Shape
    can_grow: bool = False
    clears_after_read: bool = True
    has_identical_shapes: bool = False
    is_gradient: bool = False
    is_closed: bool = False
    split_size: int | None = None  # How many elements a gradient joins to undo a split.
    shapes: dict[int, Shape] = field(default_factory=dict)  # They outlive the elements.
    elements: dict[int, Array] = field(default_factory=dict)
    was_read: set[int] = field(default_factory=set)
    gradients: dict[str, TensorArray] = field(default_factory=dict)
    lock: threading.RLock = field(default_factory=new_lock)

    def write(self, index: int, value: Array) -> None:
        with self.lock:
            if index < 0 or (index >= self.size and not self.can_grow):
                raise ValueError(f"cannot write element {index} of an array of {self.size}")
            shape = merge(value.shape, self.element_shape, what=ELEMENT_SHAPES)
            require(index not in self.was_read, f"element {index} has already been read")
            if index in self.elements:
                require(self.is_gradient, f"element {index} has already been written")
                value = added(self.elements[index], value)
            if self.has_identical_shapes:
                self.element_shape = shape
            self.size = max(self.size, index + 1)
            self.elements[index], self.shapes[index] = value, shape

    def read(self, index: int) -> Array:
        with self.lock:
            if index < 0 or (index >= self.size and not self.is_gradient):
                raise ValueError(f"cannot read element {index} of an array of {self.size}")
            if self.clears_after_read and index in self.was_read:
                raise ValueError(f"element {index} was freed by a read; set clear_after_read=False")
            if (value := self.elements.get(index)) is None:
                shape = self.shapes.get(index, self.element_shape)
                value = zeros(known(shape, f"element {index}, which is not written,"), self.dtype)
            if self.clears_after_read:
                self.elements.pop(index, None)
            self.was_read.add(index)
            return value

    def gradient(self, source: str, batch: Sequence[int]) -> TensorArray:
        with self.lock:
            self.can_grow = False
            if source not in self.gradients:
                self.gradients[source] = TensorArray(
                    self.dtype,
                    self.size,
                    joined(batch, self.element_shape),
                    has_identical_shapes=self.has_identical_shapes,
                    is_gradient=True,
                    split_size=self.split_size,
                    shapes={index: joined(batch, shape) for index, shape in self.shapes.items()},
                )
            return self.gradients[source]
