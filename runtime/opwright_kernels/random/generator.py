"""Random generators whose state is a variable."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.random import _distributions
from opwright_kernels.random._bits import (
    BLOCKS_PER_VALUE,
    Philox,
    from_key,
    joined_halves,
    require_philox,
)
from opwright_kernels.state._resources import value_of, variable
from opwright_kernels.support.checks import require, require_rank, scalar, sizes
from opwright_kernels.support.shapes import no_outputs

_STATE_SIZE = 3
_DISTRIBUTIONS = {
    "StatefulUniform": (_distributions.uniform, "float"),
    "StatefulStandardNormalV2": (_distributions.normal, "float"),
    "StatefulTruncatedNormal": (_distributions.truncated_normal, "float"),
    "StatefulUniformFullInt": (_distributions.any_integers, "int"),
}
_DRAWING = (*_DISTRIBUTIONS, "StatefulUniformInt", "StatefulRandomBinomial")

ow.not_differentiable("RngReadAndSkip", "RngSkip", *_DRAWING)
ow.shape_function("RngSkip")(no_outputs)


def _advance(resource: Array, alg: Array, values: int) -> Array:
    """Moves the generator past some values, and gives its state from before."""
    require_philox(alg)
    blocks = values * BLOCKS_PER_VALUE % 2**64
    with (cell := variable(resource)).lock:
        state = value_of(cell, np.int64)
        require_rank(state, "the state", 1)
        require(state.size >= _STATE_SIZE, f"the state has {state.size} numbers, but needs 3")
        counter = Philox(0, joined_halves(*state[:2].tolist()) + blocks).counter_halves()
        cell.write(np.concatenate([counter.view(np.int64), state[2:]]))
    return state[:_STATE_SIZE]


def _reserve(resource: Array, alg: Array, values: int) -> Philox:
    state = _advance(resource, alg, values).astype(np.uint64)
    return from_key(state[2:], state[:2], alg)


@ow.kernel("RngReadAndSkip")
def read_and_skip(resource: Array, alg: Array, delta: Array) -> Array:
    return _advance(resource, alg, scalar(delta, "delta"))


@ow.shape_function("RngReadAndSkip")
def read_and_skip_shape(resource: Output, alg: Output, delta: Output) -> Shape:
    require_rank(alg, "alg", 0)
    require_rank(delta, "delta", 0)
    return (_STATE_SIZE,)


@ow.kernel("RngSkip")
def skip(resource: Array, alg: Array, delta: Array) -> None:
    read_and_skip(resource, alg, delta)


def _require_kind(dtype: ow.DType[Any], kind: str) -> None:
    narrowest = 2 if kind == "float" else 4
    fits = dtype.kind == kind and dtype.numpy.itemsize >= narrowest
    require(
        fits, f"dtype must be of the kind {kind} with {8 * narrowest} bits or more, not {dtype}"
    )


def _filling(draw: Callable[..., Array], kind: str) -> Callable[..., Array]:
    def kernel(resource: Array, alg: Array, shape: Array, *, dtype: ow.DType[Any]) -> Array:
        _require_kind(dtype, kind)
        wanted = sizes(shape, "shape")
        return draw(_reserve(resource, alg, math.prod(wanted)), wanted, dtype.numpy)

    return kernel


for _name, (_draw, _kind) in _DISTRIBUTIONS.items():
    ow.kernel(_name)(_filling(_draw, _kind))


@ow.kernel("StatefulUniformInt")
def integers(resource: Array, alg: Array, shape: Array, minval: Array, maxval: Array) -> Array:
    _require_kind(ow.as_dtype(minval.dtype), "int")
    require(scalar(minval, "minval") < scalar(maxval, "maxval"), "minval must be less than maxval")
    wanted = sizes(shape, "shape")
    stream = _reserve(resource, alg, math.prod(wanted))
    return _distributions.integers(stream, wanted, minval, maxval)


@ow.kernel("StatefulRandomBinomial")
def binomial(
    resource: Array, alg: Array, shape: Array, counts: Array, probs: Array, *, dtype: ow.DType[Any]
) -> Array:
    from opwright_kernels.random._rejection import binomials  # It loads SciPy.

    batch = np.broadcast_shapes(counts.shape, probs.shape)
    wanted = _distributions.sizes_ending_in(shape, batch, "counts and probs")
    repeats = math.prod(wanted[: len(wanted) - len(batch)])
    stream = _reserve(resource, alg, 50 * math.prod(batch) * (repeats + 3))  # As TensorFlow does.
    return binomials(stream, shape, counts, probs).astype(dtype)


@ow.shape_function(*_DRAWING)
def drawn_shape(resource: Output, alg: Output, shape: Output, *_: Output) -> Shape:
    return ow.static_sizes(shape)
