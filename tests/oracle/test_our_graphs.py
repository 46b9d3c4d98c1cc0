"""TensorFlow loads and runs the graphs that we write, and we differentiate those that it writes."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opwright as ow
import opwright_ops as ops
from runtime import programs

tf = pytest.importorskip("tensorflow")


def in_tensorflow(graph):
    message = tf.compat.v1.GraphDef.FromString(graph.to_graph_def().SerializeToString())
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(message, name="")
    return tf.compat.v1.Session(graph=imported)


@pytest.mark.parametrize("seed", range(int(os.environ.get("OPWRIGHT_PROGRAMS", "24"))))
def test_random_program_and_its_gradients(seed):
    order = 2 if seed % 3 == 0 else 1
    graph, *names = programs.build(seed, order)
    with in_tensorflow(graph) as session:
        got = programs.session_results(session, seed, *names)
    programs.assert_same(got, programs.eager_results(seed, order))


def test_function_made_from_a_graph():
    with ow.Graph().as_default() as first:
        a, b = (ow.placeholder(np.int32, name=name) for name in ("A/b", "a.B"))
        _, half = ops.split(0, a + b, 2, name="a_b")
    function = first.to_function("Add", [a, b], [half, None, half, a])
    with ow.Graph().as_default() as graph:
        names = [y.name for y in function([1, 2], [3, 4]) if y is not None]
    with in_tensorflow(graph) as session:
        assert [y.tolist() for y in session.run(names)] == [[6], [6], [1, 2]]


def test_functions_of_one_name_and_effects_without_results():
    with ow.Graph().as_default() as graph:
        total = ow.Variable(1)

        def update(change):
            def nameless():
                change()

            return ow.function(nameless)()

        with ow.control_dependencies([update(lambda: total.assign_add(2))]):
            doubled = update(lambda: total.assign(total * 10))
        with ow.control_dependencies([doubled]):
            result = total.read()
    with in_tensorflow(graph) as session:
        session.run(total.initializer.name)
        assert session.run(result.name) == 30


def test_symbolic_gradient():
    function = ow.function(lambda x: ops.sin(x) * x).trace(ow.TensorSpec(np.float32))
    with ow.Graph().as_default() as graph:
        (slope,) = ops.raw_ops.SymbolicGradient(input=[2.0, 3.0], Tout=[np.float32], f=function)
    with in_tensorflow(graph) as session:
        assert_allclose(ow.Session(graph).run(slope), session.run(slope.name), 1e-6)


def test_gradient_added_to_tensorflows_loop_runs_in_both():
    @tf.function
    def recur(x):
        def step(state, row):
            return tf.cond(row[0] > 0, lambda: tf.sin(state * row), lambda: state + row)

        return tf.scan(step, x)

    x = tf.constant(np.random.default_rng(0).normal(size=(6, 2)))
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = recur(x)
    traced = recur.get_concrete_function(tf.TensorSpec([None, 2], tf.float64))
    graph = ow.load_graph(traced.graph.as_graph_def(add_shapes=True))
    slope = ow.gradients(graph.tensor(traced.outputs[0].name), graph.tensor("x"))
    expected = tape.gradient(y, x)
    with in_tensorflow(graph) as theirs:
        for session in (ow.Session(graph), theirs):
            assert_allclose(session.run(slope.name, {"x:0": x.numpy()}), expected)
