"""Activations that take more than one op."""

from __future__ import annotations

import math
from collections.abc import Callable

from opwright import Input, Output
from opwright_functions._arguments import require_kind, tensor
from opwright_functions._axes import is_last, swapped_with_last
from opwright_functions._types import FloatT, InexactT, Integers
from opwright_ops import raw_ops


def softmax(
    logits: Input[FloatT], axis: Integers | None = None, name: str | None = None
) -> Output[FloatT]:
    """Turns scores into probabilities that add up to 1 along an axis, by default the last."""
    return _along(raw_ops.Softmax, "softmax", logits, axis, name)


def log_softmax(
    logits: Input[FloatT], axis: Integers | None = None, name: str | None = None
) -> Output[FloatT]:
    """Computes the logarithm of `softmax`, also where that is too small for a float."""
    return _along(raw_ops.LogSoftmax, "log_softmax", logits, axis, name)


def _along(
    op: Callable[..., Output], function: str, logits: object, axis: object, name: str | None
) -> Output:
    if axis is None:
        return op(logits, name=name)
    x = tensor(logits, "float32")
    if is_last(axis, x):
        return op(x, name=name)
    return swapped_with_last(op(swapped_with_last(x, axis, function)), axis, function, name)


def gelu(
    features: Input[FloatT], approximate: bool = False, name: str | None = None
) -> Output[FloatT]:
    """Multiplies each element by the chance that a standard normal number is below it.

    With `approximate`, that chance comes from a formula with `tanh`, as in BERT and GPT-2.
    """
    x = tensor(features)
    require_kind(x, "gelu", "features", "float")
    if approximate:
        twice_the_chance = 1 + raw_ops.Tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    else:
        twice_the_chance = raw_ops.Erfc(x * -math.sqrt(0.5))
    return raw_ops.Mul(0.5 * x, twice_the_chance, name=name)


def silu(features: Input[InexactT], beta: Input[InexactT] = 1.0) -> Output[InexactT]:
    """Computes `features * sigmoid(beta * features)`, which is also called swish."""
    x = tensor(features)
    require_kind(x, "silu", "features", "float", "complex")
    return x * raw_ops.Sigmoid(x * beta)


ENDPOINTS = {
    softmax: ["nn.softmax", "math.softmax"],
    log_softmax: ["nn.log_softmax", "math.log_softmax"],
    gelu: ["nn.gelu"],
    silu: ["nn.silu"],
}
