"""Session.run: feeds, fetches, targets, threads and limits."""

import gc
import pickle
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops


@pytest.fixture
def graph():
    with ow.Graph().as_default() as graph:
        yield graph


def test_any_tensor_can_be_fed_and_cuts_off_what_is_behind_it(graph):
    x = ow.placeholder(np.int32, [2], name="x")
    first, second = ops.unstack(x, 2)
    offset = ow.constant(100)
    y, session = first * 10 + second + offset, ow.Session(graph)
    assert session.run(y, {x: [1, 2]}) == 112
    assert session.run(y, {"x": [1, 2], second: 5, offset: 0}) == 15
    assert session.run([y, first], {first: 3, second.name: 4}) == [134, 3]
    with pytest.raises(ow.InvalidArgumentError, match='not fed: "x"'):
        session.run(y, {first: 3})
    with pytest.raises(ow.InvalidArgumentError, match="fed twice"):
        session.run(y, {x: [1, 2], "x:0": [1, 2]})


def test_results_are_nested_like_the_fetches(graph):
    one, node = ow.constant(1, name="one"), ops.no_op(name="nothing")
    fetches = {"a": [one, ("one:0", "one")], "b": [node, "nothing", None], "c": []}
    assert ow.Session(graph).run(fetches) == {"a": [1, (1, 1)], "b": [None] * 3, "c": []}


def test_variable_can_be_fetched(graph):
    w = ow.Variable([1, 2])
    session = ow.Session(graph)
    session.run(w.initializer)
    size = len(graph.operations)
    assert session.run(w).tolist() == session.run({"w": w})["w"].tolist() == [1, 2]
    assert len(graph.operations) <= size + 1


def test_results_and_feeds_stay_the_callers_own(graph):
    x, w = ow.placeholder(np.float32, [1]), ow.Variable([0.0])
    stored, value = w.assign(x), w.read()
    session, fed = ow.Session(graph), np.float32([1])
    session.run(stored, {x: fed})[0] = fed[0] = 5
    assert session.run(value) == 1


def test_only_what_is_needed_runs_and_only_once(graph):
    count = ow.Variable(0)
    counted, value = count.assign_add(1), count.read()
    session = ow.Session(graph)
    session.run([], targets=count.initializer)
    assert session.run([counted, counted + 0], targets=[counted.op]) == [1, 1]
    assert session.run(value) == 1
    with pytest.raises(ow.FailedPreconditionError):
        ow.Session(graph).run(value)


def test_graph_may_grow_between_runs(graph):
    x, session = ow.placeholder(np.float32, ()), ow.Session(graph)
    (y,) = ow.while_loop(lambda y: y < 50, lambda y: y * y, [x])
    assert session.run(y, {x: 3}) == 81
    assert session.run([y, ow.gradients(y, x)], {x: 3}) == [81, 108]
    assert session.run(y, {x: 8}) == 64


def test_foreign_fetches_are_refused(graph):
    with pytest.raises(ow.InvalidArgumentError, match="another graph"):
        ow.Session(ow.Graph()).run(ow.constant(1))
    with pytest.raises(ow.ArgumentTypeError, match="graph tensor"):
        ow.Session(graph).run(1.5)


def test_threads_share_a_session(graph):
    n, total = ow.placeholder(np.int32, ()), ow.Variable(0)

    def step(i, found):
        total.assign_add(1)
        return i + 1, found + i

    _, found = ow.while_loop(lambda i, _: i < n, step, (0, 0))
    session = ow.Session(graph)
    session.run(total.initializer)
    with ThreadPoolExecutor(4) as pool:
        sums = list(pool.map(lambda size: session.run(found, {n: size}), range(40)))
    assert sums == [sum(range(size)) for size in range(40)]
    assert session.run(total.read()) == sum(range(40))


def test_step_that_waits_does_not_hold_up_the_one_that_it_waits_for(graph):
    queue = ow.FIFOQueue([np.int32], capacity=1)
    (taken,) = queue.dequeue()
    put = ow.function(lambda: queue.enqueue([7]))()
    threads = threading.active_count()
    assert ow.Session(graph).run(taken, targets=put, timeout=30) == 7
    assert threading.active_count() == threads


def test_timeout_ends_an_endless_loop(graph):
    forever = ow.while_loop(lambda _: True, lambda x: x, [0])
    with pytest.raises(ow.DeadlineExceededError):
        ow.Session(graph).run(forever, timeout=0.01)


def test_error_names_the_path_to_its_node(graph):
    x = ow.placeholder(np.int32, ())
    y = ow.cond(x < 9, lambda: ops.gather([1], x, axis=0, name="pick"), lambda: x, name="choice")
    with pytest.raises(ow.OpwrightError, match=r'"choice".*"pick"'):
        ow.Session(graph).run(y, {x: 5})


def test_session_pickles_with_its_state(graph):
    count = ow.Variable(0)
    counted = ow.function(lambda: count.assign_add(1))()
    session = ow.Session(graph)
    session.run(count.initializer)
    session.run(counted)
    assert pickle.loads(pickle.dumps(session)).run(counted.name) == session.run(counted) == 2


def test_long_graph_needs_no_recursion(graph):
    x = y = ow.placeholder(np.float32, ())
    for _ in range(3000):
        y = -y
    names = [y.name, ow.gradients(y, x).name]
    loaded = ow.load_graph(graph.to_graph_def())
    assert loaded.tensor(y.name).shape == ()
    assert ow.Session(loaded).run(names, {x.name: 2}) == [2, 1]
    assert ow.Session(graph).run(graph.to_function("long", [x], y)(2)) == 2


def peak_bytes(run):
    run()
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_values_are_freed_after_their_last_use(graph):
    x = y = ow.placeholder(np.float32)
    for _ in range(50):
        y = ops.reverse(ops.sin(y), [0])
    session, fed = ow.Session(graph), np.zeros(100_000, np.float32)
    assert peak_bytes(lambda: session.run(y, {x: fed})) < 6 * fed.nbytes


def test_memory_of_a_loop_is_constant_and_that_of_its_gradient_linear(graph):
    x, n = ow.constant(np.ones(500)), ow.placeholder(np.int32, ())
    _, y = ow.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, ops.sin(y)), (0, x))

    def peaks(fetch):
        session = ow.Session(graph)
        return [peak_bytes(lambda k=k: session.run(fetch, {n: k})) for k in (100, 400)]

    short, long = peaks(y)
    assert long < 1.5 * short
    short, long = peaks(ow.gradients(y, x))
    assert long < 5 * short


def test_feeds_must_be_a_dict(graph):
    with pytest.raises(ow.ArgumentTypeError, match="feeds must be a dict"):
        ow.Session(graph).run([], np.ones(2))


def test_with_block_closes_the_session_and_frees_its_state():
    with ow.Graph().as_default() as graph:
        weight = ow.Variable(2.0)
    with ow.Session(graph) as session:
        session.run(weight.initializer)
        assert session.run(weight) == 2
        cell = weakref.ref(session.run(weight.handle).item())
    gc.collect()
    assert cell() is None
    session.close()
    with pytest.raises(ow.FailedPreconditionError, match="closed"):
        session.run(weight)
