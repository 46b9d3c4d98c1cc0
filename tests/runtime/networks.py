"""Seeded random networks, made of what the passes rewrite and of ops with state.

All values are 144 by 32: an image of 12 by 12, and large enough to be worked on in place.
"""

import os
import random

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright_ops import raw_ops as raw

SEEDS = range(int(os.environ.get("OPWRIGHT_PROGRAMS", "40")))
SHAPE = ROWS, CHANNELS = 144, 32
STILL = [1, 1, 1, 1]


def numbers(seed, shape, dtype):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def assert_close(got, expected):
    for value, wanted in zip(got, expected, strict=True):
        assert (value is None) == (wanted is None)
        if wanted is not None:
            wanted = np.asarray(wanted)
            error = (1e-3 if wanted.dtype == np.float32 else 1e-8) * np.abs(wanted).max(initial=1)
            np.testing.assert_allclose(np.asarray(value), wanted, 0, error, strict=True)


class Network:
    """Its variables are eager, so graphs and traces use the same ones."""

    def __init__(self, seed, dtype, steps):
        self.seed, self.dtype, self.steps = seed, dtype, steps
        self.weights = ow.Variable(numbers(1, (CHANNELS, CHANNELS), dtype) / 6)
        self.bias = ow.Variable(numbers(2, CHANNELS, dtype))
        self.table = ow.Variable(numbers(3, SHAPE, dtype))
        self.variables = [self.weights, self.bias, self.table]

    def __call__(self, x, n):
        """Returns every value that it computes. `n` is a scalar that steers branches and loops."""
        return self.block(self.seed, [x], n, depth=2, length=10)

    def block(self, seed, values, n, depth, length):
        choices, values = random.Random(seed), list(values)
        for _ in range(choices.randint(1, length)):
            step = choices.choice(NESTING if depth and choices.random() < 0.2 else self.steps)
            a = values[-1] if choices.random() < 0.7 else choices.choice(values)
            site = Site(self, choices.getrandbits(32), list(values), n, depth)
            values.append(step(site, a, choices.choice(values)))
        return values

    def state(self):
        return [np.array(variable) for variable in self.variables]


class Site:
    """What one step may use. It makes the same choices however often it is built."""

    def __init__(self, network, seed, values, n, depth):
        self.network, self.seed, self.values, self.n, self.depth = network, seed, values, n, depth
        self.choose = random.Random(seed).choice

    def constant(self, *shape):
        """An array, or a tensor that a pass can fold."""
        array = numbers(self.choose(range(1000)), shape, self.network.dtype)
        return self.choose([lambda x: x, ow.constant, ops.sin, raw.Identity])(array)

    def vector(self):
        shape = self.choose([(), (1,), (CHANNELS,), (1, CHANNELS), (ROWS, 1), None])
        return self.network.bias if shape is None else self.constant(*shape)

    def inner(self, which, *more):
        values = [*self.values, *more]
        return self.network.block(self.seed + which, values, self.n, self.depth - 1, 3)[-1]


def _affine(site, y):
    for _ in range(site.choose([0, 1, 2, 3])):
        c = site.vector()
        moves = [
            lambda y, c: y * c,
            lambda y, c: c - y,
            lambda y, c: y - c,
            lambda y, c: c + y,
            lambda y, c: y / (c * c + 1),
            lambda y, c: raw.BiasAdd(y, site.network.bias),
            lambda y, c: y * 1e-12 * 1e12,
        ]
        y = site.choose(moves)(y, c)
    return y


def _dense(site, a, b):
    weights = site.choose([site.network.weights, site.constant(CHANNELS, CHANNELS) / 6])
    return _affine(site, raw.MatMul(a, weights, transpose_b=site.choose([False, False, True])))


def _convolution(site, a, b):
    convolve, outputs = site.choose([(raw.Conv2D, CHANNELS), (raw.DepthwiseConv2dNative, 1)])
    image, weights = ops.reshape(a, [1, 12, 12, CHANNELS]), site.constant(3, 3, CHANNELS, outputs)
    y = convolve(image, weights / (3 * outputs**0.5 + 1), STILL, "SAME")
    if y.dtype == np.float32:
        vectors = [abs(site.constant(CHANNELS)) + 0.5 for _ in range(4)]
        y = raw.FusedBatchNormV3(y, *vectors, is_training=site.choose([False, False, True]))[0]
    return ops.reshape(y * site.constant(CHANNELS), SHAPE)


