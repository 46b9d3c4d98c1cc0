"""ow.Variable, and the ops that take one."""

import copy
import operator
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops


def in_threads(function, times):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: function(), range(times)))


@pytest.mark.parametrize(
    ("value", "dtype", "want"),
    [
        (1, None, "int32"),
        ([1.5], None, "float32"),
        (1, "float64", "float64"),
        ("é", None, "string"),
    ],
)
def test_the_first_value_is_read_like_a_constant(value, dtype, want):
    variable = ow.Variable(value, dtype)
    assert (variable.dtype, variable.shape) == (want, np.shape(value))
    assert variable.tolist() == ow.constant(value, dtype).tolist()


def test_operators_indexing_and_numpy_see_the_present_value():
    w = ow.Variable([[0.0, 0.0], [0.0, 0.0]], name="w")
    w.assign(x := np.float32([[1, 2], [3, 4]]))
    for use in [
        lambda x: 2 * x - x / 4,
        lambda x: -(x**2) @ x.T,
        lambda x: np.float32([1, 2]) + x,
        lambda x: x[1, ::-1],
        lambda x: (x > 2) & (x != 4),
        lambda x: list(x)[1],
        np.asarray,
        len,
    ]:
        np.testing.assert_array_equal(use(w), use(x))
    assert ops.concat([w, w], 0).shape == (4, 2)
    assert ops.reshape([w[0, 0], ow.Variable(7.0)], [2]).tolist() == [1, 7]
    assert repr(w) == 'Variable([[1., 2.],\n          [3., 4.]], dtype=float32, name="w")'


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "matmul",
        "and",
        "or",
        "xor",
        "lshift",
        "rshift",
    ],
)
def test_an_operator_in_place_is_refused(name):
    w = ow.Variable([[1]], name="w")
    with pytest.raises(ow.ArgumentTypeError, match=r'variable "w"; call assign'):
        getattr(operator, f"i{name}")(w, w)


def test_assignments_return_the_new_value():
    count = ow.Variable(1, np.int64)
    results = [count.assign(5), count.assign_add(2), count.assign_sub(count)]
    assert [(x.item(), x.dtype) for x in results] == [(5, "int64"), (7, "int64"), (0, "int64")]


@pytest.mark.parametrize("method", ["assign", "assign_add", "assign_sub"])
@pytest.mark.parametrize("value", [1, [1, 2, 3], [0.5, 1], np.float32([1, 2]), ["a", "b"], None])
def test_a_value_that_does_not_fit_is_refused_and_changes_nothing(method, value):
    w = ow.Variable([1, 2], name="w")
    with pytest.raises(ow.OpwrightError, match='variable "w"'):
        getattr(w, method)(value)
    assert w.tolist() == [1, 2]


@pytest.mark.parametrize(
    "change",
    [
        lambda w: w.assign([5.0, 6.0]),
        lambda w: w.assign_add([5.0, 6.0]),
        lambda w: ops.state.scatter_update(w, [0], [9.0]),
        lambda w: ops.state.strided_slice_assign(w, [0], [1], [1], [9.0]),
        lambda w: ops.train.apply_gradient_descent(w, 1.0, [1.0, 1.0]),
    ],
)
def test_a_change_reaches_no_earlier_read_and_no_other_variable(change):
    w = ow.Variable([1.0, 2.0])
    before = [w.read(), w.numpy(), w[:], ops.identity(w), ow.constant(w), ow.Variable(w)]
    change(w)
    assert w.tolist() != [1, 2]
    assert [x.tolist() for x in before] == [[1, 2]] * len(before)


def test_arrays_that_go_in_or_come_out_are_not_shared():
    first, second = np.zeros(2), np.ones(2)
    made, assigned = ow.Variable(first), ow.Variable(first)
    assigned.assign(second)
    first += 7
    second += 7
    np.array(made)[0] = 7
    with pytest.raises(ValueError, match="read-only"):
        made.numpy()[0] = 7
    assert (made.tolist(), assigned.tolist()) == ([0, 0], [1, 1])


def test_a_tape_keeps_the_values_that_were_read():
    w = ow.Variable(3.0)
    with ow.GradientTape() as tape:
        y = w * w
        w.assign(5.0)
        y = y + w * w
    w.assign(100.0)
    assert tape.gradient(y, w) == 6 + 10


def test_no_gradient_flows_through_an_assignment():
    w, x = ow.Variable(0.0), ow.constant(2.0)
    with ow.GradientTape() as tape:
        tape.watch(x)
        y = w.assign(x) * 3
    assert tape.gradient(y, [x, w]) == [None, 3]


def test_a_variable_that_is_not_trainable_is_watched_on_request():
    frozen, watched = ow.Variable(2.0, trainable=False), ow.Variable(3.0, trainable=False)
    with ow.GradientTape() as tape:
        tape.watch(watched)
        y = frozen * watched
    assert tape.gradient(y, [frozen, watched]) == [None, 2]


def on_a_tape(function, value):
    w = ow.Variable(value)
    with ow.GradientTape() as tape:
        y = function(w)
    return tape.gradient(y, w)


def through_a_traced_function(function, value):
    return on_a_tape(lambda w: ow.function(lambda: function(w))(), value)


def in_a_graph(function, value):
    with ow.Graph().as_default() as graph:
        w = ow.Variable(value)
        gradients = ow.gradients([function(w)], [w])
    session = ow.Session(graph)
    session.run(w.initializer)
    return session.run(gradients[0])


