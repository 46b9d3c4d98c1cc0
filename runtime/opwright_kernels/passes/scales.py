"""Folds batch normalization, and other constant scales and shifts, into the weights before it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwright import Array
from opwright._doors.calls import bind, kernel_function
from opwright._doors.ops import require_op
from opwright._doors.plans import Program, Readers, Step, Value, readers_of

Affine = tuple[Any, Any]
"""A scale and a shift, each a number or a vector with one for every channel."""

_WEIGHT_RANKS = {"MatMul": 2, "Conv2D": 4, "DepthwiseConv2dNative": 4, "Conv3D": 5}
_BATCH_NORMS = ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
_MAX_COPIES = 4  # Each product gets its own weights, and an unrolled loop may have hundreds.
_MAX_SCALE = 2.0**24  # Beyond this and its inverse, scaled weights or their products lose digits.


def fold_scales(program: Program) -> None:
    """Turns `(x @ w + a) * b + c`, however long, into `x @ (w * b) + d`, convolutions too."""
    readers = readers_of(program)
    dropped: set[Step] = set()
    products = {step: weights for step in program.steps if (weights := _weights(step)) is not None}
    uses = Counter(map(id, products.values()))
    for step, weights in products.items():
        if uses[id(weights)] <= _MAX_COPIES:
            dropped.update(_fold_into(step, weights, readers))
    program.steps = [step for step in program.steps if step not in dropped]


def _weights(step: Step) -> Array | None:
    """Returns a product's constant weights, if they and its output have the channels last."""
    if step.type not in _WEIGHT_RANKS or not step.is_plain or not _has_channels_last(step):
        return None
    weights = step.inputs[1].constant
    if weights is None or step.bound.attrs.get("transpose_b"):
        return None
    fits = weights.ndim == _WEIGHT_RANKS[step.type] and weights.dtype in (np.float32, np.float64)
    return weights if fits and weights.size else None


def _has_channels_last(step: Step) -> bool:
    return bool(step.bound.attrs.get("data_format", "NHWC").endswith("C"))


def _fold_into(product: Step, weights: Array, readers: Readers) -> list[Step]:
    """Folds the scales after a product into it, and returns the steps that are left over."""
    channels = weights.shape[-2:] if product.type == "DepthwiseConv2dNative" else weights.shape[-1:]
    count = int(np.prod(channels))
    chain: list[Step] = []
    scale, shift, value = np.ones(count), np.zeros(count), product.outputs[0]
    while len(readers[value]) == 1 and (step := readers[value][0]):
        if not (affine := _affine(step, value, weights.ndim, count, readers)):
            break
        if not 1 / _MAX_SCALE <= abs(scale * affine[0]).max() <= _MAX_SCALE:
            break
        scale, shift = scale * affine[0], shift * affine[0] + affine[1]
        chain.append(step)
        value = step.outputs[0]
    if len(chain) < 2 and (scale == 1).all():  # Nothing would be saved.
        return []
    scale, bias = scale.astype(weights.dtype), shift.astype(weights.dtype)
    scaled = weights * scale.reshape(channels)
    if not (np.isfinite(scaled).all() and np.isfinite(bias).all()):
        return []
    product.inputs[1] = Value(constant=scaled)
    if abs(scale).max() > 1:
        product.tuned = _Guarded(kernel_function(product.bound, product.state), weights, scale)
    last, dtype = chain.pop(), product.bound.output_dtypes[0]
    last.bound = bind(require_op("AddV2").spec, (dtype, dtype), ())
    last.inputs, last.outputs = [product.outputs[0], Value(constant=bias)], [value]
    return chain


@dataclass(slots=True)
class _Guarded:
    """Multiplies by the scaled weights, or by the original ones if that overflows.

    Larger weights can overflow in terms that would have cancelled.
    """

    multiply: Callable[[Array, Array], Array]
    weights: Array
    scale: Array

    def __call__(self, x: Array, scaled: Array) -> Array:
        y = self.multiply(x, scaled)
        return y if np.isfinite(np.vdot(y, y)) else self.multiply(x, self.weights) * self.scale


def _affine(step: Step, x: Value, rank: int, count: int, readers: Readers) -> Affine | None:
    """Returns how a step scales and shifts the `count` channels of `x`, if that is all it does."""
    others = [value.constant for value in step.inputs if value is not x]
    if not step.is_plain or not _has_channels_last(step):
        return None
    constants = [c for c in others if c is not None and _is_by_channel(c, rank, count)]
    if len(constants) != len(others) or not others:
        return None
    vectors, is_first = [c.ravel().astype(np.float64) for c in constants], step.inputs[0] is x
    are_vectors = is_first and all(c.shape == (count,) for c in constants)
    match step.type:
        case "Add" | "AddV2":
            return 1, vectors[0]
        case "BiasAdd" if are_vectors:
            return 1, vectors[0]
        case "Sub":
            return (1, -vectors[0]) if is_first else (-1, vectors[0])
        case "Mul":
            return vectors[0], 0
        case "RealDiv" if is_first:
            return 1 / vectors[0], 0
        case name if name in _BATCH_NORMS and are_vectors and rank > 2:
            if not step.bound.attrs["is_training"] and not any(map(readers.get, step.outputs[1:])):
                gamma, beta, mean, variance = vectors
                scale = gamma / np.sqrt(variance + step.bound.attrs["epsilon"])
                return scale, beta - mean * scale
    return None


def _is_by_channel(constant: Array, rank: int, count: int) -> bool:
    """Returns whether a constant varies along the last axis only, and adds no axis."""
    varies_last = constant.size == 1 or constant.shape[-1] == constant.size == count
    return constant.ndim <= rank and varies_last
