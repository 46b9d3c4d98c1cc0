"""Activation functions, each with the op that passes a gradient back through it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._elementwise import selected
from opwright_kernels.support.blocks import blockwise
from opwright_kernels.support.checks import Shaped
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import like_first, merge
from opwright_ops import raw_ops

_SELU_SCALE = 1.0507009873554805
_SELU_FLOOR = 1.7580993408473768  # How far below zero it levels off.


def _relu(x: Array) -> Any:
    # With a scalar, np.maximum takes four times as long as clipping at both ends.
    return x.clip(0, np.inf) if x.dtype.kind == "f" else np.maximum(x, 0)


@blockwise
def _leaky_relu(x: Array, *, alpha: float) -> Any:
    # Selecting is several times slower than comparing, and 0 * inf must not spoil a comparison.
    return np.maximum(x, x * alpha) if 0 < alpha <= 1 else selected(x > 0, x, x * alpha)


@blockwise
def _elu(x: Array) -> Any:
    return _relu(x) + np.expm1(x.clip(-np.inf, 0))


@blockwise
def _selu(x: Array) -> Any:
    return _relu(x) * _SELU_SCALE + np.expm1(x.clip(-np.inf, 0)) * _SELU_FLOOR


def _either(condition: Array, constant: float, others: Array) -> Array:
    return selected(condition, np.array(constant, others.dtype), others)


@blockwise
def _softplus(x: Array) -> Any:
    return _relu(x) + np.log1p(np.exp(-abs(x)))


# Each op's function, and its slope in terms of its input or, for Elu and Selu, of its output.
_ACTIVATIONS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "Relu": (_relu, lambda x: x > 0),
    "Relu6": (lambda x: x.clip(0, 6), lambda x: (x > 0) & (x < 6)),
    "LeakyRelu": (_leaky_relu, lambda x, alpha: _either(x > 0, 1, np.array(alpha, x.dtype))),
    "Elu": (_elu, lambda y: _either(~(y < 0), 1, y + 1)),
    "Selu": (_selu, lambda y: _either(y >= 0, _SELU_SCALE, y + _SELU_FLOOR)),
    "Softplus": (_softplus, lambda x: 1 / (1 + np.exp(-x))),
    "Softsign": (lambda x: x / (1 + abs(x)), lambda x: 1 / np.square(1 + abs(x))),
}
_BY_OUTPUT = ("Relu", "Relu6")  # Their gradients do not keep the input alive.


def _settings(attrs: Any) -> dict[str, Any]:
    return {"alpha": attrs["alpha"]} if "alpha" in attrs else {}


def backward_shape(dy: Shaped, x: Shaped) -> Shape:
    return merge(dy.shape, x.shape, what="the shapes of the two inputs")


def _backward(slope: Callable[..., Any]) -> Callable[..., Any]:
    def kernel(dy: Array, x: Array, **attrs: Any) -> Any:
        backward_shape(dy, x)
        return dy * slope(x, **_settings(attrs))

    return kernel


for _name, (_function, _slope) in _ACTIVATIONS.items():
    ow.kernel(_name)(in_float32(_function))
    ow.kernel(f"{_name}Grad")(in_float32(_backward(_slope)))
    ow.shape_function(_name)(like_first)
    ow.shape_function(f"{_name}Grad")(backward_shape)


@ow.gradient(*_BY_OUTPUT, "LeakyRelu", "Softplus", "Softsign")
def activation_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    at = op.outputs[0] if op.type in _BY_OUTPUT else op.inputs[0]
    return [raw_ops.lookup(f"{op.type}Grad")(dy, at, **_settings(op.attrs))]


@ow.gradient("Elu", "Selu")
def exponential_unit_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    # Far below zero the output is rounded to its floor, and no longer tells the slope.
    x = op.inputs[0]
    slope = ops.exp(ops.minimum(x, 0))
    return [
        dy * (slope if op.type == "Elu" else ops.where(x >= 0, _SELU_SCALE, slope * _SELU_FLOOR))
    ]


def _exponential_bend(y: Output) -> Output:
    return (y < 0).astype(y.dtype)


# The derivative of each slope.
_BENDS: dict[str, Callable[[Output], Output] | None] = {
    "ReluGrad": None,
    "Relu6Grad": None,
    "LeakyReluGrad": None,
    "EluGrad": _exponential_bend,
    "SeluGrad": _exponential_bend,
    "SoftplusGrad": lambda x: 1 / (ops.exp(-x) + 2 + ops.exp(x)),
    "SoftsignGrad": lambda x: -2 * raw_ops.Sign(x=x) / (1 + abs(x)) ** 3,
}


@ow.gradient(*_BENDS)
def backward_gradient(op: ow.OpCall, ddx: Output) -> Gradients:
    dy, x = op.inputs
    to_dy = raw_ops.lookup(op.type)(ddx, x, **_settings(op.attrs))
    bend = _BENDS[op.type]
    return to_dy, ddx * dy * bend(x) if bend else ops.zeros_like(x)
