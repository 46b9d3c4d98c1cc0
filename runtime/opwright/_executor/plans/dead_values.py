"""Implements TensorFlow 1's control flow, in which an untaken branch yields dead values."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright._ops.kernel_call import Kernel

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
