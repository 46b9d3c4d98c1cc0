"""The eight-bit layers that multiply or add, and so give 32-bit integers."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
from opwright import Array
from opwright_kernels.math.matmul import matmul, matmul_shape
from opwright_kernels.nn.channels import biased_shape
from opwright_kernels.nn.conv import conv, conv_shape
from opwright_kernels.quantize._levels import Outputs, Range, register_shapes, require_dtypes
from opwright_kernels.quantize.integer import requantization_range, requantize
from opwright_kernels.support.checks import require, require_rank
from opwright_kernels.support.shapes import broadcast


def _ranges(x: Array, y: Array, ends: tuple[Array, ...]) -> tuple[Range, Range]:
    return Range.of(x, *ends[:2]), Range.of(y, *ends[2:])


def _factors(x: Array, y: Array, ends: tuple[Array, ...]) -> tuple[Array, Array, Range]:
    """Returns both factors counted from their levels of 0, and the product's range.

    They are float64, which holds their sums exactly.
    """
    x_range, y_range = _ranges(x, y, ends)
    product = Range.around_zero(x_range.step * y_range.step * 2**31)
    return x - x_range.levels(0).astype(float), y - y_range.levels(0).astype(float), product


def _window(attrs: dict[str, Any]) -> dict[str, Any]:
    fixed = {"batch_dims": 1, "groups": 1, "data_format": "CHANNELS_LAST", "explicit_paddings": ()}
    return fixed | {name: attrs[name] for name in ("strides", "padding", "dilations")}


@ow.kernel("QuantizedConv2D")
def convolve(x: Array, filter: Array, *ends: Array, **attrs: Any) -> Outputs:
    require_dtypes(attrs, Tinput="quint8", Tfilter="quint8", out_type="qint32")
    require_rank(filter, "filter", 4)
    require(set(attrs["dilations"]) == {1}, "dilations must all be 1")
    x, filter, product = _factors(x, filter, ends)
    return product.outputs(conv(x, filter, **_window(attrs)).astype(np.int64))


def _transposes(attrs: dict[str, Any]) -> dict[str, bool]:
    return {name: attrs[name] for name in ("transpose_a", "transpose_b")}


@ow.kernel("QuantizedMatMul")
def multiply_matrices(a: Array, b: Array, *ends: Array, **attrs: Any) -> Outputs:
    require_dtypes(attrs, T1="quint8", T2="quint8", Toutput="qint32")
    require(all(each.low < each.high for each in _ranges(a, b, ends)), "a range is empty")
    a, b, product = _factors(a, b, ends)
    return product.outputs(matmul(a, b, **_transposes(attrs)).astype(np.int64))


@ow.kernel("QuantizedMul")
def multiply(x: Array, y: Array, *ends: Array, **attrs: Any) -> Outputs:
    require_dtypes(attrs, T1="quint8", T2="quint8", Toutput="qint32")
    x, y, product = _factors(x, y, ends)
    return product.outputs((x * y).astype(np.int64))


@ow.kernel("QuantizedAdd")
def add(x: Array, y: Array, *ends: Array, **attrs: Any) -> Outputs:
    require_dtypes(attrs, T1="quint8", T2="quint8", Toutput="qint32")
    x_range, y_range = _ranges(x, y, ends)
    reach = max(abs(min(x_range.low, y_range.low)), abs(max(x_range.high, y_range.high)))
    total = Range.around_zero(reach * 2**14)

    def term(levels: Array, own: Range, is_lone: bool) -> Array:
        """Converts levels to the sum's range. Like TensorFlow, it extrapolates from 0 and 1."""
        if is_lone:
            return total.quantized(own.floats(levels))
        zero, one = total.levels(own.floats([0, 1]))
        return total.clipped(zero + levels * (one - zero))

    return total.outputs(term(x, x_range, x.size == 1) + term(y, y_range, y.size == 1 != x.size))


@ow.kernel("QuantizedBiasAdd")
def add_bias(x: Array, bias: Array, *ends: Array, **attrs: Any) -> Outputs:
    require_dtypes(attrs, T1="quint8 qint8", T2=attrs["T1"].name, out_type="qint32")
    biased_shape(x, bias)
    ranges = _ranges(x, bias, ends)
    total = Range.around_zero(max(max(each.high, -each.low) for each in ranges) * 2**17)
    x, bias = (
        total.quantized(own.rough_floats(levels), np.float32)
        for levels, own in zip((x, bias), ranges, strict=True)
    )
    return total.outputs(x + (bias + total.quantized(0)))


@ow.kernel("QuantizeDownAndShrinkRange")
def shrink(
    x: Array, low: Array, high: Array, *, Tinput: ow.DType[Any], out_type: ow.DType[Any]
) -> tuple[Array, ...]:
    used = map(np.asarray, requantization_range(x, low, high, Tinput=Tinput))
    return requantize(x, low, high, *used, Tinput=Tinput, out_type=out_type)


register_shapes(
    {
        "QuantizedConv2D": lambda attrs, x, filter, *_: conv_shape(x, filter, **_window(attrs)),
        "QuantizedMatMul": lambda attrs, a, b, *_: matmul_shape(a, b, **_transposes(attrs)),
        "QuantizedMul": lambda attrs, x, y, *_: broadcast(x.shape, y.shape),
        "QuantizedAdd": lambda attrs, x, y, *_: broadcast(x.shape, y.shape),
        "QuantizedBiasAdd": lambda attrs, x, bias, *_: biased_shape(x, bias),
        "QuantizeDownAndShrinkRange": lambda attrs, x, *_: x.shape,
    }
)
