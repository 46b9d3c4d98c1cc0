"""Connectionist temporal classification: the loss, and the decoders."""

from __future__ import annotations

from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.nn import _beam_search as beam_search
from opwright_kernels.support.checks import Shaped, axis_of, require, require_indices
from opwright_kernels.support.gradients import Gradients, to_first
from opwright_kernels.support.shapes import Size, merge_sizes, with_rank

ow.not_differentiable("CTCGreedyDecoder", "CTCBeamSearchDecoder")


def _batch_size(logits: Shaped, lengths: Shaped) -> Size:
    sizes = with_rank(logits, "inputs", 3)[1], *with_rank(lengths, "sequence_length", 1)
    return merge_sizes(*sizes, what="the batch sizes of inputs and sequence_length")


def _counted_steps(logits: Array, lengths: Array) -> Array:
    """Returns whether each step of each sequence counts, in the shape [time, batch]."""
    _batch_size(logits, lengths)
    require(logits.size, f"inputs must not be empty, but its shape is {logits.shape}")
    require_indices(lengths, len(logits) + 1, "sequence_length")
    return np.arange(len(logits))[:, None] < lengths


def _log_softmax(logits: Array) -> Array:
    """Computes the log of softmax in float64, since errors add up over the steps."""
    logs = logits.astype(np.float64)
    logs -= logs.max(-1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(-1, keepdims=True))
    return logs


def _places(rows: Array) -> Array:
    """Returns each label's position in its sequence, given their sequences in ascending order."""
    return np.arange(len(rows)) - np.searchsorted(rows, rows)


def _sparse(rows: Array, labels: Any, batch: int) -> tuple[Array, Array, Array]:
    places = _places(rows)
    parts = np.stack([rows, places], 1), labels, [batch, places.max(initial=-1) + 1]
    indices, values, shape = (np.asarray(part, np.int64) for part in parts)
    return indices, values, shape


@ow.kernel("CTCGreedyDecoder")
def greedy(
    logits: Array, lengths: Array, *, merge_repeated: bool, blank_index: int
) -> tuple[Array, ...]:
    counts = _counted_steps(logits, lengths).T
    best = logits.argmax(-1).T
    is_label = counts & (best != axis_of(blank_index, logits.shape[2], "blank_index"))
    if merge_repeated:
        is_label[:, 1:] &= best[:, 1:] != best[:, :-1]
    costs = np.sum(-logits.max(-1).T, 1, keepdims=True, where=counts)
    return *_sparse(is_label.nonzero()[0], best[is_label], len(best)), costs


@ow.shape_function("CTCGreedyDecoder")
def greedy_shapes(logits: Output, lengths: Output) -> tuple[Shape, ...]:
    return (None, 2), (None,), (2,), (_batch_size(logits, lengths), 1)


@ow.kernel("CTCBeamSearchDecoder")
def beam(
    logits: Array, lengths: Array, *, beam_width: int, top_paths: int, merge_repeated: bool
) -> tuple[Any, ...]:
    _counted_steps(logits, lengths)
    require(top_paths <= beam_width, f"top_paths is {top_paths}, but beam_width only {beam_width}")
    found = []
    for row, length in enumerate(lengths.tolist()):
        found.append(beam_search.search(_log_softmax(logits[:length, row]), beam_width, top_paths))
        if len(found[-1]) < top_paths:
            raise ValueError(f"top_paths is {top_paths}, but sequence {row} has {len(found[-1])}")
    matrices = []
    for rank in range(top_paths):
        paths = [best[rank][0] for best in found]
        rows = np.repeat(np.arange(len(paths)), np.array(list(map(len, paths)), int))
        labels = np.array([label for path in paths for label in path], np.int64)
        if merge_repeated:
            rows, labels = _without_repeats(rows, labels)
        matrices.append(_sparse(rows, labels, len(paths)))
    logs = np.array([[log for _, log in best] for best in found], logits.dtype)
    return *map(list, zip(*matrices, strict=True)), logs


@ow.shape_function("CTCBeamSearchDecoder")
def beam_shapes(logits: Output, lengths: Output, *, top_paths: int) -> tuple[Any, ...]:
    lists = ([shape] * top_paths for shape in greedy_shapes(logits, lengths)[:3])
    return *lists, (_batch_size(logits, lengths), top_paths)


def _without_repeats(rows: Array, labels: Array) -> tuple[Array, Array]:
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (np.diff(rows) != 0) | (labels[1:] != labels[:-1])
    return rows[is_new], labels[is_new]


