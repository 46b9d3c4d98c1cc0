"""A compiled loop does what its plans do, whatever changes while it runs."""

import re
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from kernels import catalogue
from kernels.draw import Draw
from opwright._executor.loops import loop, source
from opwright._ops.registry import kernels
from opwright_kernels.passes import direct_forms
from opwright_ops import raw_ops as raw
from runtime import programs
from runtime.networks import SEEDS, assert_close
from runtime.own_ops import unary_op
from runtime.test_random_networks import session_history
from runtime.test_session_frames import loop as dataflow_loop

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(autouse=True)
def sources(monkeypatch):
    """Has every loop compiled in its first turn, and collects the sources."""
    written, compile_source = [], source._code
    monkeypatch.setattr(loop, "_SLOW_TURNS", 0)
    monkeypatch.setattr(source, "_code", lambda text: written.append(text) or compile_source(text))
    return written


def repeated(body, *start, turns=6):
    return ow.while_loop(lambda i, *_: i < turns, lambda i, *x: (i + 1, *body(i, *x)), (0, *start))[
        1:
    ]


def runner(function, dtype=np.float32):
    """Returns a function that runs `function` in a session, for an input of any shape."""
    with ow.Graph().as_default() as graph:
        x = ow.placeholder(dtype)
        y = function(x)
    session = ow.Session(graph)
    return lambda value, **options: session.run(y, {x: value}, **options)


def normal(*shape):
    return np.random.default_rng(len(shape)).normal(size=shape).astype(np.float32)


def assert_as_eager(function, *values):
    run = runner(function)
    for value in values * 2:
        for got, want in zip(run(value), function(ow.constant(value)), strict=True):
            np.testing.assert_allclose(got, want.numpy(), 1e-5, 1e-6, strict=True)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_random_networks_agree_with_the_compiler_on_and_off(seed, monkeypatch):
    compiled = session_history(seed)
    monkeypatch.setenv("OPWRIGHT_SKIP_PASSES", "compile_loops")
    assert_close(compiled, session_history(seed))


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 5])
def test_random_programs_and_their_gradients_agree_with_eager_ones(seed):
    graph, *names = programs.build(seed, 1)
    session, expected = ow.Session(graph), programs.eager_results(seed, 1)
    for _ in range(2):
        programs.assert_same(programs.session_results(session, seed, *names), expected)


def ops_with_a_form():
    ufuncs = [op for op in catalogue.load() if isinstance(kernels.find(op), np.ufunc)]
    ufuncs.remove("Conj")  # It takes only complex numbers, which go to the kernel.
    return sorted([*ufuncs, *direct_forms._OF_FLOATS, *direct_forms._OF_ANY_NUMBERS])


def as_list(result):
    return [result] if isinstance(result, ow.Output) else list(result)


@pytest.mark.parametrize("op", ops_with_a_form())
def test_a_direct_form_gives_what_the_kernel_gives(op, sources, noting):
    for seed in range(24):
        draw = Draw(op, seed)
        given = catalogue.load()[op].function(draw)
        if not {dtype.name for dtype in draw._dtypes.values()} <= direct_forms._NUMBERS:
            continue
        try:
            expected = as_list(raw.lookup(op)(**given))
        except ow.OpwrightError:
            continue
        data = next(k for k, v in given.items() if k != "axis" and isinstance(v, np.ndarray | list))
        arrays = given[data] if isinstance(given[data], list) else [given[data]]

        def body(i, a, b, *_, given=given, data=data, arrays=arrays):
            changing = [a, *arrays[1:]] if isinstance(given[data], list) else a
            return b, a, *as_list(raw.lookup(op)(**{**given, data: changing}))

        with noting(f"seed {seed}"), ow.Graph().as_default() as graph:
            results = repeated(body, arrays[0], arrays[0], *expected, turns=3)[2:]
            for got, want in zip(ow.Session(graph).run(results), expected, strict=True):
                np.testing.assert_allclose(got, want.numpy(), 1e-6, strict=True)
    assert sources


def cell(x):
    """A recurrent layer with a mask, of which most steps have a direct form."""
    weights, bias = ow.constant(normal(4, 8)), ow.constant(normal(8))
    steps = raw.TensorListFromTensor(x, -1)

    def advance(i, state, outputs):
        row = raw.TensorListGetItem(steps, i, -1, np.float32)
        gate, new = raw.Split(1, raw.BiasAdd(row @ weights + state @ (weights * 2), bias), 2)
        new = raw.Sigmoid(gate) * raw.Tanh(new) + raw.Relu(state) / 2
        state = raw.SelectV2(row[:, :1] > -1, raw.Reshape(new, raw.Shape(state)), state)
        return state, raw.TensorListSetItem(outputs, i, state)

    _, outputs = repeated(advance, x[0], raw.TensorListReserve(-1, 6, np.float32))
    return [raw.TensorListStack(outputs, -1, np.float32)]


