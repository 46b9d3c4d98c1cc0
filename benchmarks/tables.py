"""Steps that change a few rows of a large variable."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.calls import libraries
from benchmarks.measure import Row, Timed, best_time, side_by_side

_SHAPE = 1_000_000, 64


def _steps(side: str) -> dict[str, Timed]:
    library, raw = libraries(side)
    random, is_ours = np.random.default_rng(0), side == "opwright"
    ids = library.constant(random.choice(_SHAPE[0], 256, replace=False))
    rows = library.constant(random.normal(size=(256, _SHAPE[1])).astype(np.float32))
    table, accum = (library.Variable(np.ones(_SHAPE, np.float32)) for _ in range(2))
    rate = library.constant(0.01)

    def look_up() -> Any:
        return raw.GatherV2(table, ids, 0) if is_ours else library.gather(table, ids)

    def add() -> None:
        raw.ResourceScatterAdd(resource=table.handle, indices=ids, updates=rows)

    def adagrad() -> None:
        slots = {"var": table.handle, "accum": accum.handle}
        raw.ResourceSparseApplyAdagradV2(**slots, lr=rate, epsilon=rate, grad=rows, indices=ids)

    def descend() -> None:
        with library.GradientTape() as tape:
            loss = raw.Square(x=raw.Sub(x=look_up(), y=rows))
        gradient = tape.gradient(loss, table)
        if is_ours:
            table.assign_sub(gradient * rate)
        else:
            table.scatter_sub(library.IndexedSlices(gradient.values * rate, gradient.indices))

    def timed(step: Callable[[], None]) -> Timed:
        # The sides repeat a step unequally often, so the result is that of one from a known state.
        for variable in (table, accum):
            raw.ResourceScatterUpdate(resource=variable.handle, indices=ids, updates=1.0)
        step()
        result = np.array(look_up())
        return Timed(best_time(step, 0.3).seconds, result)

    steps = {"Add to": add, "Adagrad on": adagrad, "Tape step on": descend}
    return {name: timed(step) for name, step in steps.items()}


def sparse_steps() -> Iterator[Row]:
    for name, times in side_by_side(_steps, "tensorflow").items():
        work = f"{name} 256 of 1,000,000 rows"
        yield Row(work, "TensorFlow", *times, 3, is_detail="Adagrad" not in name)
