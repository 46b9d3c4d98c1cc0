"""Random ops that give new numbers at each call."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import opwright as ow
from opwright import Array
from opwright_kernels.random import _distributions
from opwright_kernels.random._bits import BLOCKS_PER_VALUE, reserve
from opwright_kernels.support.checks import sizes
from opwright_kernels.support.shapes import like_first

_DISTRIBUTIONS = {
    "RandomUniform": _distributions.uniform,
    "RandomStandardNormal": _distributions.normal,
    "TruncatedNormal": _distributions.truncated_normal,
}


def _filling(draw: Callable[..., Array]) -> Callable[..., Array]:
    def kernel(
        shape: Array, *, dtype: ow.DType[Any], seed: int, seed2: int, node_state: ow.NodeState
    ) -> Array:
        wanted = sizes(shape, "shape")
        stream = reserve(node_state, seed, seed2, math.prod(wanted) * BLOCKS_PER_VALUE)
        return draw(stream, wanted, dtype.numpy)

    return kernel


for _name, _draw in _DISTRIBUTIONS.items():
    ow.kernel(_name)(_filling(_draw))


@ow.kernel("RandomUniformInt")
def uniform_int(
    shape: Array, minval: Array, maxval: Array, *, seed: int, seed2: int, node_state: ow.NodeState
) -> Array:
    wanted = sizes(shape, "shape")
    stream = reserve(node_state, seed, seed2, math.prod(wanted) * BLOCKS_PER_VALUE)
    return _distributions.integers(stream, wanted, minval, maxval)


@ow.kernel("RandomShuffle")
def shuffle(value: Array, *, seed: int, seed2: int, node_state: ow.NodeState) -> Array:
    blocks = -(-_distributions.swap_count(value) // 4)
    return _distributions.shuffled(reserve(node_state, seed, seed2, blocks), value)


@ow.kernel("Multinomial")
def categorical(
    logits: Array,
    num_samples: Array,
    *,
    output_dtype: ow.DType[Any],
    seed: int,
    seed2: int,
    node_state: ow.NodeState,
) -> Array:
    rows, count = _distributions.categorical_sizes(logits, num_samples)
    words_per_row = 2 * (count + -count % 4)
    stream = reserve(node_state, seed, seed2, rows * words_per_row * BLOCKS_PER_VALUE)
    return _distributions.categorical(stream, logits, (rows, count), output_dtype.numpy)


ow.shape_function(*_DISTRIBUTIONS, "RandomUniformInt")(_distributions.requested_shape)
ow.shape_function("RandomShuffle")(like_first)
ow.shape_function("Multinomial")(_distributions.categorical_shape)
ow.not_differentiable(*_DISTRIBUTIONS, "RandomUniformInt", "RandomShuffle", "Multinomial")