def test_each_set_of_shapes_is_compiled_once(sources):
    assert_as_eager(cell, normal(6, 1, 4), normal(6, 3, 4), normal(6, 5000, 4), normal(6, 0, 4))
    assert len(sources) == 4


@pytest.mark.parametrize("growth", [1, 1.1])
def test_few_rows_by_wide_weights(growth):
    def body(i, state, weights):
        return ops.tanh(state @ weights)[:, -200:], weights if growth == 1 else weights * growth

    assert_as_eager(lambda x: repeated(body, x, normal(200, 700) / 30)[:1], normal(8, 200))


def test_few_sets_of_shapes_are_kept(sources):
    run = runner(cell)
    for rows in [*range(1, loop._MAX_VERSIONS + 2), 1]:
        run(normal(6, rows, 4))
    assert len(sources) == loop._MAX_VERSIONS + 2


def test_a_short_loop_is_compiled_only_once_it_has_run_often(sources, monkeypatch):
    monkeypatch.setattr(loop, "_SLOW_TURNS", 16)
    run, counts = runner(cell), []
    for _ in range(4):
        run(normal(6, 2, 4))
        counts.append(len(sources))
    assert counts == [0, 0, 1, 1]


def test_a_source_holds_nothing_of_the_model(sources):
    with ow.Graph().as_default() as graph:
        (y,) = repeated(lambda i, x: [raw.AddV2(x, 12345.0, name="secret") * ops.sin(x)], 1.0)
    ow.Session(graph).run(y)
    runner(cell)(normal(6, 2, 4))
    words = set(re.findall(r"""\b(?![vkpc]\d+\b)\w+|["'#]""", "\n".join(sources)))
    assert words <= {
        *("def", "run", "check", "while", "True", "if", "else", "not", "return", "del", "locals"),
        *("shape", "dot", "clip", "reshape", "tobytes"),
    }


