"""State is not frozen inside tf.function, and tf.GradientTape follows the user's gradients."""

import itertools
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright._ops import registry
from opwright.abi import Op

tf = pytest.importorskip("tensorflow")

both_ways = pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
_numbers = itertools.count()


def lists(*tensors):
    return [np.asarray(x).tolist() for x in tensors]


@pytest.mark.parametrize(
    "scale",
    [
        ops.multiply,
        tf.multiply,
        lambda x, w: x * w,
        lambda x, w: x * (w + 0),
        lambda x, w: ow.function(lambda: w + 0)() * x,
    ],
)
def test_a_variable_is_read_in_each_call(scale):
    w = ow.Variable([1.0, 2.0])
    scaled = tf.function(lambda x: scale(x, w))
    assert lists(scaled(tf.constant(2.0))) == [[2, 4]]
    w.assign([10, 20])
    assert lists(scaled(tf.constant(2.0))) == [[20, 40]]
    assert scaled.get_concrete_function(tf.constant(2.0)).output_shapes == [2]


def test_updates_happen_in_each_call_and_in_order():
    w = ow.Variable(8.0)

    @tf.function
    def step(rate):
        with ow.GradientTape() as tape:
            loss = w * w
        before = w.read()
        w.assign_sub(rate * tape.gradient(loss, w))
        return before, w.read()

    assert [lists(*step(tf.constant(0.25))) for _ in range(2)] == [[8, 4], [4, 2]]
    assert w == 2


def test_a_queue_is_used_in_each_call():
    queue = ow.FIFOQueue(["string"])
    put = tf.function(lambda text: queue.enqueue([text]))
    take = tf.function(lambda: queue.dequeue()[0])
    put(tf.constant(b"a\0"))
    put(tf.constant(b"b"))
    assert [take().numpy(), take().numpy(), queue.size()] == [b"a\0", b"b", 0]


@pytest.mark.parametrize("wrap", [lambda f: f, ow.function], ids=["direct", "ow.function"])
def test_random_numbers_are_drawn_in_each_call_by_a_node_that_tensorflow_can_save(wrap):
    noise = wrap(lambda: ops.random.uniform([8], "float32"))
    draw = tf.function(lambda: noise())
    assert lists(draw()) != lists(draw())
    assert "PyFunc" not in {op.type for op in draw.get_concrete_function().graph.get_operations()}


def test_state_decides_a_branch_and_a_loop_in_each_call():
    limit = ow.Variable(1)

    @ow.function
    def doubled():
        _, y = ow.while_loop(lambda i, y: i < limit, lambda i, y: (i + 1, y * 2), (0, 1))
        return ow.cond(limit > 2, lambda: -y, lambda: y)

    traced = tf.function(lambda: doubled())
    assert traced() == 2
    limit.assign(3)
    assert traced() == -8


def test_a_users_stateful_kernel_runs_in_each_call():
    name, factors = f"Growing{next(_numbers)}", itertools.count(2)
    op = Op(f"{name}\ninput x: float32\noutput y: float32\nstateful")
    ow.kernel(name)(lambda x: x * next(factors))
    grow = tf.function(lambda: op.call((1.0,), (), None))
    assert lists(grow(), grow()) == [2, 3]


def test_a_loaded_model_uses_its_present_weights(tmp_path):
    w = ow.Variable(2.0)
    scale = ow.function(lambda x: {"y": x * w}, input_signature=[ow.TensorSpec("float32", [])])
    ow.save_model({"serving_default": scale}, tmp_path / "model")
    model = ow.load_saved_model(tmp_path / "model")
    serve = tf.function(lambda x: model.signatures["serving_default"](x=x)["y"])
    assert serve(tf.constant(3.0)) == 6
    model.trainable_variables[0].assign(5)
    assert serve(tf.constant(3.0)) == 15


def test_what_would_be_frozen_is_refused(tmp_path: Path):
    w = ow.Variable(1.0)
    with ow.Graph().as_default() as graph:
        noise = ops.random.uniform([], "float32")
    for body, message in [
        (lambda: float(w), "has no value while tf.function traces"),
        (lambda: ow.Variable(1.0), "state would be made once"),
        (lambda: ow.FIFOQueue(["int32"]), "state would be made once"),
        (lambda: ow.Session(graph).run(noise), "would run only once"),
    ]:
        with pytest.raises(ow.OpwrightError, match=message):
            tf.function(body, autograph=False)()
    module = tf.Module()
    module.read = tf.function(lambda: w + 1, input_signature=[], autograph=False)
    with pytest.raises(ow.UnimplementedError, match="cannot save"):
        tf.saved_model.save(module, str(tmp_path))


