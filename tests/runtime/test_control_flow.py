"""cond, switch_case and while_loop, their gradients, and the ops beneath them."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright_ops import raw_ops

SCALAR = ow.TensorSpec(np.float32, ())
INDEX = ow.TensorSpec(np.int32, ())


@pytest.fixture(params=["eager", "traced", "graph", "taped", "device"])
def run(request):
    """Calls a function on tensors in one of the ways that there are."""

    def run(function, *values):
        tensors = [ow.constant(value) for value in values]
        if request.param == "graph":
            with ow.Graph().as_default() as graph:
                results = function(*(ops.placeholder_with_default(x, None) for x in tensors))
            return ow.Session(graph).run(results)
        if request.param in ("taped", "device"):
            with ow.GradientTape() if request.param == "taped" else ow.device(ow.Profiler()):
                return ow.function(function)(*tensors)
        return (function if request.param == "eager" else ow.function(function))(*tensors)

    return run


def traced(function, *specs):
    return ow.function(function).trace(*specs)


@pytest.mark.parametrize(("x", "expected"), [(2, {"a": 4, "b": 1}), (-2, {"a": 2, "b": 0})])
def test_cond(run, x, expected):
    def choose(x):
        return ow.cond(x > 0, lambda: {"a": x * x, "b": 1}, lambda: {"b": 0, "a": -x})

    assert run(choose, x) == expected


def test_only_the_branch_that_is_taken_has_effects(run):
    count = ow.Variable(0)

    def step(x):
        return ow.cond(x > 0, lambda: count.assign_add(6 // x), lambda: count.assign_sub(1))

    assert [run(step, 2), run(step, 0)] == [3, 2]


@pytest.mark.parametrize(("index", "plain", "other"), [(0, 0, 0), (1, 1, 1), (2, 1, 9), (-1, 1, 9)])
def test_switch_case(run, index, plain, other):
    branches = [lambda: 0, lambda: 1]
    assert run(lambda i: ow.switch_case(i, branches), index) == plain
    assert run(lambda i: ow.switch_case(i, branches, lambda: 9), index) == other


@pytest.mark.parametrize("n", [0, 4])
def test_nested_loops_whose_shapes_grow(run, n):
    def triangle(n):
        def row(i, found):
            _, total = ow.while_loop(lambda j, _: j <= i, lambda j, t: (j + 1, t + j), [0, 0])
            return i + 1, {"sums": ops.concat([found["sums"], [total]], 0)}

        return ow.while_loop(lambda i, _: i < n, row, (0, {"sums": np.int32([])}))[1]["sums"]

    assert run(triangle, n).tolist() == [0, 1, 3, 6][:n]


def test_loop_of_one_variable(run):
    assert run(lambda x: ow.while_loop(lambda x: x < 9, lambda x: x * 2, x), 1) == 16
    assert run(lambda x: ow.while_loop(lambda x: x < 9, lambda x: x * 2, [x]), 1) == [16]


def test_static_shapes_hold_for_every_branch_and_iteration():
    with ow.Graph().as_default():
        x, flag = ow.placeholder(np.float32, [2, 3]), ow.placeholder(np.bool_)
        assert ow.cond(flag, lambda: x, lambda: x[:1]).shape == (None, 3)
        assert ow.cond(flag, lambda: x, lambda: x[0]).shape is None
        ys = ow.while_loop(lambda *_: flag, lambda a, b, c: (a, c, c[1:]), (x, x, x))
        assert [y.shape for y in ys] == [(2, 3), (None, 3), (None, 3)]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: ow.cond(x > 0, lambda: x, lambda: 1), 'branch "false".*float32.*int32'),
        (lambda x: ow.cond(x > 0, lambda: x, lambda: None), "None"),
        (lambda x: ow.cond(x > 0, lambda: [x, x], lambda: [x]), "2 items"),
        (lambda x: ow.cond(x, lambda: x, lambda: x), "pred"),
        (lambda x: ow.cond([True, False], lambda: x, lambda: x), "scalar"),
        (lambda x: ow.cond(True, x, x), "functions"),
        (lambda x: ow.cond(True, lambda: x, lambda: x, name="a b"), "cannot name"),
        (lambda x: ow.cond(True, lambda: x.op, lambda: None), "outside the function"),
        (lambda x: ow.switch_case(0, []), "one or more"),
        (lambda x: ow.while_loop(lambda x: x, lambda x: x, [x]), "what cond returned"),
        (lambda x: ow.while_loop(lambda x: True, lambda x: x > 0, [x]), "what body returned"),
        (lambda x: ow.while_loop(lambda x: True, lambda x: (x, x), [x]), "what body returned"),
    ],
)
def test_mistakes_are_named(build, message):
    with ow.Graph().as_default(), pytest.raises(ow.InvalidArgumentError, match=message):
        build(ow.placeholder(np.float32, ()))


def test_failed_build_leaves_the_graph_as_it_was():
    c = ow.constant(2.0)

    def build(fails):
        w = ow.Variable(1.0)
        x, flag = ow.placeholder(np.float32), ow.placeholder(np.bool_)
        blocked = ops.debugging.prevent_gradient(x)
        (y,) = ow.while_loop(lambda y: y < 9, lambda y: y * y, [blocked])
        attempts = [
            lambda: ow.cond(flag, lambda: x * c, lambda: 1),
            lambda: ow.switch_case(w, [lambda: x]),
            lambda: ow.while_loop(lambda *_: c, lambda *ys: ys, [w, [x, 1]]),
            lambda: ow.function(lambda a: a.nothing)([w, x]),
            lambda: ow.gradients(y, x),  # The loop has grown by the time that this fails.
        ]
        for attempt in attempts * fails:
            with pytest.raises((ow.OpwrightError, AttributeError)):
                attempt()
        return ow.gradients(y * c, blocked).op.graph.to_graph_def()

    with ow.Graph().as_default():
        expected = build(fails=False)
    with ow.Graph().as_default():
        assert build(fails=True) == expected


def test_failed_build_within_a_function_drops_its_captures_and_effects():
    count = ow.Variable(0)

    @ow.function
    def attempt():
        with pytest.raises(ow.InvalidArgumentError):
            ow.while_loop(lambda _: 1.5, lambda x: count.assign_add(1), [count])
        return 1

    assert (attempt(), attempt.trace().captures) == (1, ())


def power(x, n):
    def step(i, y):
        return i + 1, ow.cond(i >= 0, lambda: y * x, lambda: y)

    return ow.while_loop(lambda i, _: i < n, step, (0, 1.0))[1]


def test_third_derivative_of_a_loop():
    with ow.Graph().as_default() as graph:
        x, n = ow.placeholder(np.float32, ()), ow.placeholder(np.int32, ())
        found = [power(x, n)]
        for _ in range(3):
            found.append(ow.gradients(found[-1], x))
    session = ow.Session(graph)
    assert session.run(found, {x: 2, n: 4}) == [16, 32, 48, 48]
    assert session.run(found, {x: 2, n: 0}) == [1, 0, 0, 0]


def test_gradient_uses_the_draws_and_the_values_of_the_forward_pass():
    count = ow.Variable(1.0)

    def step(i, y):
        return i + 1, y * ops.random.uniform([], np.float32) * count.assign_add(1)

    with ow.Graph().as_default() as graph:
        x = ow.constant(1.0)
        y = ow.cond(x > 0, lambda: ow.while_loop(lambda i, _: i < 3, step, (0, x))[1], lambda: x)
        slope = ow.gradients(y, x)
    np.testing.assert_allclose(*ow.Session(graph).run([y, slope]), rtol=1e-6)
    assert count == 4


def test_no_path_through_control_flow_gives_none():
    with ow.Graph().as_default():
        x, other = ow.placeholder(np.float32, ()), ow.placeholder(np.float32, ())
        y, _ = ow.while_loop(lambda a, b: b < 9, lambda a, b: (a * 2, b * 2), (other, x))
        z, _ = ow.cond(x > 0, lambda: (other, x), lambda: (-other, x))
        assert ow.gradients([y, z], x) is None


def test_custom_gradient_holds_within_branches_and_loops():
    @ow.custom_gradient
    def rounded(x):
        doubled = x * 2
        return ops.round(x), lambda dy: dy * doubled

    def twice(x):
        def step(i, y):
            return i + 1, ow.cond(i >= 0, lambda: rounded(y), lambda: y)

        return ow.while_loop(lambda i, _: i < 2, step, (0, x))[1]

    x = ow.constant(1.25)
    for function in (twice, ow.function(twice)):
        with ow.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        assert tape.gradient(y, x) == 5
    assert ow.function(lambda x: ow.gradients(twice(x), x))(x) == 5


@pytest.mark.parametrize("op", [raw_ops.If, raw_ops.StatelessIf])
@pytest.mark.parametrize(("cond", "taken"), [(0.5, 1), (b"", 0), ([0], 1), (np.zeros((2, 0)), 0)])
def test_if_takes_any_tensor_as_its_condition(run, op, cond, taken):
    branches = {"then_branch": traced(lambda: 1), "else_branch": traced(lambda: 0)}
    assert list(run(lambda x: [*op(cond=x, input=[], Tout=[np.int32], **branches)], cond)) == [
        taken
    ]
    assert run(lambda x: raw_ops.ToBool(input=x), cond) == bool(taken)


def test_functional_ops_have_gradients_when_called_eagerly():
    x, square, negate = ow.constant(3.0), traced(ops.square, SCALAR), traced(ops.negative, SCALAR)
    small = traced(lambda x: x < 50, SCALAR)
    with ow.GradientTape(persistent=True) as tape:
        tape.watch(x)
        ys = [
            raw_ops.Case(branch_index=0, input=[x], Tout=[np.float32], branches=[square, negate]),
            raw_ops.StatelessCase(branch_index=5, input=[x], Tout=[np.float32], branches=[negate]),
            raw_ops.While(input=[x], cond=small, body=square),
            raw_ops.StatelessWhile(input=[x], cond=small, body=square),
        ]
    assert [(y, tape.gradient(y, x)) for (y,) in ys] == [(9, 6), (-3, -1), (81, 108), (81, 108)]


def test_functional_op_checks_its_function():
    square = traced(ops.square, SCALAR)
    with ow.Graph().as_default(), pytest.raises(ow.InvalidArgumentError, match="cannot take"):
        raw_ops.PartitionedCall(args=[1], Tout=[np.float32], f=square)
    with pytest.raises(ow.InvalidArgumentError, match="must return"):
        raw_ops.PartitionedCall(args=[1.0], Tout=[np.int32], f=square)
    with pytest.raises(ow.NotFoundError, match="square"):
        raw_ops.PartitionedCall(args=[1.0], Tout=[np.float32], f="square")


def test_for(run):
    add = traced(lambda i, total: total + i, INDEX, INDEX)

    def total(start, limit, delta):
        return raw_ops.For(start=start, limit=limit, delta=delta, input=[0], body=add)[0]

    assert [run(total, 1, 6, 2), run(total, 3, 0, -1), run(total, 2, 2, 0)] == [9, 6, 0]
    with pytest.raises(ow.InvalidArgumentError, match="never gets to"):
        run(total, 0, 3, -1)


def test_assert_and_fake_param():
    assert raw_ops.Assert(condition=True, data=["unseen"]) is None
    with pytest.raises(ow.InvalidArgumentError, match=r"\[too big\] \[1 2 3\.\.\.\]"):
        ow.function(lambda: raw_ops.Assert(condition=False, data=["too big", [1, 2, 3, 4]]))()
    assert raw_ops.FakeParam(dtype=np.int32, shape=[2, None]).shape == (2, 0)
