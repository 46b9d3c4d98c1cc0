"""Ops that round floats as quantization would, so that a model can be trained to bear it.

The order of their arithmetic is TensorFlow's, because a last digit can decide a whole level.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.quantize._ranges import range_shape, reach, round_half_away, spread
from opwright_kernels.support.checks import Shaped, require, require_min_rank, scalar
from opwright_kernels.support.gradients import Gradients, to_first
from opwright_kernels.support.shapes import like_first, merge


class _Levels(NamedTuple):
    """Describes evenly spaced values, one of which is 0."""

    low: Array
    high: Array
    step: Array
    per_unit: Array

    @classmethod
    def near(cls, low: Array, high: Array, num_bits: int, narrow_range: bool) -> _Levels:
        require(2 <= num_bits <= 16, f"num_bits is {num_bits}, but must be from 2 to 16")
        first, last = int(narrow_range), 2**num_bits - 1
        step = (high - low) / (last - first)
        zero = round_half_away(np.clip(first - low / step, first, last))
        return cls((first - zero) * step, (last - zero) * step, step, (last - first) / (high - low))

    @classmethod
    def of_attrs(cls, attrs: dict[str, Any]) -> _Levels:
        low, high = (np.array(attrs[name], np.float32) for name in ("min", "max"))
        require(low < high, f"min must be less than max, but they are {low} and {high}")
        return cls.near(low, high, attrs["num_bits"], attrs["narrow_range"])

    def round(self, x: Array, *, divide: bool = False) -> Array:
        shifted = np.maximum(np.minimum(x, self.high), self.low) - self.low
        scaled = shifted / self.step if divide else shifted * self.per_unit
        zero = np.floor(-self.low * self.per_unit + 0.5)
        return np.asarray(np.floor(scaled - zero + 0.5) * self.step)


def _common_shape(gradients: Shaped, inputs: Shaped) -> Shape:
    return merge(gradients.shape, inputs.shape, what="the shapes of the gradients and the input")


def _within(gradients: Array, x: Array, low: Array, high: Array) -> Array:
    _common_shape(gradients, x)
    return np.asarray(gradients * ((x >= low) & (x <= high)).astype(x.dtype))


@ow.kernel("FakeQuantWithMinMaxArgs")
def fake_quant_args(inputs: Array, **attrs: Any) -> Array:
    return _Levels.of_attrs(attrs).round(inputs)


@ow.kernel("FakeQuantWithMinMaxArgsGradient")
def fake_quant_args_grad(gradients: Array, inputs: Array, **attrs: Any) -> Array:
    levels = _Levels.of_attrs(attrs)
    return _within(gradients, inputs, levels.low, levels.high)


ow.shape_function("FakeQuantWithMinMaxArgs")(like_first)
ow.shape_function("FakeQuantWithMinMaxArgsGradient")(_common_shape)
ow.not_differentiable("FakeQuantWithMinMaxArgsGradient")


@ow.gradient("FakeQuantWithMinMaxArgs")
def fake_quant_args_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [ops.quantization.fake_quant_with_min_max_args_gradient(dy, *op.inputs, **op.attrs)]


def _ends_shape(x: Shaped, low: Shaped, high: Shaped, per_channel: bool) -> Shape:
    require_min_rank(x, "inputs", per_channel)
    wanted = (x.shape[-1] if x.shape else None,) if per_channel else ()
    return merge(
        wanted, low.shape, high.shape, what="the shape of a range and those of min and max"
    )


def _register_trainable(name: str, per_channel: bool) -> None:
    """Adds an op whose range is given by tensors, and the op that gives its gradients."""

    @ow.kernel(name)
    def kernel(x: Array, low: Array, high: Array, *, num_bits: int, narrow_range: bool) -> Array:
        _ends_shape(x, low, high, per_channel)
        rounded = _Levels.near(low, high, num_bits, narrow_range).round(x, divide=not per_channel)
        return np.where((low == 0) & (high == 0), 0, rounded)

    @ow.shape_function(name)
    def shape(x: Output, low: Output, high: Output) -> Shape:
        _ends_shape(x, low, high, per_channel)
        return x.shape

    @ow.gradient(name)
    def gradient(op: ow.OpCall, dy: Output) -> Gradients:
        return tuple(ops.raw_ops.lookup(f"{name}Gradient")(dy, *op.inputs, **op.attrs))

    ow.not_differentiable(f"{name}Gradient")

    @ow.kernel(f"{name}Gradient")
    def gradient_kernel(
        dy: Array, x: Array, low: Array, high: Array, *, num_bits: int, narrow_range: bool
    ) -> tuple[Array, ...]:
        _ends_shape(x, low, high, per_channel)
        levels, is_unset = _Levels.near(low, high, num_bits, narrow_range), (low == 0) & (high == 0)
        passed = np.where(is_unset, dy, _within(dy, x, levels.low, levels.high))
        axes = tuple(range(x.ndim - per_channel))
        sums = [(dy * outside).sum(axes) for outside in (x < levels.low, x > levels.high)]
        return passed, *(np.where(is_unset, 0, total) for total in sums)

    @ow.shape_function(f"{name}Gradient")
    def gradient_shapes(dy: Output, x: Output, low: Output, high: Output) -> tuple[Shape, ...]:
        ends = _ends_shape(x, low, high, per_channel)
        return _common_shape(dy, x), ends, ends


_register_trainable("FakeQuantWithMinMaxVars", per_channel=False)
_register_trainable("FakeQuantWithMinMaxVarsPerChannel", per_channel=True)


def _integer_limits(num_bits: int, signed_input: bool, narrow_range: bool) -> tuple[float, float]:
    most = 62 - signed_input
    require(1 <= num_bits <= most, f"num_bits is {num_bits}, but must be from 1 to {most}")
    count = 2.0 ** (num_bits - signed_input)
    return narrow_range - count if signed_input else 0.0, count - 1


def _range(x: Array, low: Array, high: Array, axis: int, range_given: bool) -> list[Array]:
    if range_given:
        ends = spread(x, axis, input_min=low, input_max=high)
        require(axis != -1 or low <= high, "input_min must not be greater than input_max")
        return ends
    range_shape(x, axis)
    others = tuple(other for other in range(x.ndim) if other != axis)
    return [
        np.asarray(np.fmin.reduce(x, others, keepdims=True, initial=np.inf)),
        np.asarray(np.fmax.reduce(x, others, keepdims=True, initial=-np.inf)),
    ]


@ow.kernel("QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4")
def quantize_and_dequantize(x: Array, input_min: Array, input_max: Array, **attrs: Any) -> Any:
    limits = _integer_limits(attrs["num_bits"], attrs["signed_input"], attrs["narrow_range"])
    low, high = _range(x, input_min, input_max, attrs["axis"], attrs["range_given"])
    first, last = np.array(limits).astype(x.dtype)
    low_reach, high_reach = reach(first, low), reach(last, high)
    low_decides = low_reach < high_reach
    step = np.where(low_decides, low / first, high / last)
    if attrs["range_given"]:
        x = np.minimum(x, np.where(low_decides, last * step, high))
        x = np.maximum(x, np.where(low_decides, low, first * step))
    scaled = x * np.where(low_decides, low_reach, high_reach)
    if attrs["round_mode"] == "HALF_UP":
        return np.floor(scaled + x.dtype.type(0.5)) * step
    return np.rint(scaled) * step


@ow.kernel("QuantizeAndDequantizeV3")
def quantize_and_dequantize_v3(x: Array, low: Array, high: Array, bits: Array, **attrs: Any) -> Any:
    require_min_rank(x, "input", 1)
    count = scalar(bits, "num_bits")
    return quantize_and_dequantize(x, low, high, num_bits=count, round_mode="HALF_TO_EVEN", **attrs)


@ow.shape_function("QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3", "QuantizeAndDequantizeV4")
def rounded_shape(
    x: Output, low: Output, high: Output, *_: Output, axis: int, range_given: bool
) -> Shape:
    range_shape(x, axis, **({"input_min": low, "input_max": high} if range_given else {}))
    return x.shape


ow.gradient("QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3")(to_first)


@ow.gradient("QuantizeAndDequantizeV4")
def quantize_and_dequantize_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x, low, high = op.inputs
    return ops.quantization.quantize_and_dequantize_grad(dy, x, low, high, axis=op.attrs["axis"])


@ow.kernel("QuantizeAndDequantizeV4Grad")
def quantize_and_dequantize_grad(
    gradients: Array, x: Array, low: Array, high: Array, *, axis: int
) -> tuple[Array, ...]:
    passed = _within(gradients, x, *spread(x, axis, input_min=low, input_max=high))
    return passed, np.zeros_like(low), np.zeros_like(high)


@ow.shape_function("QuantizeAndDequantizeV4Grad")
def quantize_and_dequantize_grad_shapes(
    gradients: Output, x: Output, low: Output, high: Output, *, axis: int
) -> tuple[Shape, ...]:
    ends = range_shape(x, axis, input_min=low, input_max=high)
    return _common_shape(gradients, x), ends, ends


@ow.gradient("QuantizeAndDequantizeV4Grad")
def quantize_and_dequantize_grad_gradient(op: ow.OpCall, ddx: Output, *_: Output) -> Gradients:
    x, low, high = op.inputs[1:]
    again = ops.quantization.quantize_and_dequantize_grad(ddx, x, low, high, axis=op.attrs["axis"])
    return to_first(op, again.input_backprop)
