"""A stored graph remembers which gradients were replaced, and what a gradient was built on."""

import pickle

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from models.graph_text import FLOAT, X, load, node

ONES = np.ones((2, 2), np.float32)


def through_a_file(graph):
    ow.save_graph(graph, "graph.pb")
    return ow.load_graph("graph.pb")


@pytest.fixture(params=["file", "pickle", "both"])
def stored(request):
    def store(graph):
        graph = graph if request.param == "pickle" else through_a_file(graph)
        return graph if request.param == "file" else pickle.loads(pickle.dumps(graph))

    return store


def slope(graph):
    [dx] = ow.gradients([graph.tensor("y")], [graph.tensor("x")])
    return ow.Session(graph).run(dx, {"x": 1.2})


def overridden(name):
    return load(X, node("y", "Round", "x", T=FLOAT, _gradient_op_type=f's: "{name}"'))


@pytest.mark.parametrize("wrap", [lambda f: f, ow.function], ids=["node", "function"])
def test_a_custom_gradient_does_not_give_way_to_the_one_that_it_replaced(wrap, stored):
    clipped = ow.custom_gradient(lambda x: (x * 100, lambda dy: dy))
    with ow.Graph().as_default() as graph:
        ops.identity(wrap(clipped)(ow.placeholder("float32", [], "x")), name="y")
    assert ow.Session(stored(graph)).run("y", {"x": 2}) == 200
    with pytest.raises(ow.UnimplementedError, match="was Python code"):
        slope(stored(graph))


def test_an_overridden_gradient_is_that_of_the_named_op(stored):
    assert slope(stored(overridden("Neg"))) == -1
    with ow.GradientTape() as tape:
        tape.watch(x := ow.constant(1.2))
        y = stored(overridden("Neg")).to_function("f", ["x"], "y")(x)
    assert tape.gradient(y, x) == -1


def test_a_program_may_supply_the_gradient_that_a_file_names():
    graph = overridden("GuidedRound")
    with pytest.raises(ow.UnimplementedError, match=r'@ow.gradient\("GuidedRound"\)'):
        slope(graph)
    ow.gradient("GuidedRound")(lambda op, dy: dy * 7)
    assert slope(graph) == 7


def test_a_copy_of_an_overridden_node_is_not_stored_with_the_gradient_of_its_op(stored):
    function = overridden("Neg").to_function("f", ["x"], "y")
    with ow.Graph().as_default() as graph:
        ops.identity(function(ow.placeholder("float32", [], "x")), name="y")
    with pytest.raises(ow.UnimplementedError, match="was Python code"):
        slope(stored(graph))


@pytest.mark.parametrize("is_captured", [False, True])
def test_a_gradient_is_not_run_with_another_constant_than_it_was_built_on(is_captured, stored):
    with ow.Graph().as_default() as graph:
        x, axis = ow.placeholder("float32", [2, 2], "x"), ops.identity(0, name="axis")
        total = (ow.function if is_captured else lambda f: f)(lambda x: ops.reduce_sum(x, axis))
        y = ops.multiply(total(x), np.float32([1, 10]), name="y")
        ops.identity(ow.gradients([y], [x])[0], name="slope")
    session = ow.Session(stored(graph))
    assert session.run("slope", {"x": ONES, "axis": 0}).tolist() == [[1, 10], [1, 10]]
    assert session.run("y", {"x": [[1, 2], [3, 4]], "axis": 1}).tolist() == [3, 70]
    with pytest.raises(ow.InvalidArgumentError, match='"axis:0" cannot be given another value'):
        session.run("slope", {"x": ONES, "axis": 1})


def test_a_feed_that_changes_no_shape_is_still_taken(stored):
    with ow.Graph().as_default() as graph:
        x, sizes = ow.placeholder("float32", [4], "x"), ops.identity([2, 2], name="sizes")
        y = ops.reshape(x, sizes) * np.float32([1, 10])
        ops.identity(ow.gradients([y], [x])[0], name="slope")
    for session in map(ow.Session, [graph, stored(graph)]):
        assert session.run("slope", {"x": np.ones(4), "sizes": [2, -1]}).tolist() == [1, 10, 1, 10]
        with pytest.raises(ow.InvalidArgumentError, match="cannot be given another value"):
            session.run("slope", {"x": np.ones(4), "sizes": [4, 1]})


def test_a_value_that_the_program_built_on_cannot_be_fed_either(stored):
    with ow.Graph().as_default() as graph:
        size = ops.identity(2, name="size")
        ops.identity(np.ones(ow.static_value(size)), name="y")
    session = ow.Session(stored(graph))
    assert session.run("y", {"size": 2}).tolist() == [1, 1]
    with pytest.raises(ow.InvalidArgumentError, match="cannot be given another value"):
        session.run("y", {"size": 3})
