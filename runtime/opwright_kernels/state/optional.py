"""Optionals: a tensor that holds other tensors, or nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.state._elements import added, zeros_like
from opwright_kernels.state._resources import opened, require_dtype
from opwright_kernels.support.checks import require
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.shapes import merge, scalar_output

ow.shape_function("OptionalFromValue", "OptionalNone", "OptionalHasValue")(scalar_output)
ow.not_differentiable("OptionalNone", "OptionalHasValue")


@dataclass(frozen=True, eq=False)
class Optional:
    components: tuple[Array, ...] = ()

    def zeros_like(self) -> Optional:
        return Optional(tuple(map(zeros_like, self.components)))

    def __add__(self, other: object) -> Optional:
        if not isinstance(other, Optional) or len(other.components) != len(self.components):
            raise ValueError("an optional can be added only to one that holds as many tensors")
        return Optional(tuple(map(added, self.components, other.components)))


@ow.kernel("OptionalNone")
def none() -> Optional:
    return Optional()


@ow.kernel("OptionalFromValue")
def from_value(components: list[Array]) -> Optional:
    return Optional(tuple(components))


@ow.gradient("OptionalFromValue")
def from_value_gradient(op: ow.OpCall, doptional: Output) -> Gradients:
    dtypes, shapes = [x.dtype for x in op.inputs], [x.shape for x in op.inputs]
    return ops.optional.get_value(doptional, dtypes, shapes)


@ow.kernel("OptionalHasValue")
def has_value(optional: Array) -> np.bool_:
    return np.bool_(bool(opened(optional, Optional, "an optional").components))


@ow.kernel("OptionalGetValue")
def get_value(
    optional: Array, *, output_types: tuple[ow.DType[Any], ...], output_shapes: tuple[Shape, ...]
) -> list[Array]:
    components = opened(optional, Optional, "an optional").components
    require(
        len(components) == len(output_types) == len(output_shapes),
        f"the optional holds {len(components)} tensors; output_types and output_shapes must match",
    )
    for x, dtype, shape in zip(components, output_types, output_shapes, strict=True):
        require_dtype(x.dtype, dtype, "the optional")
        merge(x.shape, shape, what="the shape of a component and its output_shapes")
    return list(components)


@ow.shape_function("OptionalGetValue")
def get_value_shape(
    optional: Output, *, output_types: tuple[ow.DType[Any], ...], output_shapes: tuple[Shape, ...]
) -> list[Shape]:
    require(len(output_types) == len(output_shapes), "output_shapes must match output_types")
    return list(output_shapes)


@ow.gradient("OptionalGetValue", zeros=False)
def get_value_gradient(op: ow.OpCall, *dys: Output | None) -> Gradients:
    filled = [
        ops.zeros_like(y) if dy is None else dy for y, dy in zip(op.outputs, dys, strict=True)
    ]
    return [ops.optional.from_value(filled)]
