"""What TensorFlow cannot run on a CPU, or runs wrongly, held to definitions instead."""

import numpy as np
import pytest

import opwright as ow
from opwright_ops import raw_ops

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def normal(*shape):
    return np.random.RandomState(len(shape)).normal(size=shape)


def by_definition(x, weights, strides, dilations):
    """A VALID convolution in groups, one output at a time."""
    cells, (taken, given) = weights.shape[:-2], weights.shape[-2:]
    reaches = (np.array(cells) - 1) * dilations + 1
    y = np.zeros((len(x), *((x.shape[1:-1] - reaches) // strides + 1), given))
    for image, *at, channel in np.ndindex(y.shape):
        starts = np.multiply(at, strides)
        first = channel // (given // (x.shape[-1] // taken)) * taken
        window = x[image, *map(slice, starts, starts + reaches, dilations), first : first + taken]
        y[image, *at, channel] = (window * weights[..., channel]).sum()
    return y


@pytest.mark.parametrize(
    ("op", "strides", "dilations"),
    [("Conv2D", [2, 1], [1, 2]), ("Conv3D", [1, 2, 1], [2, 1, 1]), ("Conv", [1, 1], [2, 2])],
)
def test_groups_and_dilations(op, strides, dilations):
    x, weights = normal(1, *[4] * len(strides), 2), normal(*[2] * len(strides), 1, 4)
    attrs = {"strides": [1, *strides, 1], "dilations": [1, *dilations, 1], "padding": "VALID"}
    attrs |= {"groups": 2} if op == "Conv" else {}

    def convolve(x, weights):
        return raw_ops.lookup(op)(input=x, filter=weights, **attrs)

    np.testing.assert_allclose(convolve(x, weights), by_definition(x, weights, strides, dilations))
    if op != "Conv":
        ow.testing.check_gradient(convolve, [x, weights], order=2, quick=True)


@pytest.mark.parametrize(
    ("op", "rank", "channels_first"),
    [("Conv2D", 2, "NCHW"), ("DepthwiseConv2dNative", 2, "NCHW"), ("Conv3D", 3, "NCDHW")],
)
def test_channels_first_is_channels_last_transposed(op, rank, channels_first):
    x, weights = normal(2, *[5] * rank, 2), normal(*[2] * rank, 2, 3)
    convolve = raw_ops.lookup(op)
    last = convolve(x, weights, [1, *[2] * rank, 1], "SAME")
    strides = [1, 1, *[2] * rank]
    first = convolve(np.moveaxis(x, -1, 1), weights, strides, "SAME", data_format=channels_first)
    np.testing.assert_allclose(np.moveaxis(first.numpy(), 1, -1), last)


def test_same_padding_is_never_negative():
    x = np.arange(3.0).reshape(1, 3, 1, 1, 1)
    y = raw_ops.Conv3D(input=x, filter=np.ones([1] * 5), strides=[1, 3, 1, 1, 1], padding="SAME")
    assert y.numpy().ravel().tolist() == [0]


@pytest.mark.parametrize(("op", "channels"), [("Conv2D", 3), ("DepthwiseConv2dNative", 6)])
def test_an_empty_batch_has_an_empty_result_and_no_gradient(op, channels):
    weights = ow.Variable(normal(2, 2, 2, 3))
    with ow.GradientTape() as tape:
        y = raw_ops.lookup(op)(np.zeros((0, 7, 4, 2)), weights, [1, 2, 2, 1], "SAME")
    assert y.shape == (0, 4, 2, channels)
    np.testing.assert_array_equal(tape.gradient(y, weights), np.zeros((2, 2, 2, 3)))


@pytest.mark.parametrize("width", [3, 300])
def test_softmax_keeps_small_probabilities_at_any_level_of_the_logits(width):
    levels = np.array([[0], [-4], [-30], [-100], [-1e4], [80], [1e4]])
    logits = np.float32(levels + np.resize([0, -1, -70], width))
    expected = np.exp(np.float64(logits) - levels)
    np.testing.assert_allclose(raw_ops.Softmax(logits), expected / expected[0].sum(), 1e-5)


def test_softmax_of_one_row_is_not_spoiled_by_another():
    logits = np.float32([[0, 0], [np.nan, 0], [np.inf, 0], [-np.inf, 0], [-np.inf, -np.inf]])
    expected = [[0.5, 0.5], [np.nan] * 2, [np.nan] * 2, [0, 1], [np.nan] * 2]
    np.testing.assert_array_equal(raw_ops.Softmax(logits), expected)


@pytest.mark.parametrize("columns", [640, 700])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_few_rows_by_a_wide_matrix(columns, dtype):
    a, b = normal(200, 12).astype(dtype), normal(200, columns).astype(dtype)
    expected, error = np.einsum("km,kn", np.float64(a), np.float64(b)), 500 * np.finfo(dtype).eps
    np.testing.assert_allclose(raw_ops.MatMul(a, b, transpose_a=True), expected, atol=error)
    stacked = raw_ops.BatchMatMulV2(a.T.reshape(3, 4, -1), b)
    np.testing.assert_allclose(stacked, expected.reshape(3, 4, -1), atol=error)


def test_top_k_with_an_attr():
    values, indices = raw_ops.TopK(input=[[1.0, 5, 3, 5]], k=3)
    assert (values.numpy().tolist(), indices.numpy().tolist()) == ([[5, 5, 3]], [[1, 3, 2]])
    ow.testing.check_op(raw_ops.TopK, input=normal(2, 5), k=2)


@pytest.mark.parametrize("with_batch", [False, True])
def test_reading_at_the_maxima_by_position(with_batch):
    x, grad = normal(2, 4, 4, 2).astype(np.float32), np.arange(64, dtype=np.float32)
    window = {"ksize": [1, 2, 2, 1], "strides": [1, 1, 2, 1], "padding": "SAME"}
    y, argmax = raw_ops.MaxPoolWithArgmax(input=x, include_batch_in_index=with_batch, **window)
    given = {"grad": grad.reshape(x.shape), **window}
    want = raw_ops.MaxPoolGradGrad(orig_input=x, orig_output=y, **given)
    given |= {"input": x, "argmax": argmax, "include_batch_in_index": with_batch}
    np.testing.assert_array_equal(raw_ops.MaxPoolGradGradWithArgmax(**given), want)
    ow.testing.check_op(raw_ops.MaxPoolGradGradWithArgmax, **given, gradient_order=0)


def test_batch_norm_gradient_outside_training_takes_channels_first():
    def normalized(x, scale):
        zeros, options = np.zeros(2, np.float32), {"data_format": "NCHW", "is_training": False}
        return raw_ops.FusedBatchNormV3(x, scale, zeros, zeros + 1, zeros + 2, **options).y

    ow.testing.check_gradient(normalized, [np.float32(normal(1, 2, 3, 1)), np.float32([2, 3])])


@pytest.mark.parametrize(("op", "factor"), [("Elu", 1), ("Selu", 1.7580993)])
def test_exponential_units_keep_their_slope_far_below_zero(op, factor):
    x = ow.Variable(np.float32([-20, -40, np.nan]))
    with ow.GradientTape() as tape:
        y = raw_ops.lookup(op)(x)
    np.testing.assert_allclose(tape.gradient(y, x), factor * np.exp(x.numpy()), rtol=1e-6)


@pytest.mark.parametrize("shape", [(3, 1), (1, 4), (4,), ()])
def test_cross_entropy_gradient_of_broadcast_features(shape):
    logits, labels = np.asarray(normal(*shape)), abs(normal(3, 4))

    def loss(labels):
        return raw_ops.SoftmaxCrossEntropyWithLogits(features=logits, labels=labels).loss

    ow.testing.check_gradient(loss, [labels])


def test_conv_takes_one_group_unless_told():
    with pytest.raises(ow.InvalidArgumentError, match="groups"):
        raw_ops.Conv(normal(1, 3, 3, 4), normal(1, 1, 2, 2), [1] * 4, "VALID")


@pytest.mark.parametrize("block_bytes", [1, 500, 2000, 9000])
@pytest.mark.parametrize("filter_shape", [(2, 3, 2, 3), (2, 3, 1, 2), (2, 1, 3, 1, 4)])
def test_convolution_in_blocks(monkeypatch, block_bytes, filter_shape):
    rank = len(filter_shape) - 2
    x, weights = normal(5, *[7] * rank, 2), ow.Variable(normal(*filter_shape))

    def value_and_gradient():
        with ow.GradientTape() as tape:
            y = raw_ops.lookup(f"Conv{rank}D")(x, weights, [1] * x.ndim, "SAME")
        return y, tape.gradient(y, weights, output_gradients=normal(*y.shape))

    whole = value_and_gradient()
    monkeypatch.setattr("opwright_kernels.nn._patches._MAX_BYTES", block_bytes)
    for got, want in zip(value_and_gradient(), whole, strict=True):
        np.testing.assert_allclose(got, want, atol=1e-12)


def test_soft_suppression_takes_negative_scores_in_their_first_order():
    boxes = np.float32([[0, 0, 1, 1], [0, 0, 1, 1], [2, 2, 3, 3]])
    settings = 3, 0.5, -np.inf, 0.5
    chosen, scores, _ = raw_ops.NonMaxSuppressionV5(boxes, np.float32([1, -2, -1]), *settings)
    assert chosen.numpy().tolist() == [0, 2, 1]
    np.testing.assert_allclose(scores, [1, -1, -2 / np.e], rtol=1e-6)
