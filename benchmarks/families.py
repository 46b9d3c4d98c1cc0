"""Times single ops at the sizes of real work, family by family, with one thread on each side.

They are mostly from the families in which NumPy is weakest, and these are their floors:

- Strings are Python objects. Reading one, or only its length, takes some 35 ns, and making one 50
  to 100 ns, where TensorFlow needs a few. So the cheapest ops on strings are furthest behind.
- protobuf parses all values of a feature at once, but collecting them takes two Python calls for
  each `tf.Example`.
- RE2's binding takes microseconds for each match. Only simple patterns go to Python's faster `re`.
- Hashing uses cityhash, or NumPy from Python 3.14 on. With NumPy, many strings take up to twice as
  long, and a single long one about 60 ms for each MB.
- NumPy converts each float16 in software, and converting whole arrays would save little.
- Resizing and cropping make one pass to gather each neighbor of the output's pixels, and further
  passes to weigh them.
- A seeded shuffle gives TensorFlow's order, in which each swap depends on the earlier ones. Working
  that out in bulk takes a sort and several gathers.
"""

import statistics
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.calls import libraries
from benchmarks.measure import Row, Timed, best_time, side_by_side, threads

Calls = dict[str, Callable[[], Any]]

_AT_THE_FLOOR = (
    "text/StringLength",
    "text/StringToHashBucketFast",
    "text/RegexReplace with a group",
    "elementwise/Mul in float16",
)


class _Inputs:
    """Seeded tensors of one side's library."""

    def __init__(self, side: str) -> None:
        self.library, self.raw = libraries(side)
        self.random = np.random.default_rng(0)

    def floats(self, *shape: int, dtype: Any = np.float32) -> Any:
        return self.library.constant(self.random.normal(size=shape).astype(dtype))

    def fractions(self, *shape: int) -> Any:
        return self.library.constant(self.random.random(shape, np.float32))

    def ids(self, stop: int, count: int, is_sorted: bool = False) -> Any:
        drawn = self.random.integers(0, stop, count)
        return self.library.constant(np.sort(drawn) if is_sorted else drawn)

    def texts(self, template: bytes, count: int) -> Any:
        rows = self.random.integers(0, 30_000, (count, template.count(b"%"))).tolist()
        return self.library.constant(np.array([template % tuple(row) for row in rows], object))

    def boxes(self, *shape: int) -> Any:
        corners = self.random.random((*shape, 2), np.float32) * 0.8
        return self.library.constant(np.concatenate([corners, corners + 0.2], -1))


def _text(make: _Inputs, raw: Any) -> Calls:
    words, lines = make.texts(b"term%d", 100_000), make.texts(b"The %d of %d, or a %d!", 10_000)
    splits = make.library.constant(np.arange(0, 100_001, 20))
    grams = {"ngram_widths": [1, 2], "left_pad": "<", "right_pad": ">", "pad_width": -1}
    return {
        "StringLength": lambda: raw.StringLength(input=words),
        "StringLower": lambda: raw.StringLower(input=lines),
        "Substr": lambda: raw.Substr(input=words, pos=2, len=5),
        "StringJoin": lambda: raw.StringJoin(inputs=[words, words], separator="/"),
        "StringSplitV2": lambda: raw.StringSplitV2(input=lines, sep="")[1],
        "RegexReplace": lambda: raw.RegexReplace(input=lines, pattern="[[:punct:]]", rewrite=""),
        "RegexReplace with a group": lambda: raw.RegexReplace(
            input=lines, pattern=r"(\d+),", rewrite=r"<\1>"
        ),
        "StringNGrams": lambda: raw.StringNGrams(
            data=words, data_splits=splits, separator=" ", preserve_short_sequences=False, **grams
        )[0],
        "StringToHashBucketFast": lambda: raw.StringToHashBucketFast(input=words, num_buckets=997),
        "StringToHashBucketStrong": lambda: raw.StringToHashBucketStrong(
            input=words, num_buckets=997, key=[3, 5]
        ),
    }


