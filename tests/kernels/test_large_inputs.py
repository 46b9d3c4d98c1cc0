"""The ways that kernels take only for inputs larger than the recorded samples."""

import functools
import tracemalloc

import numpy as np
import pytest
from scipy import special

from opwright_kernels.support.blocks import BLOCK
from opwright_ops import raw_ops

MANY = 2 * BLOCK + 77
EDGES = [0.0, -0.0, np.inf, -np.inf, np.nan]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def assert_same(found, expected):
    np.testing.assert_array_equal(np.asarray(found), expected, strict=True)


def in_pieces(function, *inputs, size=1000):
    starts = range(0, len(inputs[0]), size)
    return np.concatenate([function(*(x[i : i + size] for x in inputs)) for i in starts])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("op", ["Elu", "Selu", "Softplus", "LeakyRelu", "Erf", "Erfc", "Digamma"])
def test_elementwise_results_do_not_depend_on_the_size(op, dtype, random):
    x = np.append(random.normal(0, 3, MANY), EDGES).astype(dtype).reshape(2, -1).T
    function = raw_ops.lookup(op)
    assert_same(function(x), in_pieces(function, x))
    if op in ("Elu", "Selu", "LeakyRelu"):
        backward = raw_ops.lookup(f"{op}Grad")
        assert_same(backward(x[::-1], x), in_pieces(backward, x[::-1], x))


def test_digamma_is_right_to_the_last_place_of_a_float32(random):
    x = (random.choice([-1, 1], 4000) * 10 ** random.uniform(-30, 4, 4000)).astype(np.float32)
    x = np.append(x[x % 1 != 0], np.float32([1.4616, -0.504, 1e30, np.inf, 0]))
    np.testing.assert_allclose(raw_ops.Digamma(x), special.psi(x.astype(np.float64)), 2e-7)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float16, np.float32, np.int64, np.complex128])
def test_selecting_keeps_every_bit(dtype, random):
    condition = random.random((3000, 1)) < 0.5
    x, y = np.frombuffer(random.bytes(3000 * 64), dtype)[: 3000 * 2].reshape(2, -1)
    for pair in (x[:, None], y[:4]), (x[0], y[::-1, None]):
        pair = [part.view(np.uint8) > 127 for part in pair] if dtype is bool else pair
        found, expected = raw_ops.SelectV2(condition, *pair).numpy(), np.where(condition, *pair)
        assert (found.shape, found.tobytes()) == (expected.shape, expected.tobytes())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_float16_casts_give_numpys_bits():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    singles = halves.astype(np.float32)
    assert raw_ops.Cast(halves, np.float32).numpy().tobytes() == singles.tobytes()
    finite = np.sort(singles[np.isfinite(singles)])
    ties = (finite[1:] + finite[:-1]) / 2
    for x in finite, ties, *(np.nextafter(ties, end) for end in (-np.inf, np.inf)), singles * 1.5:
        assert raw_ops.Cast(x, np.float16).numpy().tobytes() == x.astype(np.float16).tobytes()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_segment_sums_add_in_order(dtype, random):
    table = random.normal(size=(300, 8, 8)).astype(dtype)
    table[0], picks, ids = np.inf, random.integers(0, 300, 5000), random.integers(1, 200, 5000)

    def expected(ids):
        totals = np.zeros((200, 8, 8), np.promote_types(dtype, np.float32))
        np.add.at(totals, ids, table[picks].astype(totals.dtype))
        return totals.astype(dtype)

    assert_same(raw_ops.UnsortedSegmentSum(table[picks], ids, 200), expected(ids))
    assert_same(raw_ops.SparseSegmentSumGrad(table, ids, picks, 200), expected(ids))
    ids.sort()
    assert_same(raw_ops.SparseSegmentSumWithNumSegments(table, picks, ids, 200), expected(ids))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("suffix", ["", "Grad", "GradV2"])