def test_state_can_be_made_under_init_scope():
    @tf.function
    def count():
        with tf.init_scope():
            calls = ow.Variable(0)
        return calls.assign_add(1)

    assert lists(count(), count()) == [1, 2]


@ow.custom_gradient
def softplus(x):
    e = ops.exp(x)
    return ops.math.log(1 + e), lambda dy: 3 * dy * (1 - 1 / (1 + e))


def slopes(function, x):
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = tf.convert_to_tensor(function(x))
        first = inner.gradient(y, x)
    return lists(first, outer.gradient(first, x, unconnected_gradients="zero"))


@both_ways
@pytest.mark.parametrize("inner", [softplus, ow.function(softplus)], ids=["direct", "ow.function"])
def test_tensorflows_tape_follows_a_custom_gradient(wrap, inner):
    assert slopes(wrap(lambda x: inner(x)), tf.constant(0.0)) == [1.5, 0.75]


def test_tensorflows_forward_mode_follows_a_custom_gradient():
    x = tf.constant(0.0)
    with tf.autodiff.ForwardAccumulator(x, tf.constant(2.0)) as accumulator:
        y = tf.convert_to_tensor(softplus(x)) + x
    assert accumulator.jvp(y) == 5


@both_ways
@pytest.mark.parametrize("make", [tf.constant, tf.Variable])
def test_tensorflows_tape_follows_an_input_through_a_signature(wrap, make, tmp_path):
    w, x = ow.Variable(2.0), make(3.0)
    square = ow.function(lambda x: {"y": x * x * w}, input_signature=[ow.TensorSpec("float32", [])])
    ow.save_model({"square": square}, tmp_path)
    signature = ow.load_saved_model(tmp_path).signatures["square"]
    assert slopes(wrap(lambda x: x + signature(x=x)["y"]), x) == [13, 4]
    assert isinstance(signature(x=x)["y"], np.ndarray | np.generic)


@both_ways
def test_a_custom_gradient_may_read_our_variable_but_not_one_that_tensorflow_trains(wrap):
    def scaled_by(w):
        scaled = ow.custom_gradient(lambda x: (x * w, lambda dy: dy * 7))
        return wrap(lambda x: scaled(x))

    assert slopes(scaled_by(ow.Variable(2.0)), tf.constant(1.0)) == [7, 0]
    with pytest.raises(ow.InvalidArgumentError, match="reads a variable"):
        slopes(scaled_by(tf.Variable(2.0)), tf.constant(1.0))


@both_ways
def test_tensorflows_tape_follows_a_registered_gradient(wrap, monkeypatch):
    monkeypatch.setattr(registry.gradients, "_user", dict(registry.gradients._user))
    monkeypatch.setattr(registry.gradients, "_settled", {})
    ow.gradient("Round")(lambda op, dy: dy * op.inputs[0])
    ow.gradient("Maximum")(lambda op, dy: (dy, 2 * dy))
    assert slopes(wrap(lambda x: ops.round(x)), tf.constant(2.5)) == [2.5, 1]
    assert slopes(wrap(lambda x: ops.maximum(x, x)), tf.constant(2.5)) == [3, 0]
    with pytest.raises(AssertionError, match="the gradient for input"):
        ow.testing.check_parity(ops.maximum, [1.0], [2.0])


def test_a_watched_tensor_is_not_copied_to_the_host_behind_the_tapes_back():
    x, items = tf.Variable(1.0), ops.raw_ops.EmptyTensorList(-1, -1, np.float32)
    assert ops.raw_ops.TensorListLength(ops.raw_ops.TensorListPushBack(items, x)) == 1
    with tf.GradientTape(), pytest.raises(ow.UnimplementedError, match="cannot follow"):
        ops.raw_ops.TensorListPushBack(items, x)


def test_a_model_with_a_table_can_be_called_first_inside_tf_function():
    folder = Path(__file__).parents[1] / "models/fixtures/keras_words"
    arrays = dict(np.load(folder.with_suffix(".npz")))
    wanted, signature = (
        arrays.pop("score"),
        ow.load_saved_model(folder).signatures["serving_default"],
    )
    serve = tf.function(lambda inputs: signature(**inputs)["score"])
    np.testing.assert_allclose(serve(arrays), wanted, rtol=1e-6)