def _parsing(make: _Inputs, raw: Any) -> Calls:
    decimals, rows = make.texts(b"%d.%d", 100_000), make.texts(b"%d,city %d,0.%d,,%d", 10_000)
    integers, defaults = make.ids(10**9, 100_000), [[0], [""], [0.0], [1.0], [0]]
    return {
        "StringToNumber": lambda: raw.StringToNumber(string_tensor=decimals),
        "AsString": lambda: raw.AsString(input=integers),
        "DecodeCSV": lambda: raw.DecodeCSV(records=rows, record_defaults=defaults)[2],
    }


def _elementwise(make: _Inputs, raw: Any) -> Calls:
    x, y, half = make.floats(512, 2048), make.floats(512, 2048), make.floats(2**20, dtype="f2")
    mask, rectified = x > 0, raw.Relu(features=x)
    return {
        "Elu": lambda: raw.Elu(features=x),
        "Softplus": lambda: raw.Softplus(features=x),
        "LeakyReluGrad": lambda: raw.LeakyReluGrad(gradients=y, features=x),
        "Sigmoid": lambda: raw.Sigmoid(x=x),
        "Erf": lambda: raw.Erf(x=x),
        "Digamma": lambda: raw.Digamma(x=x),
        "SelectV2": lambda: raw.SelectV2(condition=mask, t=x, e=y),
        "Bucketize": lambda: raw.Bucketize(input=x, boundaries=[-2, -1, -0.5, 0, 0.5, 1, 2]),
        "Cast to float16": lambda: raw.Cast(x=rectified, DstT=np.float16),
        "Mul in float16": lambda: raw.Mul(x=half, y=half),
    }


def _layers(make: _Inputs, raw: Any) -> Calls:
    maps, filters, depth = make.floats(4, 64, 64, 48), make.floats(3, 3, 48, 48), make.floats(48)
    tokens, weights = make.floats(1024, 768), make.floats(768, 768)
    heads, labels = make.floats(24, 256, 64), make.ids(768, 1024)
    still, pool = {"strides": [1] * 4, "padding": "SAME"}, [1, 2, 2, 1]
    return {
        "Conv2D": lambda: raw.Conv2D(input=maps, filter=filters, **still),
        "DepthwiseConv2dNative": lambda: raw.DepthwiseConv2dNative(
            input=maps, filter=filters[..., :1], **still
        ),
        "MaxPool": lambda: raw.MaxPool(input=maps, ksize=pool, strides=pool, padding="VALID"),
        "BiasAdd": lambda: raw.BiasAdd(value=maps, bias=depth),
        "Mean": lambda: raw.Mean(input=maps, axis=[1, 2]),
        "MatMul": lambda: raw.MatMul(a=tokens, b=weights),
        "BatchMatMulV2": lambda: raw.BatchMatMulV2(x=heads, y=heads, adj_y=True),
        "Softmax": lambda: raw.Softmax(logits=tokens),
        "SparseSoftmaxCrossEntropyWithLogits": lambda: raw.SparseSoftmaxCrossEntropyWithLogits(
            features=tokens, labels=labels
        )[0],
        "TopKV2": lambda: raw.TopKV2(input=tokens, k=5)[0],
    }


def _indexing(make: _Inputs, raw: Any) -> Calls:
    table, picks, many = make.floats(30_000, 96), make.ids(30_000, 30_000), make.ids(9999, 300_000)
    bags, mask, words = make.ids(2048, 30_000, True), table > 1, make.texts(b"term%d", 100_000)
    key, counter = raw.StatelessRandomGetKeyCounter(seed=[7, 8])
    return {
        "GatherV2": lambda: raw.GatherV2(params=table, indices=picks, axis=0),
        "ConcatV2": lambda: raw.ConcatV2(values=[table, table], axis=1),
        "SegmentSum": lambda: raw.SegmentSum(data=table, segment_ids=bags),
        "SegmentMax": lambda: raw.SegmentMax(data=table, segment_ids=bags),
        "SparseSegmentSum": lambda: raw.SparseSegmentSum(
            data=table, indices=picks, segment_ids=bags
        ),
        "Where": lambda: raw.Where(condition=mask),
        "Unique": lambda: raw.Unique(x=many)[1],
        "Unique of strings": lambda: raw.Unique(x=words)[1],
        "StatelessShuffle": lambda: raw.StatelessShuffle(
            value=many, key=key, counter=counter, alg=1
        ),
    }


