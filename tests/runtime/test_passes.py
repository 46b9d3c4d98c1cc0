"""Each pass changes the plan, and none changes the results."""

import platform

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
from kernels import catalogue
from kernels.draw import Draw
from opwright._executor.eager import run_eagerly
from opwright._executor.plans.passes import all_passes
from opwright_kernels.passes.in_place import FRESH
from opwright_ops import raw_ops as raw
from processes import python

NAMES = [each.__name__ for each in all_passes()]
NOT_FOR_NETWORK = (
    "batch_time_steps",
    "compile_loops",
    "join_convolutions",
    "keep_freed_memory",
    "keep_rows",
    "offer_to_device",
    "prepare_slices",
    "widen_halves",
)
STILL = [1, 1, 1, 1]


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def batch_norm(x):
    vectors = [abs(normal(32, seed=seed)) + 0.5 for seed in range(4)]
    return raw.FusedBatchNormV3(x, *vectors, is_training=False)[0]


FILTER = ow.Variable(normal(3, 3, 72, 32) / 25)


@ow.function
def first_layer(x):
    return raw.Conv2D(raw.Identity(x), FILTER, STILL, "SAME")


def network(x):
    y = first_layer(x)
    y = raw.Relu(batch_norm(raw.BiasAdd(y, normal(32))))
    z = raw.DepthwiseConv2dNative(y, normal(3, 3, 32, 1), STILL, "SAME")
    z = raw.Relu6(1 - z * raw.Rsqrt(abs(normal(32)) + 1) / 3) + y
    rows = raw.Reshape(z, [-1, 32])
    return raw.Tanh(raw.BiasAdd(raw.MatMul(rows, normal(32, 40) / 9), normal(40)))


def session_for(function, skip=""):
    with pytest.MonkeyPatch.context() as patch, ow.Graph().as_default() as graph:
        patch.setenv("OPWRIGHT_SKIP_PASSES", skip)
        x = ow.placeholder(np.float32)
        return ow.Session(graph), x, function(x)


def run(function, value, skip=""):
    session, x, y = session_for(function, skip)
    return session.run(y, {x: value})


def assert_close(got, want):
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4)


def outline(skip):
    session, x, y = session_for(network, skip)
    session.run(y, {x: normal(1, 12, 12, 72)})
    (plan,) = session._plans.plans()
    tuning = [getattr(step.tuned, "writer", type(step.tuned)) for step in plan._steps.values()]
    return [
        (step.type, way.__name__) for step, way in zip(plan._steps.values(), tuning, strict=True)
    ]


@pytest.mark.parametrize("skip", ["", "all", *NAMES])
def test_results_equal_eager_ones_without_any_one_pass(skip):
    x = normal(2, 13, 12, 72)
    assert_close(run(network, x, skip), network(x).numpy())


@pytest.mark.parametrize("name", [name for name in NAMES if name not in NOT_FOR_NETWORK])
def test_switching_a_pass_off_changes_the_plan(name):
    assert outline(name) != outline("")


def test_an_unknown_pass_is_named():
    with pytest.raises(ow.InvalidArgumentError, match=r'"winograd".*use_winograd'):
        session_for(network, "fold_scales,winograd")


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize(
    "shape", [(1, 10, 10), (3, 11, 14), (1, 150, 131), (2, 5, 40), (0, 12, 12)]
)
def test_winograd_at_any_size(padding, shape):
    def convolve(x):
        return raw.Conv2D(x, normal(3, 3, 32, 65) / 17, STILL, padding)

    x = normal(*shape, 32)
    assert_close(run(convolve, x), convolve(x).numpy())


def test_winograd_keeps_an_infinity_in_its_place():
    def convolve(x):
        return raw.Conv2D(x, abs(normal(3, 3, 32, 72)), STILL, "SAME")

    x = normal(1, 12, 12, 32)
    x[0, 5, 5, 0] = np.inf
    assert np.isposinf(run(convolve, x)).sum() == 9 * 72


@pytest.mark.parametrize(
    "after",
    [
        lambda y: y * normal(70, 1),
        lambda y: y * normal(1, 1, 70),
        lambda y: y * 2 + y,
        lambda y: y * y * 2,
        lambda y: 2 / (y * 0 + 3),
        lambda y: y * np.float32(np.inf) + 1,
        lambda y: (y + 1) * 0 - normal(70),
    ],
)
def test_only_finite_scales_by_channel_are_folded(after):
    def function(x):
        return after(raw.MatMul(x, normal(8, 70)))

    assert_close(run(function, normal(70, 8)), function(normal(70, 8)).numpy())


def test_a_wrong_bias_is_still_an_error():
    def function(x):
        return raw.BiasAdd(raw.Exp(x), [1.0])

    with pytest.raises(ow.InvalidArgumentError, match=r"BiasAdd.*channels"):
        run(function, normal(100, 100))


def test_a_constant_that_fails_does_so_in_the_run():
    with pytest.raises(ow.InvalidArgumentError, match='node "quotient"'):
        run(lambda x: raw.FloorDiv(1, 0, name="quotient"), 0.0)


@pytest.mark.parametrize("skip", ["", "prepare_slices"])
def test_a_slice_with_constant_bounds_fits_any_input_or_says_why_not(skip):
    session, x, y = session_for(lambda x: x[2, ::-2], skip)
    for value in (normal(3, 4), normal(5, 7, 2)):
        assert_close(session.run(y, {x: value}), value[2, ::-2])
    with pytest.raises(ow.InvalidArgumentError, match=r"StridedSlice.*does not fit"):
        session.run(y, {x: normal(2, 4)})
    with pytest.raises(ow.InvalidArgumentError, match=r"StridedSlice.*must not be 0"):
        run(lambda x: raw.StridedSlice(x, [0], [1], [0]), normal(3), skip)