def test_sparse_segment_ops_do_not_hold_all_picked_rows(suffix, dtype):
    table, positions = np.ones((100, 256), dtype), np.arange(20_000)
    arguments = table, positions % 100, positions // 200, *[100][: len(suffix)]
    mean = raw_ops.lookup(f"SparseSegmentMean{suffix}")
    mean(*arguments)  # Imports take memory too.
    tracemalloc.start()
    mean(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table[0].nbytes * len(positions) / 4


@pytest.mark.parametrize("count", [2, 3, 50, 3000])
def test_a_shuffle_swaps_as_fisher_and_yates_do(count):
    expected, seed = list(range(count)), [count, 1]
    words = raw_ops.StatelessRandomUniformFullInt([count], seed, dtype=np.uint32).numpy().tolist()
    for i, word in enumerate(words):
        j = i + word % (count - i)
        expected[i], expected[j] = expected[j], expected[i]
    key, counter = raw_ops.StatelessRandomGetKeyCounter(seed)
    assert raw_ops.StatelessShuffle(np.arange(count), key, counter, 1).numpy().tolist() == expected


def test_bucketize_by_comparisons_equals_a_search(random):
    x = np.append(random.integers(-3, 4, 5000), EDGES).astype(np.float32)
    for edges in [], [-1, 0, 0, 2.5]:
        assert_same(raw_ops.Bucketize(x, edges), np.searchsorted(edges, x, "right").astype("i4"))


@pytest.mark.parametrize("low", [0, 900, -5])
def test_unique_integers_keep_the_order_of_their_first_places(low, random):
    x = random.integers(low, low + 200, 500)
    values, places, counts = map(np.asarray, raw_ops.UniqueWithCounts(x))
    assert values.tolist() == list(dict.fromkeys(x.tolist()))
    assert_same(values[places], x)
    assert counts.tolist() == [np.count_nonzero(x == value) for value in values]


IMAGE_OPS = {
    "bilinear": lambda x: raw_ops.ResizeBilinear(x, [30, 70]),
    "bicubic": lambda x: raw_ops.ResizeBicubic(x, [70, 30]),
    "hue": lambda x: raw_ops.AdjustHue(x, -0.3),
    "saturation": lambda x: raw_ops.AdjustSaturation(x, 1.5),
    "hsv": raw_ops.RGBToHSV,
    "rgb": raw_ops.HSVToRGB,
    "lrn": raw_ops.LRN,
}


@pytest.mark.parametrize("function", IMAGE_OPS.values(), ids=IMAGE_OPS)
def test_a_batch_of_images_equals_its_images_alone(function, random):
    images = random.integers(0, 5, (25, 40, 40, 3)).astype(np.float32) / 4
    assert_same(function(images), in_pieces(function, images, size=1))


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_many_crops_equal_each_crop_alone(method, random):
    images = random.random((2, 9, 9, 64), np.float32)

    def crops(boxes, owners):
        return raw_ops.CropAndResize(images, boxes, owners, [7, 7], method=method)

    boxes = random.uniform(-0.1, 1.1, (30, 4)).astype(np.float32)
    owners = random.integers(0, 2, 30, np.int32)
    assert_same(crops(boxes, owners), in_pieces(crops, boxes, owners, size=1))


@pytest.mark.parametrize("dtype", [np.int32, np.float16, np.float32])
@pytest.mark.parametrize("op", ["Sum", "Mean", "Prod", "Max", "Min", "EuclideanNorm"])
def test_many_short_rows_reduce_as_few_do(op, dtype, random):
    x = random.integers(-9, 9, (6000, 3, 3)).astype(dtype)
    for keep in False, True:
        reduce = functools.partial(raw_ops.lookup(op), axis=-1, keep_dims=keep)
        assert_same(reduce(x), in_pieces(reduce, x, size=100))


@pytest.mark.parametrize("dtype", [np.int32, np.float16, np.float32])
@pytest.mark.parametrize("op", ["SegmentMax", "SegmentMin"])
def test_extremes_of_wide_rows_equal_those_of_their_columns(op, dtype, random):
    data, ids = random.normal(0, 99, (1000, 40)).astype(dtype), np.sort(random.zipf(1.2, 1000) % 99)
    data[::77, 3] = 0 if dtype is np.int32 else np.nan
    reduce = functools.partial(raw_ops.lookup(op), segment_ids=ids)
    assert_same(reduce(data), np.stack([reduce(column) for column in data.T], 1))


@pytest.mark.parametrize("axes", [(1, 2), (1, 2, 4), (4, 2, 1), (0, 1, 2, 4), (0, 2, 3)])
def test_sums_over_many_rows_and_a_later_axis(axes, random):
    x = random.integers(-9, 9, (2, 35, 33, 3, 2)).astype(np.float32)
    for keep in False, True:
        assert_same(raw_ops.Sum(x, axes, keep_dims=keep), x.sum(axes, keepdims=keep))
