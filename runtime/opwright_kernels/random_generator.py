"""Random generators whose state is a variable."""

from __future__ import annotations

import numpy as np

import opwright as ow
from opwright import Array, Shape
from opwright_kernels.support.checks import require, require_rank, scalar
from opwright_kernels.support.random_bits import (
    BLOCKS_PER_VALUE,
    Philox,
    joined_halves,
    require_philox,
)
from opwright_kernels.support.resources import value_of, variable
from opwright_kernels.support.shapes import Tensor

_STATE_SIZE = 3

ow.not_differentiable("RngReadAndSkip")


@ow.kernel("RngReadAndSkip")
def read_and_skip(resource: Array, alg: Array, delta: Array) -> Array:
    require_philox(alg)
    blocks = scalar(delta, "delta") * BLOCKS_PER_VALUE % 2**64
    with (cell := variable(resource)).lock:
        state = value_of(cell, np.int64)
        require_rank(state, "the state", 1)
        require(state.size >= _STATE_SIZE, f"the state has {state.size} numbers, but needs 3")
        counter = Philox(0, joined_halves(*state[:2].tolist()) + blocks).counter_halves()
        cell.write(np.concatenate([counter.view(np.int64), state[2:]]))
    return state[:_STATE_SIZE]


@ow.shape_function("RngReadAndSkip")
def read_and_skip_shape(resource: Tensor, alg: Tensor, delta: Tensor) -> Shape:
    require_rank(alg, "alg", 0)
    require_rank(delta, "delta", 0)
    return (_STATE_SIZE,)
