"""Gives a model's nodes the gradients that `tf.custom_gradient` and its kin gave them."""

from __future__ import annotations

import functools
from typing import Any

from opwright._autodiff.call import OpCall
from opwright._base.errors import UnimplementedError
from opwright._functions.calls import call
from opwright._graphs.function import Function, with_callees
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._models.calling.structures import Slot, Structure
from opwright._models.gradient_marks import gradient_name, named_gradient
from opwright._models.state.values import State
from opwright._ops.registry import call_op, gradients
from opwright._tensors import nest as _nest
from opwright._tensors.convert import to_tensor


def attach_gradients(state: State, function: Function) -> None:
    for node in with_callees(function._nodes):
        if name := gradient_name(node):
            stored = functools.partial(_stored_gradient, state, name, node.graph)
            bound = node._bound.with_gradient(stored)
            node._redefine(bound, node._inputs, node._outputs)


def tensors_for_gradient(state: State, node: Operation) -> list[GraphTensor]:
    """Returns what a node's custom gradient reads, which its copy takes as further inputs."""
    function_name = _function_name(state, gradient_name(node))
    if function_name is None or node.type != "IdentityN":
        return []
    return _forward_tensors(state, function_name, node.graph) or []


def _function_name(state: State, name: str | None) -> str | None:
    listed = state.outline.graph_def.library.registered_gradients if name else ()
    return next((each.gradient_func for each in listed if each.registered_op_type == name), None)


def _forward_tensors(state: State, function_name: str, graph: Graph) -> list[GraphTensor] | None:
    """Returns the tensors that a gradient captures, or None if one is of another graph."""
    objects = map(state.described, state.concrete(function_name).bound_inputs)
    captured = [each.captured_tensor for each in objects if each.HasField("captured_tensor")]
    if all(state.graph._function(each.concrete_function).graph is graph for each in captured):
        return [graph._own_tensor(each.name) for each in captured]
    return None


def _stored_gradient(state: State, name: str, graph: Graph, op: OpCall, *dys: Any) -> Any:
    if gradients.find(name) or (function_name := _function_name(state, name)) is None:
        return named_gradient(name, op, *dys)
    function, described = state.graph._function(function_name), state.concrete(function_name)
    attach_gradients(state, function)
    count = len(function.arguments) - len(described.bound_inputs)
    forward = list(op.inputs[count:]) or _forward_tensors(state, function_name, graph)
    if forward is None:
        raise UnimplementedError(f'its gradient "{name}" reads a tensor of another function')
    pairs = zip(op.outputs[:count], dys, strict=False)
    values = [call_op("ZerosLike", y) if dy is None else dy for y, dy in pairs]
    for number in described.bound_inputs:
        is_forward = state.described(number).HasField("captured_tensor")
        values.append(forward.pop(0) if is_forward else state.value(number))
    inputs = [
        to_tensor(value, x._dtype) for value, x in zip(values, function.arguments, strict=True)
    ]
    results = call(function, inputs)
    leaves, _ = _nest.flatten(Structure(described.output_signature).nest)
    dxs = [_dense(leaf, results) if isinstance(leaf, Slot) else None for leaf in leaves]
    return dxs + [None] * (len(op.inputs) - count)


def _dense(slot: Slot, results: list[Any]) -> Any:
    """Takes a gradient from the results, and makes it dense if it came as rows and indices."""
    if not slot.is_composite:
        return slot.take(results)
    rows, indices, shape = slot.take(results)
    return call_op("UnsortedSegmentSum", rows, indices, shape[0])
