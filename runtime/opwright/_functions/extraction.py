"""Makes a function of a part of a graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from opwright._base.errors import ArgumentTypeError, InvalidArgumentError
from opwright._executor.inlining import copy_nodes
from opwright._graphs.assumptions import require_assumptions_hold
from opwright._graphs.function import Function, distinct
from opwright._graphs.graph import Graph
from opwright._graphs.names import argument_name
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import PLACEHOLDERS, needed_nodes
from opwright._tensors import nest as _nest
from opwright._tensors.tensor import Output, Tensor
from opwright._tracing.trace import spec_of, trace


def extract(
    graph: Graph,
    name: str,
    inputs: Sequence[Output[Any] | str],
    outputs: object,
    targets: Iterable[Operation | str],
) -> Function:
    arguments = [graph._own_tensor(x) for x in inputs]
    if len(set(arguments)) < len(arguments):
        raise InvalidArgumentError(f"{name}: a tensor stands twice among the inputs")
    leaves, structure = _nest.flatten(outputs)
    results = [None if y is None else graph._own_tensor(y) for y in leaves]
    present = [y for y in results if y is not None]
    required = [graph._own_node(target) for target in targets]
    require_assumptions_hold(graph, dict.fromkeys(arguments), present, required)
    nodes = needed_nodes(graph, arguments, present, required)
    if missing := [f'"{node.name}"' for node in nodes if node.type in PLACEHOLDERS]:
        raise ArgumentTypeError(f"{name} needs {', '.join(missing)}; list that among the inputs")
    # What was made eagerly is captured, so that it keeps its gradient.
    found = {y: graph._origin(y) for node in nodes if node.type == "Const" for y in node._outputs}
    origins = {y: origin for y, origin in found.items() if origin is not None}
    copied = [node for node in nodes if origins.keys().isdisjoint(node._outputs)]

    def run(*stand_ins: GraphTensor) -> Any:
        values: dict[Tensor, Tensor] = dict(zip(arguments, stand_ins, strict=True))
        values.update(origins.items())
        copy_nodes(copied, values, required)
        return _nest.pack(structure, [None if y is None else values[y] for y in results])

    function = trace(name, run, [spec_of(x, x._op.name) for x in arguments])
    names = [argument_name(y._op.name) for y in present]
    function.result_names = distinct(names, function.arguments)
    return function
