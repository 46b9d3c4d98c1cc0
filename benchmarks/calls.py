"""Eager calls, graph building and tapes."""

import importlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.measure import Row, Timed, best_time, in_turns, side_by_side


def libraries(side: str) -> tuple[Any, Any]:
    """Returns the library and its raw ops."""
    library = importlib.import_module(side)
    return library, importlib.import_module("opwright_ops" if side == "opwright" else side).raw_ops


def _as_array(timed: Timed) -> Timed:
    return Timed(timed.seconds, np.array(timed.result))


def _small_ops(side: str) -> dict[str, Timed]:
    library, raw = libraries(side)
    x, axis = library.constant([1.0, 2.0, 3.0, 4.0]), library.constant(0)
    matrix = library.constant([[1.0, 2.0], [3.0, 4.0]])
    calls = {
        "AddV2": lambda: raw.AddV2(x=x, y=x),
        "MatMul": lambda: raw.MatMul(a=matrix, b=matrix),
        "Sum": lambda: raw.Sum(input=x, axis=axis),
    }
    return {name: _as_array(best_time(call, 0.5)) for name, call in calls.items()}


def small_ops() -> Iterator[Row]:
    for op, times in side_by_side(_small_ops, "tensorflow").items():
        yield Row(
            f"Eager `{op}`, 4 elements", "`tf.raw_ops`", *times, 0.25, is_detail=op != "AddV2"
        )


def _everyday_calls(side: str) -> dict[str, Timed]:
    library, raw = libraries(side)
    array = np.arange(4, dtype=np.float32)
    x, variable = library.constant(array), library.Variable(array)
    calls = {
        "`Sub` of a number": lambda: raw.Sub(x=x, y=0.5),
        "`Sub` of a variable": lambda: raw.Sub(x=x, y=variable),
        "`AddV2` of arrays": lambda: raw.AddV2(x=array, y=array),
        "`Sum` with `axis=0`": lambda: raw.Sum(input=x, axis=0),
        "`ConcatV2` of a list": lambda: raw.ConcatV2(values=[x, x], axis=0),
        "`Split` into a list": lambda: raw.Split(axis=0, value=x, num_split=2),
    }
    return {name: _as_array(best_time(call, 0.3)) for name, call in calls.items()}


def everyday_calls() -> Iterator[Row]:
    for call, times in side_by_side(_everyday_calls, "tensorflow").items():
        is_detail = "ConcatV2" not in call
        yield Row(f"Eager {call}, 4 elements", "`tf.raw_ops`", *times, 0.35, is_detail=is_detail)


def _public_functions(side: str) -> dict[str, Timed]:
    library, _ = libraries(side)
    ops = importlib.import_module("opwright_ops" if side == "opwright" else side)
    x = library.constant([1.0, 2.0, 3.0, 4.0])
    return {"reduce_sum(x, 0)": _as_array(best_time(lambda: ops.reduce_sum(x, 0), 0.3))}


def public_functions() -> Iterator[Row]:
    for call, times in side_by_side(_public_functions, "tensorflow").items():
        yield Row(f"Eager `{call}`, 4 elements", "TensorFlow", *times, 0.35)


def large_ops() -> Iterator[Row]:
    """Times the call around NumPy, which a large array pushes out of the processor's cache."""
    # In one process and on the same memory, as where an array lies matters more than the call.
    library, raw = libraries("opwright")
    tensor = library.constant(np.random.default_rng(0).normal(size=(1024, 1024)), np.float32)
    x = tensor.numpy()
    calls = {
        "Mul": (lambda: raw.Mul(x=tensor, y=tensor), lambda: x * x),
        "Sum": (lambda: raw.Sum(input=tensor, axis=1), lambda: x.sum(1)),
        "MatMul": (lambda: raw.MatMul(a=tensor, b=tensor), lambda: x @ x),
    }
    for op, pair in calls.items():
        np.testing.assert_array_equal(pair[0](), pair[1]())
        ours, theirs = in_turns(pair, 3)
        yield Row(f"Eager `{op}`, 1024 x 1024", "NumPy", ours, theirs, 1.05, is_detail=op != "Mul")


def build_chain(side: str, nodes: int) -> tuple[Any, Any, Any]:
    """Returns a graph of that many nodes, its input and its output."""
    library, raw = libraries(side)
    with library.Graph().as_default() as graph:
        x = y = raw.Placeholder(dtype=np.float32, shape=[None, 4])
        for _ in range(nodes // 2):
            y = raw.Tanh(x=raw.AddV2(x=y, y=x))
    return graph, x, y


def _building(side: str) -> dict[str, Timed]:
    seconds, (graph, x, y) = best_time(lambda: build_chain(side, 10_000))
    library, _ = libraries(side)
    session = (
        library.Session(graph) if side == "opwright" else library.compat.v1.Session(graph=graph)
    )
    return {"graph": Timed(seconds, session.run(y, {x: np.eye(4, dtype=np.float32)}))}


def building() -> Iterator[Row]:
    times = side_by_side(_building, "tensorflow")["graph"]
    yield Row("Build a graph of 10,000 nodes", "TensorFlow", *times, 0.1)


def _training_step(side: str) -> dict[str, Timed]:
    library, raw = libraries(side)
    random = np.random.default_rng(0)

    def tensor(*shape: int) -> Any:
        return random.normal(0, 0.2, shape).astype(np.float32)

    x, target = library.constant(tensor(32, 16)), library.constant(tensor(32, 4))
    sizes = [(16, 32), (32, 32), (32, 4)]
    layers = [(library.Variable(tensor(m, n)), library.Variable(tensor(n))) for m, n in sizes]

    def step() -> Any:
        with library.GradientTape() as tape:
            y = x
            for weights, bias in layers:
                y = raw.Tanh(x=raw.BiasAdd(value=raw.MatMul(a=y, b=weights), bias=bias))
            loss = raw.Mean(input=raw.Square(x=raw.Sub(x=y, y=target)), axis=[0, 1])
        return tape.gradient(loss, layers)[0][0]

    return {"step": _as_array(best_time(step))}


def tape() -> Iterator[Row]:
    times = side_by_side(_training_step, "tensorflow")["step"]
    yield Row("Gradients of a 3-layer MLP", "TensorFlow", *times, 0.3)
