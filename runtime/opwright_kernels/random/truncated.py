"""Draws from normal distributions that are cut off at given bounds.

TensorFlow's values depend on how many threads it has, so these follow only its distribution.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.stats import truncnorm

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output
from opwright_kernels.random import _distributions
from opwright_kernels.random._bits import Stream, from_seed, reserve
from opwright_kernels.support.checks import require, sizes
from opwright_kernels.support.gradients import Gradients, unbroadcast
from opwright_kernels.support.shapes import broadcast

ow.shape_function("ParameterizedTruncatedNormal", "StatelessParameterizedTruncatedNormal")(
    _distributions.requested_shape
)
ow.not_differentiable("ParameterizedTruncatedNormal")


def _drawn(stream: Stream, shape: tuple[int, ...], *parameters: Array) -> Array:
    mean, stddev, low, high = (x.astype(np.float64) for x in parameters)
    require((stddev > 0).all(), "the standard deviations must be positive")
    require((low < high).all(), "minvals must be less than maxvals")
    require(
        (np.isfinite(low) | np.isfinite(high)).all(), "one of each pair of bounds must be finite"
    )
    # Half a step up, a quantile is never 0, which may stand for an infinite bound.
    quantiles = _distributions.uniform(stream, shape, mean.dtype) + 2.0**-53
    standard = truncnorm.ppf(quantiles, (low - mean) / stddev, (high - mean) / stddev)
    return np.asarray(np.clip(mean + stddev * standard, low, high), parameters[0].dtype)


@ow.kernel("ParameterizedTruncatedNormal")
def stateful(
    shape: Array, *parameters: Array, seed: int, seed2: int, node_state: ow.NodeState
) -> Array:
    wanted = sizes(shape, "shape")
    require(wanted, "shape must hold at least one size")
    for name, x in zip(("means", "stdevs", "minvals", "maxvals"), parameters, strict=True):
        require(x.shape in ((), (1,), wanted[:1]), f"{name} must have 1 or shape[0] elements")
    columns = [x.reshape(x.size, *[1] * (len(wanted) - 1)) for x in parameters]
    return _drawn(reserve(node_state, seed, seed2, math.prod(wanted)), wanted, *columns)


@ow.kernel("StatelessParameterizedTruncatedNormal")
def seeded(shape: Array, seed: Array, *parameters: Array) -> Array:
    broadcast(*(x.shape for x in parameters))
    common = np.broadcast(*parameters).shape
    wanted = _distributions.sizes_ending_in(shape, common, "the parameters")
    return _drawn(from_seed(seed), wanted, *parameters)


@ow.gradient("StatelessParameterizedTruncatedNormal")
def seeded_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    """Differentiates a draw as if it moved with the parameters and kept its quantile."""
    mean, stddev, *bounds = (x.astype(np.float64) for x in op.inputs[2:])
    low, value, high = (
        (x - mean) / stddev for x in (bounds[0], op.outputs[0].astype(np.float64), bounds[1])
    )
    # The mass is measured from the nearer end of the line, where it is not rounded to 1.
    toward_tail = ops.where(value > 0, ops.ones_like(value), -1) * math.sqrt(0.5)
    at_low, at_value, at_high = (ops.math.erfc(x * toward_tail) for x in (low, value, high))
    d_low = (at_high - at_value) / (at_high - at_low) * ops.exp((value * value - low * low) / 2)
    d_high = (at_value - at_low) / (at_high - at_low) * ops.exp((value * value - high * high) / 2)
    moved = ops.math.multiply_no_nan(low, d_low) + ops.math.multiply_no_nan(high, d_high)
    slopes = zip((1 - d_low - d_high, value - moved, d_low, d_high), op.inputs[2:], strict=True)
    return None, None, *(unbroadcast(dy * slope.astype(dy.dtype), x) for slope, x in slopes)
