"""Compares gradients with finite differences. A complex number counts as two real ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright._autodiff.tape import GradientTape
from opwright._base.errors import ArgumentTypeError
from opwright._tensors import nest as _nest
from opwright._tensors.convert import as_tensor
from opwright._tensors.tensor import Output
from opwright._types.arrays import Array

Function = Callable[..., Any]


def check_gradient(
    function: Function,
    inputs: Sequence[Any],
    *,
    order: int = 1,
    tolerance: float | None = None,
    quick: bool = False,
) -> float:
    """Compares a function's symbolic Jacobian with a numeric one, and returns the worst error.

    Args:
        function: Takes a tensor for each input, and returns a tensor or several.
        inputs: The point to check at, away from kinks. float64 makes for the sharpest check.
        order: Up to which order of gradients to check.
        tolerance: The error allowed, relative to the larger of 1 and the Jacobian's largest entry.
            The default is 1e-5, or 2e-2 if any input or output has less than double precision.
        quick: Whether to try two random directions first, and the whole Jacobian only if they fail.
    """
    arrays = [as_tensor(x).numpy() for x in inputs]
    if not all(map(is_inexact, arrays)):
        raise ArgumentTypeError("inputs must be float or complex; let the function hold the others")
    worst = 0.0
    for level in range(1, order + 1):
        point = _Point(function, arrays)
        limit = tolerance or (1e-5 if point.is_double else 2e-2)
        error = point.projected_error() if quick else math.inf
        if not error <= limit:
            error, where = point.worst_entry()
            if not error <= limit:
                hint = "; its outputs are gradients, and further inputs theirs" * (level > 1)
                raise AssertionError(f"the gradient of order {level} is wrong: {where}{hint}")
        worst = max(worst, error)
        function = _pullback(function, len(arrays))
        arrays += _unflatten(point.random.normal(size=point.output_size), point.outputs)
    return worst


def is_inexact(x: Any) -> bool:
    return as_tensor(x).dtype.kind in ("float", "complex")


def _evaluate(function: Function, inputs: Sequence[Any]) -> list[Output[Any]]:
    return [y for y in _nest.flatten(function(*inputs))[0] if y is not None and is_inexact(y)]


def _pullback(function: Function, count: int) -> Function:
    """Returns a function's gradient, as a function of its inputs and its outputs' gradients."""

    def gradient(*tensors: Output[Any]) -> Any:
        with GradientTape() as tape:
            tape.watch(tensors[:count])
            outputs = _evaluate(function, tensors[:count])
        return tape.gradient(outputs, tensors[:count], tensors[count:], unconnected="zero")

    return gradient


def _flatten(values: Sequence[Any]) -> Array:
    arrays = [np.asarray(value).ravel() for value in values]
    wide = [x.astype(np.complex128 if x.dtype.kind == "c" else np.float64) for x in arrays]
    return np.concatenate([np.zeros(0), *(x.view(np.float64) for x in wide)])


def _unflatten(vector: Array, like: Sequence[Array]) -> list[Array]:
    ends = np.cumsum([_flatten([x]).size for x in like], dtype=int)
    return [
        (part.view(np.complex128) if x.dtype.kind == "c" else part).astype(x.dtype).reshape(x.shape)
        for part, x in zip(np.split(vector, ends), like, strict=False)
    ]


def _describe(position: int, noun: str, arrays: Sequence[Array]) -> str:
    ends = np.cumsum([_flatten([x]).size for x in arrays])
    number = int(np.searchsorted(ends, position, side="right"))
    array, offset = arrays[number], position - (ends[number - 1] if number else 0)
    element, part = divmod(offset, 2) if array.dtype.kind == "c" else (offset, 2)
    index = [int(i) for i in np.unravel_index(element, array.shape)]
    return f"{noun} {number}{index}{('.real', '.imag', '')[part]}"


class _Point:
    """Treats a function near given inputs as a map between real vectors."""

    def __init__(self, function: Function, inputs: Sequence[Array]) -> None:
        self._function = function
        self._inputs = list(inputs)
        self._xs = [as_tensor(x) for x in inputs]
        with GradientTape(persistent=True) as self._tape:
            self._tape.watch(self._xs)
            self._ys = _evaluate(function, self._xs)
        self.outputs = [y.numpy() for y in self._ys]
        self.output_size = _flatten(self.outputs).size
        self.is_double = all(x.real.itemsize == 8 for x in (*inputs, *self.outputs))
        self.random = np.random.default_rng(0)
        self._origin = _flatten(inputs)

    def _symbolic(self, weights: Array) -> Array:
        upstream = _unflatten(weights, self.outputs)
        return _flatten(self._tape.gradient(self._ys, self._xs, upstream, unconnected="zero"))

    def _numeric(self, direction: Array) -> Array:
        step = 1e-6 if self.is_double else 2e-3
        points = (_unflatten(self._origin + s * direction, self._inputs) for s in (step, -step))
        ahead, behind = (_flatten(_evaluate(self._function, [*map(as_tensor, p)])) for p in points)
        return np.asarray((ahead - behind) / (2 * step))

    def projected_error(self) -> float:
        errors = []
        for _ in range(2):
            weights = self.random.uniform(-1, 1, self.output_size)
            direction = self.random.uniform(-1, 1, self._origin.size)
            numeric = self._numeric(direction)
            difference = self._symbolic(weights) @ direction - weights @ numeric
            errors.append(abs(difference) / np.abs(numeric).max(initial=1))
        return float(np.max(errors))

    def worst_entry(self) -> tuple[float, str]:
        if not self.output_size or not self._origin.size:
            return 0.0, ""
        symbolic = np.array([self._symbolic(unit) for unit in np.eye(self.output_size)])
        numeric = np.array([self._numeric(unit) for unit in np.eye(self._origin.size)]).T
        errors = np.abs(symbolic - numeric) / np.abs(numeric).max(initial=1)
        row, column = map(int, np.unravel_index(errors.argmax(), errors.shape))
        return float(errors[row, column]), (
            f"d({_describe(row, 'output', self.outputs)}) / "
            f"d({_describe(column, 'input', self._inputs)}) is {symbolic[row, column]:.6g}, "
            f"but numerically {numeric[row, column]:.6g}"
        )
