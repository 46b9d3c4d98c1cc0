"""Seeded random programs of arithmetic, branches, loops, calls, lists and state.

All values are float64 matrices with three columns. The number of rows varies, and is never 0.
"""

import random

import numpy as np

import opwright as ow
import opwright_ops as ops

WEIGHTS = np.random.default_rng(0).normal(0, 0.5, (3, 3))
STATIC_SHAPES = [(2, 3), (None, 3), (None, None), None]


def inputs(seed):
    """Values for the `x` and the `n` of a program, which lead it along different paths."""
    numbers = np.random.default_rng(seed)
    return [(numbers.normal(size=(2, 3)), np.int32(n)) for n in (0, 1, 2)]


class Program:
    """Makes its variables eagerly or in the current graph. One seed in two also changes one."""

    def __init__(self, seed):
        self.seed = seed
        self.has_state = seed % 2 == 1
        self.weights = ow.Variable(WEIGHTS)
        self.drift = ow.Variable(0.5, np.float64, trainable=False)

    def __call__(self, x, n):
        return self.block(self.seed, [x], n, depth=2)

    def with_gradients(self, x, n, order):
        """The result, and for each order the gradients for `x` and the weights."""
        if order == 0:
            return [self(x, n)]
        with ow.GradientTape() as tape:
            tape.watch(x)
            found = self.with_gradients(x, n, order - 1)
            targets = [ops.sin(y) for y in found[-2:]]
        return found + tape.gradient(targets, [x, self.weights], unconnected="zero")

    def graph_gradients(self, x, n, order):
        """The same with `ow.gradients`."""
        found = [ow.function(self)(x, n) if self.has_state else self(x, n)]  # It orders the state.
        for _ in range(order):
            targets = [ops.sin(y) for y in found[-2:]]
            found += ow.gradients(targets, [x, self.weights], unconnected="zero")
        return found

    def block(self, seed, values, n, depth):
        """Calls the same ops for the same seed, however often it is called."""
        choices, values = random.Random(seed), list(values)
        steps = _ARITHMETIC + [_update] * self.has_state
        for _ in range(choices.randint(1, 3)):
            step = choices.choice(_NESTING if depth and choices.random() < 0.6 else steps)
            seeds, outer = [choices.random() for _ in range(3)], list(values)

            def inner(which, *more, seeds=seeds, outer=outer):
                return self.block(seeds[which], outer + list(more), n, depth - 1)

            y = step(self, values[-1], choices.choice(values), n, inner)
            values.append(ops.ensure_shape(y, y.shape))  # Holds each run to the static shape.
        return values[-1]


def _mean(x):
    return ops.reduce_mean(x, 0, keepdims=True)


_ARITHMETIC = [
    lambda program, a, b, n, inner: ops.tanh(a @ program.weights),
    lambda program, a, b, n, inner: ops.sin(a) * _mean(b) + a,
    lambda program, a, b, n, inner: ops.concat([a[:2], b[-1:] * 2], 0),
    lambda program, a, b, n, inner: ops.nn.softmax(a)[: n + 1],
    lambda program, a, b, n, inner: ops.reshape(a.T, ops.shape(a)),
    lambda program, a, b, n, inner: ops.gather(b, [0, 0], axis=0) - _mean(a),
]


def _update(program, a, b, n, inner):
    return a * program.drift + program.drift.assign_add(0.125)


def _cond(program, a, b, n, inner):
    return ow.cond(ops.reduce_sum(b, [0, 1]) > 0, lambda: inner(0), lambda: inner(1))


def _switch_case(program, a, b, n, inner):
    return ow.switch_case(n - 1, [lambda: inner(0), lambda: b], lambda: inner(1))


def _loop(program, a, b, n, inner):
    def body(i, pair):
        return i + 1, {"new": inner(0, pair["old"], pair["new"]), "old": pair["new"]}

    _, pair = ow.while_loop(lambda i, _: i < n, body, (0, {"old": b, "new": a}))
    return pair["new"] + _mean(pair["old"])


def _scan(program, a, b, n, inner):
    def body(i, rows):
        return i + 1, ops.tensor_list.push_back(rows, _mean(inner(0, a * i.astype(np.float64)))[0])

    rows = ops.tensor_list.empty([3], -1, np.float64)
    _, rows = ow.while_loop(lambda i, _: i <= n, body, (0, rows))
    return ops.tensor_list.stack(rows, [3], np.float64)


def _call(program, a, b, n, inner):
    return ow.function(lambda pair: {"y": inner(0, *pair)})((b, a))["y"]


_NESTING = [_cond, _switch_case, _loop, _scan, _call]


def eager_results(seed, order):
    program = Program(seed)
    return [program.with_gradients(ow.constant(x), ow.constant(n), order) for x, n in inputs(seed)]


def build(seed, order):
    """A graph with the inputs "x" and "n", the names of its results, and its initializers."""
    with ow.Graph().as_default() as graph:
        program = Program(seed)
        x = ow.placeholder(np.float64, STATIC_SHAPES[seed // 2 % 4], name="x")
        results = program.graph_gradients(x, ow.placeholder(np.int32, (), name="n"), order)
    initializers = [v.initializer.name for v in (program.weights, program.drift)]
    return graph, [y.name for y in results], initializers


def session_results(session, seed, fetches, initializers):
    """Takes our session or TensorFlow's."""
    session.run(initializers)
    return [session.run(fetches, {"x:0": x, "n:0": n}) for x, n in inputs(seed)]


def assert_same(got, expected):
    for results, wanted in zip(got, expected, strict=True):
        for result, want in zip(results, wanted, strict=True):
            np.testing.assert_allclose(np.asarray(result), want.numpy(), 1e-7, 1e-9, strict=True)
