"""Variables change in place, and yet no tensor ever changes."""

import pickle
import threading
import tracemalloc

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright_ops import raw_ops as raw

ROWS, WIDTH = 40, 16
AT = np.array([3, 7, 3], np.int32)


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def gradient_of(table, look_up=lambda table: ops.gather(table, AT, axis=0)):
    with ow.GradientTape() as tape:
        y = ops.square(look_up(table))
    return tape.gradient(y, table)


def descend(table, _, look_up=lambda table: ops.gather(table, AT, axis=0)):
    table.assign_sub(0.1 * gradient_of(table, look_up))


def descend_within_the_tape(table, _):
    with ow.GradientTape() as tape:
        table.assign_sub(tape.gradient(ops.gather(table, AT, axis=0), table))


def update_beside_a_row(table, _):
    rows = table[1], raw.ResourceGather(table, 1, np.float32)
    ops.state.scatter_update(table, 1, rows[0] + rows[1])


def adagrad(table, accum):
    ops.train.apply_adagrad(table, accum, 0.1, 1e-7, gradient_of(table))


PART = np.ones((3, WIDTH), np.float32)
SMALL_UPDATES = {
    "scatter": lambda table, _: ops.state.scatter_mul(table, AT, PART + 1),
    "scatter_nd": lambda table, _: raw.ResourceScatterNdAdd(table, AT[:, None], PART),
    "slice": lambda table, _: raw.ResourceStridedSliceAssign(table, [0], [3], [1], PART + 1),
    "sparse step": lambda *slots: ops.train.sparse_apply_adagrad(*slots, 0.1, 0.1, PART, AT),
    "gather": descend,
    "index": lambda *slots: descend(*slots, lambda table: table[AT]),
    "two gathers": lambda *slots: descend(*slots, lambda table: table[AT] * table[AT + 1]),
    "by handle": lambda *slots: descend(*slots, lambda t: raw.ResourceGather(t, AT, np.float32)),
    "within the tape": descend_within_the_tape,
    "beside a row": update_beside_a_row,
    "descent": lambda table, _: raw.ResourceApplyGradientDescent(table, 0.1, gradient_of(table)),
    "adagrad": adagrad,
    "traced descent": ow.function(descend),
    "traced adagrad": ow.function(adagrad),
}


@pytest.mark.parametrize("update", SMALL_UPDATES.values(), ids=list(SMALL_UPDATES))
def test_a_few_rows_cost_no_copy(update):
    ones = np.ones((20_000, WIDTH), np.float32)
    table, accum = ow.Variable(ones), ow.Variable(ones)
    before = table.read()
    update(table, accum)
    assert (before.numpy() == 1).all()
    assert (table.numpy() != 1).any()
    assert peak_of(lambda: update(table, accum)) < ones.nbytes / 8


def test_adding_a_whole_tensor_needs_no_new_array():
    ones = ow.constant(np.ones(10**6, np.float32))
    total = ow.Variable(ones)
    total.assign_add(ones)
    assert peak_of(lambda: total.assign_add(ones)) < 10**5
    assert (ones[0], total[0]) == (1, 3)


