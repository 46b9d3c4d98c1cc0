"""Registers tables of elementwise ops, and builds their gradients from derivatives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output
from opwright_kernels.support.gradients import Gradients, conjugate, unbroadcast
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import broadcast_inputs

Kernel = Callable[..., Any]

_MANY = 2048  # Elements, from which on three quick passes over them beat a slow one.


def register_elementwise(kernels: Mapping[str, Kernel]) -> None:
    """Registers each op's kernel, and a shape function that broadcasts its inputs."""
    for name, kernel in kernels.items():
        ow.kernel(name)(kernel)
    ow.shape_function(*kernels)(broadcast_inputs)


def register_derivatives(derivatives: Mapping[str, Callable[[Output, Output], Output]]) -> None:
    """Registers gradients of unary ops, given each derivative in terms of input and output."""

    def gradient(op: ow.OpCall, dy: Output) -> Gradients:
        return [dy * conjugate(derivatives[op.type](op.inputs[0], op.outputs[0]))]

    ow.gradient(*derivatives)(gradient)


def from_scipy(name: str) -> Kernel:
    """Returns a function of scipy.special, which is imported on the first call."""

    def kernel(*inputs: Array) -> Any:
        import scipy.special

        return getattr(scipy.special, name)(*inputs)

    return in_float32(kernel)


def per_input(op: ow.OpCall, *gradients: Callable[[], Output] | None) -> Gradients:
    """Works out the gradients that are needed, and sums each back to its input's shape."""
    return [
        unbroadcast(gradient(), x) if needed and gradient else None
        for gradient, x, needed in zip(gradients, op.inputs, op.needs, strict=True)
    ]


def zero_where_zero(position: int, function: Kernel) -> Kernel:
    """Makes a binary kernel that gives 0 where one operand is 0, whatever the other is."""

    def kernel(*operands: Array) -> Array:
        result = np.asarray(function(*operands))
        np.copyto(result, 0, where=operands[position] == 0)
        return result

    return in_float32(kernel)


def log1p(x: Array) -> Any:
    """Computes log(1 + x).

    For a complex x near 0, NumPy's would lose the digits that it should keep.
    """
    return from_scipy("log1p")(x) if x.dtype.kind == "c" else np.log1p(x)


def selected(condition: Array, x: Array, y: Array) -> Array:
    """Does what `np.where` does, without its slow branch for each element."""
    if condition.size < _MANY or x.dtype.hasobject or x.itemsize > 8:
        return np.where(condition, x, y)
    first, second = x.view(f"u{x.itemsize}"), y.view(f"u{x.itemsize}")
    bits: Array = (first ^ second) * condition
    bits ^= second
    return bits.view(x.dtype)
