"""Convolutions: their arguments, shapes and gradients. The arithmetic is in _convolve.py."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.nn._convolve import convolve
from opwright_kernels.nn._convolve_back import filter_gradient, input_gradient
from opwright_kernels.nn._windows import Window, channel_axis, require_still, slides_of
from opwright_kernels.support.checks import require, require_rank, sizes
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import Size, merge, merge_sizes, product, with_rank
from opwright_ops import raw_ops

Item = TypeVar("Item")
Attrs = Mapping[str, Any]
Sizes = tuple[Size, ...]

_GEOMETRY = ("strides", "padding", "explicit_paddings", "data_format", "dilations")


def _channels_last(items: Sequence[Item], attrs: Attrs) -> tuple[Item, ...]:
    """Reorders what is given for each axis of the data format."""
    is_last = channel_axis(attrs["data_format"]) == -1
    return tuple(items) if is_last else (items[0], *items[2:], items[1])


def _in_format(items: Sequence[Item], attrs: Attrs) -> tuple[Item, ...]:
    """Undoes `_channels_last`."""
    is_last = channel_axis(attrs["data_format"]) == -1
    return tuple(items) if is_last else (items[0], items[-1], *items[1:-1])


def _transposed(x: Array, reorder: Callable[..., tuple[int, ...]], attrs: Attrs) -> Array:
    return x.transpose(reorder(range(x.ndim), attrs))


@dataclass(frozen=True)
class _Convolution:
    """Holds the kernels and shape functions of a convolution and of its two gradient ops."""

    rank: int
    is_depthwise: bool = False

    def plan(self, x: Sizes, filter: Sizes, attrs: Attrs) -> tuple[Window, Sizes]:
        """Checks the arguments, and returns the window and the shape of the output."""
        window = self._window(filter, attrs)
        batch, *lengths, channels = _channels_last(x, attrs)
        shape = (batch, *lengths, self._output_channels(channels, filter))
        return window, _in_format(window.static_shape(shape, filter), attrs)

    def _window(self, filter: Sizes, attrs: Attrs) -> Window:
        require(0 not in filter[:-2], f"filter must not be empty, but its shape is {filter}")
        slides = slides_of(
            _in_format((1, *(size or 1 for size in filter[:-2]), 1), attrs),
            attrs["strides"],
            attrs["padding"],
            attrs["dilations"],
            attrs.get("explicit_paddings", ()),
            rank=self.rank,
        )
        batch, *spatial, channels = _channels_last(slides, attrs)
        require_still(batch, "batch")
        require_still(channels, "channels")
        if self.is_depthwise:
            merge_sizes(*(slide.stride for slide in spatial), what="the spatial strides")
        return Window(tuple(spatial))

    def _output_channels(self, channels: Size, filter: Sizes) -> Size:
        taken, given = filter[-2:]
        if self.is_depthwise:
            return product([merge_sizes(channels, taken, what="input and filter channels"), given])
        require(taken != 0, "filter must take at least one channel")
        if channels is not None and taken is not None:
            groups, rest = divmod(channels, taken)
            if rest or not groups:
                raise ValueError(f"input has {channels} channels, but filter takes {taken} a group")
            if given is not None and given % groups:
                raise ValueError(
                    f"filter gives {given} channels, which do not make {groups} groups"
                )
        return given

    def _grouped(self, filter: tuple[int, ...]) -> tuple[int, ...]:
        """Returns the filter's shape by groups. A depthwise filter has a group for each channel."""
        return (*filter[:-2], 1, filter[-2] * filter[-1]) if self.is_depthwise else filter

    def forward(self, x: Array, filter: Array, **attrs: Any) -> Array:
        require_rank(x, "input", self.rank)
        require_rank(filter, "filter", self.rank)
        window = _checked_window(self, x.shape, filter.shape, **attrs)
        weights = filter.reshape(self._grouped(filter.shape))
        if channel_axis(attrs["data_format"]) == -1:
            return convolve(x, weights, window)
        y = convolve(_transposed(x, _channels_last, attrs), weights, window)
        return _transposed(y, _in_format, attrs)

    def forward_shape(self, x: Output, filter: Output, **attrs: Any) -> Shape:
        shapes = with_rank(x, "input", self.rank), with_rank(filter, "filter", self.rank)
        return self.plan(*shapes, attrs)[1]

    def _backward_window(self, x: Sizes, filter: Sizes, dy: Shape, attrs: Attrs) -> Window:
        for name, shape in {"input": x, "filter": filter}.items():
            require(len(shape) == self.rank, f"{name} must have {self.rank} sizes, not {shape}")
        window, output = self.plan(x, filter, attrs)
        merge(dy, output, what="the shapes of out_backprop and of the convolution's output")
        return window

    def _whole(self, given: Sequence[Item], batch: Item, channels: Item, attrs: Attrs) -> Any:
        """Returns the input's whole shape. A plain 2-D convolution may be given just its middle."""
        is_partial = len(given) == 2 and self == _Convolution(4)
        return _in_format((batch, *given, channels), attrs) if is_partial else tuple(given)

    def input_gradient(self, input_sizes: Array, filter: Array, dy: Array, **attrs: Any) -> Array:
        require_rank(filter, "filter", self.rank)
        require_rank(dy, "out_backprop", self.rank)
        shape = self._whole(sizes(input_sizes, "input_sizes"), len(dy), filter.shape[-2], attrs)
        window = self._backward_window(shape, filter.shape, dy.shape, attrs)
        weights = filter.reshape(self._grouped(filter.shape))
        dy = _transposed(dy, _channels_last, attrs)
        dx = input_gradient(_channels_last(shape, attrs), weights, dy, window)
        return _transposed(dx, _in_format, attrs)

    def input_shape(self, input_sizes: Output, filter: Output, dy: Output, **attrs: Any) -> Shape:
        weights = with_rank(filter, "filter", self.rank)
        batch = with_rank(dy, "out_backprop", self.rank)[0]
        shape = self._whole(self._static(input_sizes), batch, weights[-2], attrs)
        self._backward_window(shape, weights, dy.shape, attrs)
        return (batch if shape[0] is None else shape[0], *shape[1:])

    def filter_gradient(self, x: Array, filter_sizes: Array, dy: Array, **attrs: Any) -> Array:
        shape = sizes(filter_sizes, "filter_sizes")
        window = self._backward_window(x.shape, shape, dy.shape, attrs)
        x, dy = (_transposed(array, _channels_last, attrs) for array in (x, dy))
        return filter_gradient(x, self._grouped(shape), dy, window).reshape(shape)

    def filter_shape(self, x: Output, filter_sizes: Output, dy: Output, **attrs: Any) -> Shape:
        shape = self._static(filter_sizes)
        self._backward_window(with_rank(x, "input", self.rank), shape, dy.shape, attrs)
        return shape

    def _static(self, shape: Output) -> Sizes:
        return ow.static_sizes(shape) or (None,) * self.rank


