"""Holds the checks and gradients that the LSTM and GRU cells share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import opwright_ops as ops
from opwright import Array, Output
from opwright_kernels.support.checks import Shaped
from opwright_kernels.support.shapes import Size, merge_sizes, with_rank

Layout = dict[str, str]
"""For each input of an op, in order, the names of its axes."""


def named_sizes(layout: Layout, inputs: Sequence[Shaped], gates: int) -> dict[str, Size]:
    """Checks that axes of one name have one size, and that the weights fit the cells."""
    sizes: dict[str, Size] = {}
    for (name, axes), x in zip(layout.items(), inputs, strict=True):
        for axis, size in zip(axes.split(), with_rank(x, name, len(axes.split())), strict=True):
            what = f"the {axis} sizes of {name} and of the inputs before it"
            sizes[axis] = merge_sizes(size, sizes.get(axis), what=what)
    if (cells := sizes["cells"]) is not None:
        what = f"the number of biases and {gates} * cells"
        sizes["gates"] = merge_sizes(sizes["gates"], gates * cells, what=what)
        if (width := sizes["inputs"]) is not None:
            merge_sizes(sizes["rows"], width + cells, what="the weights' rows and inputs + cells")
    return sizes


def sigmoid(x: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-x))
    return result


def weight_gradients(x: Output, h: Output, dy: Output) -> tuple[Output, Output]:
    """Returns the gradients of `w` and `b`, given that of `concat([x, h], 1) @ w + b`."""
    return ops.matmul(ops.concat([x, h], 1), dy, transpose_a=True), ops.reduce_sum(dy, 0)
