"""A graph with arguments and results, which nodes of other graphs call."""

from __future__ import annotations

from collections.abc import Sequence

from opwright._graph import Graph, GraphTensor, Operation
from opwright._tensor import Tensor


class Function:
    """A graph function. A func attr holds one, or the name that it has in `Graph._functions`.

    The graphs of a loaded file and of all its functions share one such library.

    Attributes:
        name: Its name in a GraphDef's library.
        graph: Its body.
        arguments: Outputs of Placeholder nodes of the body, which are named like the arguments.
        results: Tensors of the body. One may stand twice, or be an argument.
        control_results: Nodes of the body that every call runs, as it does those with state.
        captures: The outer tensors that a call passes as the last arguments.
        result_names: The name of each result.
    """

    def __init__(
        self,
        name: str,
        graph: Graph,
        arguments: Sequence[GraphTensor],
        results: Sequence[GraphTensor],
        control_results: Sequence[Operation] = (),
        captures: Sequence[Tensor] = (),
        result_names: Sequence[str] | None = None,
    ) -> None:
        self.name = name
        self.graph = graph
        self.arguments = tuple(arguments)
        self.results = tuple(results)
        self.control_results = tuple(control_results)
        self.captures = tuple(captures)
        self.result_names = tuple(result_names or (f"output_{i}" for i in range(len(results))))
        # What a GradientDef names: from the arguments and the results' gradients to the arguments'.
        self._gradient: Function | str | None = None

    def __repr__(self) -> str:
        arguments = ", ".join(f"{x.op.name}: {x.dtype}" for x in self.arguments)
        return f"Function({self.name}({arguments}) -> {[y.dtype for y in self.results]})"
