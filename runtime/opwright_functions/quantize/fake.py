"""Rounds floats as quantizing them would."""

from __future__ import annotations

from typing import Literal

from opwright import Input, Output
from opwright_functions._arguments import require, shaped
from opwright_functions._axes import from_start
from opwright_functions._types import FloatT
from opwright_ops import raw_ops


def quantize_and_dequantize(
    input: Input[FloatT],
    input_min: Input[FloatT],
    input_max: Input[FloatT],
    signed_input: bool = True,
    num_bits: int = 8,
    range_given: bool = False,
    round_mode: Literal["HALF_TO_EVEN", "HALF_UP"] = "HALF_TO_EVEN",
    name: str | None = None,
    narrow_range: bool = False,
    axis: int | None = None,
) -> Output[FloatT]:
    """Rounds each element to the nearest of evenly spaced levels. Gradients pass through unchanged.

    Args:
        input: The tensor to round.
        input_min: The lower end of the range, if `range_given`.
        input_max: Its upper end.
        signed_input: Whether there are levels below 0.
        num_bits: How many bits would tell the levels apart.
        range_given: Whether to use that range, and not the one that the elements span.
        round_mode: Where an element between two levels goes.
        name: A name for the node, in a graph.
        narrow_range: Whether to leave out the lowest level, so that the rest are symmetric.
        axis: An axis whose slices each have a range of their own. None gives one range to all.
    """
    function = "quantize_and_dequantize"
    if axis is not None and axis < 0:
        rank = shaped(input).ndim
        require(rank is not None, function, "the rank of input is unknown; count axis from 0")
        axis = from_start(axis, rank, function)
    return raw_ops.QuantizeAndDequantizeV2(
        input,
        input_min,
        input_max,
        signed_input=signed_input,
        num_bits=num_bits,
        range_given=range_given,
        round_mode=round_mode,
        narrow_range=narrow_range,
        axis=-1 if axis is None else axis,
        name=name,
    )


ENDPOINTS = {quantize_and_dequantize: ["quantization.quantize_and_dequantize"]}
