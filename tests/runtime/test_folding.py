"""What is computed ahead of a run, and that this never changes the run's result."""

import tracemalloc

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright_ops import raw_ops as raw
from runtime.own_ops import unary_op

MEGABYTE = 10**6


def test_file_is_read_by_each_run_and_by_nothing_else(tmp_path):
    (path := tmp_path / "count").write_text("3")
    with ow.Graph().as_default() as graph:
        ones = ops.fill([raw.StringToNumber(raw.ReadFile(str(path)), out_type=np.int32)], 1)
    assert ones.shape == (None,)
    session = ow.Session(graph)
    for count in (4, 5):
        path.write_text(str(count))
        assert len(session.run(ones)) == count


def test_kernel_of_another_library_runs_once_in_each_run_and_no_more():
    (name, call), calls = unary_op(), []
    ow.kernel(name)(lambda x: calls.append(x) or x)
    ow.shape_function(name)(lambda x: x.shape)
    with ow.Graph().as_default() as graph:
        ones = ops.fill(call([2]), 1)
    session = ow.Session(graph)
    assert [session.run(ones).tolist() for _ in range(2)] == [[1, 1]] * 2
    assert len(calls) == 2


def chain(weights):
    for _ in range(60):
        weights = ops.sin(weights)
    return weights


def terms(weights):
    y = raw.RandomUniform([1], np.float32)
    for number in range(60):
        y += ops.sin(weights + number)
    return y


def slices(weights):
    y = raw.RandomUniform([1], np.float32)
    for number in range(60):
        y += ops.sin(weights + number)[:2]
    return y


def unrolled(weights):
    y, weights = raw.RandomUniform([1, 500], np.float32), ops.reshape(weights, [500, 500])
    for _ in range(60):
        y = ops.tanh(y @ weights * 0.5)
    return y


