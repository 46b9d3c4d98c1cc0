"""Runs a graph for the verb `run`."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from pathlib import Path

import opwright as ow
from opwright._doors.models import PLACEHOLDERS, graph_inputs, graph_outputs
from opwright_codegen._models.arrays import read_inputs


def import_packages(names: Sequence[str]) -> None:
    for name in names:
        try:
            importlib.import_module(name)
        except ImportError as error:
            raise ow.NotFoundError(f'cannot import "{name}": {error}') from None


def run_graph(
    path: Path,
    arguments: Sequence[str],
    fetches: Sequence[str],
    initializers: Sequence[str],
    trusted: bool,
) -> dict[str, ow.Array]:
    graph = ow.load_graph(path, trusted=trusted)
    required = [node.name for node in graph.operations if node.type in PLACEHOLDERS]
    feeds = read_inputs(arguments, required or graph_inputs(graph))
    session = ow.Session(graph)
    if path.name.endswith(".meta"):
        prefix = str(path).removesuffix(".meta")
        if Path(f"{prefix}.index").exists():
            ow.restore_variables(prefix, session)
    for initializer in initializers:
        session.run([], feeds, targets=[initializer])
    wanted = {name: graph.tensor(name) for name in fetches or graph_outputs(graph)}
    if not wanted:
        raise ow.InvalidArgumentError("the graph has no evident output; name one with --fetch")
    results: dict[str, ow.Array] = session.run(wanted, feeds)
    return results
