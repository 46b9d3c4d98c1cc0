"""Samplers that try until they succeed, each value in its own stretch of a stream.

They take their random numbers in TensorFlow's order, and so give its values.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from opwright import Array
from opwright_kernels.random._bits import BLOCKS_PER_VALUE, Stream
from opwright_kernels.random._distributions import box_muller, fractions, sizes_ending_in
from opwright_kernels.support.shapes import broadcast

_FLOAT64 = np.dtype(np.float64)
_BLOCKS_PER_SMALL_BINOMIAL = 42


def per_value(shape: tuple[int, ...], parameter: Array) -> tuple[Array, Array]:
    """Returns the lane and the parameter of each value of a shape that ends in a parameter's.

    The values of one parameter have consecutive lanes.
    """
    repeats = math.prod(shape[: len(shape) - parameter.ndim])
    lanes = np.arange(repeats * parameter.size).reshape(parameter.size, repeats).T.ravel()
    return lanes, np.tile(parameter.ravel(), repeats)


class _Source:
    """Gives the next number of some lanes. A block makes two, and the second is used first.

    Sources that share `positions` take turns in the same stretches.
    """

    def __init__(self, stream: Stream, positions: Array, convert: Callable[..., Array] = fractions):
        self._stream, self._positions, self._convert = stream, positions, convert
        self._spare, self._has_spare = np.empty(len(positions)), np.zeros(len(positions), bool)

    def __call__(self, rows: Array) -> Array:
        numbers, needs_block = self._spare[rows], ~self._has_spare[rows]
        empty = rows[needs_block]
        pairs = self._convert(self._stream(self._positions[empty]), _FLOAT64)
        self._spare[empty], numbers[needs_block] = pairs.T
        self._positions[empty] += 1
        self._has_spare[rows] = needs_block
        return numbers


def _until_accepted(
    result: Array, mask: Array, attempt: Callable[[Array], tuple[Any, Any]]
) -> None:
    """Fills the masked rows. `attempt` gives a candidate for some, and whether it is taken."""
    rows = np.flatnonzero(mask)
    while rows.size:
        result[rows], is_taken = attempt(rows)
        rows = rows[~is_taken]


def gamma(stream: Stream, lanes: Array, alpha: Array) -> Array:
    """Draws from gamma distributions by the method of Marsaglia and Tsang (2000)."""
    alpha, positions = alpha.astype(np.float64), lanes * BLOCKS_PER_VALUE
    uniform, normal = _Source(stream, positions), _Source(stream, positions, box_muller)
    scales = alpha + np.where(alpha < 1, 2 / 3, -1 / 3)

    def attempt(rows: Array) -> tuple[Array, Array]:
        d, x = scales[rows], normal(rows)
        v = (1 + x / (3 * np.sqrt(d))) ** 3
        u = np.full(len(rows), np.nan)
        u[~(v <= 0)] = uniform(rows[~(v <= 0)])
        is_squeezed = u < 1 - 0.0331 * x**4
        return d * v, is_squeezed | (np.log(u) < x * x / 2 + d * (1 - v + np.log(v)))

    result = np.empty(len(alpha))
    _until_accepted(result, alpha != 1, attempt)
    result[alpha == 1] = -np.log1p(-uniform(np.flatnonzero(alpha == 1)))
    result[alpha < 1] *= uniform(np.flatnonzero(alpha < 1)) ** (1 / alpha[alpha < 1])
    return result


def poisson(stream: Stream, lanes: Array, rates: Array, highest: float) -> Array:
    """Draws by Knuth's product for small rates, and by Hörmann's PTRS (1993) for the others."""
    rates, uniform = rates.astype(np.float64), _Source(stream, lanes * BLOCKS_PER_VALUE)
    result, products = np.where(rates < 10, -1, np.minimum(rates, highest)), np.ones(len(rates))

    def multiply(rows: Array) -> tuple[Array, Array]:
        products[rows] *= uniform(rows)
        return result[rows] + 1, products[rows] <= np.exp(-rates[rows])

    def transform(rows: Array) -> tuple[Array, Array]:
        rate, u, v = rates[rows], uniform(rows) - 0.5, uniform(rows)
        b = 0.931 + 2.53 * np.sqrt(rate)
        a, margin = 0.02483 * b - 0.059, 0.5 - np.abs(u)
        k = np.floor((2 * a / margin + b) * u + rate + 0.43)
        is_squeezed = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
        is_possible = (k >= 0) & ((margin >= 0.013) | (v <= margin))
        height = np.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / margin**2 + b))
        is_under = height <= k * np.log(rate) - rate - special.gammaln(k + 1)
        return k, (k <= highest) & (is_squeezed | is_possible & is_under)

    _until_accepted(result, rates < 10, multiply)
    _until_accepted(result, (rates >= 10) & (rates <= highest), transform)
    return np.where(np.isposinf(rates), np.inf, result)


def _log_binomial(k: Array, count: Array, p: Array) -> Any:
    """Returns the log probability of k, but for a term that does not depend on k."""
    return k * special.logit(p) - special.betaln(k + 1, count - k + 1)


def _binomial(stream: Stream, lanes: Array, counts: Array, probs: Array) -> Array:
    """Draws by geometric waiting times for small means, and else by Hörmann's BTRS (1993)."""
    is_flipped = probs > 0.5
    rarer = np.where(is_flipped, 1 - probs, probs)
    is_random, is_large = (counts > 0) & (rarer > 0), counts * rarer >= 10
    counts, rarer = counts.astype(np.float64), rarer.astype(np.float64)
    blocks = np.where(is_large, BLOCKS_PER_VALUE, _BLOCKS_PER_SMALL_BINOMIAL)
    uniform = _Source(stream, lanes * blocks)
    result, waited = np.where(is_random, -1.0, 0.0), np.zeros(len(counts))

    def wait(rows: Array) -> tuple[Array, Array]:
        waited[rows] += np.ceil(np.log(uniform(rows)) / np.log1p(-rarer[rows]))
        return result[rows] + 1, waited[rows] > counts[rows]

    def transform(rows: Array) -> tuple[Array, Array]:
        n, p, u, v = counts[rows], rarer[rows], uniform(rows) - 0.5, uniform(rows)
        spread = np.sqrt(n * p * (1 - p))
        b = 1.15 + 2.53 * spread
        a, margin = 0.0248 * b + 0.01 * p - 0.0873, 0.5 - np.abs(u)
        k = np.floor((2 * a / margin + b) * u + n * p + 0.5)
        is_squeezed = (margin >= 0.07) & (v <= 0.92 - 4.2 / b)
        height = np.log(v * (2.83 + 5.1 / b) * spread / (a / margin**2 + b))
        is_under = height <= _log_binomial(k, n, p) - _log_binomial(np.floor((n + 1) * p), n, p)
        return k, is_squeezed | (k >= 0) & (k <= n) & is_under

    _until_accepted(result, is_random & ~is_large, wait)
    _until_accepted(result, is_random & is_large, transform)
    result = np.where(
        np.isnan(counts + rarer), np.nan, np.where(is_flipped, counts - result, result)
    )
    return np.where((counts <= 0) | (probs <= 0), 0, result)


def binomials(stream: Stream, shape: Array, counts: Array, probs: Array) -> Array:
    broadcast(counts.shape, probs.shape)
    counts, probs = np.broadcast_arrays(counts, probs)
    wanted = sizes_ending_in(shape, counts.shape, "counts and probs")
    (lanes, counts), (_, probs) = (per_value(wanted, x) for x in (counts, probs))
    return _binomial(stream, lanes, counts, probs).reshape(wanted)
