"""Runs a function of several NumPy calls on pieces whose temporaries stay in the cache."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opwright import Array

BLOCK = 2**15
"""Elements of which a handful of arrays fit in the processor's cache together."""


def row_blocks(count: int, width: int) -> Iterator[slice]:
    """Cuts `count` rows of `width` elements into blocks."""
    step = BLOCK // max(width, 1) + 1
    return (slice(start, start + step) for start in range(0, count, step))


def by_rows(function: Callable[..., Array], *inputs: Array) -> Array:
    """Applies a function block by block. It must map each row of its inputs to one row."""
    count, result = len(inputs[0]), None
    for block in row_blocks(count, inputs[0][:1].size):
        piece = function(*[x[block] for x in inputs])
        if len(piece) == count:
            return piece
        if result is None:
            result = np.empty((count, *piece.shape[1:]), piece.dtype)
        result[block] = piece
    return function(*inputs) if result is None else result


def blockwise(function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes an elementwise function work block by block. Its inputs must all have one shape."""

    @functools.wraps(function)
    def run(x: Array, *others: Array, **attrs: Any) -> Any:
        if x.size <= 2 * BLOCK:
            return function(x, *others, **attrs)
        flat = [each.ravel() for each in (x, *others)]
        return by_rows(functools.partial(function, **attrs), *flat).reshape(x.shape)

    return run
