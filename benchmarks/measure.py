"""Times work. Each side has its own process, so that no thread pool spins beside it.

The sides take turns, with bytecode cached, and a time is the best of the turns. Where they must
share a process, as beside NumPy itself, it is the median.
"""

import contextlib
import functools
import itertools
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

ROUNDS = 3
_THREAD_SETTINGS = (
    *("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
)


@dataclass(frozen=True)
class Row:
    """One measurement. `ours` and `theirs` are seconds, or bytes if `unit` says so."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None
    unit: str = "s"
    column: str = ""  # Its place in the docs' table of models.
    is_detail: bool = False  # Whether the docs leave it out.

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


class Timed(NamedTuple):
    seconds: float
    result: Any


Workload = Callable[..., dict[str, Timed]]
Clock = Callable[[], float]


def best_time(
    function: Callable[[], Any], seconds: float = 1.0, clock: Clock = time.perf_counter
) -> Timed:
    """Returns the least time for a call, among batches of calls that take about 20 ms."""
    result = function()
    start = time.perf_counter()
    calls = max(1, int(0.02 / _time(function)))
    times: list[float] = []
    while len(times) < 2 or time.perf_counter() - start < seconds:
        times.append(_time(function, calls, clock))
    return Timed(min(times), result)


def in_turns(functions: Sequence[Callable[[], Any]], seconds: float) -> list[float]:
    """Returns the median time of each function. They alternate, so that noise hits all alike."""
    turns: list[list[float]] = []
    start = time.perf_counter()
    while len(turns) < ROUNDS or time.perf_counter() - start < seconds:
        turns.append([_time(function) for function in functions])
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def _time(function: Callable[[], Any], calls: int = 1, clock: Clock = time.perf_counter) -> float:
    """Returns the mean time of a call. timeit would disable the collector, whose work counts."""
    start = clock()
    for _ in range(calls):
        function()
    return (clock() - start) / calls


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function in a fresh process."""
    with _new_process() as process:
        return process.submit(function, *arguments).result()


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@functools.cache
def _process_of(side: str, environment: frozenset[tuple[str, str]]) -> ProcessPoolExecutor:
    """Returns a side's process. It is kept, as starting TensorFlow takes longer than most work."""
    return _new_process()


@contextlib.contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Sets the number of threads of each side's process. With None, each library uses all cores."""
    with mock.patch.dict(os.environ, dict.fromkeys(_THREAD_SETTINGS, str(count))):
        for name in _THREAD_SETTINGS if count is None else ():
            del os.environ[name]
        yield


def side_by_sides(
    workload: Workload, sides: Sequence[str], *arguments: Any, tolerance: float = 1e-4
) -> dict[str, list[float]]:
    """Runs `workload(side, ...)` for the sides in turns, and holds the results to the last's."""
    processes = {side: _process_of(side, frozenset(os.environ.items())) for side in sides}
    rounds = [
        [each.submit(workload, side, *arguments).result() for side, each in processes.items()]
        for _ in range(ROUNDS)
    ]
    *ours, theirs = rounds[0]
    for side, name in itertools.product(ours, theirs):
        check_agreement(side[name].result, theirs[name].result, tolerance)
    by_side = list(zip(*rounds, strict=True))
    return {name: [min(each[name].seconds for each in side) for side in by_side] for name in theirs}


def side_by_side(
    workload: Workload, peer: str, *arguments: Any, tolerance: float = 1e-4
) -> dict[str, tuple[float, float]]:
    """Does the same for opwright and one peer."""
    times = side_by_sides(workload, ["opwright", peer], *arguments, tolerance=tolerance)
    return {name: (ours, theirs) for name, (ours, theirs) in times.items()}


def check_agreement(ours: Any, theirs: Any, tolerance: float) -> None:
    scale = np.abs(theirs).max()
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance * scale)


class Finished(NamedTuple):
    seconds: float
    peak_bytes: int


# A process inherits the peak memory of the one that starts it, so a small one must do that.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print("\\n", time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def run_python(*arguments: str | Path, cwd: Path | None = None) -> Finished:
    """Returns the wall time and the peak memory of a whole process."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace"))
    seconds, peak = done.stdout.split()[-2:]
    return Finished(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024))


def best_runs(scripts: Sequence[str], times: int, cwd: Path | None = None) -> list[Finished]:
    """Runs scripts in turns. The first turn only fills the caches of bytecode and files."""
    turns = [[run_python("-c", script, cwd=cwd) for script in scripts] for _ in range(times + 1)]
    return [min(runs) for runs in zip(*turns[1:], strict=True)]
