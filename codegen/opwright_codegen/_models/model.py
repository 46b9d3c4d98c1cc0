"""A graph or a SavedModel, seen as entry points and the nodes that each of them runs."""

from __future__ import annotations

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import opwright as ow
from opwright._formats.graph_def import is_saved_model
from opwright._formats.saved_model import read_saved_model
from opwright._functions.function import with_callees
from opwright._nodes import GraphTensor
from opwright._order import PLACEHOLDERS, needed_nodes
from opwright_codegen._models.arrays import read_inputs

LOADING = "loading"
_NEVER_RESULTS = (*PLACEHOLDERS, "Switch", "RefSwitch")


@dataclass(frozen=True)
class Entry:
    """One way to run a model. Its nodes include those of the functions that it calls."""

    title: str
    inputs: Mapping[str, ow.TensorInfo]
    outputs: Mapping[str, ow.TensorInfo]
    nodes: Sequence[ow.Operation]


def import_packages(names: Sequence[str]) -> None:
    for name in names:
        try:
            importlib.import_module(name)
        except ImportError as error:
            raise ow.NotFoundError(f'cannot import "{name}": {error}') from None


def model_folder(path: Path) -> Path | None:
    """The SavedModel that a path stands for, if it is not a GraphDef."""
    if not is_saved_model(path):
        return None
    return path if path.is_dir() else path.parent


def read_entries(path: Path, tags: Sequence[str]) -> list[Entry]:
    """Reads a model without running any of it."""
    if (folder := model_folder(path)) is None:
        graph = ow.load_graph(path)
        nodes = list(with_callees(graph.operations))
        return [Entry("graph", graph_inputs(graph), graph_outputs(graph), nodes)]
    model = read_saved_model(folder, tags or None)
    entries = []
    for name, signature in model.signatures.items():
        fed, fetched = (
            [tensor for info in infos.values() for tensor in info.tensors]
            for infos in (signature.inputs, signature.outputs)
        )
        nodes = _needed(model.graph, fed, fetched)
        entries.append(Entry(f"signature {name}", signature.inputs, signature.outputs, nodes))
    starters = [target for _, targets in model._first_runs for target in targets]
    return [*entries, Entry(LOADING, {}, {}, _needed(model.graph, [], [], starters))]


def _needed(
    graph: ow.Graph, fed: Sequence[str], fetched: Sequence[str], targets: Sequence[str] = ()
) -> list[ow.Operation]:
    inputs, outputs = ([cast(GraphTensor, graph.tensor(x)) for x in xs] for xs in (fed, fetched))
    nodes = [graph.operation(name.partition(":")[0]) for name in targets]
    return list(with_callees(needed_nodes(graph, inputs, outputs, nodes)))


def run_graph(
    graph: ow.Graph, arguments: Sequence[str], fetches: Sequence[str], initializers: Sequence[str]
) -> dict[str, ow.Array]:
    required = [node.name for node in graph.operations if node.type in PLACEHOLDERS]
    feeds = read_inputs(arguments, required or graph_inputs(graph))
    session = ow.Session(graph)
    for initializer in initializers:
        session.run([], feeds, targets=[initializer])
    wanted = {name: graph.tensor(name) for name in fetches or graph_outputs(graph)}
    if not wanted:
        raise ow.InvalidArgumentError("the graph has no evident output; name one with --fetch")
    results: dict[str, ow.Array] = session.run(wanted, feeds)
    return results


def graph_inputs(graph: ow.Graph) -> dict[str, ow.TensorInfo]:
    kinds = (*PLACEHOLDERS, "PlaceholderWithDefault")
    return _described([node for node in graph.operations if node.type in kinds])


def graph_outputs(graph: ow.Graph) -> dict[str, ow.TensorInfo]:
    """A GraphDef does not say, so these are the computed values that nothing else uses."""
    used = {x.op for node in graph.operations for x in node.inputs}
    used.update(other for node in graph.operations for other in node.control_inputs)
    ends = [node for node in graph.operations if node not in used and node.outputs]
    return _described([node for node in ends if node.type not in _NEVER_RESULTS])


def _described(nodes: Sequence[ow.Operation]) -> dict[str, ow.TensorInfo]:
    tensors = [tensor for node in nodes for tensor in node.outputs]
    return {x.name: ow.TensorInfo("dense", x.dtype, x.shape, (x.name,)) for x in tensors}


def printable(text: str) -> str:
    """A name from a file must not be able to steer a terminal or to add a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