@pytest.mark.parametrize("differentiate", [on_a_tape, through_a_traced_function, in_a_graph])
@pytest.mark.parametrize(
    ("function", "want"),
    [
        (lambda w: w * w, [[2, 4], [6, 8]]),
        (lambda w: ops.state.gather(w, [1, 1], w.dtype) + w, [[1, 1], [3, 3]]),
        (lambda w: ops.state.gather(w, [[1, 1], [0, 1]], w.dtype, batch_dims=1), [[0, 2], [1, 1]]),
        (lambda w: ops.state.gather_nd(w, [0, 1], w.dtype) ** 2, [[0, 4], [0, 0]]),
        (lambda w: ow.cond(w[0, 0] > 0, lambda: w[1] * 3, lambda: w[0]), [[0, 0], [3, 3]]),
        (
            lambda w: ow.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, y * w), (0, w + 0))[1],
            [[3, 12], [27, 48]],
        ),
    ],
)
def test_gradients_of_reads_and_gathers(differentiate, function, want):
    assert differentiate(function, [[1.0, 2.0], [3.0, 4.0]]).tolist() == want


def test_each_session_has_its_own_value_once_it_is_initialized():
    with ow.Graph().as_default() as graph:
        count = ow.Variable(10, name="count")
        step = count.assign_add(1)
    first, second = ow.Session(graph), ow.Session(graph)
    with pytest.raises(ow.FailedPreconditionError, match='"count" has no value; run its init'):
        first.run(step)
    for session in (first, second):
        session.run(count.initializer)
    assert [first.run(step), first.run(step), second.run(step)] == [11, 12, 11]
    assert first.run(count) == 12


def test_variables_of_one_name_stay_apart():
    with ow.Graph().as_default() as graph, ow.name_scope("layer"):
        variables = [ow.Variable(value, name="w") for value in (1, 2)]
    session = ow.Session(graph)
    session.run([w.initializer for w in variables])
    assert [w.name for w in variables] == ["layer/w", "layer/w_1"]
    assert session.run(variables) == [1, 2]
    assert [ow.Variable(value, name="w").item() for value in (1, 2)] == [1, 2]


def test_a_fed_or_fetched_array_is_not_the_variables_own():
    with ow.Graph().as_default() as graph:
        w, x = ow.Variable(np.zeros(2)), ow.placeholder(np.float64)
        assignment = w.assign(x)
    session, fed = ow.Session(graph), np.ones(2)
    session.run(assignment, {x: fed})[0] = fed[1] = 7
    with pytest.raises(ow.InvalidArgumentError, match="shapes"):
        session.run(assignment, {x: [1, 2, 3]})
    assert session.run(w).tolist() == [1, 1]


def test_graphs_and_traced_functions_share_an_eager_variable():
    count = ow.Variable(0)

    @ow.function
    def add_twice(step):
        before = count.read()
        count.assign_add(step)
        count.assign_add(step)
        return before, count.read()

    with ow.Graph().as_default() as graph:
        doubled = count.assign(count * 2)
    assert [x.item() for x in add_twice(ow.constant(3))] == [0, 6]
    assert ow.Session(graph).run(doubled) == count == 12


def test_what_only_the_other_kind_of_variable_has_is_explained():
    with pytest.raises(ow.FailedPreconditionError, match="made eagerly"):
        _ = ow.Variable(1).initializer
    with ow.Graph().as_default():
        w = ow.Variable([1], name="w")
    with pytest.raises(ow.ArgumentTypeError, match=r"Session\.run"):
        w.numpy()
    assert repr(w) == 'Variable("w", shape=(1,), dtype=int32)'
    with pytest.raises(ow.FailedPreconditionError, match="make it outside"):
        ow.function(lambda: ow.Variable(1).read())()


CLONES = [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]


@pytest.mark.parametrize("clone", CLONES)
@pytest.mark.parametrize(("value", "other"), [([1.5], [2.5]), (b"a\0", b"b")])
def test_a_copy_is_a_variable_of_its_own(clone, value, other):
    original = ow.Variable(value, trainable=False, name="w")
    twin = clone(original)
    assert (twin.tolist(), twin.name, twin.trainable) == (value, "w", False)
    twin.assign(other)
    assert (original.tolist(), twin.tolist()) == (value, other)


def test_a_pickled_session_takes_its_values_along():
    with ow.Graph().as_default() as graph:
        count = ow.Variable(0)
        step = count.assign_add(1).name
    session = ow.Session(graph)
    session.run(count.initializer)
    session.run(step)
    twin = pickle.loads(pickle.dumps(session))
    assert [twin.run(step), twin.run(step), session.run(step)] == [2, 3, 2]


def test_threads_lose_no_update_and_see_no_half_of_one():
    # NumPy lets other threads run while it works on arrays of this size.
    w, speed = (ow.Variable(np.zeros(50_000)) for _ in range(2))
    ones = ow.constant(np.ones(50_000))

    def update():
        w.assign_add(ones)
        ops.train.apply_momentum(w, speed, -1.0, ones, 0.0)
        assert np.ptp(w.numpy()) == 0

    in_threads(update, times=100)
    assert w[0] == 200


def test_a_failed_step_changes_no_slot():
    w, accum = ow.Variable([1.0, 2.0]), ow.Variable([1.0, 1.0])
    with pytest.raises(ow.InvalidArgumentError, match="indices holds 2"):
        ops.train.sparse_apply_adagrad(w, accum, 0.1, 0.0, [1.0, 1.0], [0, 2])
    assert (w.tolist(), accum.tolist()) == ([1, 2], [1, 1])
