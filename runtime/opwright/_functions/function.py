"""A graph with arguments and results, which nodes of other graphs call."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from opwright._bound import BoundOp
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
        self._eager: Any = None  # A cache that the compiler fills.

    def __repr__(self) -> str:
        arguments = ", ".join(f"{x.op.name}: {x.dtype}" for x in self.arguments)
        return f"Function({self.name}({arguments}) -> {[y.dtype for y in self.results]})"


def map_functions(bound: BoundOp, convert: Callable[[Any], Any]) -> BoundOp:
    """The op with each function in its attrs replaced."""
    attrs = dict(bound.attrs)
    for attr in bound.spec.function_attrs:
        value = attrs[attr.name]
        attrs[attr.name] = tuple(map(convert, value)) if attr.is_list else convert(value)
    return BoundOp(bound.spec, attrs)


def functions_called(node: Operation) -> Iterator[Function]:
    """The functions in a node's attrs, but for names that the library lacks."""
    for attr in node._bound.spec.function_attrs:
        value = node._bound.attrs[attr.name]
        for item in value if attr.is_list else (value,):
            function = node.graph._functions.get(item) if isinstance(item, str) else item
            if function is not None:
                yield function
