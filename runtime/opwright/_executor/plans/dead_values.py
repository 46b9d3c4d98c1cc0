"""Implements TensorFlow 1's control flow, in which an untaken branch yields dead values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright._ops.kernel_call import Kernel
from opwright._resources.limits import check_limits, run_options

DEAD: Any = object()


def switch(data: Any, pred: Any) -> list[Any]:
    if pred.ndim:
        raise ValueError(f"pred must be a scalar, not of shape {pred.shape}")
    return [DEAD, data] if pred else [data, DEAD]


def switch_n(count: int) -> Kernel:
    def run(data: Any, output_index: Any) -> list[Any]:
        if output_index.ndim:
            raise ValueError(f"output_index must be a scalar, not of shape {output_index.shape}")
        outputs = [DEAD] * count
        outputs[int(output_index) if 0 <= output_index < count else -1] = data
        return outputs

    return run


def merge(count: int) -> Kernel:
    indices = [np.array(index, np.int32) for index in range(count)]

    def run(*inputs: Any) -> list[Any]:
        for value, index in zip(inputs, indices):  # noqa: B905  # `strict` triples its cost.
            if value is not DEAD:
                return [value, index]
        return [DEAD, DEAD]

    return run


def loop(iterate: Callable[..., list[Any]], constant: Sequence[bool], carried: int) -> Kernel:
    """Returns a kernel that runs a loop's frame until no live value reaches the next iteration.

    One iteration maps the entered and the carried values to the next carried ones and the exits.
    """

    def run(*entered: Any) -> list[Any]:
        options = run_options.get()
        later = [x if stays else DEAD for x, stays in zip(entered, constant, strict=True)]
        results = iterate(*entered, *[DEAD] * carried)
        exits = results[carried:]
        while any(value is not DEAD for value in results[:carried]):
            check_limits(options)
            results = iterate(*later, *results[:carried])
            for position, value in enumerate(results[carried:]):
                if value is not DEAD:
                    exits[position] = value
        return exits

    return run
