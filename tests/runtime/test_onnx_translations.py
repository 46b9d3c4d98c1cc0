"""Each op that the device "onnxruntime" translates gives what its NumPy kernel gives."""

import os

import numpy as np
import pytest

import opwright as ow
from kernels import catalogue, outcomes
from kernels.draw import Draw
from opwright_ops import raw_ops

pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

with ow.device("onnxruntime"):
    from opwright._devices.onnx.translations import TRANSLATIONS

SAMPLERS = catalogue.load()
SEEDS = range(int(os.environ.get("OPWRIGHT_SEEDS", "18")))
EDGES = [np.nan, np.inf, -np.inf]
MAGNITUDES = np.concatenate([np.logspace(-37, 38, 300), np.linspace(0, 105, 420)])


def both_ways(op, arguments):
    """Returns the op's outcome on NumPy and on the device, and whether the device computed it."""
    feeds = {}

    def placeholder(array):
        if not outcomes.is_inexact(array):
            return array
        feeds[x := ow.placeholder(array.dtype)] = array
        return x

    with ow.Graph().as_default() as graph:
        results = outcomes.flat(
            raw_ops.lookup(op)(**outcomes.map_inputs(op, arguments, placeholder))
        )
        results = results[:1] if op.startswith("FusedBatchNorm") else results
        results = [y.astype("float32") if op == "Cast" else y for y in results]
        # The product makes it worth the device's while to take an op that only moves values.
        fetches = [
            y * placeholder(np.ones((), y.dtype)) for y in results if y.dtype.kind == "float"
        ]

    def run():
        try:
            return ow.Session(graph).run(fetches, feeds)
        except ow.OpwrightError:
            return outcomes.ERROR

    wanted = run()
    with ow.device(profiler := ow.Profiler("onnxruntime")):
        return run(), wanted, op not in profiler.by_op() and "onnxruntime" in profiler.by_op()


def drawn(op, seed):
    draw = Draw(op, seed)
    draw.dtype("SrcT" if op == "Cast" else "T", among="float32")
    if op == "Cast":
        draw.dtype("DstT", among="float16")
    return SAMPLERS[op].function(draw)


def with_an_edge(array, rng):
    if array.dtype != np.float32 or not array.size or rng.random() < 0.3:
        return array
    array = np.array(array)
    array.flat[rng.integers(array.size)] = rng.choice(EDGES)
    return array


@pytest.mark.parametrize("op", sorted(TRANSLATIONS))
def test_samples_give_the_same_also_with_nan_and_infinities(op, noting):
    taken = 0
    for seed in SEEDS:
        arguments = drawn(op, seed)
        if seed % 3 == 2:
            rng = np.random.default_rng(seed)
            arguments = outcomes.map_inputs(op, arguments, lambda x, rng=rng: with_an_edge(x, rng))
        try:
            got, wanted, was_translated = both_ways(op, arguments)
        except ow.OpwrightError:  # The graph cannot be built.
            continue
        taken += was_translated
        with noting(f"seed {seed}: {arguments}"):
            outcomes.assert_matches(got, wanted)
    assert taken


@pytest.mark.parametrize(
    "op", [op for op in sorted(TRANSLATIONS) if list(drawn(op, 0)) in (["x"], ["features"])]
)
def test_functions_keep_their_digits_in_the_tails(op):
    [name] = drawn(op, 0)
    x = np.float32([*MAGNITUDES, *-MAGNITUDES])
    x = x[np.isfinite(raw_ops.lookup(op)(x))]
    [got], [wanted], was_translated = both_ways(op, {name: x})
    assert was_translated
    np.testing.assert_allclose(got, wanted, rtol=2e-6, atol=2e-38)


@pytest.mark.parametrize("op", ["Relu", "Relu6", "LeakyRelu", "Tanh", "Sigmoid"])
@pytest.mark.parametrize("channels", [3, 32])
def test_an_activation_that_is_fused_into_a_convolution_keeps_nan(op, channels):
    with ow.Graph().as_default() as graph:
        x = ow.placeholder("float32")
        weights = np.ones((3, 3, channels, 32), np.float32)
        y = raw_ops.lookup(op)(raw_ops.Conv2D(x, weights, [1, 1, 1, 1], "SAME"))
    image = np.zeros((1, 9, 9, channels), np.float32)
    image[0, 4, 4, 0] = np.nan
    with ow.device("onnxruntime"):
        assert np.isnan(ow.Session(graph).run(y, {x: image})).sum() == 9 * 32


def on_device(function, value):
    with ow.Graph().as_default() as graph:
        x = ow.placeholder("float32")
        y = function(x)
    with ow.device("onnxruntime"):
        return ow.Session(graph).run(y, {x: value})


@pytest.mark.parametrize(("op", "expected"), [("Mean", 0.1), ("Sum", 1e5)])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_long_sum_keeps_its_digits(op, expected, channels):
    image = np.full((1, 1000, 1000, channels), 0.1, np.float32)
    got = on_device(lambda x: raw_ops.lookup(op)(x, [1, 2]), image)
    np.testing.assert_allclose(got, np.full((1, channels), expected, np.float32), 1e-6, strict=True)


def test_a_one_that_is_divided_keeps_its_axes():
    got = on_device(lambda x: np.ones((1, 1), np.float32) / x * raw_ops.Square(x), [2, 4])
    assert got.tolist() == [[2, 4]]


def test_erf_keeps_nan_in_a_long_vector():
    assert np.isnan(on_device(raw_ops.Erf, np.full(64, np.nan))).all()


def test_an_infinite_weight_gives_nan_in_the_margins_also_before_a_clamp():
    weights = np.ones((3, 3, 1, 1), np.float32)
    weights[0, 0] = np.inf
    with ow.Graph().as_default() as graph:
        x = ow.placeholder("float32")
        y = raw_ops.Relu6(raw_ops.Conv2D(x, weights, [1, 1, 1, 1], "SAME"))
    feeds = {x: np.ones((1, 4, 4, 1))}
    wanted = ow.Session(graph).run(y, feeds)
    with ow.device("onnxruntime"):
        np.testing.assert_array_equal(ow.Session(graph).run(y, feeds), wanted)
    assert np.isnan(wanted).any()


@pytest.mark.parametrize("bias_shape", [(4,), (1,), (3, 1)])
@pytest.mark.parametrize("is_fetched", [False, True])
def test_a_bias_after_a_3d_or_transposed_convolution_is_added_once(bias_shape, is_fetched):
    rng, steps = np.random.default_rng(0), [1] * 5
    weights, bias = (rng.normal(size=s).astype(np.float32) for s in [(3, 2, 2, 4, 4), bias_shape])
    with ow.Graph().as_default() as graph:
        x = ow.placeholder("float32")
        plain = raw_ops.Conv3D(x, weights, steps, "SAME")
        y = raw_ops.Conv3DBackpropInputV2(raw_ops.Shape(x), weights, plain + bias, steps, "SAME")
        fetches = [y + bias, plain][: 1 + is_fetched]
    feeds = {x: rng.normal(size=(2, 4, 5, 3, 4))}
    with ow.device(profiler := ow.Profiler("onnxruntime")):
        got = ow.Session(graph).run(fetches, feeds)
    outcomes.assert_matches(got, ow.Session(graph).run(fetches, feeds))
    assert profiler.by_op().keys() <= {"onnxruntime", "Shape"}
