"""Describes a window that slides over a tensor, for convolutions and pools of any rank."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import as_strided

from opwright import Array
from opwright_kernels.support.checks import require
from opwright_kernels.support.shapes import Size

S = TypeVar("S", bound=Size)

Margins = tuple[int, int]
Region = tuple[slice, ...]
Sizes = tuple[int, ...]


class Slide(NamedTuple):
    """Says how a window moves along one axis. The default leaves the axis as it is."""

    size: int = 1
    stride: int = 1
    dilation: int = 1
    padding: Margins | None = (0, 0)  # None is "SAME", which depends on the axis's length.

    @property
    def reach(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def margins(self, length: int) -> Margins:
        if self.padding is not None:
            return self.padding
        missing = max((self.count(length) - 1) * self.stride + self.reach - length, 0)
        return missing // 2, missing - missing // 2

    def count(self, length: int) -> int:
        """Returns the number of places that the window takes."""
        if self.padding is None:
            return -(-length // self.stride)
        padded = length + sum(self.padding)
        # TensorFlow gives an empty result for a window that is only a little too large.
        if self.reach - padded >= 2 * self.stride:
            raise ValueError(f"a window that spans {self.reach} does not fit an axis of {padded}")
        return max((padded - self.reach) // self.stride + 1, 0)

    def taps(self, length: int) -> Iterator[tuple[int, slice, slice]]:
        """Yields each cell, the places where it is inside the axis, and what it covers there."""
        count, before = self.count(length), self.margins(length)[0]
        lowest = max((before - (count - 1) * self.stride) // self.dilation, 0)
        for tap in range(lowest, min(self.size, (before + length) // self.dilation + 1)):
            offset = tap * self.dilation - before
            first = max(-(offset // self.stride), 0)
            stop = min(-((offset - length) // self.stride), count)
            if first < stop:
                start, last = (offset + place * self.stride for place in (first, stop - 1))
                yield tap, slice(first, stop), slice(start, last + 1, self.stride)


class Window(NamedTuple):
    """Holds the slides along axes 1, 2 and so on. The batch axis and later ones are left alone."""

    slides: tuple[Slide, ...]

    @property
    def cells(self) -> int:
        return math.prod([slide.size for slide in self.slides])

    @property
    def is_pointwise(self) -> bool:
        """Says whether the window only picks places, with one cell and no margins."""
        return all(slide.size == 1 and slide.padding in (None, (0, 0)) for slide in self.slides)

    def _along(self, shape: Sequence[S]) -> Iterator[tuple[Slide, S]]:
        return zip(self.slides, shape[1:], strict=False)

    def output_shape(self, shape: Sequence[S]) -> tuple[S | int, ...]:
        counts = [n if n is None else slide.count(n) for slide, n in self._along(shape)]
        return (shape[0], *counts, *shape[1 + len(counts) :])

    def static_shape(self, shape: Sequence[Size], cells: Sequence[Size]) -> tuple[Size, ...]:
        """Returns what is known of the output's shape. The window has 1 where `cells` has None."""
        lengths = [
            None if size is None and slide.padding is not None else length
            for (slide, length), size in zip(self._along(shape), cells, strict=False)
        ]
        return self.output_shape((shape[0], *lengths, *shape[1 + len(lengths) :]))

    def taps(self, shape: Sequence[int]) -> Iterator[tuple[tuple[int, ...], Region, Region]]:
        """Yields each cell, with the matching regions of the output and of the input."""
        for taps in itertools.product(*(slide.taps(n) for slide, n in self._along(shape))):
            cell, outputs, inputs = zip(*taps, strict=True)
            yield cell, (slice(None), *outputs), (slice(None), *inputs)

    def patches(self, x: Array) -> Array:
        """Returns a view of shape [batch, *places, *cells, channels], with zeros in the margins."""
        shape, padded_shape, interior = _layout(self, x.shape)
        if padded_shape != x.shape:  # np.pad takes longer to start than a small convolution.
            padded = np.zeros(padded_shape, x.dtype)
            padded[interior] = x
            x = padded
        return as_strided(x, shape, _patch_strides(self, x.strides))

    def by_axis(self) -> Iterator[Window]:
        """Yields windows along one axis each. Their sums or maxima in turn give this one's."""
        for axis, slide in enumerate(self.slides):
            if slide.size != 1 or slide.stride != 1:
                yield Window((Slide(),) * axis + (slide,))

    def reduce(self, x: Array, combine: np.ufunc, initial: Any) -> Array:
        """Combines the values in each window, leaving out the margins."""
        for window in self.by_axis():
            result = np.full(window.output_shape(x.shape), initial, x.dtype)
            for _, outputs, inputs in window.taps(x.shape):
                combine(result[outputs], x[inputs], out=result[outputs])
            x = result
        return x


