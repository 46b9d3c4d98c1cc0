"""Makes the plans of one session, and of the functions that its nodes call."""

from __future__ import annotations

import contextvars
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from opwright._base.cached import cached_property
from opwright._base.errors import InvalidArgumentError, NotFoundError, UnimplementedError, located
from opwright._base.garbage import gc_disabled
from opwright._executor.kernels import has_kernel
from opwright._executor.node_states import state_of
from opwright._executor.plans.dead_values import DEAD
from opwright._executor.plans.lower import BUILT_IN, Lowering
from opwright._executor.plans.on_device import place
from opwright._executor.plans.passes import chosen_passes
from opwright._executor.plans.passes.variables import only_read
from opwright._executor.plans.plan import Plan, TooDeepError
from opwright._executor.plans.steps import Program, Step
from opwright._graphs.function import Function, States, map_functions, require_fit, with_callees
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import PLACEHOLDERS, needed_nodes
from opwright._ops.bound import BoundOp
from opwright._ops.registry import kernels
from opwright._ops.spec import BRANCHES
from opwright._resources.limits import NO_LIMITS, check_limits, run_options
from opwright._resources.node_state import EAGER_STORE, Store
from opwright._tensors.device import NUMPY, Device, NumPyDevice

MAX_CALL_DEPTH = 2_000
_CALLS_PER_THREAD = 50  # Python limits the depth of each thread's stack.
_QUEUE_OPS = ("QueueEnqueue", "QueueDequeue", "QueueClose")
_depth = contextvars.ContextVar("call_depth", default=0)


class Compiler:
    """Holds what the plans of a session share: the state of nodes, and compiled functions."""

    def __init__(self, shared: Store, states: States, device: Device | None = None) -> None:
        self._device = device
        self._passes = chosen_passes(on_numpy=device is None or device._home is NUMPY)
        self._shared = shared
        self._states = states
        self._callees: dict[Function, Callee] = {}

    @gc_disabled()
    def plan(
        self,
        graph: Graph,
        fed: Sequence[GraphTensor],
        fetched: Sequence[GraphTensor],
        targets: Sequence[Operation],
        may_freeze: bool,
    ) -> Plan:
        nodes = needed_nodes(graph, fed, fetched, targets)
        program = self.lower(None, nodes, fed, fetched)
        program.may_freeze = may_freeze and only_read(node._bound for node in with_callees(nodes))
        program.device = self._device
        return self.compile(program)

    def callee(self, function: Function) -> Callee:
        return self._callees.setdefault(function, Callee(function, self))

    def lower(
        self,
        function: Function | None,
        nodes: list[Operation],
        arguments: Sequence[GraphTensor],
        results: Sequence[GraphTensor],
    ) -> Program:
        if self._device is None or isinstance(self._device, NumPyDevice):
            self._require_kernels(nodes)
        _require_feeds(nodes)
        new_step = functools.partial(self._new_step, function)
        lowering = Lowering(arguments, new_step, self.compile)
        for node in nodes:
            lowering.add(node)
        # The ops of a function keep their order, whatever they wait for.
        return lowering.finish(results, overtakes=not function)

    def compile(self, program: Program) -> Plan:
        if not program.overtakes:
            for run_pass in self._passes:
                run_pass(program)
        if self._device is not None:
            place(program, self._device)
        return Plan(program)

    def _new_step(self, function: Function | None, node: Operation) -> Step:
        bound = node._bound
        may_wait = node.type.startswith(_QUEUE_OPS)
        if bound.spec.function_attrs:
            try:
                require_fit(bound, node.graph)
            except InvalidArgumentError as error:
                raise located(error, f'node "{node.name}" ({node.type})') from None
            bound = map_functions(bound, functools.partial(self._attr_value, node.graph))
            may_wait = any(n.type.startswith(_QUEUE_OPS) for n in with_callees([node]))
        state = state_of(self._states, function, node, self._shared)
        return Step(node.name, bound, state, [], [], may_wait=may_wait)

    def _attr_value(self, graph: Graph, attr: Function | str) -> Callee | UnknownCallee:
        try:
            return self.callee(graph._function(attr))
        except NotFoundError as error:
            return UnknownCallee(str(attr), str(error))

    def _require_kernels(self, nodes: list[Operation]) -> None:
        """Raises if ops lack kernels, unless they are in branches, which may not be taken."""
        needed = {node.type for node in with_callees(nodes, BRANCHES)} - BUILT_IN
        if all(map(has_kernel, needed)):
            return
        users = {node.type: node.name for node in reversed([*with_callees(nodes)])}
        lacking = sorted(op for op in users.keys() - BUILT_IN if not has_kernel(op))
        missing = [f'{op} (node "{users[op]}")' for op in lacking]
        raise UnimplementedError(
            f"the run needs ops that have no kernel: {', '.join(missing)}; generate wrappers from "
            "their definitions, and register kernels with @ow.kernel"
        )


