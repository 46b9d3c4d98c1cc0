"""Finds what `opwright inspect` and `opwright run` need to know of a graph or a SavedModel."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from opwright._graphs.function import with_callees
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import Operation
from opwright._graphs.order import PLACEHOLDERS, needed_nodes
from opwright._models.faults import faults_in_files, faults_in_run, filled_by
from opwright._models.folder import layout
from opwright._models.graph_def import is_saved_model, load_graph
from opwright._models.objects.model import SavedModel, Signatures, read_saved_model
from opwright._models.objects.parts import objects_of
from opwright._models.objects.signature import TensorInfo, info_of, tensor_names
from opwright._models.state.values import state_of

LOADING = "loading"
_NEVER_RESULTS = (*PLACEHOLDERS, "Switch", "RefSwitch")


@dataclass(frozen=True)
class Entry:
    """Describes one way to run a model, such as a signature.

    Attributes:
        nodes: Those that it needs, with those of the functions that they call.
        faults: Why it cannot run, apart from missing kernels.
    """

    title: str
    nodes: Sequence[Operation]
    inputs: Mapping[str, TensorInfo] = field(default_factory=dict)
    outputs: Mapping[str, TensorInfo] = field(default_factory=dict)
    tensors: Mapping[str, TensorInfo] = field(default_factory=dict)
    traces: Sequence[str] = ()
    faults: Sequence[str] = ()


def model_folder(path: Path) -> Path | None:
    """Returns the folder of the SavedModel at a path, or None if that is a GraphDef."""
    return layout.model_folder(path) if is_saved_model(path) else None


def read_entries(
    path: Path, tags: Sequence[str], with_tensors: bool = False, trusted: bool = False
) -> list[Entry]:
    """Reads a model without running any of it."""
    if (folder := model_folder(path)) is None:
        graph = load_graph(path)
        nodes = list(with_callees(graph.operations))
        tensors = _described(graph.operations if with_tensors else ())
        return [Entry("graph", nodes, graph_inputs(graph), graph_outputs(graph), tensors)]
    model = read_saved_model(folder, tags or None, trusted)
    assert isinstance(model.signatures, Signatures)
    runner, entries = model._runner, []
    for name, signature in model.signatures.items():
        inputs, outputs = signature.inputs, signature.outputs
        fed = [*tensor_names(inputs), *runner.assets.feeds]
        nodes = _needed(model.graph, fed, tensor_names(outputs))
        inner = signature.inner_tensors if with_tensors else {}
        entries.append(Entry(f"signature {name}", nodes, inputs, outputs, inner))
    fed = [*runner.assets.feeds, *(name for feeds, _ in model._first_runs for name in feeds)]
    starters = [target for _, targets in model._first_runs for target in targets]
    loading = _needed(model.graph, fed, [], starters)
    entries += _methods(model)
    entries.append(Entry(LOADING, loading, faults=list(faults_in_files(runner, loading))))
    filled = filled_by([node for entry in entries for node in entry.nodes])
    checked = [
        replace(entry, faults=[*entry.faults, *faults_in_run(runner, entry.nodes, filled)])
        for entry in entries
    ]
    unusable = model.signatures.faults.items()
    return checked + [Entry(f"signature {name}", (), faults=[str(why)]) for name, why in unusable]


def _methods(model: SavedModel) -> Iterator[Entry]:
    """Lists the methods. What they need counts only if there is no signature to serve."""
    state = state_of(model._runner)
    for path, method in objects_of(model._runner).methods(0):
        if not method._traces:
            continue
        traces = [] if model.signatures else method._traces
        nodes = list(with_callees(node for trace in traces for node in trace.function._nodes))
        faults = [
            f"the model's graph holds no value for its object {number}"
            for number in sorted({number for trace in traces for number in trace.captured})
            if state.described(number).WhichOneof("kind") in ("variable", "resource")
            if number not in state.handles
        ]
        yield Entry(f"method {path}", nodes, traces=method._texts(), faults=faults)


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
    """Returns the computed tensors that nothing else uses, as a GraphDef names no outputs."""
    used = {x.op for node in graph.operations for x in node.inputs}
    used.update(other for node in graph.operations for other in node.control_inputs)
    ends = [node for node in graph.operations if node not in used and node.outputs]
    if graph._source.saver:  # Fetching the saver's own results would write a checkpoint.
        scope = graph._source.saver[1].rpartition("/")[0]
        ends = [node for node in ends if not node.name.startswith(f"{scope}/")]
    return _described([node for node in ends if node.type not in _NEVER_RESULTS])


def _described(nodes: Sequence[Operation]) -> dict[str, TensorInfo]:
    return {tensor.name: info_of(tensor) for node in nodes for tensor in node.outputs}