@functools.lru_cache(1024)
def _layout(window: Window, shape: Sizes) -> tuple[Sizes, Sizes, Region]:
    """Returns the shapes of the patches and of the padded input, and the input's place in that."""
    spans = [(*slide.margins(n), n) for slide, n in zip(window.slides, shape[1:-1], strict=True)]
    return (
        (*window.output_shape(shape)[:-1], *(slide.size for slide in window.slides), shape[-1]),
        (shape[0], *map(sum, spans), shape[-1]),
        (slice(None), *(slice(before, before + n) for before, _, n in spans)),
    )


@functools.lru_cache(1024)
def _patch_strides(window: Window, strides: Sizes) -> Sizes:
    steps = list(zip(window.slides, strides[1:-1], strict=True))
    places = (step * slide.stride for slide, step in steps)
    return strides[0], *places, *(step * slide.dilation for slide, step in steps), strides[-1]


@functools.lru_cache(1024)
def slides_of(
    ksize: tuple[int, ...],
    strides: tuple[int, ...],
    padding: str,
    dilations: tuple[int, ...] | None = None,
    explicit_paddings: tuple[int, ...] = (),
    *,
    rank: int,
) -> tuple[Slide, ...]:
    """Checks and gathers the attrs that have a value for every axis, the batch's too."""
    dilations = (1,) * rank if dilations is None else dilations
    for name, values in {"ksize": ksize, "strides": strides, "dilations": dilations}.items():
        holds = len(values) == rank and min(values) > 0
        require(holds, f"{name} must be {rank} positive numbers, but is {list(values)}")
    margins: Sequence[Margins | None]
    if padding == "EXPLICIT":
        require(
            len(explicit_paddings) == 2 * rank and min(explicit_paddings) >= 0,
            f"explicit_paddings must be {2 * rank} numbers that are not negative, "
            f"but is {list(explicit_paddings)}",
        )
        margins = list(zip(explicit_paddings[::2], explicit_paddings[1::2], strict=True))
    else:
        require(not explicit_paddings, f'explicit_paddings needs padding "EXPLICIT", not {padding}')
        margins = [None if padding == "SAME" else (0, 0)] * rank
    return tuple(map(Slide, ksize, strides, dilations, margins))


def require_still(slide: Slide, axis_name: str) -> None:
    """Refuses a window that does anything along an axis."""
    if slide not in (Slide(), Slide(padding=None)):
        raise ValueError(
            f"the window's size, stride and dilation must be 1 along the {axis_name}, "
            "with no padding there"
        )


def scatter_sum(values: Array, positions: Array, shape: Sequence[int]) -> Array:
    """Adds values up at flat positions, which is how a gradient reaches the winners of windows."""
    total = np.zeros(shape, values.dtype)
    np.add.at(total.ravel(), positions.ravel(), values.ravel())
    return total


def channel_axis(data_format: str) -> int:
    """Returns the axis of the channels, which is 1 or -1."""
    return 1 if data_format.startswith(("NC", "CHANNELS_FIRST")) else -1