def _vision(make: _Inputs, raw: Any) -> Calls:
    photos, maps = make.fractions(2, 360, 480, 3), make.floats(1, 50, 50, 128)
    boxes, scores, owners = make.boxes(8000), make.fractions(8000), np.zeros(500, np.int32)
    anchors, classes = make.boxes(2, 3000, 1), make.fractions(2, 3000, 80)
    limits = {"iou_threshold": 0.6, "score_threshold": 0.1}
    return {
        "ResizeBilinear": lambda: raw.ResizeBilinear(images=photos, size=[256, 256]),
        "ResizeBicubic": lambda: raw.ResizeBicubic(images=photos, size=[256, 256]),
        "CropAndResize": lambda: raw.CropAndResize(
            image=maps, boxes=boxes[:500], box_ind=owners, crop_size=[7, 7]
        ),
        "AdjustSaturation": lambda: raw.AdjustSaturation(images=photos, scale=1.3),
        "Min over channels": lambda: raw.Min(input=photos, axis=-1),
        "NonMaxSuppressionV3": lambda: raw.NonMaxSuppressionV3(
            boxes=boxes, scores=scores, max_output_size=200, **limits
        ),
        "Soft NonMaxSuppressionV5": lambda: raw.NonMaxSuppressionV5(
            boxes=boxes, scores=scores, max_output_size=50, soft_nms_sigma=0.3, **limits
        )[1],
        "CombinedNonMaxSuppression": lambda: raw.CombinedNonMaxSuppression(
            boxes=anchors,
            scores=classes,
            max_output_size_per_class=50,
            max_total_size=200,
            **limits,
        )[1],
    }


_FAMILIES = {
    "text": _text,
    "parsing": _parsing,
    "elementwise": _elementwise,
    "layer": _layers,
    "indexing": _indexing,
    "vision": _vision,
}


def _comparable(result: Any) -> np.ndarray[Any, Any]:
    flat = np.asarray(result).ravel()
    if flat.dtype.hasobject:
        return np.array([zlib.crc32(text) % 1000 for text in flat.tolist()])
    return flat[:: flat.size // 100_000 + 1].astype(np.float64)


def _timed(side: str) -> dict[str, Timed]:
    make, found = _Inputs(side), {}
    for family, calls in _FAMILIES.items():
        for name, call in calls(make, make.raw).items():
            seconds, result = best_time(call, 0.1)
            found[f"{family}/{name}"] = Timed(seconds, _comparable(result))
    return found


def _mean_row(work: str, times: list[tuple[float, float]], target: float | None) -> Row:
    ours, theirs = map(statistics.geometric_mean, zip(*times, strict=True))
    work = f"{len(times)} {work}, geometric mean"
    return Row(work, "`tf.raw_ops`", ours, theirs, target, is_detail=target is None)


def large_inputs() -> Iterator[Row]:
    """Yields the mean of all ops and of each family, and then the ops that stay far behind."""
    with threads(1):
        times = side_by_side(_timed, "tensorflow")
    yield _mean_row("large ops", list(times.values()), 1.8)
    for family in _FAMILIES:
        own = [pair for name, pair in times.items() if name.startswith(f"{family}/")]
        yield _mean_row(f"{family} ops among them", own, None)
    seventh = sorted(times.values(), key=lambda pair: pair[0] / pair[1])[-7]
    yield Row("The seventh slowest op among them", "`tf.raw_ops`", *seventh, 10, is_detail=True)
    for name in _AT_THE_FLOOR:
        work = f"Among them: {name.partition('/')[2]}"
        yield Row(work, "`tf.raw_ops`", *times[name], None, is_detail=True)