def _states(indices: Array, labels: Array, batch: int, blank: int, collapse: bool) -> Array:
    """Returns each sequence's labels with blanks around and between them, padded with -1."""
    rows, places = indices.T
    require_indices(rows, batch, "the first column of labels_indices")
    require(places.min(initial=0) >= 0, "labels_indices must not be negative")
    same_row = np.diff(rows) == 0
    ascends = np.where(same_row, np.diff(places), np.diff(rows)) > 0
    require(ascends.all(), "labels_indices must be in ascending order, without repeats")
    require(labels.min(initial=0) >= 0, "labels_values must not be negative")
    require(len(np.unique(rows)) == batch, "labels_indices must give each sequence a label")
    is_label = labels < blank
    follows_padding = same_row & is_label[1:] & ~is_label[:-1]
    require(not follows_padding.any(), f"labels_values of {blank} or more must end their sequence")
    rows, labels = rows[is_label], labels[is_label]
    if collapse:
        rows, labels = _without_repeats(rows, labels)
    widths = 2 * np.bincount(rows, minlength=batch) + 1
    states = np.where(np.arange(widths.max()) < widths[:, None], blank, -1)
    states[rows, 2 * _places(rows) + 1] = labels
    return states


def _arrivals(logs: Array, states: Array, blank: int, merges: bool) -> Array:
    """Returns the log probability of reaching each state at each step, without that step's own."""
    is_label = states != blank
    may_skip = is_label[:, 2:] & ~(merges & (states[:, 2:] == states[:, :-2]))
    stay, skip = np.log(merges | ~is_label, dtype=float), np.log(may_skip, dtype=float)
    reached = np.full(logs.shape, -np.inf)
    reached[0, :, :2] = 0
    for t in range(1, len(logs)):
        before, now = reached[t - 1] + logs[t - 1], reached[t]
        now[:] = before + stay
        np.logaddexp(now[:, 1:], before[:, :-1], out=now[:, 1:])
        np.logaddexp(now[:, 2:], before[:, :-2] + skip, out=now[:, 2:])
    return reached


def _state_shares(logs: Array, states: Array, lengths: Array, merges: bool) -> tuple[Array, Array]:
    """Returns each sequence's log probability, and its share in each state at each step."""
    (steps, batch, classes), widths = logs.shape, (states >= 0).sum(1)
    rows, blank = np.arange(batch)[:, None], classes - 1
    own = np.where(states >= 0, logs[:, rows, states], -np.inf)
    # Reading a sequence and its labels from their ends gives the probability of going on.
    columns = (widths[:, None] - 1 - np.arange(states.shape[1])) % states.shape[1]
    flip = ((lengths - 1 - np.arange(steps)[:, None]) % steps)[..., None], rows, columns
    onward = _arrivals(own[flip], states[rows, columns], blank, merges)[flip]
    through = _arrivals(own, states, blank, merges) + own + onward
    total = np.logaddexp.reduce(through[0], axis=1)
    return total, np.where(total[:, None] > -np.inf, np.exp(through - total[:, None]), 0)


@ow.kernel("CTCLoss")
def loss(logits: Array, indices: Array, labels: Array, lengths: Array, **attrs: Any) -> Any:
    loss_shapes(logits, indices, labels, lengths)
    counts, (steps, batch, classes) = _counted_steps(logits, lengths), logits.shape
    states = _states(indices, labels, batch, classes - 1, attrs["preprocess_collapse_repeated"])
    is_short = lengths < np.bincount(indices[:, 0], minlength=batch)
    if not attrs["ignore_longer_outputs_than_inputs"] and is_short.any():
        raise ValueError(
            f"sequence {is_short.argmax()} has more labels than steps; "
            "set ignore_longer_outputs_than_inputs to give it a loss of 0"
        )
    counts &= ~is_short
    logs = _log_softmax(logits)
    total, shares = _state_shares(logs, states, lengths, attrs["ctc_merge_repeated"])
    cells = np.arange(steps * batch).reshape(steps, batch, 1) * classes + states % classes
    used = np.bincount(cells.ravel(), shares.ravel(), logits.size).reshape(logits.shape)
    gradient = np.where(counts[..., None], np.exp(logs) - used, 0)
    return np.where(counts[0], -total, 0).astype(logits.dtype), gradient.astype(logits.dtype)


@ow.shape_function("CTCLoss")
def loss_shapes(
    logits: Shaped, indices: Shaped, labels: Shaped, lengths: Shaped
) -> tuple[Shape, Shape]:
    count, columns = with_rank(indices, "labels_indices", 2)
    require(columns in (2, None), f"labels_indices must have 2 columns, not {columns}")
    what = "the lengths of labels_indices and labels_values"
    merge_sizes(count, *with_rank(labels, "labels_values", 1), what=what)
    (steps, _, classes), batch = with_rank(logits, "inputs", 3), _batch_size(logits, lengths)
    return (batch,), (steps, batch, classes)


@ow.gradient("CTCLoss", zeros=False)
def loss_gradient(op: ow.OpCall, d_loss: Output | None, _: Output | None) -> Gradients:
    d_loss = ops.zeros_like(op.outputs[0]) if d_loss is None else d_loss
    slope = ops.debugging.prevent_gradient(
        input=op.outputs[1], message="the CTC loss has no second derivative"
    )
    return to_first(op, ops.reshape(d_loss, [-1, 1]) * slope)
