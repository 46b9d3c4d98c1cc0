"""LSTMs, GRUs and CTC against their definitions, where TensorFlow has no answer or a wrong one."""

import collections
import itertools

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright_ops import raw_ops


def uniform(*shapes):
    random = np.random.RandomState(0)
    return [random.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]


def lstm_inputs(*time):
    return uniform((*time, 2, 3), (2, 2), (2, 2), (5, 8), 2, 2, 2, 8)


@pytest.mark.parametrize("use_peephole", [False, True])
@pytest.mark.parametrize("op", ["LSTMBlockCell", "BlockLSTM", "BlockLSTMV2"])
def test_lstm_gradients_are_the_derivatives(op, use_peephole):
    steps = [] if op == "LSTMBlockCell" else [3]

    def state_and_output(*inputs):
        results = raw_ops.lookup(op)(*steps, *inputs, use_peephole=use_peephole)
        return results.cs, results.h

    inputs = lstm_inputs(4) if steps else lstm_inputs()
    ow.testing.check_gradient(state_and_output, inputs, tolerance=3e-3)


def test_gru_gradient_is_the_derivative():
    inputs = uniform((2, 3), (2, 2), (5, 4), (5, 2), 4, 2)
    ow.testing.check_gradient(lambda *given: ops.nn.gru_cell(*given).h, inputs, tolerance=3e-3)


def test_an_lstm_is_zero_past_its_last_step():
    ow.testing.check_op(ops.nn.lstm, 2, *lstm_inputs(3), gradient_order=0)
    for result in ops.nn.lstm(2, *lstm_inputs(3)):
        assert result.numpy()[:2].all()
        assert not result.numpy()[2:].any()


@pytest.mark.parametrize("steps", [-1, 4])
def test_an_lstm_refuses_steps_that_it_lacks(steps):
    with pytest.raises(ow.InvalidArgumentError, match=r"seq_len_max .* \[0, 3\]"):
        ops.nn.lstm(steps, *lstm_inputs(3))


def test_weights_that_do_not_fit_are_reported_while_building():
    x, cs, h, w, *rest = lstm_inputs()
    with ow.Graph().as_default(), pytest.raises(ow.InvalidArgumentError, match="weights' rows"):
        ops.nn.lstm_cell(x, cs, h, w[1:], *rest)


def probabilities_of_labellings(logits):
    """Sums over every alignment."""
    odds = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    (steps, classes), totals = logits.shape, collections.Counter()
    for path in itertools.product(range(classes), repeat=steps):
        labels = tuple(label for label, _ in itertools.groupby(path) if label != classes - 1)
        totals[labels] += odds[range(steps), path].prod()
    return totals


def test_a_wide_beam_and_the_loss_agree_with_all_alignments():
    logits = np.random.RandomState(0).normal(size=(5, 1, 3))
    best = probabilities_of_labellings(logits[:, 0]).most_common(5)
    _, paths, _, logs = ops.nn.ctc_beam_search_decoder(logits, [5], 99, 5, merge_repeated=False)
    assert [tuple(path.numpy()) for path in paths] == [labels for labels, _ in best]
    np.testing.assert_allclose(np.exp(logs.numpy()[0]), [odds for _, odds in best])
    for labels, odds in best:
        loss, _ = ops.nn.ctc_loss(logits, [[0, at] for at in range(len(labels))], labels, [5])
        np.testing.assert_allclose(np.exp(-loss.numpy()), [odds])