class Model:
    """A variable and a slot, beside plain arrays that get the same changes."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.plain, self.plain_accum = self.values(ROWS), np.ones((ROWS, WIDTH), np.float32)
        self.table, self.accum = ow.Variable(self.plain), ow.Variable(self.plain_accum)
        self.held = []  # Functions that give an earlier value, each with what it must give.
        self.doubled = ow.function(lambda: self.table * 2)
        with ow.Graph().as_default() as graph:
            self.tripled = self.table * 3
        self.session = ow.Session(graph)

    def values(self, count):
        return self.random.normal(size=(count, WIDTH)).astype(np.float32)

    def some_rows(self):
        at = self.random.integers(ROWS, size=self.random.integers(1, 8))
        return at, self.values(len(at))

    def hold(self, value, want):
        self.held.append((lambda: np.asarray(value), want.copy()))

    def do_read(self):
        self.hold(self.table.read(), self.plain)

    def do_view(self):
        self.hold(self.table.numpy()[1:].T[::2], self.plain[1:].T[::2])

    def do_reshape(self):
        self.hold(ops.reshape(self.table, [-1])[5:], self.plain.ravel()[5:])

    def do_export(self):
        export = self.random.choice([memoryview, np.from_dlpack])
        self.hold(export(self.accum.numpy()), self.plain_accum)

    def do_share(self):
        self.hold(ow.Variable(self.table), self.plain)

    def do_record(self):
        x = ow.constant(self.plain)
        with ow.GradientTape(persistent=True) as tape:
            tape.watch(x)
            y = x * self.table
        self.held.append((lambda: tape.gradient(y, x).numpy(), self.plain.copy()))

    def do_run(self):
        np.testing.assert_array_equal(self.session.run(self.tripled), self.plain * 3)
        np.testing.assert_array_equal(self.doubled(), self.plain * 2)

    def do_let_go(self):
        self.held.clear()

    def do_assign(self):
        self.plain = self.values(ROWS)
        self.table.assign(ow.constant(self.plain.T).T)

    def do_add(self):
        delta = self.values(ROWS)
        self.hold(self.table.assign_add(delta), self.plain + delta)
        self.plain += delta

    def do_subtract_itself(self):
        self.table.assign_sub(self.table.read()[::-1])
        self.plain = self.plain - self.plain[::-1]

    def do_scatter(self):
        at, rows = self.some_rows()
        ops.state.scatter_sub(self.table, at, rows)
        np.subtract.at(self.plain, at, rows)

    def do_sparse_step(self):
        at, rows = self.some_rows()
        ops.train.sparse_apply_adagrad(self.table, self.accum, 0.5, 0.0, rows, at)
        for i, row in zip(at, rows, strict=True):
            self.plain_accum[i] += row * row
            self.plain[i] -= row * 0.5 / np.sqrt(self.plain_accum[i])

    def do_tape_step(self):
        at, rows = self.some_rows()
        with ow.GradientTape() as tape:
            y = self.table[at] * rows
        gradient, dense = tape.gradient(y, self.table), np.zeros_like(self.plain)
        self.table.assign_sub(gradient / 2)
        np.add.at(dense, at, rows)
        self.plain -= dense / 2
        self.hold(gradient, dense)

    def do_fail(self):
        at, rows = self.some_rows()
        outside = np.append(at[1:], ROWS)
        for update in [
            lambda: ops.state.scatter_add(self.table, outside, rows),
            lambda: raw.ResourceScatterNdUpdate(self.table, outside[:, None], rows),
            lambda: raw.ResourceStridedSliceAssign(self.table, [0], [ROWS], [1], rows[:, 1:]),
            lambda: raw.ResourceSparseApplyProximalAdagrad(
                self.table, self.accum, 0.1, -1.0, 0.0, rows, at
            ),
        ]:
            with pytest.raises(ow.InvalidArgumentError):
                update()


@pytest.mark.parametrize("seed", range(12))
def test_random_reads_and_updates_agree_with_plain_arrays(seed):
    model = Model(seed)
    actions = [name for name in vars(Model) if name.startswith("do_")] + ["do_let_go"] * 3
    for action in model.random.choice(actions, 100):
        getattr(model, action)()
        assert np.array_equal(model.table, model.plain), action
        assert np.array_equal(model.accum, model.plain_accum), action
        assert all(np.array_equal(give(), want) for give, want in model.held), action
        assert not model.table.numpy().flags.writeable


def test_another_thread_sees_no_read_change_and_no_half_of_an_update(tmp_path):
    table, done = ow.Variable(np.zeros((2_000, 64), np.float32)), threading.Event()
    copy, everywhere = ow.Variable(table), np.arange(2_000)

    def count():
        while not done.is_set():
            ops.state.scatter_add(table, everywhere, 1.0)

    thread = threading.Thread(target=count)
    thread.start()
    try:
        for _ in range(10):
            read = table.numpy()
            first = read[0, 0]
            ow.save_variables(tmp_path / "saved", {"table": table})
            ow.restore_variables(tmp_path / "saved", {"table": copy})
            assert (read == first).all()
            assert np.ptp(pickle.loads(pickle.dumps(table.handle)).item().read()) == 0
            assert np.ptp(copy.numpy()) == 0
    finally:
        done.set()
        thread.join()


def outcome(use, gradient, dtype):
    table, accum = (ow.Variable(np.full((ROWS, WIDTH), first, dtype)) for first in (0.7, 0))
    try:
        result = use(gradient, table, accum)
    except ow.OpwrightError as error:
        result = str(error)
    return [None if result is None else np.asarray(result), table.numpy(), accum.numpy()]


USES = {
    "array": lambda g, *_: g,
    "text": lambda g, *_: repr(g),
    "row": lambda g, *_: g[3],
    "sum": lambda g, *_: ops.reduce_sum(g, [0, 1]),
    "chain": lambda g, *_: ops.sqrt(abs(-g / 3) + 2).astype(np.float64),
    "by zero": lambda g, *_: g / 0,
    "by a row": lambda g, table, _: g * table[0],
    "by itself": lambda g, *_: ops.add_n([g * g, g, g]),
    "wrong shapes": lambda g, *_: ops.add_n([g, 1]),
    "function": lambda g, *_: ow.function(lambda x: x + g)(g),
    "variable": lambda g, *_: ow.Variable(g),
    "assign": lambda g, table, _: table.assign(g),
    "add": lambda g, table, _: table.assign_add(ops.clip_by_value(g, -1, 1)),
    "shifted": lambda g, table, _: table.assign_sub(g + 1),
    "infinite": lambda g, table, _: table.assign_sub(g * np.inf),
    "smaller": lambda g, table, _: raw.AssignAddVariableOp(ow.Variable(table[:9]), g),
    "descent": lambda g, table, _: raw.ResourceApplyGradientDescent(table, 0.3, g),
    "infinite rate": lambda g, table, _: raw.ResourceApplyGradientDescent(table, np.inf, g),
    "as the rate": lambda g, table, _: raw.ResourceApplyGradientDescent(table, g, g),
    "adagrad": lambda g, *slots: ops.train.apply_adagrad(*slots, 0.3, 0.01, g),
    "adagrad from 0 / 0": lambda g, *slots: ops.train.apply_adagrad_v1(*slots, 0.3, g),
    "adagrad v1": lambda g, table, accum: ops.train.apply_adagrad_v1(accum, table, 0.3, g),
    "momentum": lambda g, table, accum: raw.ResourceApplyMomentum(accum, table, 0.3, g, 0.9),
}


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("use", USES.values(), ids=list(USES))
def test_the_gradient_of_a_gather_does_what_its_dense_form_does(use, dtype):
    table = ow.Variable(np.random.default_rng(0).normal(size=(ROWS, WIDTH)), dtype)
    dense = ops.math.unsorted_segment_sum(2 * ops.gather(table, AT, axis=0), AT, ROWS)
    np.testing.assert_equal(outcome(use, gradient_of(table), dtype), outcome(use, dense, dtype))


@pytest.mark.parametrize("update", [descend, adagrad])
def test_a_traced_step_does_what_the_eager_one_does(update):
    first = np.random.default_rng(0).uniform(size=(ROWS, WIDTH)).astype(np.float32)
    eager, traced = ([ow.Variable(first), ow.Variable(first)] for _ in range(2))
    update(*eager)
    ow.function(update)(*traced)
    np.testing.assert_array_equal(eager, traced)


def test_the_gradient_of_a_gather_has_a_gradient():
    table = ow.Variable(np.ones(ROWS, np.float32))
    with ow.GradientTape() as outer:
        y = 3 * gradient_of(table)
    assert outer.gradient(y, table).tolist() == (6 * np.bincount(AT, minlength=ROWS)).tolist()
