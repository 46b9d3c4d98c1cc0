"""What SoftShrink computes. The generated package loads this module when it first needs it."""

from typing import Any

import numpy as np

import opwright as ow


@ow.kernel("SoftShrink")
def soft_shrink(x: ow.Array, *, by: float) -> ow.Array:
    return x - np.clip(x, -by, by)


@ow.shape_function("SoftShrink")
def soft_shrink_shape(x: ow.Output[Any]) -> ow.Shape:
    return x.shape


@ow.gradient("SoftShrink")
def soft_shrink_gradient(op: ow.OpCall, dy: ow.Output[Any]) -> list[ow.Output[Any]]:
    return [dy * (abs(op.inputs[0]) > op.attrs["by"]).astype(dy.dtype)]
