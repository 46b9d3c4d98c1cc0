"""Draws from gamma distributions, and how they move with the shape parameter."""

from __future__ import annotations

import math

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output
from opwright_kernels.math._elementwise import register_elementwise
from opwright_kernels.math._incomplete_gamma import slope_by_a
from opwright_kernels.random import _distributions
from opwright_kernels.random import _rejection as rejection
from opwright_kernels.random._bits import (
    BLOCKS_PER_VALUE,
    Stream,
    from_key,
    from_seed,
    reserve,
)
from opwright_kernels.support.checks import sizes
from opwright_kernels.support.gradients import Gradients, unbroadcast


def _drawn(stream: Stream, shape: tuple[int, ...], alpha: Array) -> Array:
    values = rejection.gamma(stream, *rejection.per_value(shape, alpha))
    return values.astype(alpha.dtype).reshape(shape)


@ow.kernel("RandomGamma")
def stateful(
    shape: Array, alpha: Array, *, seed: int, seed2: int, node_state: ow.NodeState
) -> Array:
    wanted = sizes(shape, "shape") + alpha.shape
    stream = reserve(node_state, seed, seed2, math.prod(wanted) * BLOCKS_PER_VALUE)
    return _drawn(stream, wanted, alpha)


@ow.kernel("StatelessRandomGammaV2")
def seeded(shape: Array, seed: Array, alpha: Array) -> Array:
    wanted = _distributions.sizes_ending_in(shape, alpha.shape, "alpha")
    return _drawn(from_seed(seed), wanted, alpha)


@ow.kernel("StatelessRandomGammaV3")
def keyed(shape: Array, key: Array, counter: Array, alg: Array, alpha: Array) -> Array:
    wanted = _distributions.sizes_ending_in(shape, alpha.shape, "alpha")
    return _drawn(from_key(key, counter, alg), wanted, alpha)


ow.shape_function("RandomGamma")(_distributions.shape_before)
ow.shape_function("StatelessRandomGammaV2", "StatelessRandomGammaV3")(
    _distributions.requested_shape
)


@ow.gradient("RandomGamma", "StatelessRandomGammaV2", "StatelessRandomGammaV3")
def gamma_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    *others, alpha = op.inputs
    wide = np.float32 if alpha.dtype == "float16" else alpha.dtype
    slope = ops.random.gamma_grad(alpha.astype(wide), op.outputs[0].astype(wide))
    return *[None] * len(others), unbroadcast(dy * slope.astype(dy.dtype), alpha)


register_elementwise({"RandomGammaGrad": lambda alpha, x: slope_by_a(alpha, x, of_sample=True)})
ow.not_differentiable("RandomGammaGrad")
