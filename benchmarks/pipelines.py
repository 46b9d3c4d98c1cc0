"""Builds small SavedModels that spend their time on examples, text and boxes, not arithmetic."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Model = tuple[Callable[[Any], Any], np.ndarray[Any, Any]]
"""A function of TensorFlow's ops, and an input for it."""

_BATCH = 256


def _weights(random: np.random.Generator, *shape: int) -> np.ndarray[Any, Any]:
    return random.normal(0, np.prod(shape[:-1]) ** -0.5, shape).astype(np.float32)


def _classifier(tf: Any, random: np.random.Generator, width: int) -> Callable[[Any], Any]:
    hidden, last = _weights(random, width, 128), _weights(random, 128, 4)
    return lambda x: tf.nn.softmax(tf.nn.relu(x @ hidden) @ last)


def _example(tf: Any, values: dict[str, list[Any]]) -> bytes:
    example = tf.train.Example()
    for key, items in values.items():
        field = {float: "float_list", int: "int64_list", bytes: "bytes_list"}[type(items[0])]
        getattr(example.features.feature[key], field).value.extend(items)
    return bytes(example.SerializeToString())


def _tabular(tf: Any, random: np.random.Generator) -> Model:
    """Classifies examples of ten numbers, five ids, five names and a list of tags."""
    numbers, ids, names = (
        [f"{kind}_{i}" for i in range(count)]
        for kind, count in (("number", 10), ("id", 5), ("name", 5))
    )
    features = {"tags": tf.io.VarLenFeature(tf.int64)}
    for keys, dtype in (numbers, tf.float32), (ids, tf.int64), (names, tf.string):
        features |= dict.fromkeys(keys, tf.io.FixedLenFeature([], dtype))
    table, classify = _weights(random, 1000, 8), _classifier(tf, random, 98)

    def predict(examples: Any) -> Any:
        parsed = tf.io.parse_example(examples, features)
        rows = [parsed[key] for key in ids]
        rows += [tf.strings.to_hash_bucket_fast(parsed[key], 1000) for key in names]
        tags = tf.nn.embedding_lookup_sparse(table, parsed["tags"], None, combiner="mean")
        dense = tf.stack([parsed[key] for key in numbers], 1)
        return classify(tf.concat([dense, tags, *(tf.gather(table, row) for row in rows)], 1))

    def values() -> dict[str, list[Any]]:
        return {
            "tags": random.integers(0, 1000, random.integers(1, 9)).tolist(),
            **{key: [float(random.normal())] for key in numbers},
            **{key: [int(random.integers(1000))] for key in ids},
            **{key: [b"name %d" % random.integers(5000)] for key in names},
        }

    return predict, np.array([_example(tf, values()) for _ in range(_BATCH)], object)


def _ngrams(tf: Any, random: np.random.Generator) -> Model:
    """Classifies sentences by hashed n-grams, as an Estimator with an embedding column does."""
    table, classify = _weights(random, 50_000, 32) * 200, _classifier(tf, random, 32)

    def predict(sentences: Any) -> Any:
        clean = tf.strings.regex_replace(tf.strings.lower(sentences), "[[:punct:]]", "")
        grams = tf.strings.ngrams(tf.strings.split(clean), [1, 2]).to_sparse()
        ids = grams.with_values(tf.strings.to_hash_bucket_fast(grams.values, len(table)))
        return classify(tf.nn.safe_embedding_lookup_sparse(tf.constant(table), ids))

    def sentence() -> bytes:
        words = (random.zipf(1.3, random.integers(5, 40)) % 20_000).tolist()
        return b" ".join(b"Word%d%b" % (word, b"," * (word % 10 == 3)) for word in words) + b"."

    return predict, np.array([sentence() for _ in range(_BATCH)], object)


def _detector(tf: Any, random: np.random.Generator) -> Model:
    """Detects 90 classes, with six anchors in each of 40 x 40 cells."""
    widths = [3, 16, 32, 64]
    filters = [_weights(random, 3, 3, *widths[i : i + 2]) * 2 for i in range(3)]
    to_boxes, to_scores = _weights(random, 1, 1, 64, 6 * 4), _weights(random, 1, 1, 64, 6 * 90)
    centers = np.indices((40, 40, 6))[:2].reshape(2, -1).T.astype(np.float32) / 40

    def predict(images: Any) -> Any:
        x = tf.image.resize(images, [320, 320]) / 127.5 - 1
        for weights in filters:
            x = tf.nn.relu6(tf.nn.conv2d(x, weights, 2, "SAME"))
        offsets = tf.reshape(tf.nn.conv2d(x, to_boxes, 1, "SAME"), [1, 9600, 4])
        middles, halves = centers + offsets[..., :2] / 100, tf.exp(offsets[..., 2:] / 5) / 10
        boxes = tf.concat([middles - halves, middles + halves], -1)[:, :, None]
        scores = tf.sigmoid(tf.reshape(tf.nn.conv2d(x, to_scores, 1, "SAME"), [1, 9600, 90]) - 4)
        return tf.image.combined_non_max_suppression(boxes, scores, 100, 100, 0.5, 0.05)[1]

    return predict, random.integers(0, 256, (1, 480, 640, 3), np.uint8)


class Pipeline(NamedTuple):
    title: str
    build: Callable[[Any, np.random.Generator], Model]
    target: float


PIPELINES = {
    "tabular": Pipeline("256 `tf.Example`s", _tabular, 5),
    "ngrams": Pipeline("256 sentences as n-grams", _ngrams, 2),
    "detector": Pipeline("Detector", _detector, 2),
}


def export(pipeline: Pipeline, folder: Path) -> None:
    """Writes a SavedModel, and beside it an input `x` in inputs.npz."""
    import tensorflow as tf

    predict, x = pipeline.build(tf, np.random.default_rng(0))
    spec = tf.TensorSpec(x.shape, tf.as_dtype(x.dtype), "x")
    signature = tf.function(predict, autograph=False).get_concrete_function(spec)
    tf.saved_model.save(tf.Module(), folder, signature)
    np.savez(folder / "inputs.npz", x=x)
