"""Finds the state of a node, such as how far a seeded random op has come in its sequence."""

from __future__ import annotations

from opwright._executor.kernels import make_kernel
from opwright._graphs.function import Function, States
from opwright._graphs.nodes import Operation
from opwright._ops.bound import BoundOp, EagerKernel
from opwright._ops.callbacks import STATE_KEYWORD, keywords_of
from opwright._ops.registry import kernels
from opwright._resources.node_state import EAGER_STORE, NodeState, Store
from opwright._tracing.body import Body


def original_of(function: Function) -> Function:
    """Returns the function that this one was copied from for a gradient, or else this one."""
    return (isinstance(function.graph, Body) and function.graph.original) or function


def state_of(
    states: States, function: Function | None, node: Operation, shared: Store
) -> NodeState:
    """Returns a node's state. A function's copies share it, so a gradient changes no draw."""
    original = function and original_of(function)
    state = states.setdefault((original, node.name), NodeState(node.name, shared))
    return state if original is function else states.setdefault((function, node.name), state)


def with_own_state(bound: BoundOp, states: States, function: Function, node: Operation) -> BoundOp:
    """Returns a node's op in a form whose eager calls use the state of that node."""
    spec, kernel = bound.spec, kernels.find(bound.spec.name)
    if kernel is None or STATE_KEYWORD not in keywords_of(kernel, spec):
        return bound
    if spec.function_attrs or any(arg.is_ref for arg in spec.inputs + spec.outputs):
        return bound
    own, state = BoundOp(spec, bound.attrs), state_of(states, function, node, EAGER_STORE)
    own.eager_kernel = EagerKernel(kernels.version, make_kernel(own, state))
    return own
