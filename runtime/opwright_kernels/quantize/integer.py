"""Ops between floats and quantized integers.

The order and precision of their arithmetic are TensorFlow's, so that the integers are the same.
"""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.quantize._ranges import range_shape, reach, round_half_away, spread
from opwright_kernels.support.checks import Shaped, require, require_rank

ow.not_differentiable("QuantizeV2", "Dequantize", "Requantize", "RequantizationRange")


def _limits(dtype: np.dtype[Any]) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _ends(x: Array, low: Array, high: Array, axis: int) -> list[Array]:
    if axis == -1 and low.size == high.size == 1:  # Older graphs give vectors of one.
        low, high = low.reshape(()), high.reshape(())
    return spread(x, axis, min_range=low, max_range=high)


def _ratio(numerator: int, denominator: Array) -> Array:
    """Returns a float32 quotient that is rounded only once."""
    return np.asarray(numerator / denominator.astype(np.float64), np.float32)


@ow.kernel("QuantizeV2")
def quantize(x: Array, min_range: Array, max_range: Array, **attrs: Any) -> tuple[Array, ...]:
    mode, axis, dtype = attrs["mode"], attrs["axis"], attrs["T"].numpy
    to_even = attrs["round_mode"] == "HALF_TO_EVEN"
    require(mode == "SCALED" or not to_even, f"round_mode HALF_TO_EVEN does not go with {mode}")
    low, high = _ends(x, min_range, max_range, axis)
    require(not (high < low).any(), "max_range must not be less than min_range")
    least_width = np.maximum(1, np.maximum(abs(low), abs(high))) * attrs["ensure_minimum_range"]
    low = np.minimum(low, 0)
    high = np.maximum(0, np.maximum(high, low + least_width))

    first, last = _limits(dtype)
    if mode == "SCALED":
        first += attrs["narrow_range"]
        scale = np.minimum(reach(first, low), reach(last, high))
        low, high = first / scale, last / scale
        levels = (np.rint if to_even else round_half_away)(np.clip(x, low, high) * scale)
    elif mode == "MIN_FIRST":
        scale = np.where(low == high, 0, _ratio(last - first, high - low))
        levels = round_half_away(x * scale) - (round_half_away(low * scale) - first)
    else:
        levels = (np.clip(x, low, high) - low) * _ratio(last - first, high - low)
        levels = round_half_away(levels + first) if first else np.floor(levels + 0.5)
    highest = min(last, 2**31 - 128)  # The last float32 that int32 holds.
    shape = () if low.size == 1 else low.size
    return np.clip(levels, first, highest).astype(dtype), low.reshape(shape), high.reshape(shape)


def _static_ends(x: Output, low: Output, high: Output, axis: int) -> Shape:
    return () if axis == -1 else range_shape(x, axis, min_range=low, max_range=high)


@ow.shape_function("QuantizeV2")
def quantized_shapes(x: Output, low: Output, high: Output, *, axis: int) -> tuple[Shape, ...]:
    ends = _static_ends(x, low, high, axis)
    if ends in ((1,), (None,)):  # The range of a lone slice comes back as scalars.
        ends = () if ends == (1,) else None
    return x.shape, ends, ends


def _on_a_level(low: Array, step: Array) -> Array:
    """Returns the low end of a range, moved to a multiple of the step so that 0 is exact."""
    return np.where(step == 0, low, round_half_away(low / step) * step)


@ow.kernel("Dequantize")
def dequantize(x: Array, min_range: Array, max_range: Array, **attrs: Any) -> Any:
    low, high = _ends(x, min_range, max_range, attrs["axis"])
    first, last = _limits(x.dtype)
    levels, step = x.astype(np.float32), (high - low) / (last - first)
    if attrs["mode"] == "SCALED":
        step = (
            np.maximum(low / (first + attrs["narrow_range"]), high / last) if first else high / last
        )
        values = levels * step
    elif attrs["mode"] == "MIN_FIRST":
        values = _on_a_level(low, step) - first * step + levels * step
    else:
        values = (levels - first) * step + low
    return values.astype(attrs["dtype"])


@ow.shape_function("Dequantize")
def dequantized_shape(x: Output, low: Output, high: Output, *, axis: int) -> Shape:
    _static_ends(x, low, high, axis)
    return x.shape


def _require_qint32(Tinput: ow.DType[Any]) -> None:
    if Tinput.name != "qint32":
        raise NotImplementedError(f"input must be qint32, not {Tinput}")


@ow.kernel("Requantize")
def requantize(
    x: Array, *ends: Array, Tinput: ow.DType[Any], out_type: ow.DType[Any]
) -> tuple[Array, ...]:
    _require_qint32(Tinput)
    if out_type.name != "quint8":
        raise NotImplementedError(f"out_type must be quint8, not {out_type}")
    requantized_shapes(x, *ends)
    low, high, new_low, new_high = ends
    require(new_low <= 0, f"requested_output_min must not be positive, but is {new_low}")
    require(new_low <= new_high, "requested_output_max must not be below requested_output_min")
    if not (width := float(new_high - new_low)):
        return np.zeros(x.shape, np.uint8), new_low, new_high
    # Fixed point, with 16 bits after it.
    factor = int(255 * 2**16 * float(high - low) / width)
    middle = int((low + high) / 2 * np.float32(255 / width) * 2**16)
    start = int(round_half_away(np.array(2**16 * (float(new_low) * 255) / width)))
    levels = ((x.astype(np.int64) * factor >> 32) + (middle - start + 2**15)) >> 16
    return np.clip(levels, 0, 255).astype(np.uint8), new_low, new_high


@ow.shape_function("Requantize")
def requantized_shapes(x: Shaped, *ends: Shaped) -> tuple[Shape, ...]:
    names = "input_min", "input_max", "requested_output_min", "requested_output_max"
    for name, end in zip(names, ends, strict=False):
        require_rank(end, name, 0)
    return x.shape, (), ()


@ow.kernel("RequantizationRange")
def requantization_range(
    x: Array, low: Array, high: Array, *, Tinput: ow.DType[Any]
) -> tuple[Any, Any]:
    _require_qint32(Tinput)
    require(low.size and high.size, "input_min and input_max must not be empty")
    low, high = low.flat[0], high.flat[0]
    first, last = _limits(x.dtype)
    used = np.array([x.min(initial=last), x.max(initial=first)], np.float64) - first
    step = float(high - low) / (last - first)
    least, most = (_on_a_level(low, np.array(step, np.float32)) + used * step).astype(np.float32)
    return np.minimum(least, 0), most


@ow.shape_function("RequantizationRange")
def range_shapes(*_: Output) -> tuple[Shape, Shape]:
    return (), ()
