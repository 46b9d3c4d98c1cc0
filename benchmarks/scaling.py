"""What ten times the work costs."""

import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.calls import build_chain
from benchmarks.generator import generate
from benchmarks.measure import Row, apart, best_time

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


def _cost(work: Callable[[int], None], size: int) -> tuple[float, int]:
    seconds = best_time(lambda: work(size), 2).seconds
    tracemalloc.start()
    work(size)
    return seconds, tracemalloc.get_traced_memory()[1]


def _generation_cost(scratch: Path, size: int) -> tuple[float, int]:
    ops = scratch / "many.pbtxt"
    ops.write_text("".join(_OP.format(number=number) for number in range(size)), "utf-8")
    return min(generate(ops, scratch / "many_ops", cold=True) for _ in range(2))


def scaling(scratch: Path) -> Iterator[Row]:
    costs: dict[str, Callable[[int], tuple[float, int]]] = {
        "Generate 5,000 ops": lambda scale: _generation_cost(scratch, 500 * scale),
        "Build and run 100,000 nodes": lambda scale: apart(_cost, _run_chain, 10_000 * scale),
        "Run 100,000 loop iterations": lambda scale: apart(_cost, _run_loop, 10_000 * scale),
    }
    for work, cost in costs.items():
        large, small = cost(10), cost(1)
        yield Row(f"{work}: time", "a tenth of them", large[0], small[0], 11)
        yield Row(f"{work}: memory", "a tenth of them", large[1], small[1], 11, "B")
