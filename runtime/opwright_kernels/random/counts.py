"""Draws from Poisson and binomial distributions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array
from opwright_kernels.random import _distributions
from opwright_kernels.random import _rejection as rejection
from opwright_kernels.random._bits import BLOCKS_PER_VALUE, Stream, from_seed, reserve
from opwright_kernels.support.checks import sizes
from opwright_kernels.support.numbers import finite_extremes

_STATEFUL = "RandomPoisson", "RandomPoissonV2"
_STATELESS = "StatelessRandomPoisson", "StatelessRandomBinomial"
ow.shape_function(*_STATEFUL)(_distributions.shape_before)
ow.shape_function(*_STATELESS)(_distributions.requested_shape)
ow.not_differentiable(*_STATEFUL, *_STATELESS)


def _poisson(stream: Stream, shape: tuple[int, ...], rate: Array, dtype: np.dtype[Any]) -> Array:
    highest = finite_extremes(dtype)[1]
    is_above = rate.astype(np.float64) > float(highest)  # TensorFlow would then draw for ever.
    if np.any(is_above if dtype.kind == "i" else is_above & np.isfinite(rate)):
        raise ValueError(f"a rate is above {highest}, the highest {dtype}; choose a wider dtype")
    values = rejection.poisson(stream, *rejection.per_value(shape, rate), float(highest))
    if dtype.kind == "i":  # As a float, the highest int64 is rounded up.
        return np.where(values < highest, values.astype(dtype), highest).reshape(shape)
    return values.astype(dtype).reshape(shape)


@ow.kernel(*_STATEFUL)
def poisson(
    shape: Array,
    rate: Array,
    *,
    dtype: ow.DType[Any],
    seed: int,
    seed2: int,
    node_state: ow.NodeState,
) -> Array:
    wanted = sizes(shape, "shape") + rate.shape
    stream = reserve(node_state, seed, seed2, math.prod(wanted) * BLOCKS_PER_VALUE)
    return _poisson(stream, wanted, rate, dtype.numpy)


@ow.kernel("StatelessRandomPoisson")
def seeded_poisson(shape: Array, seed: Array, lam: Array, *, dtype: ow.DType[Any]) -> Array:
    wanted = _distributions.sizes_ending_in(shape, lam.shape, "lam")
    return _poisson(from_seed(seed), wanted, lam, dtype.numpy)


@ow.kernel("StatelessRandomBinomial")
def binomial(
    shape: Array, seed: Array, counts: Array, probs: Array, *, dtype: ow.DType[Any]
) -> Array:
    return rejection.binomials(from_seed(seed), shape, counts, probs).astype(dtype)
