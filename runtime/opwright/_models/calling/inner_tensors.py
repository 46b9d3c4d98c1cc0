"""Names the tensors within a signature, by copying the functions that it calls into its graph."""

from __future__ import annotations

import re
from collections.abc import Sequence

from opwright._base.errors import ResourceExhaustedError
from opwright._graphs.function import Function, functions_called, require_fit
from opwright._graphs.names import first_free
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import BACK_EDGES, in_order, needed_nodes
from opwright._models.calling.copies import Copier
from opwright._models.calling.custom_gradients import tensors_for_gradient
from opwright._models.state.values import State
from opwright._ops.bound import bind_by_name
from opwright._ops.spec import CALLS

_MAX_NODES = 2**20
_MAX_DEPTH = 100
_UNNAMED_CALL = r"(Stateful)?PartitionedCall(_\d+)?$"


class Opened:
    """Copies a signature with its calls replaced by their nodes. Branches and loops stay closed.

    Attributes:
        tensors: By the names that they had in their functions, under the scopes of the calls.
        fetched: What now stands for the signature's results.
    """

    def __init__(
        self, state: State, fed: Sequence[GraphTensor], fetched: Sequence[GraphTensor]
    ) -> None:
        self._state, graph = state, state.graph
        self._counts: dict[str, int] = {}
        self._nodes: dict[str, Operation] = {}
        self._visited = 0
        nodes, copier = needed_nodes(graph, fed, fetched, ()), Copier(graph)
        has_loops = _has_loops(nodes)
        with graph._all_or_nothing():
            for node in nodes:
                is_changed = not copier.tensors.keys().isdisjoint(node._inputs)
                if not has_loops and (is_changed or node.type in CALLS):
                    self._copy(copier, node, "", (), ())
                else:
                    copier.nodes[node] = [node]
                    self._name(node.name, node)
        self.fetched = {y: copier.tensors.get(y, y) for y in fetched}
        self.tensors = {
            f"{name}:{y._index}": y
            for name, node in self._nodes.items()
            for y in node._outputs
            if y._dtype.kind != "opaque"
        }

    def _name(self, wanted: str, node: Operation) -> None:
        self._nodes[first_free(wanted, self._nodes, self._counts)] = node

    def _copy(
        self,
        copier: Copier,
        node: Operation,
        scope: str,
        after: Sequence[Operation],
        callers: tuple[Function, ...],
    ) -> None:
        self._visited += 1
        if self._visited > _MAX_NODES:
            raise ResourceExhaustedError(f"its calls come to more than {_MAX_NODES:,} nodes")
        function = next(functions_called(node), None) if node.type in CALLS else None
        if function is None or not _can_open(function, callers):
            name, bound = scope + node.name, node._bound
            if further := tensors_for_gradient(self._state, node):
                bound = bind_by_name(
                    "IdentityN", T=tuple([x._dtype for x in [*node._inputs, *further]])
                )
            self._name(name, copier.copy(node, f"inner/{name}", bound, after, further))
            return
        require_fit(node._bound, node.graph)
        inner = Copier(self._state.graph)
        inputs = [copier.tensors.get(x, x) for x in node._inputs]
        inner.tensors.update(zip(function.arguments, inputs, strict=True))
        name = re.sub(_UNNAMED_CALL, "", node.name).rstrip("/")
        waits = [*after, *copier.waits_of(node)]
        for each in self._nodes_of(function):
            self._copy(
                inner, each, f"{scope}{name}/" if name else scope, waits, (*callers, function)
            )
        copier.nodes[node] = [
            x for each in function.control_results for x in inner.nodes.get(each, ())
        ]
        for output, result in zip(node._outputs, function.results, strict=True):
            copier.tensors[output] = inner.tensors[result]

    def _nodes_of(self, function: Function) -> list[Operation]:
        """Lists the nodes that a call runs, and those that their custom gradients read."""
        arguments = {x._op for x in function.arguments}

        def sources(node: Operation) -> list[Operation]:
            tensors = [*node._inputs, *tensors_for_gradient(self._state, node)]
            found = [*(x._op for x in tensors), *node._control_inputs]
            return [other for other in found if other not in arguments]

        return in_order(function._nodes, sources)


def _can_open(function: Function, callers: Sequence[Function]) -> bool:
    is_plain = function._gradient is None and not _has_loops(function._nodes)
    return is_plain and function not in callers and len(callers) < _MAX_DEPTH


def _has_loops(nodes: Sequence[Operation]) -> bool:
    return any(node.type in BACK_EDGES for node in nodes)
