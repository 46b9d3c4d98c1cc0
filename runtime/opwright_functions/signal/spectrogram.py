"""Cuts signals into frames, and finds the frequencies in each."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, overload

import numpy as np

import opwright as ow
from opwright import DTypeLike, Input, Output
from opwright_functions._arguments import integers, known_integer, require, tensor
from opwright_functions._axes import from_start, padded_at_end, rank_of
from opwright_functions._types import FloatOrFloat32, FloatT, Integers, T, Typed
from opwright_functions.signal.fft import rfft
from opwright_ops import raw_ops

Window: TypeAlias = Callable[..., Input[Any]]


def frame(
    signal: Input[T],
    frame_length: Integers,
    frame_step: Integers,
    pad_end: bool = False,
    pad_value: Input[T] = 0,
    axis: Integers = -1,
    name: str | None = None,
) -> Output[T]:
    """Cuts an axis into frames that may overlap. It becomes two axes: frames, and their samples.

    Args:
        signal: The tensor to cut.
        frame_length: How many samples a frame has.
        frame_step: How far each frame starts after the one before.
        pad_end: Whether to fill up the frames that reach past the end, instead of dropping them.
        pad_value: What they are filled up with.
        axis: The axis to cut.
        name: A name for the node, in a graph.
    """
    x = tensor(signal)
    length, step = _positive(frame_length, "frame_length"), _positive(frame_step, "frame_step")
    at = from_start(axis, rank_of(x), "frame")
    samples = raw_ops.Shape(x)[at]
    if pad_end:
        count = -(-samples // step)
        x = padded_at_end(
            x, at, raw_ops.Maximum((count - 1) * step + length - samples, 0), pad_value
        )
    else:
        count = raw_ops.Maximum((samples - length) // step + 1, 0)
    starts = raw_ops.Range(0, count, 1) * step
    return raw_ops.GatherV2(x, starts[:, None] + raw_ops.Range(0, length, 1), at, name=name)


def _positive(value: object, argument: str) -> Output:
    number = integers(value)
    known = known_integer(number)
    is_valid = number.ndim in (None, 0) and (known is None or known > 0)
    require(is_valid, "frame", f"{argument} must be one positive integer, but is {value}")
    return number


def hann_window(
    window_length: Integers,
    periodic: bool = True,
    dtype: DTypeLike[FloatOrFloat32] | Literal["float32"] = "float32",
    name: str | None = None,
) -> Output[FloatOrFloat32]:
    """Makes one period of a cosine that rises from 0 to 1 and falls back.

    Args:
        window_length: How many samples it has.
        periodic: Whether the last 0 is left out, as spectra need. As in TensorFlow, a window of
            odd length is always symmetric.
        dtype: The dtype of the result.
        name: A name for the node, in a graph.
    """
    return _raised_cosine(0.5, window_length, periodic, dtype, name)


def hamming_window(
    window_length: Integers,
    periodic: bool = True,
    dtype: DTypeLike[FloatOrFloat32] | Literal["float32"] = "float32",
    name: str | None = None,
) -> Output[FloatOrFloat32]:
    """Does as `signal.hann_window`, but rises from 0.08."""
    return _raised_cosine(0.54, window_length, periodic, dtype, name)


def _raised_cosine(
    mean: float, window_length: object, periodic: bool, dtype: Any, name: str | None
) -> Output:
    length = integers(window_length)
    period = length - length % 2 if periodic else length - 1
    phases = 2 * math.pi * raw_ops.Range(0, length, 1).astype(dtype)
    window = mean - (1 - mean) * raw_ops.Cos(phases / raw_ops.Maximum(period, 1).astype(dtype))
    return raw_ops.SelectV2(length == 1, ow.constant(1, dtype), window, name=name)


@overload
def stft(
    signals: Typed[np.float32],
    frame_length: Integers,
    frame_step: Integers,
    fft_length: Integers | None = None,
    window_fn: Window | None = ...,
    pad_end: bool = False,
    name: str | None = None,
) -> Output[np.complex64]: ...
@overload
def stft(
    signals: Typed[np.float64],
    frame_length: Integers,
    frame_step: Integers,
    fft_length: Integers | None = None,
    window_fn: Window | None = ...,
    pad_end: bool = False,
    name: str | None = None,
) -> Output[np.complex128]: ...
@overload
def stft(
    signals: Input[FloatT],
    frame_length: Integers,
    frame_step: Integers,
    fft_length: Integers | None = None,
    window_fn: Window | None = ...,
    pad_end: bool = False,
    name: str | None = None,
) -> Output[Any]: ...
def stft(
    signals: Input[Any],
    frame_length: Integers,
    frame_step: Integers,
    fft_length: Integers | None = None,
    window_fn: Window | None = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Output[Any]:
    """Computes the short-time Fourier transform: the `signal.rfft` of each weighted frame.

    Args:
        signals: Real signals along the last axis.
        frame_length: How many samples a frame has.
        frame_step: How far each frame starts after the one before.
        fft_length: The length of each transform. By default it is the least power of 2 that holds
            a frame.
        window_fn: Gives the weights of a frame's samples, as `window_fn(frame_length, dtype=...)`.
            With None they are not weighted.
        pad_end: Whether to fill up with zeros the frames that reach past the end.
        name: A name for the node, in a graph.

    Returns:
        The signals' other axes, then the frames, and then `fft_length // 2 + 1` frequencies.
    """
    frames = frame(tensor(signals, np.float32), frame_length, frame_step, pad_end)
    if window_fn is not None:
        frames *= window_fn(frame_length, dtype=frames.dtype)
    if fft_length is None:
        powers = integers([2**exponent for exponent in range(31)])
        fft_length = powers[raw_ops.Sum((powers < integers(frame_length)).astype(np.int32), 0)]
    return rfft(frames, [integers(fft_length)], name)


ENDPOINTS = {
    frame: ["signal.frame"],
    hann_window: ["signal.hann_window"],
    hamming_window: ["signal.hamming_window"],
    stft: ["signal.stft"],
}
