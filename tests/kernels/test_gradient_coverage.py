"""Every registered gradient is run by a check that compares its result with an expected one."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from kernels import catalogue, outcomes, recordings, test_lists, test_recurrent, test_sparse
from opwright._ops import registry
from opwright_ops import raw_ops

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SAMPLERS = catalogue.load()
X = np.array([0.5, 2.0, 1.25])


def numerically(*programs):
    for program in programs:
        ow.testing.check_gradient(program, [X])


def in_a_graph(program, slope):
    """`program` takes a reference to a variable that holds X."""
    with ow.Graph().as_default() as graph:
        x = raw_ops.VariableV2(shape=X.shape, dtype=X.dtype)
        start = raw_ops.Assign(ref=x, value=X)
        found = ow.gradients(program(x), x)
    session = ow.Session(graph)
    session.run(start)
    np.testing.assert_allclose(session.run(found), slope)


def dataflow():
    def branches(x, switch, merge):
        _, taken = switch(data=raw_ops.RefIdentity(input=x), pred=True)
        merged = merge(inputs=[taken]).output
        return merged * merged

    in_a_graph(lambda x: branches(x, raw_ops.Switch, raw_ops.Merge), 2 * X)
    in_a_graph(lambda x: branches(x, raw_ops.RefSwitch, raw_ops.RefMerge), 2 * X)


def control_flow():
    scale = ow.Variable(np.float64(3), trainable=False)
    for square in (lambda x: x * x, lambda x: x * x * scale):  # Without state, and with.

        def program(x, square=square):
            y = ow.cond(x[0] > 0, lambda: square(x), lambda: x)
            y += ow.switch_case(0, [lambda: square(x), lambda: x])
            y += ow.while_loop(lambda i, _: i < 1, lambda i, z: (i + 1, square(z)), (0, x))[1]
            return y + ow.function(square)(x)

        in_a_graph(program, 4 * 2 * square(ow.constant(X)).numpy() / X)


def variables():
    variable = ow.Variable(X)
    with ow.GradientTape() as tape:
        rows = raw_ops.ResourceGather(variable, [2, 2], X.dtype)
        row = raw_ops.ResourceGatherNd(variable, [[1]], X.dtype)
        results = [variable * 3, rows, row]
    assert tape.gradient(results, variable).tolist() == [3, 4, 5]


def lists():
    numerically(*(lambda x, f=f: f(x[:, None] * x[:2]) for f in test_lists.LIST_PROGRAMS.values()))


def tensor_arrays():
    for program, factors in test_lists.ARRAY_PROGRAMS:
        test_lists.test_array_gradients_in_a_graph(program, factors)


def others():
    test_recurrent.test_lstm_gradients_are_the_derivatives("BlockLSTMV2", use_peephole=True)
    test_sparse.test_gradients_pass_through_variants([[0, 2, 2, 3]], batched=True)
    numerically(
        lambda x: raw_ops.AccumulateNV2([x, x * x], [3]),
        lambda x: raw_ops.TopK(x, 2).values,
        lambda x: raw_ops.OptionalGetValue(raw_ops.OptionalFromValue([x]), [X.dtype], [[3]]),
        lambda x: ops.random.stateless_parameterized_truncated_normal([3], [1, 2], x, 2, -1, 4),
    )
    alpha = ow.constant(X)
    with ow.GradientTape() as tape:
        tape.watch(alpha)
        mean = ops.reduce_mean(raw_ops.RandomGamma([4000], alpha, seed=1), 0)
    np.testing.assert_allclose(tape.gradient(mean, alpha), 1, atol=0.1)  # The mean is alpha.
    with pytest.raises(ow.OpwrightError, match="PreventGradient"):
        numerically(raw_ops.PreventGradient)


def test_every_registered_gradient_is_run(monkeypatch):
    library = registry.libraries[registry.STANDARD_LIBRARY]
    found = {op: registry.gradients.find(op) for op in library}
    pending = {op for op in library if found[op] not in (None, registry.no_gradient)}

    def noting_its_run(op):
        def gradient(*arguments):
            pending.discard(op)
            return found[op](*arguments)

        return gradient

    for op in pending:
        entry = registry.gradients.entry(op)._replace(function=noting_its_run(op))
        monkeypatch.setitem(registry.gradients._settled, op, entry)
    for check in (dataflow, control_flow, variables, lists, tensor_arrays, others):
        check()
    # test_ops.py compares the gradients of these samples.
    for op in sorted(pending & SAMPLERS.keys()):
        for seed in range(0 if SAMPLERS[op].is_scenario else recordings.GRADIENT_SEEDS):
            if op in pending:
                outcomes.gradients(outcomes.Opwright(), SAMPLERS[op], seed)
    assert pending == set(), "give these ops a smooth sample, or a check in this file"
