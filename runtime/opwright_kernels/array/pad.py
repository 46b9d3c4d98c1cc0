"""Ops that put a border around a tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output
from opwright_kernels.array._filling import padded
from opwright_kernels.support.checks import Shaped, require, require_rank
from opwright_kernels.support.gradients import Gradients, shape_of, to_first
from opwright_kernels.support.shapes import Size, merge, total, unknown_sizes

Widths = list[list[int]]


def _rank(x: Shaped, paddings: Shaped) -> Size:
    if paddings.shape == (x.ndim, 2):
        return x.ndim
    shape: Any = merge(paddings.shape, (x.ndim, 2), what="paddings' shape and (input's rank, 2)")
    rank: Size = shape[0]
    return rank


def _widths(x: Shaped, paddings: Array) -> Widths:
    _rank(x, paddings)
    widths: Widths = paddings.tolist()
    if any(min(pair) < 0 for pair in widths):
        raise ValueError(f"paddings must not be negative, but are {widths}")
    return widths


def _grown(shape: tuple[Size, ...], widths: Widths, sign: int = 1) -> Any:
    return tuple(total([size, sign * sum(pair)]) for size, pair in zip(shape, widths, strict=True))


@ow.kernel("Pad", "PadV2")
def pad(x: Array, paddings: Array, constant_values: Array | None = None) -> Array:
    widths = _widths(x, paddings)
    if constant_values is not None:
        require_rank(constant_values, "constant_values", 0)
    return padded(x, widths, constant_values)


def _static_shape(x: Output, paddings: Output, sign: int) -> Any:
    rank = _rank(x, paddings)
    if x.shape is None or (given := ow.static_value(paddings)) is None:
        return unknown_sizes(rank)
    return _grown(x.shape, _widths(x, given), sign)


@ow.shape_function("Pad", "PadV2", "MirrorPad")
def padded_shape(x: Output, paddings: Output, *_: Output) -> Any:
    return _static_shape(x, paddings, 1)


@ow.gradient("Pad", "PadV2")
def pad_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x, paddings = op.inputs[:2]
    return to_first(op, ops.slice(dy, paddings[:, 0].astype(np.int32), shape_of(x)))


def _require_mirrorable(shape: tuple[int, ...], widths: Widths, mode: str) -> None:
    for size, pair in zip(shape, widths, strict=True):
        require(
            max(pair) <= size - (mode == "REFLECT"),
            f"paddings {pair} are too wide to mirror a size of {size} in mode {mode}",
        )


@ow.kernel("MirrorPad")
def mirror_pad(x: Array, paddings: Array, *, mode: str) -> Array:
    widths = _widths(x, paddings)
    _require_mirrorable(x.shape, widths, mode)
    if not paddings.any():
        return x
    return np.pad(x, paddings, "reflect" if mode == "REFLECT" else "symmetric")


@ow.gradient("MirrorPad")
def mirror_pad_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return ops.mirror_pad_grad(dy, op.inputs[1], op.attrs["mode"]), None


@ow.kernel("MirrorPadGrad")
def mirror_pad_grad(x: Array, paddings: Array, *, mode: str) -> Array:
    widths = _widths(x, paddings)
    _require_mirrorable(_grown(x.shape, widths, -1), widths, mode)
    edge = int(mode == "REFLECT")  # Whether the outermost element is left out of the image.
    for axis, (before, after) in enumerate(widths):
        if before or after:
            padded = x.swapaxes(0, axis)
            end = len(padded) - after
            inner = padded[before:end].copy(order="K")
            inner[edge : edge + before] += padded[:before][::-1]
            inner[::-1][edge : edge + after] += padded[end:]
            x = inner.swapaxes(0, axis)
    return x


@ow.shape_function("MirrorPadGrad")
def unpadded_shape(x: Output, paddings: Output) -> Any:
    return _static_shape(x, paddings, -1)


@ow.gradient("MirrorPadGrad")
def mirror_pad_grad_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return ops.mirror_pad(dy, op.inputs[1], op.attrs["mode"]), None