def _require_feeds(nodes: list[Operation]) -> None:
    unfed = [node._outputs[0] for node in nodes if node.type in PLACEHOLDERS]
    if unfed:
        listed = ", ".join(f'"{x.op.name}" ({x.dtype}, shape {x.shape})' for x in unfed)
        raise InvalidArgumentError(f"the run needs placeholders that were not fed: {listed}")


class Callee:
    """Runs a function on arrays and returns a list of arrays. A kernel gets one for a func attr."""

    def __init__(self, function: Function, compiler: Compiler) -> None:
        self.function = function
        self.name = function.name
        self._compiler = compiler
        self._derived: dict[object, Callee] = {}

    def derived(self, derive: Callable[[Function], Function]) -> Callee:
        """Returns the callee for a function that is made from this one, such as its gradient."""
        if derive not in self._derived:
            self._derived.setdefault(derive, self._compiler.callee(derive(self.function)))
        return self._derived[derive]

    def lower(self) -> Program:
        function = self.function
        return self._compiler.lower(function, function._nodes, function.arguments, function.results)

    @property
    def program(self) -> Program:
        """The steps that a call runs, as the passes have left them."""
        return self._compiled[1]

    @cached_property
    def _compiled(self) -> tuple[Plan, Program, bool, bool]:
        program = self.lower()
        calls = any(node._bound.spec.function_attrs for node in self.function._nodes)
        may_be_dead = any(value.may_be_dead for value in program.results)
        return self._compiler.compile(program), program, calls, may_be_dead

    def __call__(self, *arguments: Any) -> list[Any]:
        plan, _, calls, may_be_dead = self._compiled
        if len(arguments) != len(self.function.arguments):
            raise ValueError(f"{self.function} was called with {len(arguments)} arguments")
        if (options := run_options.get()) is not NO_LIMITS:
            check_limits(options)
        results = self.descend(plan.run, arguments) if calls else plan.run(*arguments)
        if may_be_dead and any(result is DEAD for result in results):
            raise ValueError(f'a result of "{self.name}" lies on a branch that was not taken')
        return results

    def descend(self, run: Callable[..., list[Any]], arguments: Sequence[Any]) -> list[Any]:
        """Runs the function's steps as one more level of calls, whose depth is limited."""
        depth = _depth.get() + 1
        if depth > MAX_CALL_DEPTH:
            raise TooDeepError(
                f'calls are nested more than {MAX_CALL_DEPTH:,} deep in function "{self.name}"; '
                "does its recursion end?"
            )
        token = _depth.set(depth)
        try:
            if depth % _CALLS_PER_THREAD:
                return run(*arguments)
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(contextvars.copy_context().run, run, *arguments).result()
        finally:
            _depth.reset(token)


class UnknownCallee:
    """Stands for a function that the library lacks, and raises only if it is called."""

    def __init__(self, name: str, message: str) -> None:
        self.name = name
        self._message = message

    @property
    def function(self) -> Function:
        raise NotFoundError(self._message)

    def __call__(self, *arguments: Any) -> list[Any]:
        raise NotFoundError(self._message)

    derived = __call__


def for_eager_call(bound: BoundOp) -> BoundOp:
    """Returns the op with each function in its attrs compiled, as its kernel takes them."""

    def callee(attr: Function | str) -> Callee | UnknownCallee:
        if not isinstance(attr, Function):
            return UnknownCallee(str(attr), f'"{attr}" names no function outside a graph; pass one')
        states = attr._eager_states
        return attr._compiled(kernels.version, lambda: Compiler(EAGER_STORE, states).callee(attr))

    require_fit(bound)
    return map_functions(bound, callee)
