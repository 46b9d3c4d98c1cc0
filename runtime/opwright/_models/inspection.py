"""What `opwright inspect` and `opwright run` need to know of a graph or a SavedModel."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from opwright._executor.kernels import has_kernel
from opwright._graphs.function import functions_called, with_callees
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import Operation
from opwright._graphs.order import PLACEHOLDERS, needed_nodes
from opwright._models.folder import layout
from opwright._models.graph_def import is_saved_model, load_graph
from opwright._models.objects.model import SavedModel, Signatures, read_saved_model
from opwright._models.objects.parts import objects_of
from opwright._models.objects.signature import TensorInfo, info_of, tensor_names

__all__ = [
    "LOADING",
    "PLACEHOLDERS",
    "Entry",
    "functions_called",
    "graph_inputs",
    "graph_outputs",
    "has_kernel",
    "model_folder",
    "read_entries",
]

LOADING = "loading"
_NEVER_RESULTS = (*PLACEHOLDERS, "Switch", "RefSwitch")


@dataclass(frozen=True)
class Entry:
    """One way to run a model. Its nodes include those of the functions that it calls."""

    title: str
    nodes: Sequence[Operation]
    inputs: Mapping[str, TensorInfo] = field(default_factory=dict)
    outputs: Mapping[str, TensorInfo] = field(default_factory=dict)
    tensors: Mapping[str, TensorInfo] = field(default_factory=dict)
    traces: Sequence[str] = ()


def model_folder(path: Path) -> Path | None:
    """The SavedModel that a path stands for, if it is not a GraphDef."""
    return layout.model_folder(path) if is_saved_model(path) else None


def read_entries(path: Path, tags: Sequence[str], with_tensors: bool = False) -> list[Entry]:
    """Reads a model without running any of it."""
    if (folder := model_folder(path)) is None:
        graph = load_graph(path)
        nodes = list(with_callees(graph.operations))
        tensors = _described(graph.operations if with_tensors else ())
        return [Entry("graph", nodes, graph_inputs(graph), graph_outputs(graph), tensors)]
    model = read_saved_model(folder, tags or None)
    assert isinstance(model.signatures, Signatures)
    for fault in model.signatures.faults.values():
        warnings.warn(str(fault), stacklevel=1)
    entries = []
    for name, signature in model.signatures.items():
        inputs, outputs = signature.inputs, signature.outputs
        nodes = _needed(model.graph, tensor_names(inputs), tensor_names(outputs))
        inner = signature.inner_tensors if with_tensors else {}
        entries.append(Entry(f"signature {name}", nodes, inputs, outputs, inner))
    starters = [target for _, targets in model._first_runs for target in targets]
    loading = Entry(LOADING, _needed(model.graph, [], [], starters))
    return [*entries, *_methods(model), loading]


def _methods(model: SavedModel) -> Iterator[Entry]:
    """Their ops count only where there is no signature, since serving needs none of them."""
    for path, method in objects_of(model._runner).methods(0):
        if traces := method._traces:
            own = [] if model.signatures else [n for trace in traces for n in trace.function._nodes]
            yield Entry(f"method {path}", list(with_callees(own)), traces=method._texts())


def _needed(
    graph: Graph, fed: Sequence[str], fetched: Sequence[str], targets: Sequence[str] = ()
) -> list[Operation]:
    inputs, outputs = ([graph._own_tensor(x) for x in xs] for xs in (fed, fetched))
    nodes = [graph.operation(name.partition(":")[0]) for name in targets]
    return list(with_callees(needed_nodes(graph, inputs, outputs, nodes)))


def graph_inputs(graph: Graph) -> dict[str, TensorInfo]:
    kinds = (*PLACEHOLDERS, "PlaceholderWithDefault")
    return _described([node for node in graph.operations if node.type in kinds])


def graph_outputs(graph: Graph) -> dict[str, TensorInfo]:
    """A GraphDef does not say, so these are the computed values that nothing else uses."""
    used = {x.op for node in graph.operations for x in node.inputs}
    used.update(other for node in graph.operations for other in node.control_inputs)
    ends = [node for node in graph.operations if node not in used and node.outputs]
    if graph._source.saver:  # Fetching the saver's own results would write a checkpoint.
        scope = graph._source.saver[1].rpartition("/")[0]
        ends = [node for node in ends if not node.name.startswith(f"{scope}/")]
    return _described([node for node in ends if node.type not in _NEVER_RESULTS])


def _described(nodes: Sequence[Operation]) -> dict[str, TensorInfo]:
    return {tensor.name: info_of(tensor) for node in nodes for tensor in node.outputs}