def _rows(site):
    return np.random.default_rng(site.seed).integers(0, ROWS, ROWS)


@ow.custom_gradient
def _steeper(x):
    y = ops.tanh(x)
    return y, lambda dy: dy * (2 + y)


PURE = [
    *[_dense] * 3,
    _convolution,
    lambda site, a, b: a + b,
    lambda site, a, b: a * ops.tanh(b),
    lambda site, a, b: ops.tanh(a),
    lambda site, a, b: site.choose([raw.Relu, raw.Relu6, raw.Sigmoid, raw.Neg, raw.Softmax])(a),
    lambda site, a, b: _affine(site, a),
    lambda site, a, b: site.choose([raw.Identity, raw.StopGradient, lambda x: x])(a),
    lambda site, a, b: raw.IdentityN([a, b])[site.choose([0, 1])],
    lambda site, a, b: ops.reshape(ops.reshape(a, [-1]), ops.shape(b)),
    lambda site, a, b: ops.reshape(a.T, SHAPE),
    lambda site, a, b: ops.concat(list(ops.split(0, a, 2))[::-1], 0)[::-1],
    lambda site, a, b: a - ops.reduce_mean(b, site.choose([0, 1]), keepdims=True),
    lambda site, a, b: ops.reduce_sum(a, np.zeros(0, np.int32)) + ops.broadcast_to(b[0], SHAPE),
    lambda site, a, b: ops.exp(ops.sin(site.constant(*SHAPE))),
    lambda site, a, b: site.network.table.read(),
    lambda site, a, b: a + ops.gather(site.network.table, _rows(site), axis=0),
    lambda site, a, b: _steeper(a),
]


def _train(site, a, b):
    table = site.network.table
    with ow.GradientTape() as tape:
        y = ops.gather(table, _rows(site), axis=0) * ops.tanh(a)
    slope = tape.gradient(y, table, unconnected="zero")
    if site.choose([False, True]):
        table.assign_sub(0.1 * slope)
    else:
        raw.ResourceApplyGradientDescent(table, 0.1, slope)
    return y


def _scatter(site, a, b):
    before = site.network.table.read()
    raw.ResourceScatterAdd(site.network.table, _rows(site)[:3], ops.tanh(a[:3]))
    return site.choose([before, site.network.table.read()])


def _unused_update(site, a, b):
    site.network.weights.assign_add(ops.tanh(a[:CHANNELS]) / 100)
    return a


STATEFUL = [
    _train,
    _scatter,
    _unused_update,
    lambda site, a, b: site.network.table.assign(ops.tanh(a)),
    lambda site, a, b: site.network.table.assign_add(ops.tanh(a)) + b,
    lambda site, a, b: a * site.network.bias.assign(ops.sin(b[0])),
]
RANDOM = [lambda site, a, b: a * raw.RandomUniform(SHAPE, a.dtype, seed=site.choose([1, 2]))]


def _loop(site, a, b):
    def body(i, new, old):
        return i + 1, ops.tanh(site.inner(1, old, new)), new

    return ow.while_loop(lambda i, *_: i < site.n, body, (0, a, b))[site.choose([1, 2])]


def _recurrence(site, a, b):
    steps = raw.TensorListFromTensor(ops.reshape(a, [-1, 8, CHANNELS]), -1)

    def body(i, state):
        row = raw.TensorListGetItem(steps, i, -1, a.dtype)
        return i + 1, ops.tanh(row @ weights * 2 + state)

    weights = site.choose([site.network.weights, numbers(4, (CHANNELS, CHANNELS), a.dtype) / 6])
    return ops.tile(ow.while_loop(lambda i, _: i <= site.n, body, (0, b[:8]))[1], [ROWS // 8, 1])


def _call(site, a, b):
    return ow.function(lambda a, b: [site.inner(1, b, a), a])(a, b)[site.choose([0, 0, 1])]


NESTING = [
    lambda site, a, b: ow.cond(site.n > 0, lambda: site.inner(1, a), lambda: site.inner(2, b)),
    lambda site, a, b: ow.switch_case(site.n, [lambda: a, lambda: site.inner(1), lambda: b]),
    _loop,
    _recurrence,
    _call,
]