@pytest.mark.parametrize("build", [chain, terms, slices, unrolled])
def test_folding_does_not_keep_what_a_run_would_free(build):
    with ow.Graph().as_default() as graph:
        y = build(ow.constant(np.ones(MEGABYTE // 4, np.float32)))
    session = ow.Session(graph)
    ow.Session(graph).run(y)  # Imports the kernels.
    tracemalloc.start()
    try:
        session.run(y)
        assert tracemalloc.get_traced_memory()[1] < 20 * MEGABYTE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("size", "scales"), [(1e10, [1e30]), (1e36, [1e3]), (1e36, [32, 32]), (1e30, [1e-30, 1e-20])]
)
@pytest.mark.parametrize("convolves", [False, True])
def test_folded_scale_neither_overflows_nor_vanishes(size, scales, convolves):
    def function(x):
        weights = np.float32([[1, 1], [-1, 0]])
        y = raw.Conv2D(x, weights[None, None], [1] * 4, "SAME") if convolves else x[0, 0] @ weights
        for scale in scales:
            y *= scale
        return y

    x = np.full((1, 1, 1, 2), size, np.float32)
    got, expected = ow.function(function)(x), function(ow.constant(x))
    assert got.numpy().flat[0] == 0
    np.testing.assert_allclose(got, expected, rtol=1e-6)


def by_gradients(build, x):
    return ow.gradients(build(x), x)


def by_a_tape(build, x):
    with ow.GradientTape() as tape:
        tape.watch(x)
        y = build(x)
    return tape.gradient(y, x)


def within_a_branch(build, x):
    return ow.cond(x[0, 0] > 0, lambda: by_a_tape(build, x), lambda: x)


def through_a_branch(build, x):
    return by_gradients(lambda x: ow.cond(x[0, 0] > 0, lambda: build(x), lambda: x[0]), x)


@pytest.mark.parametrize("slope_of", [by_gradients, by_a_tape, within_a_branch, through_a_branch])
@pytest.mark.parametrize("is_computed", [False, True])
def test_gradient_refuses_another_value_for_a_constant_that_it_was_built_on(slope_of, is_computed):
    with ow.Graph().as_default() as graph:
        x, weights = ow.placeholder(np.float32, [2, 2]), ow.constant([1.0, 10.0])
        axis = ow.constant(0, name="axis")

        def build(x):
            return ops.reduce_sum(x, axis * 1 if is_computed else axis) * weights

        slope, y = slope_of(build, x), build(x)
    session, feeds = ow.Session(graph), {x: [[1, 2], [3, 4]]}
    assert session.run(slope, feeds | {axis: 0, weights: [2, 3]}).tolist() == [[2, 3], [2, 3]]
    assert session.run(y, feeds | {axis: 1}).tolist() == [3, 70]
    if is_computed and slope_of is through_a_branch:  # This gradient reads the axis as it runs.
        assert session.run(slope, feeds | {axis: 1}).tolist() == [[1, 1], [10, 10]]
        return
    with pytest.raises(ow.InvalidArgumentError, match=r'"axis:0".*placeholder_with_default'):
        session.run(slope, feeds | {axis: 1})
    with pytest.raises(ow.InvalidArgumentError, match='"axis:0"'):
        graph.to_function("slope", [x, axis], slope)


@pytest.mark.parametrize("slope_of", [by_gradients, by_a_tape, within_a_branch])
@pytest.mark.parametrize(
    "row_of",
    [
        lambda x, i: x[i],
        lambda x, i: ops.gather(x, i, axis=0),
        lambda x, i: ops.slice(x, [i, 0], [1, 2]),
    ],
)
def test_gradient_follows_a_fed_constant_that_changes_no_shape(slope_of, row_of):
    with ow.Graph().as_default() as graph:
        x, row = ow.placeholder(np.float32, [2, 2]), ow.constant(0)
        slope = slope_of(lambda x: row_of(x, row) * [1, 10], x)
    found = ow.Session(graph).run(slope, {x: np.ones((2, 2)), row: 1})
    assert found.tolist() == [[0, 0], [1, 10]]


@pytest.mark.parametrize(
    ("build", "first", "second"),
    [
        (lambda x, c: x[:c], 1, 2),
        (lambda x, c: x[::c], 1, -1),
        (lambda x, c: ops.reduce_mean(x[:c], 0), 1, 2),
        (ops.reduce_mean, 0, 1),
        (ops.reduce_prod, 0, 1),
        (ops.reduce_max, 0, 1),
        (ops.transpose, [0, 1], [1, 0]),
        (ops.reshape, [4, 1], [1, 4]),
        (ops.tile, [1, 2], [2, 1]),
        (ops.pad, [[1, 0], [0, 0]], [[0, 1], [0, 0]]),
        (ops.cumsum, 0, 1),
        (ops.reverse, [0], [1]),
        (lambda x, c: ops.gather(x, [1, 1], axis=c), 0, 1),
        (lambda x, c: ops.concat([x, x * 2], c)[:2, :2], 0, 1),
        (lambda x, c: ops.math.unsorted_segment_sum(x, c, 2), [0, 1], [1, 1]),
    ],
)
def test_gradient_is_right_or_refused_when_a_constant_is_fed(build, first, second):
    def slope(x, setting):
        y = ops.reshape(build(x, setting), [-1])
        return ow.gradients(y * ops.range(1, ops.size(y) + 1, 1).astype(np.float32), x)

    with ow.Graph().as_default() as graph:
        x, setting = ow.placeholder(np.float32, [2, 2]), ow.constant(first, name="setting")
        fed, fixed = slope(x, setting), slope(x, ow.constant(second))
    session, feeds = ow.Session(graph), {x: [[1, 4], [3, 2]]}
    try:
        found = session.run(fed, feeds | {setting: second})
    except ow.InvalidArgumentError as error:
        assert '"setting:0" cannot be given another value' in str(error)
    else:
        np.testing.assert_allclose(found, session.run(fixed, feeds))


def test_gradient_follows_a_placeholder_with_a_default():
    with ow.Graph().as_default() as graph:
        x, axis = ow.placeholder(np.float32, [2, 2]), ops.placeholder_with_default(0, ())
        slope = ow.gradients(ops.reduce_sum(x, axis) * [1, 10], x)
    assert ow.Session(graph).run(slope, {x: np.ones((2, 2)), axis: 1})[1].tolist() == [10, 10]


def test_folded_scale_does_not_overflow_where_time_steps_are_batched():
    def recur(x):
        steps = raw.TensorListFromTensor(x, -1)

        def advance(i, total):
            row = raw.TensorListGetItem(steps, i, -1, np.float32)
            return i + 1, total + row @ np.float32([[1], [-1]]) * 1024

        return ow.while_loop(lambda i, _: i < 3, advance, (0, 0.0))[1]

    assert ow.function(recur)(np.full((3, 1, 2), 1e36, np.float32)).item() == 0


def test_indexing_follows_a_fed_shape():
    with ow.Graph().as_default() as graph:
        sizes = ow.constant([2, 3])
        picked = ops.reshape(np.arange(6), sizes)[[1, -1], [0, -1]]
    assert picked.shape == (2,)
    assert ow.Session(graph).run(picked, {sizes: [3, 2]}).tolist() == [2, 5]


def test_a_constant_whose_static_value_was_used_cannot_be_fed_another():
    with ow.Graph().as_default() as graph:
        count = ow.constant(2)
        y = count * int(ow.static_value(count))
    assert ow.Session(graph).run(y, {count: 2}) == 4
    with pytest.raises(ow.InvalidArgumentError, match="built on its static value"):
        ow.Session(graph).run(y, {count: 3})
