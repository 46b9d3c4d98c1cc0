"""The graph of a function that is being traced."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opwright._autodiff.backward import DIFFERENTIABLE
from opwright._base.errors import FailedPreconditionError, InvalidArgumentError
from opwright._graphs.function import Function
from opwright._graphs.graph import Graph
from opwright._graphs.names import argument_name
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._ops.bound import BoundOp, bind_by_name
from opwright._tensors.context import PLAIN, Context
from opwright._tensors.tensor import EagerTensor, Tensor
from opwright._types.dtypes import DType
from opwright._types.shapes import Shape


class Body(Graph):
    """Captures the outer tensors that its nodes read, and chains the nodes that have state."""

    _is_body = True

    def __init__(self, outers: Sequence[Graph | None]) -> None:
        super().__init__()
        for outer in filter(None, outers):
            self._outers |= visible_from(outer)
            if not isinstance(outer._functions, dict):  # Names refer to a loaded library.
                self._functions = outer._functions
        self.required: list[Operation] = []
        self.original: Function | None = None  # Set if it is a copy, with the same node names.
        self._has_ended = False
        self.last_stateful: Operation | None = None
        self._captures: dict[Tensor, GraphTensor] = {}

    def add_argument(self, dtype: DType[Any], shape: Shape, name: str) -> GraphTensor:
        bound = bind_by_name("Placeholder", dtype=dtype, shape=shape)
        return self._add_op(bound, (), argument_name(name), PLAIN)._outputs[0]

    def capture(self, tensor: Tensor) -> GraphTensor:
        """Returns the argument that stands for an outer tensor."""
        if tensor not in self._captures:
            name = tensor._op.name if isinstance(tensor, GraphTensor) else tensor._dtype.name
            argument = self.add_argument(tensor._dtype, tensor.shape, name)
            self._captures[tensor], self._origins[argument] = argument, lambda: tensor
        return self._captures[tensor]

    def captures(self) -> dict[Tensor, GraphTensor]:
        """Ends the trace, and returns each captured tensor with its argument.

        An eager float tensor that outlives the trace may be asked for its gradient, so it becomes
        an argument. The others, like the 2 of `2 * x`, stay constants.
        """
        for edge in self._constants.values():
            tensor, node = self._origin(edge), edge._op
            if tensor is not None and tensor._dtype in DIFFERENTIABLE and self._holds(node):
                del self._nodes[node.name]
                node.name = self._unique_name("captured")
                bound = bind_by_name("Placeholder", dtype=edge._dtype, shape=edge._shape)
                node._redefine(bound, (), node._outputs)
                self._nodes[node.name], self._captures[tensor] = node, edge
        self._constants.clear()
        self._has_ended = True
        return self._captures

    def _add_op(
        self, bound: BoundOp, inputs: Sequence[Tensor], name: str | None, context: Context
    ) -> Operation:
        if self._has_ended and inputs and context.graph is None:
            raise FailedPreconditionError(
                f"{bound.spec.name}: an input was made while a function, a branch or a loop was "
                "traced, and has no value outside; return it from there"
            )
        node = super()._add_op(bound, inputs, name, context)
        if bound.spec.is_stateful:
            if self.last_stateful:
                node._run_after(self.last_stateful)
            self.last_stateful = node
        return node

    def _edge(self, tensor: Tensor, scope: str = "") -> GraphTensor:
        if isinstance(tensor, GraphTensor):
            if (graph := tensor._op.graph) in self._outers:
                return self.capture(graph._own_tensor(tensor))
        elif tensor._dtype.kind == "opaque" or not isinstance(tensor, EagerTensor):
            return self.capture(tensor)  # State, and what lives on a device, stays where it is.
        return super()._edge(tensor, scope)

    def _own_node(self, item: object) -> Operation:
        if isinstance(item, Operation) and item.graph in self._outers:
            raise InvalidArgumentError(
                f'node "{item.name}" lies outside the function; build it inside, or put the call '
                "under ow.control_dependencies"
            )
        return super()._own_node(item)

    def _truncate(self, size: int) -> None:
        super()._truncate(size)
        self._captures = {x: edge for x, edge in self._captures.items() if self._holds(edge._op)}
        self.required = list(filter(self._holds, self.required))
        stateful = (node for node in reversed(self._nodes.values()) if node._bound.spec.is_stateful)
        self.last_stateful = next(stateful, None)


def visible_from(graph: Graph | None) -> frozenset[Graph]:
    """Returns the graphs whose tensors a new node of this one may read."""
    return frozenset() if graph is None else graph._outers | {graph}
