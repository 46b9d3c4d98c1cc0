"""What random samples of the math ops miss: kinks, poles, extremes and large inputs."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
from scipy import special

import opwright as ow
import opwright_ops as ops
from opwright._types.dtypes import BY_NAME

NUMBERS = [dtype for dtype in BY_NAME.values() if dtype.kind not in ("string", "opaque")]


def gradient(function, *values):
    inputs = [ow.constant(np.array(value)) for value in values]
    with ow.GradientTape() as tape:
        tape.watch(inputs)
        y = function(*inputs)
    return [dx.tolist() for dx in tape.gradient([y], inputs)]


def test_every_pair_of_number_dtypes_casts():
    for source, target in itertools.product(NUMBERS, NUMBERS):
        x = ow.constant(np.array([0, 1]).astype(source.numpy), source)
        for truncate in (False, True):
            y = ops.cast(x, target, Truncate=truncate)
            assert y.dtype is target
            assert y.numpy().astype(complex).tolist() == [0, 1], (source, target)


@pytest.mark.parametrize(
    ("dtype", "truncated"),
    [("float16", 2 - 2**-10), ("bfloat16", 2 - 2**-7), ("float8_e4m3fn", 2 - 2**-3)],
)
def test_a_truncating_cast_drops_digits_and_keeps_nan(dtype, truncated):
    lowest_nan = np.uint32(0x7F800001).view(np.float32)
    x = np.array([1.99999, lowest_nan], np.float32)
    for truncate, expected in ((False, 2), (True, truncated)):
        y = ops.cast(x, ow.as_dtype(dtype), Truncate=truncate).astype(np.float64)
        np.testing.assert_array_equal(y, [expected, np.nan])


def test_only_the_real_part_decides_a_cast_to_bool():
    assert ops.cast(np.array([1j, 1]), np.bool_).tolist() == [False, True]


def test_strings_are_not_cast():
    with pytest.raises(ow.UnimplementedError, match="string cannot be cast to float32"):
        ops.cast(["1"], np.float32)


@pytest.mark.parametrize(("name", "tolerance"), [("erf", 5e-7), ("erfc", 6e-6)])
def test_float32_error_functions_are_exact_relative_to_their_value(name, tolerance):
    magnitudes = np.concatenate([np.linspace(0, 9, 50_000), np.logspace(-30, 30), [np.inf, np.nan]])
    x = np.stack([magnitudes, -magnitudes], axis=1).astype(np.float32).T
    expected = getattr(special, name)(x.astype(np.float64))
    np.testing.assert_allclose(getattr(ops.math, name)(x), expected, rtol=tolerance, atol=1e-38)


def test_float32_error_functions_reach_their_limits():
    x = np.array([-np.inf, -20, 0, 20, np.inf], np.float32)
    assert ops.math.erf(x).tolist() == [-1, -1, 0, 1, 1]
    assert ops.math.erfc(x).tolist() == [2, 2, 1, 0, 0]


@pytest.mark.parametrize("a", [0.01, 1.0, 30.0, 5000.0])
def test_igamma_grad_a_is_the_derivative_on_both_sides_of_the_mean(a):
    x = np.abs(max(a, 1) + math.sqrt(a) * np.linspace(-2.5, 2.5, 21))
    step = 1e-5 * math.sqrt(a)
    numeric = (special.gammainc(a + step, x) - special.gammainc(a - step, x)) / (2 * step)
    np.testing.assert_allclose(ops.math.igamma_grad_a(np.float64(a), x), numeric, rtol=1e-6)


@pytest.mark.parametrize("exponent", [-3, -2, -1, 0, 0.5, 1, 2, 2.5, 3, 4, 5, np.inf, np.nan])
def test_a_scalar_exponent_acts_like_a_tensor_of_them(exponent):
    x = np.array([-np.inf, -2.5, -1, -0.0, 0, 0.3, 1, 7, np.inf, np.nan])
    np.testing.assert_allclose(ops.pow(x, exponent), ops.pow(x, np.full_like(x, exponent)))


def test_the_lowest_integer_divides_without_overflow():
    x = np.array([-128, 127, -7], np.int8)
    assert ops.realdiv(x, np.int8(2)).tolist() == [-64, 63, -3]


def test_a_float_quotient_is_rounded_before_its_floor_is_taken():
    assert float(ops.math.floordiv(np.float64(1), 0.1)) == 10


def test_range_spans_a_whole_dtype():
    assert ops.range(np.int8(-128), np.int8(127), np.int8(100)).tolist() == [-128, -28, 72]
    assert ops.range(np.int64(-(2**63)), 2**63 - 1, 2**62).tolist() == [
        -(2**63),
        -(2**62),
        0,
        2**62,
    ]


def test_a_mean_of_small_integers_does_not_wrap_around():
    assert int(ops.reduce_mean(np.array([-100, -100, -99], np.int8), 0)) == -99


def test_narrow_floats_are_added_up_in_float32():
    ones = np.ones(1000, ml_dtypes.bfloat16)
    assert float(ops.reduce_sum(ones, 0)) == 1000
    assert float(ops.cumsum(ones, 0)[-1]) == 1000


@pytest.mark.parametrize("axes", [(1,), (2, 1), (0, 1, 2), (0, 2), (1, 2, 3), ()])
@pytest.mark.parametrize("keep", [False, True])
def test_sums_of_many_rows(axes, keep):
    x = np.random.default_rng(0).integers(-99, 99, (2, 1031, 3, 2), np.int8)
    found = ops.reduce_sum(x, np.array(axes, np.int32), keepdims=keep).numpy()
    np.testing.assert_array_equal(found, x.sum(axes, np.int8, keepdims=keep), strict=True)


def test_the_mean_of_a_large_image_stays_exact():
    image = np.full((1, 224, 224, 3), 0.1, np.float32)
    np.testing.assert_allclose(ops.reduce_mean(image, [1, 2]), 0.1, rtol=1e-5)


@pytest.mark.parametrize(
    ("dtype", "peak"), [(np.uint8, 255), (np.int32, 2**20), (np.int32, 2**30), (np.int64, 2**30)]
)
def test_large_integer_products_are_exact_and_wrap_around(dtype, peak):
    x = np.random.default_rng(0).integers(peak, size=(70, 70), dtype=dtype)
    np.testing.assert_array_equal(ops.matmul(x, -x).numpy(), x @ -x, strict=True)


def test_complex_log1p_keeps_the_digits_of_a_small_number():
    x = np.complex64(2e-8 + 3e-8j)
    np.testing.assert_allclose(ops.math.log1p(x), x, rtol=1e-6)
    np.testing.assert_allclose(ops.math.xlog1py(np.complex64(2), x), 2 * x, rtol=1e-6)


def test_complex_sigmoid_reaches_its_limits():
    assert ops.sigmoid(np.complex64([-2000 + 2j, 2000 + 2j])).tolist() == [0, 1]


def test_polygamma_of_order_zero_has_no_value_at_zero():
    assert np.isnan(ops.math.polygamma(0.0, [0.0, -1.0])).all()


def test_a_transform_of_length_zero_has_a_gradient():
    assert gradient(lambda x: ops.signal.rfft(x, [0]), np.float32([1, 2])) == [[0, 0]]


def test_a_nan_is_never_the_argmax():
    x = np.array([np.nan, 1, 3, np.nan, 2], np.float32)
    assert (int(ops.argmax(x, 0)), int(ops.argmin(x, 0))) == (2, 1)


def test_an_axis_is_reduced_only_once():
    with pytest.raises(ow.InvalidArgumentError, match="twice"):
        ops.reduce_sum(np.ones((2, 3)), [1, -1])


def test_segment_sums_of_many_rows():
    rng = np.random.default_rng(0)
    data, ids = rng.integers(9, size=(5000, 40)), rng.integers(-1, 7, 5000)
    expected = [data[ids == segment].sum(0) for segment in range(7)]
    np.testing.assert_array_equal(ops.math.unsorted_segment_sum(data, ids, 7), expected)


def test_matrix_products_of_views():
    x = ops.broadcast_to(np.arange(3.0), [2, 4, 3])
    y = ow.constant(np.arange(24.0).reshape(6, 4))[::2, ::-2]
    np.testing.assert_array_equal(x @ y, x.numpy().copy() @ y.numpy().copy())


@pytest.mark.parametrize(
    ("function", "values", "expected"),
    [
        (ops.abs, [0.0], [0]),
        (ops.maximum, [1.0, 1.0], [1, 0]),
        (ops.minimum, [1.0, 1.0], [1, 0]),
        (ops.pow, [-2.0, 2.0], [-4, 0]),
        (ops.clip_by_value, [[0.0, 1.0, 2.0, 3.0], 1.0, 2.0], [[0, 1, 1, 0], 1, 1]),
        (ops.math.divide_no_nan, [1.0, 0.0], [0, 0]),
        (lambda x: 0 * ops.sqrt(x), [0.0], [0]),
        (lambda x: ops.reduce_max(x, 0), [[2.0, 1.0, 2.0]], [[0.5, 0, 0.5]]),
        (lambda x: ops.reduce_prod(x, 0), [[2.0, 0.0, 3.0]], [[0, 6, 0]]),
        (lambda x: ops.math.reduce_euclidean_norm(x, 0), [[0.0, 0.0]], [[0, 0]]),
        (lambda x: ops.math.cumprod(x, 0), [[2.0, 0.0, 3.0, 0.0]], [[1, 8, 0, 0]]),
        (lambda x: ops.math.segment_prod(x, [0, 0, 1, 1]), [[2.0, 0.0, 0.0, 0.0]], [[0, 2, 0, 0]]),
        (
            lambda x: ops.math.cumulative_logsumexp(x, 0, exclusive=True),
            [[0.0, 0.0, 0.0]],
            [[1.5, 0.5, 0]],
        ),
        (ops.math.bessel_i1, [0.0], [0.5]),
        (ops.math.special.spence, [1.0], [-1]),
    ],
)
def test_gradients_at_ties_zeros_and_kinks(function, values, expected):
    for found, wanted in zip(gradient(function, *values), expected, strict=True):
        np.testing.assert_allclose(found, wanted)


@pytest.mark.parametrize(
    "function",
    [
        ops.math.multiply_no_nan,
        ops.math.xlogy,
        ops.math.xlog1py,
        ops.math.xdivy,
        ops.math.sqrt_grad,
        ops.math.tanh_grad,
        lambda x, y: ops.math.cumprod(x, 0) + ops.math.segment_prod(y, [0, 0]),
    ],
)
def test_complex_gradients_are_derivatives_also_where_tensorflows_are_not(function):
    inputs = [np.array([1 + 2j, 0.5 - 1j]), np.array([2 - 1j, 1 + 0.3j])]
    ow.testing.check_gradient(function, inputs, order=2)