CHANGES = {
    "a carried value grows": lambda i, x, total: (ops.concat([x, x[:1] + 1], 0), total + x[-1]),
    "a carried value grows late": lambda i, x, total: (ops.tile(x, [i // 3 + 1, 1]) * 2, total),
    "a value within grows late": lambda i, x, total: (
        ops.tanh(x) + 1,
        total * 2 + ops.reduce_sum(ops.exp(x[: i // 3 + 1]) * 3, 0),
    ),
    "a rank changes": lambda i, x, total: (
        x,
        total + ops.reduce_sum(ow.cond(i < 3, lambda: x, lambda: x[None]) * 2, 0),
    ),
    "values swap": lambda i, x, total: (total + 1, x),
    "a steady value is the last to be read": lambda i, x, total: (x, ops.exp(x * 2) + total),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("width", [3, 5000])
def test_shapes_may_change_in_any_turn(change, width):
    assert_as_eager(lambda x: repeated(CHANGES[change], x, x[0]), normal(2, width))


def test_a_list_may_hold_other_shapes_in_a_later_run():
    def function(x):
        steps = raw.TensorListFromTensor(x, -1)

        def add(i, total):
            left, _ = raw.Split(0, raw.TensorListGetItem(steps, i, -1, np.float32), 2)
            return [total + ops.reduce_sum(left, 0)]

        return repeated(add, 0.0)

    assert_as_eager(function, normal(6, 2), normal(6, 8))


def test_a_counter_wraps_round_as_its_dtype_does():
    (got,) = runner(lambda x: repeated(lambda i, n: [n * 1000 + i], x), np.int32)(7)
    assert got == np.int64(7 * 1000**6 + 1_002_003_004_005).astype(np.int32)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda i, x: x + raw.FloorDiv(1, 4 - i, name="culprit").astype(np.float32), "holds 0"),
        (lambda i, x: raw.AddV2(x, ops.fill([3 + i // 4], 1.0), name="culprit"), "broadcast"),
        (
            lambda i, x: raw.TensorListGetItem(
                raw.TensorListFromTensor(normal(4, 3), -1), i, -1, np.float32, name="culprit"
            ),
            "no element 4",
        ),
    ],
)
def test_an_error_names_the_node(body, message, sources):
    run = runner(lambda x: repeated(lambda i, x: [body(i, x)], x))
    with pytest.raises(ow.InvalidArgumentError, match=rf'While\): node "culprit".*{message}'):
        run(normal(3))
    assert sources


def test_a_steady_value_fails_in_its_turn():
    count = ow.Variable(0)

    def function(n):
        def body(i, total):
            counted = count.assign_add(1)
            return [total + counted + raw.FloorDiv(1, n, name="culprit")]

        return repeated(body, 0)

    run = runner(function, np.int32)
    run(1)
    with pytest.raises(ow.InvalidArgumentError, match='node "culprit"'):
        run(0)
    assert count.numpy() == 7


def test_a_list_refuses_an_element_of_another_shape_in_a_later_run():
    def function(shape):
        items = raw.TensorListReserve(shape, 6, np.float32)
        (items,) = repeated(lambda i, items: [raw.TensorListSetItem(items, i, normal(3))], items)
        return raw.TensorListLength(items)

    run = runner(function, np.int32)
    assert run([3]) == 6
    with pytest.raises(ow.InvalidArgumentError, match=r"TensorListSetItem.*shape \(2,\)"):
        run([2])


def test_a_kernel_of_a_user_gets_read_only_arrays_in_every_turn():
    name, call = unary_op()
    given = []

    @ow.kernel(name)
    def keep(x):
        given.append(x)
        return x

    runner(
        lambda x: repeated(lambda i, y: [call(y * 2) + call(x) * call(i + 1).astype("float32")], x)
    )(normal(3))
    assert len(given) == 18
    assert all(type(x) is np.ndarray and not x.flags.writeable for x in given)


def test_a_profile_counts_every_step_of_every_turn():
    run = runner(cell)
    with ow.device(profiler := ow.Profiler()):
        run(normal(6, 2, 4))
    assert [profiler.by_op()[op][0] for op in ("Sigmoid", "Less", "Split")] == [6, 7, 6]


def test_an_endless_loop_times_out():
    run = runner(lambda x: ow.while_loop(lambda x: x > 0, lambda x: [x * 1], [x]))
    with pytest.raises(ow.DeadlineExceededError):
        run(1.0, timeout=0.05)


def test_a_loop_sees_what_another_thread_assigns(sources):
    flag = ow.Variable(True)
    run = runner(lambda x: ow.while_loop(lambda _: flag.read(), lambda x: [x + 1], [x]))
    threading.Timer(0.05, flag.assign, [False]).start()
    run(0.0, timeout=60)
    assert not flag.numpy()


def test_a_variable_that_a_loop_reads_and_updates_is_not_copied():
    table = ow.Variable(np.zeros((2**18, 2), np.float32))

    def body(i, total):
        total += ops.reduce_max(table.read(), [0, 1])
        raw.ResourceScatterAdd(table, i, 1.0)
        return [total]

    run = runner(lambda x: repeated(body, x))
    assert run(0.0) == (5,)
    tracemalloc.start()
    try:
        run(0.0)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_threads_share_a_loop():
    run, values = runner(cell), [normal(6, rows, 4) for rows in range(1, 13)]
    expected = [cell(ow.constant(value))[0].numpy() for value in values]
    with ThreadPoolExecutor(4) as pool:
        assert_close([y for (y,) in pool.map(run, values * 8)], expected * 8)


def counting_frame(n, body):
    """Returns the total of a loop of TensorFlow 1, whose body maps (i, total, one) to a total."""
    zero = ow.constant(0)

    def advance(i, total, n, one):
        return i + one, body(i, total, one)

    return dataflow_loop("frame", lambda i, _, n, one: i < n, advance, [zero, zero], [n, 1])[1]


def branching(i, total, one):
    skipped, taken = raw.Switch(total, i > one)
    return raw.Merge([skipped, taken + i]).output


@pytest.mark.parametrize(
    ("body", "expected", "is_compiled"),
    [
        (lambda i, total, one: total + i * i, [0, 0, 30], True),
        (lambda i, total, one: total + (one + one), [0, 2, 10], False),  # Not all is in the body.
        (branching, [0, 0, 9], False),
    ],
)
def test_a_loop_of_tensorflow_1_is_compiled_if_it_is_a_while(body, expected, is_compiled, sources):
    run = runner(lambda n: counting_frame(n, body), np.int32)
    assert [run(n) for n in (0, 1, 5)] == expected
    assert bool(sources) == is_compiled


def test_a_loop_of_tensorflow_1_may_update_a_reference(sources):
    with ow.Graph().as_default() as graph:
        variable = raw.VariableV2([], np.int32)
        start, cell = raw.Assign(variable, 0), raw.RefEnter(variable, "frame", is_constant=True)
        total = counting_frame(5, lambda i, total, one: raw.AssignAdd(cell, i))
    session = ow.Session(graph)
    session.run(start)
    assert [session.run(total), session.run(total), session.run(variable)] == [10, 20, 20]
    assert sources


def test_a_loop_of_tensorflow_1_needs_a_scalar_condition():
    with pytest.raises(ow.InvalidArgumentError, match="must be a scalar"):
        runner(lambda n: counting_frame(n, lambda i, total, one: total), np.int32)([3, 3])
