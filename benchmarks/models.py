"""Times whole SavedModels: the first result of a process, and warm runs."""

import functools
import os
import statistics
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from time import perf_counter, process_time
from typing import Any, NamedTuple

from benchmarks import networks, pipelines
from benchmarks.measure import Row, Timed, apart, best_runs, best_time, side_by_sides, threads
from benchmarks.networks import NETWORKS
from benchmarks.pipelines import PIPELINES

_RECURRENT_TARGET, _OTHER_TARGET = 1.25, 2
_DEVICE_MEAN_TARGET, _DEVICE_WORST_TARGET = 1, 1.3

# Each side defines `run`, with no more imports than a user's script would have.
_INPUT = """
import numpy as np
x = np.load(folder + "/inputs.npz", allow_pickle=True)["x"]
"""
_OURS = """
import opwright as ow
serve = ow.load_saved_model(folder).signatures["serving_default"]
"""
_SCRIPTS = {
    "opwright": _OURS + 'def run(): return serve(x=x)["output_0"]',
    "onnxruntime": _OURS
    + """
def run():
    with ow.device("onnxruntime"): return serve(x=x)["output_0"]""",
    "tensorflow": """
import tensorflow as tf
model, x = tf.saved_model.load(folder), tf.constant(x)
def run(): return model.signatures["serving_default"](x=x)["output_0"].numpy()""",
}


class _Times(NamedTuple):
    numpy: float
    device: float
    tensorflow: float


def _export(folder: Path, names: Sequence[str]) -> None:
    for name in names:
        if name in NETWORKS:
            networks.export(NETWORKS[name], folder / name)
        else:
            pipelines.export(PIPELINES[name], folder / name)


def _export_missing(folder: Path, names: Sequence[str]) -> None:
    if missing := [name for name in names if not (folder / name / "inputs.npz").exists()]:
        apart(_export, folder, missing)


def _script(side: str, folder: Path) -> str:
    return f"folder = {os.fspath(folder)!r}{_INPUT}{_SCRIPTS[side]}\n"


def first_result(folder: Path) -> Iterator[Row]:
    _export_missing(folder, ["mobilenet_v2"])
    scripts = [_script(side, folder / "mobilenet_v2") for side in ("opwright", "tensorflow")]
    ours, theirs = best_runs([f"{script}run()" for script in scripts], 2)
    yield Row("Start, load and run MobileNetV2", "TensorFlow", ours.seconds, theirs.seconds, 0.12)
    yield Row("Its peak memory", "TensorFlow", ours.peak_bytes, theirs.peak_bytes, 0.25, "B")


@functools.lru_cache(1)
def _runner(side: str, folder: Path) -> Callable[[], Any]:
    namespace: dict[str, Callable[[], Any]] = {}
    exec(_script(side, folder), namespace)
    return namespace["run"]


def _warm(side: str, folder: Path, clock: Callable[[], float]) -> dict[str, Timed]:
    return {"run": best_time(_runner(side, folder), 0.4, clock)}


def _times(folder: Path, tolerance: float) -> tuple[_Times, _Times]:
    """Returns the CPU times on one thread, and the wall times on all cores."""

    def measure(count: int | None, clock: Callable[[], float]) -> _Times:
        with threads(count):
            return _Times(
                *side_by_sides(_warm, list(_SCRIPTS), folder, clock, tolerance=tolerance)["run"]
            )

    return measure(1, process_time), measure(None, perf_counter)


def _rows(
    work: str, times: Sequence[_Times], target: float | None, device_target: float | None
) -> Iterator[Row]:
    one, every = times
    row = functools.partial(Row, work, "TensorFlow")
    yield row(one.numpy, one.tensorflow, target, column="NumPy")
    yield row(one.device, one.tensorflow, device_target, column="Device")
    yield row(every.numpy, every.tensorflow, None, column="NumPy, all cores")
    yield row(every.device, every.tensorflow, None, column="Device, all cores")


def warm_runs(folder: Path) -> Iterator[Row]:
    _export_missing(folder, [*NETWORKS, *PIPELINES])
    measured = []
    for name, network in NETWORKS.items():
        measured.append(times := _times(folder / name, network.tolerance))
        target = _RECURRENT_TARGET if network.is_recurrent else _OTHER_TARGET
        work = network.title + f", batch {network.batch}" * (network.batch > 1)
        yield from _rows(work, times, target, _DEVICE_WORST_TARGET)
    means = [
        _Times(*map(statistics.geometric_mean, zip(*times, strict=True)))
        for times in zip(*measured, strict=True)
    ]
    yield from _rows("**Geometric mean**", means, None, _DEVICE_MEAN_TARGET)
    worst = max((one for one, _ in measured), key=lambda one: one.device / one.tensorflow)
    work = "The slowest network on the device"
    yield Row(
        work, "TensorFlow", worst.device, worst.tensorflow, _DEVICE_WORST_TARGET, is_detail=True
    )
    for name, pipeline in PIPELINES.items():
        yield from _rows(pipeline.title, _times(folder / name, 1e-3), pipeline.target, None)
