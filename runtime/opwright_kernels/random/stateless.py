"""Random ops whose numbers depend only on a seed, or on a key and a counter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.random import _distributions
from opwright_kernels.random._bits import PHILOX, Stream, from_key, from_seed, require_seed
from opwright_kernels.support.checks import sizes
from opwright_kernels.support.shapes import like_first, scalar_output

_DISTRIBUTIONS = {
    "StatelessRandomUniform": _distributions.uniform,
    "StatelessRandomUniformFullInt": _distributions.any_integers,
    "StatelessRandomNormal": _distributions.normal,
    "StatelessTruncatedNormal": _distributions.truncated_normal,
}
_SEEDED = (*_DISTRIBUTIONS, "StatelessRandomUniformInt")
_KEYED = tuple(f"{name}V2" for name in _SEEDED)


def _filling(draw: Callable[..., Array], make: Callable[..., Stream]) -> Callable[..., Array]:
    def kernel(shape: Array, *source: Array, dtype: ow.DType[Any]) -> Array:
        return draw(make(*source), sizes(shape, "shape"), dtype.numpy)

    return kernel


for _name, _draw in _DISTRIBUTIONS.items():
    ow.kernel(_name)(_filling(_draw, from_seed))
    ow.kernel(f"{_name}V2")(_filling(_draw, from_key))


@ow.kernel("StatelessRandomUniformInt")
def seeded_integers(shape: Array, seed: Array, minval: Array, maxval: Array) -> Array:
    return _distributions.integers(from_seed(seed), sizes(shape, "shape"), minval, maxval)


@ow.kernel("StatelessRandomUniformIntV2")
def keyed_integers(
    shape: Array, key: Array, counter: Array, alg: Array, minval: Array, maxval: Array
) -> Array:
    stream = from_key(key, counter, alg)
    return _distributions.integers(stream, sizes(shape, "shape"), minval, maxval)


@ow.shape_function(*_SEEDED)
def seeded_shape(shape: Output, seed: Output, *_: Output) -> Shape:
    require_seed(seed)
    return ow.static_sizes(shape)


@ow.kernel("StatelessShuffle")
def shuffle(value: Array, key: Array, counter: Array, alg: Array) -> Array:
    return _distributions.shuffled(from_key(key, counter, alg), value)


@ow.kernel("StatelessMultinomial")
def categorical(
    logits: Array, num_samples: Array, seed: Array, *, output_dtype: ow.DType[Any]
) -> Array:
    shape = _distributions.categorical_sizes(logits, num_samples)
    return _distributions.categorical(from_seed(seed), logits, shape, output_dtype.numpy)


@ow.kernel("StatelessRandomGetKeyCounter")
def key_and_counter(seed: Array) -> tuple[Array, Array]:
    stream = from_seed(seed)
    return np.array([stream.key], np.uint64), stream.counter_halves()


@ow.shape_function("StatelessRandomGetKeyCounter")
def key_and_counter_shapes(seed: Output) -> tuple[Shape, Shape]:
    require_seed(seed)
    return (1,), (2,)


@ow.kernel("StatelessRandomGetAlg")
def algorithm() -> Array:
    return np.array(PHILOX, np.int32)


@ow.kernel("StatelessRandomGetKeyCounterAlg")
def key_counter_and_algorithm(seed: Array) -> tuple[Array, ...]:
    return *key_and_counter(seed), algorithm()


@ow.shape_function("StatelessRandomGetKeyCounterAlg")
def key_counter_and_algorithm_shapes(seed: Output) -> tuple[Shape, ...]:
    return *key_and_counter_shapes(seed), ()


ow.shape_function(*_KEYED)(_distributions.requested_shape)
ow.shape_function("StatelessShuffle")(like_first)
ow.shape_function("StatelessMultinomial")(_distributions.categorical_shape)
ow.shape_function("StatelessRandomGetAlg")(scalar_output)
ow.not_differentiable(*_SEEDED, *_KEYED, "StatelessShuffle", "StatelessMultinomial")
ow.not_differentiable(
    "StatelessRandomGetKeyCounter", "StatelessRandomGetAlg", "StatelessRandomGetKeyCounterAlg"
)
