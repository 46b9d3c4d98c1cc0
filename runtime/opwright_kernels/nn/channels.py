"""Biases, and conversions between data formats."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.nn._windows import channel_axis
from opwright_kernels.support.checks import Shaped, require, require_min_rank, require_rank
from opwright_kernels.support.gradients import Gradients
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import like_first, merge_sizes, with_rank


@ow.kernel("BiasAdd", "BiasAddV1")
def bias_add(value: Array, bias: Array, *, data_format: str = "NHWC") -> Any:
    axis = -1 if data_format == "NHWC" else 1
    if value.ndim < 2 or bias.shape != (value.shape[axis],):
        biased_shape(value, bias, data_format=data_format)  # Says what is wrong.
    return value + (bias if axis == -1 else bias.reshape(len(bias), *[1] * (value.ndim - 2)))


@ow.shape_function("BiasAdd", "BiasAddV1")
def biased_shape(value: Shaped, bias: Shaped, *, data_format: str = "NHWC") -> Shape:
    require_min_rank(value, "value", 2)
    (count,) = with_rank(bias, "bias", 1)
    if value.shape is None:
        return None
    shape, axis = list(value.shape), channel_axis(data_format)
    shape[axis] = merge_sizes(shape[axis], count, what="the channels of value and bias")
    return tuple(shape)


@ow.gradient("BiasAdd", "BiasAddV1")
def bias_add_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    data_format = op.attrs.get("data_format", "NHWC")
    return dy, ops.nn.bias_add_grad(dy, data_format=data_format) if op.needs[1] else None


@ow.kernel("BiasAddGrad")
@in_float32
def bias_add_grad(dy: Array, *, data_format: str) -> Any:
    require_min_rank(dy, "out_backprop", 2)
    others = range(dy.ndim - 1) if channel_axis(data_format) == -1 else (0, *range(2, dy.ndim))
    return np.add.reduce(dy, tuple(others), dy.dtype)


@ow.shape_function("BiasAddGrad")
def bias_add_grad_shape(dy: Output, *, data_format: str) -> Shape:
    require_min_rank(dy, "out_backprop", 2)
    return (None if dy.shape is None else dy.shape[channel_axis(data_format)],)


@ow.gradient("BiasAddGrad")
def bias_add_grad_gradient(op: ow.OpCall, d_bias: Output) -> Gradients:
    zeros = ops.zeros_like(op.inputs[0])
    return [ops.nn.bias_add(zeros, d_bias, data_format=op.attrs["data_format"])]


def _check_formats(source: str, target: str) -> None:
    require(
        len(source) == len(set(source)) in (4, 5) and sorted(source) == sorted(target),
        "src_format and dst_format must be orders of the same 4 or 5 letters, "
        f"but are {source!r} and {target!r}",
    )


@ow.kernel("DataFormatDimMap")
def dim_map(x: Array, *, src_format: str, dst_format: str) -> Any:
    _check_formats(src_format, dst_format)
    return np.array([dst_format.index(axis) for axis in src_format], x.dtype)[x % len(src_format)]


@ow.kernel("DataFormatVecPermute")
def vec_permute(x: Array, *, src_format: str, dst_format: str) -> Array:
    _check_formats(src_format, dst_format)
    require_rank(x, "x", 1, 2)
    require(x.shape[1:] in ((), (2,)), f"a matrix x must have 2 columns, but has shape {x.shape}")
    spatial = "HW" if len(src_format) == 4 else "DHW"
    given = [axis for axis in src_format if len(x) != len(spatial) or axis in spatial]
    require(len(x) == len(given), f"x must cover all axes of {src_format}, or the spatial ones")
    return x[[given.index(axis) for axis in dst_format if axis in given]]


ow.shape_function("DataFormatDimMap", "DataFormatVecPermute")(like_first)
ow.not_differentiable("DataFormatDimMap", "DataFormatVecPermute")
