"""Quantized tensors as the eight-bit layers take them: integers, and the floats at their ends.

TensorFlow converts some in float64 and others in float32. Each layer here does as it does there.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

import opwright as ow
from opwright import Array, Shape
from opwright_kernels.quantize._ranges import round_half_away
from opwright_kernels.support.checks import single

Outputs = tuple[Array, np.float32, np.float32]


class Range(NamedTuple):
    """Holds the floats that the lowest and the highest integer of a dtype stand for."""

    low: np.float32
    high: np.float32
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, x: Array, low: Array, high: Array) -> Range:
        ends = (np.float32(single(end, "the end of a range")) for end in (low, high))
        return cls(next(ends), next(ends), x.dtype)

    @classmethod
    def around_zero(cls, reach: Any) -> Range:
        """Returns the range of qint32 from `-reach` to `reach`."""
        return cls(-np.float32(reach), np.float32(reach), np.dtype(np.int32))

    @property
    def first(self) -> int:
        return int(np.iinfo(self.dtype).min)

    @property
    def steps(self) -> int:
        return int(np.iinfo(self.dtype).max) - self.first

    @property
    def step(self) -> np.float32:
        return np.float32(float(self.high - self.low) / self.steps)

    def _span(self) -> float:
        """Returns the range's width plus one step. Its rounding breaks ties for the level of 0."""
        return float(self.high - self.low) * ((self.steps + 1) / self.steps)

    def _start(self) -> Any:
        """Returns the low end, moved to a multiple of the step so that 0 is exact."""
        return (
            round_half_away(np.array(self.low / self.step)) * self.step if self.step else self.low
        )

    def floats(self, levels: Any) -> Array:
        step = self._span() / (self.steps + 1)
        return np.asarray(
            self._start() + (np.asarray(levels, float) - self.first) * step, np.float32
        )

    def rough_floats(self, levels: Array) -> Array:
        offset = self._start() - np.float32(self.first) * self.step
        return np.asarray(offset + levels.astype(np.float32) * self.step)

    def levels(self, floats: Any, precision: Any = np.float64) -> Array:
        """Converts floats to levels. They are int64, since they may lie beyond the dtype."""
        scale = precision((self.steps + 1) / self._span() if self.step else 0)
        start = round_half_away(np.array(self.low * scale)) - precision(self.first)
        return np.asarray(round_half_away(np.asarray(floats, precision) * scale) - start, np.int64)

    def clipped(self, levels: Array) -> Array:
        return np.asarray(levels.clip(self.first, self.first + self.steps), self.dtype)

    def quantized(self, floats: Any, precision: Any = np.float64) -> Array:
        return self.clipped(self.levels(floats, precision))

    def outputs(self, levels: Any) -> Outputs:
        """Returns a layer's three outputs. Levels beyond the dtype wrap around."""
        return np.asarray(levels).astype(self.dtype, copy=False), self.low, self.high


def require_dtypes(attrs: Mapping[str, Any], **allowed: str) -> None:
    for name, dtypes in allowed.items():
        if attrs[name].name not in dtypes.split():
            wanted = dtypes.replace(" ", " or ")
            raise ow.UnimplementedError(f"{name} must be {wanted}, not {attrs[name]}")


def register_shapes(functions: Mapping[str, Callable[..., Shape]]) -> None:
    """Registers shape functions, given the shape of each op's integers.

    Their range is two scalars.
    """

    def with_ends(function: Callable[..., Shape]) -> Callable[..., tuple[Shape, ...]]:
        return lambda *inputs, **attrs: (function(attrs, *inputs), (), ())

    for op, function in functions.items():
        ow.shape_function(op)(with_ends(function))
        ow.not_differentiable(op)
