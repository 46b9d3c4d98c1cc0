"""Random programs and their gradients are the same in every way of running them."""

import os

import pytest

import opwright as ow
from opwright._types.shapes import compatible
from runtime import programs

SEEDS = range(int(os.environ.get("OPWRIGHT_PROGRAMS", "24")))


def order_for(seed):
    return 2 if seed % 3 == 0 else 1


@pytest.mark.parametrize("seed", SEEDS)
def test_traced_program_equals_the_eager_one(seed):
    order = order_for(seed)
    expected = programs.eager_results(seed, order)
    traced = ow.function(programs.Program(seed).with_gradients)
    programs.assert_same([traced(x, n, order) for x, n in programs.inputs(seed)], expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_tape_around_a_traced_program_gives_the_eager_gradients(seed):
    class Traced(programs.Program):
        __call__ = ow.function(programs.Program.__call__)

    program = Traced(seed)
    got = [program.with_gradients(ow.constant(x), n, 2) for x, n in programs.inputs(seed)]
    programs.assert_same(got, programs.eager_results(seed, 2))


@pytest.mark.parametrize("seed", SEEDS)
def test_graph_and_its_graph_def_equal_the_eager_program(seed):
    expected = programs.eager_results(seed, order_for(seed))
    built, *names = programs.build(seed, order_for(seed))
    for graph in (built, ow.load_graph(built.to_graph_def())):
        session = ow.Session(graph)
        programs.assert_same(programs.session_results(session, seed, *names), expected)
        tensors = [y for node in graph.operations for y in node.outputs]
        for x, n in programs.inputs(seed):
            for tensor, value in zip(tensors, session.run(tensors, {"x": x, "n": n}), strict=True):
                assert compatible(tensor.shape, value.shape), tensor


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_loaded_graph_can_be_differentiated(seed):
    built, (y,), initializers = programs.build(seed, 0)
    graph = ow.load_graph(built.to_graph_def())
    y, sources = graph.tensor(y), [graph.tensor("x"), graph.tensor("Variable")]
    found = ow.gradients(programs.ops.sin(y), sources)
    names = [y.name] + [dx.name for dx in found if dx is not None]
    got = programs.session_results(ow.Session(graph), seed, names, initializers)
    programs.assert_same(got, [ys[: len(names)] for ys in programs.eager_results(seed, 1)])
