"""A graph with arguments and results, which nodes of other graphs call."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from opwright._base.cached import cached_property
from opwright._base.errors import ArgumentTypeError
from opwright._base.public import public
from opwright._graphs.names import first_free
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import needed_nodes
from opwright._ops.bound import BoundOp, bind_by_name
from opwright._ops.spec import BRANCHES, PLAYABLE
from opwright._resources.node_state import NodeState
from opwright._tensors.tensor import Tensor

if TYPE_CHECKING:
    from opwright._graphs.graph import Graph

T = TypeVar("T")


@public
class Function:
    """A graph function, as `ow.function` traces it and as ops with a func attr take it.

    Attributes:
        name: Its name. In a GraphDef it gets a number if another function has the same.
        graph: Its body.
        arguments: Outputs of Placeholder nodes of the body, which are named like the arguments.
        results: Tensors of the body. One may stand twice, or be an argument.
        control_results: Nodes of the body that every call runs, though no result needs them.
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
        arrange: Callable[[Sequence[Any]], Any] = list,
    ) -> None:
        self.name = name
        self.graph = graph
        self.arguments = tuple(arguments)
        self.results = tuple(results)
        self.control_results = tuple(control_results)
        self.captures = tuple(captures)
        self.result_names = distinct(result_names or ["output"] * len(results), arguments)
        # What a GradientDef names: from the arguments and the results' gradients to the arguments'.
        self._gradient: Function | str | None = None
        self._arrange = arrange  # Nests flat results for the caller.
        self._variables: Sequence[Any] = ()  # It keeps alive those that it uses.
        self._call_op: BoundOp | None = None
        self._eager: tuple[int, Any] | None = None

    def __call__(self, *arguments: object, name: str | None = None) -> Any:
        """Calls it on one value for each argument that is not a capture, eagerly or in a graph."""
        from opwright._functions.calls import call_with_values

        return call_with_values(self, arguments, name)

    def _set_gradient(self, gradient: Function | str) -> None:
        self._gradient = gradient

    def _set_variables(self, variables: Sequence[Any]) -> None:
        self._variables = variables

    def _compiled(self, version: int, compile_anew: Callable[[], T]) -> T:
        """Returns the compiled form for eager calls, which is cached until a kernel is replaced."""
        if self._eager is None or self._eager[0] != version:
            self._eager = version, compile_anew()
        compiled: T = self._eager[1]
        return compiled

    @cached_property
    def _eager_states(self) -> States:
        """The state that its nodes, and those of its callees, keep between eager calls."""
        return {}

    @property
    def _call(self) -> BoundOp:
        if self._call_op is None:
            self._call_op = bind_by_name(
                "StatefulPartitionedCall" if self._is_stateful else "PartitionedCall",
                Tin=tuple([x._dtype for x in self.arguments]),
                Tout=tuple([y._dtype for y in self.results]),
                f=self,
            )
        return self._call_op

    @cached_property
    def _is_stateful(self) -> bool:
        return any(node._bound.spec.is_stateful for node in self.graph.operations)

    @cached_property
    def _nodes(self) -> list[Operation]:
        """The nodes that a call runs, in order."""
        return needed_nodes(self.graph, self.arguments, self.results, self.control_results)

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the caches. A copy runs on copies of the captures, and compiles anew."""
        return dict(vars(self), _variables=(), _call_op=None, _eager=None, _eager_states={})

    def __repr__(self) -> str:
        arguments = ", ".join(f"{x.op.name}: {x.dtype}" for x in self.arguments)
        return f"Function({self.name}({arguments}) -> {[y.dtype for y in self.results]})"


States = dict[tuple[Function | None, str], NodeState]
"""The memory of nodes, by the function that holds a node, if any, and the node's name."""


def distinct(names: Iterable[str], arguments: Iterable[GraphTensor]) -> tuple[str, ...]:
    """Returns the names, with a number added to each that an argument or an earlier name has."""
    taken, counts, found = {x._op.name for x in arguments}, dict[str, int](), []
    for name in names:
        found.append(first_free(name, taken, counts))
        taken.add(found[-1])
    return tuple(found)


def map_functions(bound: BoundOp, convert: Callable[[Any], Any]) -> BoundOp:
    """Returns the op with `convert` applied to each function in its attrs."""
    attrs = dict(bound.attrs)
    for attr in bound.spec.function_attrs:
        value = attrs[attr.name]
        attrs[attr.name] = tuple(map(convert, value)) if attr.is_list else convert(value)
    return BoundOp(bound.spec, attrs)


def require_fit(bound: BoundOp, graph: Graph | None = None) -> None:
    """Raises unless the functions of a call, a branch or a loop fit its inputs and outputs."""
    name = bound.spec.name
    if name not in PLAYABLE:
        return
    takes = bound.input_dtypes[name in BRANCHES :]
    for attr in bound.spec.function_attrs:
        value = bound.attrs[attr.name]
        for item in value if attr.is_list else (value,):
            if not isinstance(function := resolved(graph, item) if graph else item, Function):
                continue
            if tuple(x._dtype for x in function.arguments) != takes:
                raise ArgumentTypeError(f"{function} cannot take {list(takes)}")
            gives = tuple(y._dtype for y in function.results)
            if attr.name == "cond" and len(gives) != 1:
                raise ArgumentTypeError(f"{function} must return one tensor")
            if attr.name != "cond" and gives != bound.output_dtypes:
                raise ArgumentTypeError(f"{function} must return {list(bound.output_dtypes)}")


def resolved(graph: Graph, attr: Any) -> Any:
    """Returns the function that an attr names, or the attr itself if the library lacks it."""
    return graph._functions.get(attr, attr) if isinstance(attr, str) else attr


def functions_called(node: Operation) -> Iterator[Function]:
    """Yields the functions in a node's attrs, skipping names that the library lacks."""
    for attr in node._bound.spec.function_attrs:
        value = node._bound.attrs[attr.name]
        for item in value if attr.is_list else (value,):
            if isinstance(function := resolved(node.graph, item), Function):
                yield function


def with_callees(nodes: Iterable[Operation], skipping: Sequence[str] = ()) -> Iterator[Operation]:
    """Yields the nodes, and those of all functions that they call through ops not in `skipping`."""
    pending, seen = list(nodes), set()
    for node in pending:
        yield node
        if node._bound.spec.function_attrs and node.type not in skipping:
            for function in functions_called(node):
                if function not in seen:
                    seen.add(function)
                    pending += function._nodes


def function_names(graph: Graph) -> dict[Function, str]:
    """Gives each function that the graph can call a unique name. Loaded ones keep theirs."""
    names: dict[Function, str] = {}
    taken, counts = set(graph._functions), dict[str, int]()
    pending = list(_callees(graph))
    for function in pending:
        if function not in names:
            name = function.name
            if graph._functions.get(name) is not function:
                # No op starts like this, and a function may not have the name of one.
                name = first_free(name if name[0].islower() else f"function_{name}", taken, counts)
            names[function] = name
            taken.add(name)
            pending += _callees(function.graph)
            if isinstance(gradient := resolved(function.graph, function._gradient), Function):
                pending.append(gradient)
    return names


def _callees(graph: Graph) -> Iterator[Function]:
    return itertools.chain.from_iterable(map(functions_called, graph.operations))
