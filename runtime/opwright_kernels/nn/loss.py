"""Softmax and losses."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.support.checks import Shaped, require, require_indices, require_min_rank
from opwright_kernels.support.gradients import Gradients, shape_of, unbroadcast
from opwright_kernels.support.numbers import in_float32
from opwright_kernels.support.shapes import broadcast, merge_sizes, scalar_output, with_rank

_MIN_SUM = 2.0**-8  # In a row with a lower one, powers underflow that softmax could still hold.
_MAX_SHORT_ROW = 256


def _sums(rows: Array) -> Array:
    """Sums each row. `sum` is the more exact for long rows, and slow to start on short ones."""
    sums: Array = np.einsum("ij->i", rows) if rows.shape[1] <= _MAX_SHORT_ROW else rows.sum(1)
    return sums


def _shifted(logits: Array) -> Array:
    """Returns a new array whose rows peak at zero, so that exp cannot overflow."""
    require_min_rank(logits, "logits", 1)
    shifted: Array = logits - logits.max(-1, keepdims=True, initial=-np.inf)
    return shifted


@ow.kernel("Softmax")
@in_float32
def softmax(logits: Array) -> Array:
    require_min_rank(logits, "logits", 1)
    if not logits.size:
        return logits.copy()
    # Shifting each row by its peak takes a third of the time, and most rows do without.
    rows = logits.reshape(-1, logits.shape[-1])
    powers: Array = np.exp(rows)
    sums = _sums(powers)
    if not _MIN_SUM <= sums.min() <= sums.max() < np.inf:
        extreme = ~((sums >= _MIN_SUM) & (sums < np.inf))
        powers[extreme] = shifted = np.exp(_shifted(rows[extreme]))
        sums[extreme] = _sums(shifted)
    powers /= sums[:, None]
    return powers.reshape(logits.shape)


@ow.kernel("LogSoftmax")
@in_float32
def log_softmax(logits: Array) -> Array:
    result = _shifted(logits)
    result -= np.log(np.exp(result).sum(-1, keepdims=True))
    return result


@ow.shape_function("Softmax", "LogSoftmax")
def softmax_shape(logits: Output) -> Shape:
    require_min_rank(logits, "logits", 1)
    return logits.shape


def _row_sums(x: Output) -> Output:
    return ops.reduce_sum(x, -1, keepdims=True)


def _through_softmax(probabilities: Output, dy: Output) -> Output:
    return (dy - _row_sums(dy * probabilities)) * probabilities


@ow.gradient("Softmax")
def softmax_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [_through_softmax(op.outputs[0], dy)]


@ow.gradient("LogSoftmax")
def log_softmax_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [dy - _row_sums(dy) * ops.exp(op.outputs[0])]


@ow.kernel("SoftmaxCrossEntropyWithLogits")
@in_float32
def cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    cross_entropy_shape(logits, labels)
    logits, labels = np.broadcast_arrays(logits, labels)
    logs = log_softmax(logits)
    return (labels * -logs).sum(-1), np.exp(logs) - labels


@ow.shape_function("SoftmaxCrossEntropyWithLogits")
def cross_entropy_shape(logits: Shaped, labels: Shaped) -> tuple[Shape, Shape]:
    shape = broadcast(logits.shape, labels.shape)
    shape = (None, None) if shape is None else shape
    require(len(shape) == 2, f"features and labels must broadcast to a matrix, not to {shape}")
    return shape[:1], shape


@ow.kernel("SparseSoftmaxCrossEntropyWithLogits")
@in_float32
def sparse_cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    sparse_cross_entropy_shape(logits, labels)
    require_indices(labels, logits.shape[1], "labels")
    logs, chosen = log_softmax(logits), (np.arange(len(labels)), labels)
    backprop = np.exp(logs)
    backprop[chosen] -= 1
    return -logs[chosen], backprop


@ow.shape_function("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy_shape(logits: Shaped, labels: Shaped) -> tuple[Shape, Shape]:
    rows, classes = with_rank(logits, "features", 2)
    require(classes != 0, "features must have at least one class")
    rows = merge_sizes(
        rows, *with_rank(labels, "labels", 1), what="the rows of features and labels"
    )
    return (rows,), (rows, classes)


@ow.gradient("SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits", zeros=False)
def cross_entropy_gradient(
    op: ow.OpCall, d_loss: Output | None, d_backprop: Output | None
) -> Gradients:
    (logits, labels), (loss, backprop) = op.inputs, op.outputs
    d_loss = ops.reshape(ops.zeros_like(loss) if d_loss is None else d_loss, [-1, 1])
    d_logits = d_loss * backprop

    def broadcast_logits() -> Output:
        return ops.broadcast_to(logits, shape_of(backprop))

    if d_backprop is not None:
        d_logits += _through_softmax(ops.nn.softmax(broadcast_logits()), d_backprop)
    if labels.dtype.kind == "int" or not op.needs[1]:
        return unbroadcast(d_logits, logits), None
    d_labels = d_loss * -ops.nn.log_softmax(broadcast_logits())
    return unbroadcast(d_logits, logits), unbroadcast(d_labels, labels)


@ow.kernel("L2Loss")
@in_float32
def l2_loss(t: Array) -> Any:
    return np.square(t).sum() / 2


ow.shape_function("L2Loss")(scalar_output)


@ow.gradient("L2Loss")
def l2_loss_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return [op.inputs[0] * dy]
