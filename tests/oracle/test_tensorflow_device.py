import traceback

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from kernels import catalogue, outcomes, recordings
from opwright.abi import Op

tf = pytest.importorskip("tensorflow")

CALLS = [sampler for sampler in catalogue.load().values() if not sampler.is_scenario]


@pytest.mark.parametrize("sampler", CALLS, ids=lambda sampler: sampler.op)
def test_every_recorded_call_gives_its_result_on_the_device(sampler, noting):
    for seed, want in enumerate(recordings.read(sampler.family)[sampler.op]["values"]):
        with noting(f"seed {seed}"), ow.device("tensorflow"):
            if isinstance(want, list):
                got = outcomes.values(outcomes.Opwright(), sampler, seed)
                outcomes.assert_matches(got, want, sampler.tolerance)


def test_tensors_pass_in_and_out_without_a_copy():
    x = tf.constant([1.0, 2.0])
    assert ow.handle_of(ow.constant(x)) is x
    y = ops.square(x)
    assert tf.convert_to_tensor(y) is ow.handle_of(y)
    assert tf.reduce_sum(y) == 5
    assert (x + y).numpy().tolist() == (y + x).tolist() == [2, 6]


def loss(x, w):
    return ops.reduce_sum(ops.nn.relu(ops.matmul(x, w)) * 2, [0, 1])


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "tf.function"])
def test_tensorflows_tape_sees_through_the_wrappers(wrap):
    x, w = tf.constant([[1.0, 2.0]]), tf.Variable([[3.0], [4.0]])

    @wrap
    def step(x):
        with tf.GradientTape() as tape, ow.device("tensorflow"):
            tape.watch(x)
            y = loss(x, w)
        return y, tape.gradient(y, [x, w])

    y, (dx, dw) = step(x)
    assert (float(y), dx.numpy().tolist(), dw.numpy().tolist()) == (22, [[6, 8]], [[2], [4]])
    with tf.GradientTape() as tape:
        y = wrap(loss)(x, w)
    assert tape.gradient(y, w).numpy().tolist() == [[2], [4]]


def test_our_tape_and_variables_work_on_it():
    w = ow.Variable([[3.0], [4.0]])
    with ow.device("tensorflow"):
        with ow.GradientTape() as tape:
            y = loss(tf.constant([[1.0, 2.0]]), w)
        w.assign_sub(tape.gradient(y, w))
    assert w.tolist() == [[1], [0]]


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "tf.function"])
def test_traced_function_with_control_flow(wrap):
    w = ow.Variable(2.0)

    @ow.function
    def power(x, n):
        _, y = ow.while_loop(lambda i, y: i < n, lambda i, y: (i + 1, y * w), (0, x))
        return ow.cond(y > 0, lambda: y, lambda: -y)

    x = tf.constant(-1.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = wrap(lambda x, n: power(x, n))(x, tf.constant(3))
    assert (float(y), float(tape.gradient(y, x))) == (8, -8)


def test_state_inside_tf_function_keeps_its_order():
    counter = tf.Variable(0)

    @tf.function
    def count():
        ops.raw_ops.AssignAddVariableOp(counter, 1)
        return ops.raw_ops.ReadVariableOp(counter, np.int32)

    assert [int(count()), int(count())] == [1, 2]


def test_op_without_a_numpy_kernel_runs_by_fallback():
    op = Op("Fact\noutput fact: string")
    with pytest.raises(ow.UnimplementedError):
        op.call((), (), None)
    with ow.device(ow.Fallback("tensorflow")):
        assert op.call((), (), None).item() == tf.raw_ops.Fact().numpy()


def test_errors_are_ours():
    with pytest.raises(ow.InvalidArgumentError, match="MatMul on TensorFlow"):
        ops.matmul(tf.ones((2, 3)), tf.ones((2, 3)))
    with ow.device("tensorflow"), pytest.raises(ow.UnimplementedError, match="load_op_library"):
        Op("Unheard\noutput y: float32").call((), (), None)


def test_branches_and_loops_stand_directly_in_a_tf_function():
    taken = tf.Variable(0)

    def negated(y):
        taken.assign_add(1)
        return {"none": None, "y": -y}

    @tf.function
    def power(x, n):
        _, y = ow.while_loop(lambda i, y: i < n, lambda i, y: (i + 1, y * x), (0, 1.0))
        found = ow.cond(y > 0, lambda: {"y": y, "none": None}, lambda: negated(y))
        assert found["none"] is None
        return found["y"] + ow.switch_case(n - 2, [lambda: 100.0, lambda: 200.0], lambda: 300.0)

    x = tf.constant(-2.0)
    for n, wanted in [(2, (104, -4, 0)), (3, (208, -12, 1)), (0, (301, 0, 1))]:
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = power(x, tf.constant(n))
        assert (float(y), float(tape.gradient(y, x)), int(taken)) == wanted
    unlike = tf.function(lambda p: ow.cond(p, lambda: 1, lambda: 1.0), autograph=False)
    with pytest.raises(ow.ArgumentTypeError, match="all branches must return the same"):
        unlike(tf.constant(True))


def test_autograph_leaves_our_code_alone():
    stack = []

    def note(line):
        stack.extend(frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))

    with ow.device(ow.LoggingDevice("tensorflow", log=note)):
        tf.function(lambda x: ow.constant(x).astype(np.int32))(tf.constant(1.0))
    assert sum("__autograph_generated" in file for file in stack) <= 2  # The lambda's own.


def test_a_keras_variable_stays_on_tensorflows_tape():
    w = tf.keras.Variable([1.0, 2.0])
    with tf.GradientTape() as tape:
        y = ops.square(w)
    assert tape.gradient(y, w).numpy().tolist() == [2, 4]


def test_tensorflows_shapes_and_integers_are_operands():
    assert ops.reshape([1, 2], tf.ones([2, 1]).shape).shape == (2, 1)
    assert ops.reshape([1], tf.ones([]).shape).shape == ()
    assert (ow.constant(1) / tf.constant(2)).item() == 0.5
