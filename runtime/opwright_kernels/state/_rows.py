"""The gradient of a gather as its rows alone, and the ops that can take it in that form.

Each gives exactly what it would give for the dense array.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright._doors.calls import CompactTensor, bind, current, run_eagerly
from opwright._doors.ops import BoundOp, EagerTensor, kernels, require_op
from opwright_kernels.math._segments import sum_rows
from opwright_kernels.state._resources import variable

SUM = "UnsortedSegmentSum"
ELEMENTWISE = frozenset(
    (
        *("Abs", "Add", "AddN", "AddV2", "Cast", "ClipByValue", "Identity", "Maximum", "Minimum"),
        *("Mul", "Neg", "RealDiv", "Sign", "Sqrt", "Square", "StopGradient", "Sub"),
    )
)
_MIN_ROWS_PER_INDEX = 4  # With fewer, sorting the indices costs more than the dense array.


@dataclass(frozen=True, slots=True, eq=False)
class Rows:
    """Stores an array in which all rows but a few are equal.

    Attributes:
        count: The number of rows.
        indices: Those of the few, ascending.
        values: The few, and last the row that all others equal.
    """

    count: int
    indices: Array
    values: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.count, *self.values.shape[1:]

    def dense(self) -> Array:
        array = np.zeros(self.shape, self.values.dtype)
        if any(self.values[-1:].tobytes()):  # Zeros cost no time until they are touched.
            array[...] = self.values[-1]
        array[self.indices] = self.values[:-1]
        return array

    def values_at(self, indices: Array) -> Array:
        """Returns `values` spread out over more indices, which must include its own."""
        if len(indices) == len(self.indices):
            return self.values
        values = self.values[-1:].repeat(len(indices) + 1, 0)
        values[indices.searchsorted(self.indices)] = self.values[:-1]
        return values

    @staticmethod
    def shortcut(bound: BoundOp, inputs: Sequence[Any]) -> list[Rows] | None:
        name = bound.spec.name
        if not (name in ELEMENTWISE or name in UPDATES) or not kernels.is_standard(name):
            return None
        if name in ELEMENTWISE:
            return _elementwise(bound, inputs)
        return [] if _updated(bound, inputs) else None


def summed(data: Array, ids: Array, count: int) -> Rows | None:
    """Returns the segment sums as rows, or None if the ids are many or not all valid."""
    if not 0 < ids.size * _MIN_ROWS_PER_INDEX <= count or data.shape[: ids.ndim] != ids.shape:
        return None
    indices, places = np.unique(ids.ravel().astype(np.int64), return_inverse=True)
    if indices[0] < 0 or indices[-1] >= count:
        return None
    rows = data.reshape(ids.size, *data.shape[ids.ndim :])
    return Rows(count, indices, sum_rows(rows, places, len(indices) + 1))


def summed_into_rows(dy: Output, indices: Output, count: Any, shape: Shape) -> Output:
    """Returns the gradient of a gather of whole rows. Eagerly it is compact; graphs have a pass."""
    context = current.get()
    is_eager = context.graph is None and context.device is None and kernels.is_standard(SUM)
    inputs: list[Any] = [dy, indices, ow.constant(count) if is_eager else count]
    is_eager = is_eager and all(isinstance(x, EagerTensor) for x in inputs)
    if not (rows := is_eager and summed(dy.numpy(), indices.numpy(), int(count))):
        dense = ops.math.unsorted_segment_sum(dy, indices, count)
        return dense if dense.shape == shape else ops.ensure_shape(dense, shape)
    gradient = CompactTensor(rows, dy.dtype)
    for recorder in context.recorders:  # For gradients of a higher order.
        bound = bind(require_op(SUM).spec, tuple(x.dtype for x in inputs), ())
        recorder.record(bound, inputs, [gradient])
    return gradient


def _elementwise(bound: BoundOp, inputs: Sequence[Any]) -> list[Rows] | None:
    first, *others = (x for x in inputs if isinstance(x, Rows))
    if any(x.shape != (first.shape if isinstance(x, Rows) else ()) for x in inputs):
        return None
    indices = first.indices
    if any(x.indices is not indices for x in others):
        indices = np.unique(np.concatenate([x.indices for x in (first, *others)]))
    arrays = [x.values_at(indices) if isinstance(x, Rows) else x for x in inputs]
    try:
        (values,) = run_eagerly(bound, arrays)
    except ow.OpwrightError:  # The dense call reports it, with the right shapes.
        return None
    return [Rows(first.count, indices, values)]


def _updated(bound: BoundOp, inputs: Sequence[Any]) -> bool:
    """Updates only the few rows if the op leaves the others alone, and says whether it did."""
    *others, gradient = inputs
    if not isinstance(gradient, Rows) or gradient.values[-1:].any():
        return False
    for x, dtype in zip(others, bound.input_dtypes, strict=False):
        if dtype.kind == "opaque":
            if getattr(variable(x).peek(), "shape", None) != gradient.shape:
                return False
        elif x.shape != () or not np.isfinite(x):
            return False
    return UPDATES[bound.spec.name](bound, *others, gradient.values[:-1], gradient.indices)


def _run(op: str, *inputs: Array, **attrs: Any) -> bool:
    kernel: Any = kernels.find(op)
    if is_standard := kernels.is_standard(op):
        kernel(*inputs, **attrs)
    return is_standard


def _scatter(op: str) -> Callable[..., bool]:
    return lambda bound, var, values, indices: _run(op, var, indices, values)


def _descend(bound: BoundOp, var: Array, alpha: Array, *rows: Array) -> bool:
    zero = np.zeros_like(alpha)  # Without its penalties, the proximal step is the plain one.
    op = "ResourceSparseApplyProximalGradientDescent"
    return _run(op, var, alpha, zero, zero, *rows, **bound.attrs)


def _adagrad(bound: BoundOp, var: Array, accum: Array, lr: Array, *rest: Array) -> bool:
    *epsilon, _, _ = rest
    # A row without a gradient moves by 0 / (sqrt(accum) + epsilon), which must not be 0 / 0.
    if not (epsilon and epsilon[0] > 0) and not (variable(accum).read().min(initial=1) > 0):
        return False
    op = bound.spec.name.replace("Apply", "SparseApply")
    return _run(op, var, accum, lr, *rest, **bound.attrs)


# The other optimizers, such as those with momentum, move every row in every step.
UPDATES: dict[str, Callable[..., bool]] = {
    "AssignAddVariableOp": _scatter("ResourceScatterAdd"),
    "AssignSubVariableOp": _scatter("ResourceScatterSub"),
    "ResourceApplyGradientDescent": _descend,
    "ResourceApplyAdagrad": _adagrad,
    "ResourceApplyAdagradV2": _adagrad,
}
