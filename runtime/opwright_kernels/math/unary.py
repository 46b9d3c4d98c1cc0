"""Signs, roots, exponentials and rounding, and the ops that compute their gradients."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._elementwise import (
    Kernel,
    log1p,
    register_derivatives,
    register_elementwise,
    zero_where_zero,
)
from opwright_kernels.support.checks import Shaped
from opwright_kernels.support.gradients import Gradients, conjugate
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import merge
from opwright_ops import raw_ops


@in_float32
def reciprocal_root(x: Array) -> Any:
    root = np.asarray(np.sqrt(x))
    return np.divide(1, root, out=root)


@in_float32
def sigmoid(x: Array) -> Any:
    y = np.asarray(-x)
    np.exp(y, out=y)
    y += 1
    if y.dtype.kind == "c":  # NumPy divides by a complex infinity to NaN.
        return np.where(np.isinf(y), 0, 1 / y)
    return np.reciprocal(y, out=y)


register_elementwise(
    {
        "Abs": np.absolute,
        "Neg": np.negative,
        "Sign": np.sign,
        "Square": np.square,
        "Sqrt": np.sqrt,
        "Rsqrt": reciprocal_root,
        "Reciprocal": np.reciprocal,
        "Inv": np.reciprocal,
        "Exp": np.exp,
        "Expm1": np.expm1,
        "Log": np.log,
        "Log1p": log1p,
        "Sigmoid": sigmoid,
        "Tanh": np.tanh,
        "Floor": np.floor,
        "Ceil": np.ceil,
        "Round": lambda x: x if x.dtype.kind in "iu" else np.rint(x),
        "Rint": np.rint,
    }
)
register_derivatives(
    {
        "Abs": lambda x, y: ops.sign(x),
        "Square": lambda x, y: x + x,
        "Exp": lambda x, y: y,
        "Expm1": lambda x, y: ops.exp(x),
        "Log": lambda x, y: ops.math.reciprocal(x),
        "Log1p": lambda x, y: ops.math.reciprocal(1 + x),
    }
)
ow.not_differentiable("Floor", "Ceil", "Round", "Rint")


@ow.gradient("Neg")
def negative_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [-dy]


@ow.gradient("Sign")
def sign_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [ops.zeros_like(op.inputs[0])]


# Each of these ops multiplies dy by a slope, which it works out from the forward op's result y.
# A row holds the slope, on arrays, and the slope's own derivative by y, on tensors.
_SLOPES: dict[str, tuple[Callable[[Array], Array], Callable[[Output], Output]]] = {
    "SqrtGrad": (lambda y: 0.5 / y, lambda y: -0.5 / (y * y)),
    "RsqrtGrad": (lambda y: -0.5 * y * y * y, lambda y: -1.5 * y * y),
    "ReciprocalGrad": (lambda y: -(y * y), lambda y: -2 * y),
    "InvGrad": (lambda y: -(y * y), lambda y: -2 * y),
    "SigmoidGrad": (lambda y: (1 - y) * y, lambda y: 1 - 2 * y),
    "TanhGrad": (lambda y: 1 - y * y, lambda y: -2 * y),
}
# The others conjugate a complex y, and keep a dy of 0 at 0 even where the slope is infinite.
_HOLOMORPHIC = ("SigmoidGrad", "TanhGrad")


@ow.shape_function(*_SLOPES)
def backward_shape(y: Shaped, dy: Shaped) -> Shape:
    return merge(y.shape, dy.shape, what="the shapes of y and dy")


def _backward(slope: Callable[[Array], Array], is_holomorphic: bool) -> Kernel:
    def kernel(y: Array, dy: Array) -> Array:
        if y.shape != dy.shape:
            backward_shape(y, dy)
        dx = slope(y if is_holomorphic else y.conj())
        dx *= dy
        return dx

    return in_float32(kernel) if is_holomorphic else zero_where_zero(1, kernel)


for _name, (_slope, _) in _SLOPES.items():
    ow.kernel(_name)(_backward(_slope, _name in _HOLOMORPHIC))


@ow.gradient(*(name.removesuffix("Grad") for name in _SLOPES))
def gradient_from_result(op: ow.OpCall, dy: Output) -> Gradients:
    name, y = f"{op.type}Grad", op.outputs[0]
    return [raw_ops.lookup(name)(conjugate(y) if name in _HOLOMORPHIC else y, dy)]


@ow.gradient(*_SLOPES)
def backward_gradient(op: ow.OpCall, dz: Output) -> Gradients:
    y, dy = op.inputs
    _, curvature = _SLOPES[op.type]
    by_y = curvature(conjugate(y))
    by_y *= dz * conjugate(dy) if op.type in _HOLOMORPHIC else conjugate(dz) * dy
    return by_y, raw_ops.lookup(op.type)(y=conjugate(y), dy=dz)
