"""Whole models: the first result of a process, and warm runs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import freeze
from benchmarks.measure import Row, Timed, apart, best_runs, best_time, side_by_side

_TITLES = ("Transformer", "LSTM", "MobileNetV2", "ResNet50")
_TARGETS = (1.5, 1.5, 2, 2)

# Each loads `path` and defines `run`, with no more imports than a user's script would have.
_LOADERS = {
    "opwright": """
import opwright as ow
session = ow.Session(ow.load_graph(path))
""",
    "tensorflow": """
import pathlib, tensorflow as tf
with tf.Graph().as_default() as graph:
    graph_def = tf.compat.v1.GraphDef.FromString(pathlib.Path(path).read_bytes())
    tf.import_graph_def(graph_def, name="")
session = tf.compat.v1.Session(graph=graph)
""",
}
_RUNNER = """
import numpy as np
x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
def run(): return session.run("Identity:0", {feed: x})
"""


def _input_of(path: Path) -> tuple[str, Any]:
    import opwright as ow

    (x,) = [
        node.outputs[0] for node in ow.load_graph(path).operations if node.type == "Placeholder"
    ]
    return x.name, x.shape


def _scripts(folder: Path, name: str) -> dict[str, str]:
    if not (path := folder / name / "graph.pb").exists():
        apart(freeze.freeze, name, path)
    head = f"path, (feed, shape) = {str(path)!r}, {apart(_input_of, path)!r}"
    return {side: head + loader + _RUNNER for side, loader in _LOADERS.items()}


def _warm(side: str, scripts: dict[str, str]) -> dict[str, Timed]:
    namespace: dict[str, Callable[[], np.ndarray[Any, Any]]] = {}
    exec(scripts[side], namespace)
    return {"run": best_time(namespace["run"], 3)}


def first_result(folder: Path) -> Iterator[Row]:
    ours, theirs = best_runs([f"{s}run()" for s in _scripts(folder, "mobilenet_v2").values()], 4)
    work = "Start, load MobileNetV2, first result"
    yield Row(f"{work}: time", "TensorFlow", ours.seconds, theirs.seconds, 0.12)
    yield Row(f"{work}: peak memory", "TensorFlow", ours.peak_bytes, theirs.peak_bytes, 0.25, "B")


def warm_runs(folder: Path) -> Iterator[Row]:
    for name, title, target in zip(freeze.NAMES, _TITLES, _TARGETS, strict=True):
        times = side_by_side(_warm, "tensorflow", _scripts(folder, name), tolerance=1e-3)["run"]
        yield Row(f"{title}, warm, batch 1", "TensorFlow session", *times, target)
