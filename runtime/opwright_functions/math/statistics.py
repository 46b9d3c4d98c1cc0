"""Reductions that take several ops: the spread of elements, and their log-sum-exp."""

from __future__ import annotations

from typing import Any, overload

import numpy as np

from opwright import Input, Output
from opwright_functions._arguments import is_complex, require_kind, tensor
from opwright_functions._types import AxisT, FloatT, Typed
from opwright_functions.math.convert import real
from opwright_functions.math.reduce import reduce_max, reduce_mean, reduce_sum
from opwright_ops import raw_ops


@overload
def reduce_variance(
    input_tensor: Typed[np.complex64],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[np.float32]: ...
@overload
def reduce_variance(
    input_tensor: Typed[np.complex128],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[np.float64]: ...
@overload
def reduce_variance(
    input_tensor: Input[FloatT],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[FloatT]: ...
def reduce_variance(
    input_tensor: Input[Any],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[Any]:
    """Averages the squared distances from the mean along some axes, as `reduce_sum` adds.

    It divides by the number of elements, not by one less. The variance of complex numbers is real.
    """
    x = tensor(input_tensor)
    require_kind(x, "reduce_variance", "input_tensor", "float", "complex")
    offsets = x - reduce_mean(x, axis, keepdims=True)
    squares = real(raw_ops.Conj(offsets) * offsets) if is_complex(x) else raw_ops.Square(offsets)
    return reduce_mean(squares, axis, keepdims, name)


@overload
def reduce_std(
    input_tensor: Typed[np.complex64],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[np.float32]: ...
@overload
def reduce_std(
    input_tensor: Typed[np.complex128],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[np.float64]: ...
@overload
def reduce_std(
    input_tensor: Input[FloatT],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[FloatT]: ...
def reduce_std(
    input_tensor: Input[Any],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[Any]:
    """Computes the standard deviation along some axes, which is the root of `reduce_variance`."""
    x = tensor(input_tensor)
    require_kind(x, "reduce_std", "input_tensor", "float", "complex")
    return raw_ops.Sqrt(reduce_variance(x, axis, keepdims), name=name)


def reduce_logsumexp(
    input_tensor: Input[FloatT],
    axis: Input[AxisT] | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Output[FloatT]:
    """Computes `log(reduce_sum(exp(input_tensor), axis))` without overflow."""
    x = tensor(input_tensor)
    require_kind(x, "reduce_logsumexp", "input_tensor", "float")
    highest = reduce_max(raw_ops.StopGradient(x), axis, keepdims=True)
    shift = raw_ops.SelectV2(raw_ops.IsFinite(highest), highest, 0)
    logs = raw_ops.Log(reduce_sum(raw_ops.Exp(x - shift), axis, keepdims))
    return raw_ops.AddV2(logs, reduce_sum(shift, axis, keepdims), name=name)


ENDPOINTS = {
    reduce_variance: ["math.reduce_variance"],
    reduce_std: ["math.reduce_std"],
    reduce_logsumexp: ["math.reduce_logsumexp", "reduce_logsumexp"],
}
