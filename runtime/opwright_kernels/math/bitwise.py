"""Ops on the bits of integers."""

from __future__ import annotations

import numpy as np

import opwright as ow
from opwright_kernels.math._elementwise import Kernel, register_elementwise


def _shift(move: np.ufunc) -> Kernel:
    # TensorFlow clamps the distance, where NumPy would shift every bit out.
    return lambda x, y: move(x, np.clip(y, 0, 8 * x.itemsize - 1))


_KERNELS: dict[str, Kernel] = {
    "BitwiseAnd": np.bitwise_and,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
    "LeftShift": _shift(np.left_shift),
    "RightShift": _shift(np.right_shift),
    "Invert": np.invert,
    # NumPy counts the bits of a signed integer's absolute value.
    "PopulationCount": lambda x: np.bitwise_count(x.view(f"u{x.itemsize}")),
}
register_elementwise(_KERNELS)
ow.not_differentiable(*_KERNELS)
