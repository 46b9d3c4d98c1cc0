"""Implements sessions, which convert feeds and fetches and keep plans and state between runs."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeVar, overload

import numpy as np

from opwright._base.checks import require_timeout, require_type
from opwright._base.errors import (
    ArgumentTypeError,
    FailedPreconditionError,
    InvalidArgumentError,
    located,
)
from opwright._base.public import public
from opwright._calls.variable import Variable
from opwright._executor.plans.compiler import Compiler
from opwright._executor.plans.dead_values import DEAD
from opwright._executor.plans.plan import Plan
from opwright._graphs.assumptions import require_assumptions_hold
from opwright._graphs.function import States, function_names
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import needed_nodes
from opwright._ops.kernel_call import kernel_context
from opwright._ops.registry import kernels
from opwright._resources.limits import run_options
from opwright._resources.node_state import NodeState, Store
from opwright._session.plan_cache import PlanCache
from opwright._tensors import nest as _nest
from opwright._tensors.context import PLAIN, changed, current, in_tf_function
from opwright._tensors.device import Device
from opwright._tensors.tensor import Output
from opwright._types.arrays import Array, fitted, read_array
from opwright._types.dtypes import RESOURCE
from opwright._types.shapes import compatible

T = TypeVar("T", bound=np.generic)
Feeds = Mapping[Any, object] | None
Targets = Iterable[Operation | Output[Any] | str | None] | Operation | Output[Any] | str | None

_Pickled = tuple[Graph, Store, dict[tuple[str | None, str], NodeState]]


@public
class Session:
    """Runs parts of a graph, and holds its variables, queues and tables from run to run.

    Any number of threads may use it at once, and the graph may grow between runs. It pickles with
    its graph and its state. A `with` block closes it at the end.

    Attributes:
        graph: The graph that it runs.
    """

    def __init__(self, graph: Graph) -> None:
        if not isinstance(graph, Graph):
            raise ArgumentTypeError(
                f"a Session takes an ow.Graph, not {type(graph).__name__}; see ow.load_graph"
            )
        self.__setstate__((graph, Store(), {}))

    def __enter__(self) -> Self:
        self._require_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees its variables, queues, tables and plans. Runs that have begun go on."""
        self.__setstate__((self.graph, Store(), {}))
        self._is_closed = True

    def _require_open(self) -> None:
        if self._is_closed:
            raise FailedPreconditionError("the session is closed; make a new ow.Session")

    def __getstate__(self) -> _Pickled:
        self._require_open()
        # The graph travels as a GraphDef, in which functions go by their names.
        names = function_names(self.graph)
        states = {
            (None if function is None else names[function], node): state
            for (function, node), state in list(self._states.items())
            if function is None or function in names
        }
        return self.graph, self._shared, states

    def __setstate__(self, pickled: _Pickled) -> None:
        self.graph, self._shared, states = pickled
        self._states: States = {
            (None if name is None else self.graph._function(name), node): state
            for (name, node), state in states.items()
        }
        self._is_closed = False
        self._reads: dict[Variable[Any], Output[Any]] = {}
        self._forget_plans()

    def _forget_plans(self) -> None:
        self._kernels_version = kernels.version
        self._compiler = Compiler(self._shared, self._states)
        self._plans = PlanCache()

    @overload
    def run(
        self,
        fetches: Output[T],
        feeds: Feeds = None,
        *,
        targets: Targets = (),
        timeout: float | None = None,
    ) -> np.ndarray[Any, np.dtype[T]]: ...
    @overload
    def run(
        self,
        fetches: object,
        feeds: Feeds = None,
        *,
        targets: Targets = (),
        timeout: float | None = None,
    ) -> Any: ...
    def run(
        self,
        fetches: object,
        feeds: Feeds = None,
        *,
        targets: Targets = (),
        timeout: float | None = None,
    ) -> Any:
        """Computes tensors, running only the nodes that they and the targets need.

        Args:
            fetches: A tensor, a variable or a name such as "y:0", or nested lists, tuples and
                dicts of them. A node among them is run and gives None.
            feeds: Values that replace tensors, by tensor or by name. A value is cast to the
                tensor's dtype if it fits, and must agree with the tensor's static shape.
            targets: Nodes, or their names, to run for their effects.
            timeout: Seconds after which a wait or a loop ends in DeadlineExceededError.

        Returns:
            Arrays that are the caller's own, nested like the fetches.
        """
        self._require_open()
        leaves, structure = _nest.flatten(fetches)
        wanted = [self._fetch(leaf) for leaf in leaves]
        fetched = tuple([item for item in wanted if isinstance(item, GraphTensor)])
        if isinstance(targets, (str, Operation, Output)):
            targets = [targets]
        elif targets:
            require_type(targets, Iterable, "targets", "nodes or their names")
        nodes = [self.graph._own_node(target) for target in targets or () if target is not None]
        nodes += [item for item in wanted if isinstance(item, Operation)]
        fed = {} if feeds is None else self._feeds(feeds)
        if not self.graph._assumptions.values.keys().isdisjoint(fed):
            require_assumptions_hold(self.graph, fed, fetched, nodes)
        if in_tf_function():
            _require_stateless(needed_nodes(self.graph, fed, fetched, nodes))
        context = kernel_context()
        if timeout is not None:
            require_timeout(timeout)
            context.run(run_options.set, run_options.get().within(time.monotonic() + timeout))
        plan = context.run(self._plan, current.get().device, tuple(fed), fetched, tuple(nodes))
        arrays = map(_handed_over, fetched, context.run(plan.run, *fed.values()))
        results = [next(arrays) if isinstance(item, GraphTensor) else None for item in wanted]
        return _nest.pack(structure, results)

    def _plan(
        self,
        device: Device | None,
        fed: tuple[GraphTensor, ...],
        fetched: tuple[GraphTensor, ...],
        targets: tuple[Operation, ...],
    ) -> Plan:
        if self._kernels_version != kernels.version:
            self._forget_plans()

        def compile_plan(may_freeze: bool) -> Plan:
            compiler = Compiler(self._shared, self._states, device) if device else self._compiler
            return compiler.plan(self.graph, fed, fetched, targets, may_freeze)

        return self._plans.get((device, fed, fetched, targets), compile_plan)

    def _fetch(self, item: object) -> GraphTensor | Operation | None:
        graph = self.graph
        if isinstance(item, str) and ":" not in item and not graph.operation(item).outputs:
            return graph._own_node(item)
        if item is None:
            return None
        if isinstance(item, Variable):
            if item not in self._reads:
                with changed(**PLAIN._replace(graph=graph)._asdict()):
                    self._reads[item] = item.read()
            item = self._reads[item]
        return graph._own_node(item) if isinstance(item, Operation) else graph._own_tensor(item)

    def _feeds(self, feeds: Mapping[Any, object]) -> dict[GraphTensor, Array]:
        if not hasattr(feeds, "items"):
            raise ArgumentTypeError(
                f"feeds must be a dict from tensors to values, not {type(feeds).__name__}"
            )
        fed = {}
        for key, value in feeds.items():
            tensor = self.graph._own_tensor(key)
            if tensor in fed:
                raise InvalidArgumentError(f'"{tensor.name}" is fed twice')
            try:
                fed[tensor] = _feed(tensor, value)
            except Exception as error:
                raise located(error, f'the feed of "{tensor.name}"') from None
        return fed


