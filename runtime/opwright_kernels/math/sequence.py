"""Evenly spaced numbers, and running totals along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.math._elementwise import Kernel
from opwright_kernels.support.checks import axis_of, require, require_rank, scalar
from opwright_kernels.support.gradients import Gradients, conjugate
from opwright_kernels.support.numbers import finite_extremes, in_float32, widened


def _range_length(start: Array, limit: Array, delta: Array) -> int:
    bounds = {"start": start, "limit": limit, "delta": delta}
    for name, x in bounds.items():
        require(x.shape in ((), (1,)), f"{name} must be a scalar, but its shape is {x.shape}")
    first, end, step = start.item(), limit.item(), delta.item()
    require(step != 0, "delta must not be 0")
    require(
        first <= end if step > 0 else first >= end,
        f"a delta of {step} does not lead from start {first} to limit {end}",
    )
    if start.dtype.kind in "iu":
        return int(-((first - end) // step))
    with np.errstate(all="ignore"):  # The dtype's own rounding decides about the last element.
        steps = float(((limit - start) / delta).item())
    require(math.isfinite(steps), f"there are too many steps from start {first} to limit {end}")
    return math.ceil(steps)


@ow.kernel("Range")
def range_(start: Array, limit: Array, delta: Array) -> Array:
    steps = np.arange(_range_length(start, limit, delta)).astype(start.dtype, copy=False)
    steps *= delta
    steps += start
    return steps


@ow.shape_function("Range")
def range_shape(start: Output, limit: Output, delta: Output) -> Shape:
    known = [value for x in (start, limit, delta) if (value := ow.static_value(x)) is not None]
    return (_range_length(*known) if len(known) == 3 else None,)


def _count(num: Array) -> int:
    count: int = scalar(num, "num")
    require(count > 0, f"num must be at least 1, but is {count}")
    return count


@ow.kernel("LinSpace")
@in_float32
def linspace(start: Array, stop: Array, num: Array) -> Array:
    require_rank(start, "start", 0)
    require_rank(stop, "stop", 0)
    count = _count(num)
    values: Array = start + np.arange(count, dtype=start.dtype) * ((stop - start) / (count - 1))
    values[-1], values[0] = stop, start
    return values


@ow.shape_function("LinSpace")
def linspace_shape(start: Output, stop: Output, num: Output) -> Shape:
    for name, x in {"start": start, "stop": stop, "num": num}.items():
        require_rank(x, name, 0)
    return (None if (count := ow.static_value(num)) is None else _count(count),)


ow.not_differentiable("Range", "LinSpace")


def _scan(accumulate: Kernel, initial: float) -> Kernel:
    def kernel(x: Array, axis: Array, *, exclusive: bool, reverse: bool) -> Array:
        along = axis_of(scalar(axis, "axis"), x.ndim)
        wide = widened(x)
        result = np.empty(x.shape, wide.dtype)
        source, target = (a.swapaxes(0, along)[:: -1 if reverse else 1] for a in (wide, result))
        if exclusive:
            target[:1] = initial
            source, target = source[:-1], target[1:]
        accumulate(source, out=target)
        return result.astype(x.dtype, copy=False)

    return kernel


def _accumulate_logarithms(x: Array, out: Array) -> None:
    # TensorFlow's min and max pass over a NaN, with the effect that it doubles the running sum.
    is_nan = np.isnan(x)
    doublings = is_nan.cumsum(0, x.dtype) * math.log(2)
    np.logaddexp.accumulate(np.where(is_nan, -np.inf, x - doublings), out=out)
    out += doublings


ow.kernel("Cumsum")(_scan(np.add.accumulate, 0))
ow.kernel("Cumprod")(_scan(np.multiply.accumulate, 1))
ow.kernel("CumulativeLogsumexp")(_scan(_accumulate_logarithms, -np.inf))


@ow.shape_function("Cumsum", "Cumprod", "CumulativeLogsumexp")
def scan_shape(x: Output, axis: Output) -> Shape:
    require_rank(axis, "axis", 0)
    if x.ndim is not None and (given := ow.static_value(axis)) is not None:
        axis_of(given.item(), x.ndim)
    return x.shape


def _backward(op: ow.OpCall, scan: Callable[..., Output], x: Output) -> Output:
    """Scans the other way, which gathers at each position the outputs that depend on it."""
    return scan(x, op.inputs[1], exclusive=op.attrs["exclusive"], reverse=not op.attrs["reverse"])


@ow.gradient("Cumsum")
def cumsum_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return _backward(op, ops.cumsum, dy), None


@ow.gradient("Cumprod")
def cumprod_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x, axis = op.inputs
    run = {name: op.attrs[name] for name in ("exclusive", "reverse")}
    is_zero = ops.equal(x, 0)
    divisors = ops.where(is_zero, 1, conjugate(x))
    of_others = _backward(op, ops.cumsum, dy * conjugate(op.outputs[0])) / divisors
    # A zero moves only those products in which it is the one zero.
    has_one_zero = ops.equal(ops.cumsum(is_zero.astype(np.int32), axis, **run), 1)
    moved = ops.where(has_one_zero, dy * ops.math.cumprod(divisors, axis, **run), 0)
    return ops.where(is_zero, _backward(op, ops.cumsum, moved), of_others), None


@ow.gradient("CumulativeLogsumexp")
def cumulative_logsumexp_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    x, y = op.inputs[0], op.outputs[0]
    lowest, _ = finite_extremes(x.dtype.numpy)

    def of_positive_part(dy: Output) -> Output:
        # Sums of logarithms stay in range, but can hold only one sign at a time.
        terms = ops.where(dy > 0, ops.math.log(ops.where(dy > 0, dy, 1)) - y, lowest)
        return ops.exp(_backward(op, ops.math.cumulative_logsumexp, terms) + x)

    return of_positive_part(dy) - of_positive_part(-dy), None
