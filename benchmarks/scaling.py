"""Measures what ten times the work costs.

The work on a graph is linear, but Python's garbage collector takes longer for each node of a large
one, which also fits the caches less well.
"""

import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.calls import build_chain
from benchmarks.generator import generate
from benchmarks.measure import Row, apart, in_turns

_OP = """op {{
  name: "Op{number}" summary: "Does thing {number}."
  input_arg {{ name: "x" type_attr: "T" }} output_arg {{ name: "y" type_attr: "T" }}
  attr {{ name: "T" type: "type" }} attr {{ name: "k" type: "int" default_value {{ i: {number} }} }}
}}
"""


def _run_chain(nodes: int) -> None:
    import opwright as ow

    graph, x, y = build_chain("opwright", nodes)
    assert ow.Session(graph).run(y, {x: np.zeros((1, 4), np.float32)}).tolist() == [[0, 0, 0, 0]]


def _run_loop(iterations: int) -> None:
    import opwright as ow

    with ow.Graph().as_default() as graph:
        _, total = ow.while_loop(lambda i, _: i < iterations, lambda i, x: (i + 1, x + 2), (0, 0))
    assert ow.Session(graph).run(total) == 2 * iterations


def _peak_bytes(work: Callable[[int], None], size: int) -> int:
    work(10)  # What is imported on first use does not count.
    tracemalloc.start()
    work(size)
    return tracemalloc.get_traced_memory()[1]


def _times(work: Callable[[int], None]) -> tuple[float, float]:
    # Ten small runs stand against a large one, since a short run escapes noise more often.
    large, ten = in_turns([lambda: work(100_000), lambda: [work(10_000) for _ in range(10)]], 10)
    return large, ten / 10


def _costs(work: Callable[[int], None]) -> list[tuple[float, int]]:
    peaks = [apart(_peak_bytes, work, size) for size in (100_000, 10_000)]
    return list(zip(apart(_times, work), peaks, strict=True))


def _generation_cost(scratch: Path, size: int) -> tuple[float, int]:
    ops = scratch / "many.pbtxt"
    ops.write_text("".join(_OP.format(number=number) for number in range(size)), "utf-8")
    return min(generate(ops, scratch / "many_ops", cold=True) for _ in range(2))


def scaling(scratch: Path) -> Iterator[Row]:
    costs = {
        "Generate 5,000 ops": [_generation_cost(scratch, size) for size in (5_000, 500)],
        "Build and run 100,000 nodes": _costs(_run_chain),
        "Run 100,000 loop iterations": _costs(_run_loop),
    }
    for work, (large, small) in costs.items():
        yield Row(f"{work}: time", "a tenth of them", large[0], small[0], 11, is_detail=True)
        yield Row(f"{work}: memory", "a tenth of them", large[1], small[1], 11, "B", is_detail=True)