@functools.lru_cache(1024)
def _checked_window(convolution: _Convolution, x: Sizes, filter: Sizes, **attrs: Any) -> Window:
    """Checks the arguments once for each set of shapes, as that outlasts a small convolution."""
    return convolution.plan(x, filter, attrs)[0]


def _register(convolution: _Convolution, forward: str, to_input: str, to_filter: str) -> None:
    rows: list[tuple[str, Callable[..., Array], Callable[..., Shape]]] = [
        (forward, convolution.forward, convolution.forward_shape),
        (to_input, convolution.input_gradient, convolution.input_shape),
        (to_filter, convolution.filter_gradient, convolution.filter_shape),
    ]
    for name, kernel, shape_function in rows:
        ow.kernel(name)(in_float32(kernel))
        ow.shape_function(name)(shape_function)

    # The three ops are the derivatives of the sum of `conv(x, filter) * dy` by its three factors.
    # So each one's gradients are the other two, with the incoming gradient for the missing factor.
    @ow.gradient(forward, to_input, to_filter)
    def gradient(op: ow.OpCall, incoming: Output) -> Gradients:
        missing = (to_input, to_filter, forward).index(op.type)
        x, filter, dy = (incoming if i == missing else op.inputs[i] for i in range(3))
        attrs = {name: value for name, value in op.attrs.items() if name in _GEOMETRY}
        derivatives: list[Callable[[], Output]] = [
            lambda: raw_ops.lookup(to_input)(shape_of(x), filter, dy, **attrs),
            lambda: raw_ops.lookup(to_filter)(x, shape_of(filter), dy, **attrs),
            lambda: raw_ops.lookup(forward)(x, filter, **attrs),
        ]
        return [
            derivatives[i]() if need and i != missing else None for i, need in enumerate(op.needs)
        ]


_register(_Convolution(4), "Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter")
_register(_Convolution(5), "Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2")
_register(
    _Convolution(4, is_depthwise=True),
    "DepthwiseConv2dNative",
    "DepthwiseConv2dNativeBackpropInput",
    "DepthwiseConv2dNativeBackpropFilter",
)


def _with_dilations(attrs: Attrs) -> Attrs:
    return {**attrs, "dilations": attrs["dilations"] or (1,) * len(attrs["strides"])}


@ow.kernel("Conv")
@in_float32
def conv(x: Array, filter: Array, *, batch_dims: int, **attrs: Any) -> Array:
    conv_shape(x, filter, batch_dims=batch_dims, **attrs)
    batch = x.shape[:batch_dims]
    flat = x.reshape(math.prod(batch), *x.shape[batch_dims:])
    y = _Convolution(filter.ndim).forward(flat, filter, **_with_dilations(attrs))
    return y.reshape(*batch, *y.shape[1:])


@ow.shape_function("Conv")
def conv_shape(
    x: Output | Array, filter: Output | Array, *, batch_dims: int, groups: int, **attrs: Any
) -> Shape:
    require(batch_dims >= 0, f"batch_dims must not be negative, but is {batch_dims}")
    require_rank(filter, "filter", 4, 5)
    rank = filter.ndim or max(len(attrs["strides"]), 4)
    shape, weights = with_rank(x, "input", batch_dims + rank - 1), with_rank(filter, "filter", rank)
    flat = (None, *shape[batch_dims:])
    channels = _channels_last(flat, attrs)[-1], product([groups, weights[-2]])
    merge_sizes(*channels, what="the channels of input and groups times those that filter takes")
    _, output = _Convolution(rank).plan(flat, weights, _with_dilations(attrs))
    return (*shape[:batch_dims], *output[1:])