def test_a_large_constant_is_not_kept():
    session, _, y = session_for(lambda x: raw.Range(0, 10**6, 1))
    assert session.run(y)[-1] == 10**6 - 1
    assert [step.type for plan in session._plans.plans() for step in plan._steps.values()] == [
        "Range"
    ]


@pytest.mark.parametrize("skip", ["", "batch_time_steps"])
@pytest.mark.parametrize("growth", [1, 1.01])
@pytest.mark.parametrize("shape", [(300, 1, 8), (20, 7, 8), (3, 40, 8), (3, 0, 8)])
def test_a_recurrent_layer_with_steady_or_changing_weights(skip, growth, shape):
    def recur(x):
        steps = raw.TensorListFromTensor(x, -1)

        def advance(i, state, weights):
            row = raw.TensorListGetItem(steps, i, -1, np.float32)
            state = raw.Tanh(raw.MatMul(row, weights) + state / 2)
            return i + 1, state, weights if growth == 1 else weights * growth

        start = 0, raw.MatMul(x[0], normal(8, 5)), normal(8, 5)
        return ow.while_loop(lambda i, *_: i < shape[0], advance, start)[1]

    session, x, y = session_for(recur, skip)
    for seed in range(2):
        value = normal(*shape, seed=seed)
        assert_close(session.run(y, {x: value}), recur(ow.constant(value)).numpy())
    plans = [callee._compiled[0] for callee in session._compiler._callees.values()]
    types = {step.type for plan in plans for step in plan._steps.values()}
    assert ("_ElementMatMul" in types) == (not skip)


@pytest.mark.parametrize("shape", [(3, 3, 4, 6), (3, 3, 2, 6), (2, 1, 4, 120)])
def test_convolutions_by_the_parts_of_one_filter_are_joined(shape):
    def gates(x):
        first, second, third = raw.Split(3, normal(*shape) + x[0, 0, 0, 0], 3)
        ys = [raw.Conv2D(x, weights, STILL, "SAME") for weights in (third, first)]
        return raw.Sigmoid(ys[0]) * ys[1] + raw.Conv2D(x * 2, second, STILL, "SAME")

    session, x, y = session_for(gates)
    assert_close(session.run(y, {x: normal(2, 5, 6, 4)}), gates(normal(2, 5, 6, 4)).numpy())
    (plan,) = session._plans.plans()
    assert [len(step.outputs) for step in plan._steps.values() if step.type == "Conv2D"] == [2, 1]


_COUNT_FAULTS = """
import resource, numpy as np, opwright as ow
with ow.Graph().as_default() as graph:
    x = ow.placeholder(np.float32)
    y = (x + 1)[::-1] * (x + 2)[::-1] * (x + 3)[::-1]
session, feeds = ow.Session(graph), {x: np.zeros(2**18, np.float32)}
for _ in range(4):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    session.run(y, feeds)
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc's allocator")
def test_a_warm_run_takes_no_new_pages():
    assert int(python("-c", _COUNT_FAULTS).stdout) < 50


def test_a_frozen_variable_is_seen_to_change():
    weight = ow.Variable(2.0)
    session, x, y = session_for(lambda x: x * (weight + 1))
    for value in (2.0, 2.0, 5.0, 7.0):
        assert session.run(y, {x: 1.0}) == weight + 1
        weight.assign(value)


def test_a_run_that_writes_within_a_loop_freezes_nothing():
    with ow.Graph().as_default() as graph:
        count = ow.Variable(0)
        (done,) = ow.while_loop(lambda i: i < 3, lambda i: [i + 1 + 0 * count.assign_add(1)], [0])
        with ow.control_dependencies([done]):
            after = count.read()
    session = ow.Session(graph)
    session.run(count.initializer)
    assert [session.run(after) for _ in range(2)] == [3, 6]


MOVES = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: raw.Tanh(a),
    lambda a, b: raw.Relu(a),
    lambda a, b: a + normal(64),
    lambda a, b: raw.Transpose(a, [1, 0]),
    lambda a, b: raw.Reshape(a, [64, 64]),
    lambda a, b: raw.Identity(a),
    lambda a, b: a[::-1],
    lambda a, b: raw.Mean(a, 0, keep_dims=True) * raw.Tanh(b),
    lambda a, b: raw.MatMul(raw.Tanh(a), normal(64, 64) / 8),
]
RECENT = st.integers(1, 3)


@given(st.lists(st.tuples(st.sampled_from(MOVES), RECENT, RECENT), min_size=1, max_size=10), RECENT)
def test_working_in_place_spoils_no_value_that_is_still_read(moves, also):
    def function(x):
        values = [x, x, x]
        for move, first, second in moves:
            values.append(move(values[-first], values[-second]))
        return [values[-1], values[-also]]

    value = normal(64, 64)
    session, x, ys = session_for(function)
    for _ in range(2):
        for got, want in zip(
            session.run(ys, {x: value}), function(ow.constant(value)), strict=True
        ):
            assert_close(got, want.numpy())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("op", sorted(FRESH))
def test_fresh_kernels_return_memory_of_their_own(op):
    for seed in range(20):
        with ow.Graph().as_default():
            node = raw.lookup(op)(**catalogue.load()[op].function(Draw(op, seed, smooth=True))).op
        inputs = [ow.static_value(x) for x in node.inputs]
        (result,) = run_eagerly(node._bound, inputs)
        assert result.flags.writeable
        assert not any(np.may_share_memory(result, x) for x in inputs)
