"""Checks and arithmetic that the ops on batches of images share."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output
from opwright_kernels.support.checks import Shaped, require, sizes
from opwright_kernels.support.shapes import Size, merge, with_rank


def image_shape(images: Shaped, name: str) -> tuple[Size, ...]:
    """Returns the shape of a batch of images that have pixels to sample."""
    shape = with_rank(images, name, 4)
    require(0 not in shape[1:3], f"{name} must have a height and a width, but has shape {shape}")
    return shape


def height_and_width(size: Array, name: str) -> tuple[int, ...]:
    values = sizes(size, name)
    require(len(values) == 2 and all(values), f"{name} must be two positive sizes, not {values}")
    return values


def static_height_and_width(size: Output, name: str) -> tuple[Size, ...]:
    merge(size.shape, (2,), what=f"the shape of {name} and that of a pair")
    return ow.static_sizes(size) or (None, None)


def rounded(x: Array) -> Any:
    """Rounds halves away from zero, as C does and NumPy does not."""
    whole = np.trunc(x)
    return whole + np.trunc(2 * (x - whole))
