"""Cross-entropy losses, computed from logits."""

from __future__ import annotations

import numpy as np

import opwright as ow
from opwright import Input, Output
from opwright_functions._arguments import require, require_kind, tensor, tensor_as, tensors_alike
from opwright_functions._axes import from_start, is_last, joined, rank_of, with_one_batch_axis
from opwright_functions._op_calls import or_op, starts_with_floats
from opwright_functions._types import AxisT, FloatT, RealT
from opwright_ops import raw_ops


@or_op("SoftmaxCrossEntropyWithLogits")
def softmax_cross_entropy_with_logits(
    labels: Input[RealT], logits: Input[FloatT], axis: int = -1, name: str | None = None
) -> Output[FloatT]:
    """Measures how far `softmax(logits)` is from the right probabilities.

    Args:
        labels: The right probability of each class. A gradient flows to them too.
        logits: The score of each class, in the same shape.
        axis: The axis of the classes.
        name: A name for the node, in a graph.

    Returns:
        One loss for each example, in the shape of `logits` without `axis`.
    """
    function = "softmax_cross_entropy_with_logits"
    given = tensor(logits, np.float32)
    require_kind(given, function, "logits", "float")
    scores = _in_full_precision(given)
    wanted = tensor_as(tensor(labels), scores.dtype)
    if not is_last(axis, scores):
        scores, wanted = (_classes_last(x, axis) for x in (scores, wanted))
    losses, _ = raw_ops.SoftmaxCrossEntropyWithLogits(_rows(scores), _rows(wanted))
    return raw_ops.Reshape(tensor_as(losses, given.dtype), raw_ops.Shape(scores)[:-1], name=name)


def _classes_last(x: Output, axis: int) -> Output:
    rank = rank_of(x)
    at = from_start(axis, rank, "softmax_cross_entropy_with_logits")
    return raw_ops.Transpose(
        x, joined(raw_ops.Range(0, at, 1), raw_ops.Range(at + 1, rank, 1), [at])
    )


@or_op("SparseSoftmaxCrossEntropyWithLogits", when=starts_with_floats)
def sparse_softmax_cross_entropy_with_logits(
    labels: Input[AxisT], logits: Input[FloatT], name: str | None = None
) -> Output[FloatT]:
    """Computes minus the logarithm of the probability that `softmax(logits)` gives the right class.

    Args:
        labels: The number of each example's class.
        logits: The scores, in the shape of `labels` with one more axis for the classes.
        name: A name for the node, in a graph.

    Returns:
        One loss for each example, in the shape of `labels`.
    """
    function = "sparse_softmax_cross_entropy_with_logits"
    classes, given = tensor(labels), tensor(logits, np.float32)
    require(
        given.ndim is None
        or (given.ndim and ow.shapes.compatible(classes.shape, given.shape[:-1])),
        function,
        f"logits must have one axis more than labels, not {given.shape} for {classes.shape}",
    )
    losses, _ = raw_ops.SparseSoftmaxCrossEntropyWithLogits(
        _rows(_in_full_precision(given)), raw_ops.Reshape(classes, [-1])
    )
    return raw_ops.Reshape(tensor_as(losses, given.dtype), raw_ops.Shape(classes), name=name)


def _in_full_precision(x: Output) -> Output:
    return x.astype(np.float32) if x.dtype.name in ("float16", "bfloat16") else x


def _rows(x: Output) -> Output:
    return x if x.ndim == 2 else with_one_batch_axis(x, 1)


def sigmoid_cross_entropy_with_logits(
    labels: Input[FloatT], logits: Input[FloatT], name: str | None = None
) -> Output[FloatT]:
    """Measures for each element how far `sigmoid(logits)` is from the right probability.

    The two have one shape. They do not broadcast, since a column beside a vector is a common slip.
    """
    x, wanted = tensors_alike(logits, labels)
    require(
        ow.shapes.compatible(x.shape, wanted.shape),
        "sigmoid_cross_entropy_with_logits",
        f"labels and logits must have one shape, but have {wanted.shape} and {x.shape}",
    )
    # Both terms choose by the same test, so that the gradient is right at 0 too.
    is_positive = x >= 0
    linear = raw_ops.SelectV2(is_positive, x, 0) - x * wanted
    rest = raw_ops.Log1p(raw_ops.Exp(raw_ops.SelectV2(is_positive, -x, x)))
    return raw_ops.AddV2(linear, rest, name=name)


ENDPOINTS = {
    softmax_cross_entropy_with_logits: ["nn.softmax_cross_entropy_with_logits"],
    sparse_softmax_cross_entropy_with_logits: ["nn.sparse_softmax_cross_entropy_with_logits"],
    sigmoid_cross_entropy_with_logits: ["nn.sigmoid_cross_entropy_with_logits"],
}