def _require_stateless(nodes: Iterable[Operation]) -> None:
    """Refuses a run whose results would go stale in a `tf.function`. Handles never do."""
    for node in nodes:
        if node._bound.spec.is_stateful and node._bound.output_dtypes != (RESOURCE,):
            raise FailedPreconditionError(
                f'inside tf.function, node "{node.name}" ({node.type}) would run only once, while '
                "tracing; pass tf.Tensors to a function or a model, or run it under tf.init_scope()"
            )


def _feed(tensor: GraphTensor, value: object) -> Array:
    if hasattr(value, "__array__") or hasattr(value, "__dlpack__"):
        value = read_array(value)
    if tensor._dtype.kind != "opaque":
        array = fitted(value, tensor._dtype)
    elif isinstance(value, np.ndarray) and value.dtype == object:
        array = value.copy()
    else:
        raise ArgumentTypeError(f"must be a {tensor._dtype} that an op gave")
    if array.shape != tensor.shape and not compatible(array.shape, tensor._shape):
        raise InvalidArgumentError(f"has shape {array.shape}, but must have {tensor._shape}")
    array.setflags(write=False)
    return array


def _handed_over(tensor: GraphTensor, array: Array) -> Array:
    """Copies a result, as it may be a view of a constant or of a variable."""
    if array is DEAD:
        raise InvalidArgumentError(f'"{tensor.name}" lies on a branch that the run did not take')
    try:
        return array.copy()
    except MemoryError as error:
        raise located(error, f'the fetch of "{tensor.name}"') from None
