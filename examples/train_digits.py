"""Trains a small convolutional network on scikit-learn's digits, eagerly and as a graph.

Each trained network is saved and loaded again, and must then make the same predictions.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

import opwright as ow
import opwright_ops as ops

Tensor = ow.Output[np.float32]
Weights = dict[str, ow.Variable[np.float32]]

EPOCHS = 20
BATCH = 32
RATE = 0.2
SHAPES = {"filter": (3, 3, 1, 16), "filter_bias": (16,), "dense": (256, 10), "dense_bias": (10,)}


def make_weights(seed: int = 0) -> Weights:
    random = np.random.default_rng(seed)
    return {
        name: ow.Variable(random.normal(0, 0.1, shape), np.float32, name=name)
        for name, shape in SHAPES.items()
    }


def logits(weights: Weights, images: ow.Input[np.float32]) -> Tensor:
    x = ops.nn.conv2d(images, weights["filter"], strides=1, padding="SAME")
    x = ops.nn.relu(x + weights["filter_bias"])
    x = ops.nn.max_pool2d(x, ksize=2, strides=2, padding="VALID")
    return ops.reshape(x, [-1, 256]) @ weights["dense"] + weights["dense_bias"]


def loss(weights: Weights, images: ow.Input[np.float32], labels: ow.Input[np.int64]) -> Tensor:
    losses = ops.nn.sparse_softmax_cross_entropy_with_logits(labels, logits(weights, images))
    return ops.reduce_mean(losses)


def batches(images: ow.Array, labels: ow.Array) -> Iterator[tuple[ow.Array, ow.Array]]:
    random = np.random.default_rng(0)
    for _ in range(EPOCHS):
        for rows in np.array_split(random.permutation(len(images)), len(images) // BATCH):
            yield images[rows], labels[rows]


def eagerly(
    images: ow.Array, labels: ow.Array, held_out: ow.Array, folder: Path
) -> tuple[Any, Any]:
    """Returns the predictions of the trained network and of its reloaded copy."""
    weights = make_weights()
    for batch in batches(images, labels):
        with ow.GradientTape() as tape:
            error = loss(weights, *batch)
        for name, slope in tape.gradient(error, weights).items():
            weights[name].assign_sub(RATE * slope)
    ow.save_variables(folder / "eager", weights)

    reloaded = make_weights(seed=1)
    ow.restore_variables(folder / "eager", reloaded)
    return logits(weights, held_out).numpy(), logits(reloaded, held_out).numpy()


def as_graph(
    images: ow.Array, labels: ow.Array, held_out: ow.Array, folder: Path
) -> tuple[Any, Any]:
    """The same with a graph, which is saved along with its variables."""
    with ow.Graph().as_default() as graph:
        weights = make_weights()
        x = ow.placeholder(np.float32, [None, 8, 8, 1], name="images")
        y = ow.placeholder(np.int64, [None], name="labels")
        ops.identity(logits(weights, x), name="logits")
        slopes = ow.gradients(loss(weights, x, y), weights)
        step = [weights[name].assign_sub(RATE * slope) for name, slope in slopes.items()]
    session = ow.Session(graph)
    session.run([weight.initializer for weight in weights.values()])
    for batch_images, batch_labels in batches(images, labels):
        session.run(step, {x: batch_images, y: batch_labels})
    ow.save_graph(graph, folder / "graph.pb")
    ow.save_variables(folder / "graph", session)

    reloaded = ow.Session(ow.load_graph(folder / "graph.pb"))
    ow.restore_variables(folder / "graph", reloaded)
    feeds = {"images:0": held_out}
    return session.run("logits:0", feeds), reloaded.run("logits:0", feeds)


def main() -> None:
    digits = load_digits()
    order = np.random.default_rng(0).permutation(len(digits.images))
    images = (digits.images[order, :, :, None] / 16).astype(np.float32)
    labels = digits.target[order].astype(np.int64)
    for train in (eagerly, as_graph):
        with tempfile.TemporaryDirectory() as folder:
            trained, reloaded = train(images[400:], labels[400:], images[:400], Path(folder))
        accuracy = np.mean(trained.argmax(axis=1) == labels[:400])
        same = "the same" if np.array_equal(trained, reloaded) else "other"
        print(
            f"{train.__name__}: {accuracy:.1%} of 400 held-out digits; reloaded, {same} predictions"
        )


if __name__ == "__main__":
    main()
