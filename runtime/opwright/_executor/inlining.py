"""Calls the ops of a function one by one, eagerly or in the current graph."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from opwright._autodiff.call import OpCall
from opwright._base.errors import NotFoundError, UnimplementedError, located
from opwright._executor.node_states import with_own_state
from opwright._executor.placement import choose_device
from opwright._executor.single_op import execute_op, needs_device
from opwright._graphs.function import Function, States, map_functions, resolved
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import needed_nodes
from opwright._ops.bound import BoundOp
from opwright._ops.registry import call_op
from opwright._ops.spec import CALLS, LOOPS, PLAYABLE
from opwright._tensors.context import changed, current, in_tf_function
from opwright._tensors.device import NUMPY, DeviceTensor
from opwright._tensors.tensor import EagerTensor, Tensor
from opwright._tracing.body import Body
from opwright._tracing.trace import spec_of, trace
from opwright._types.dtypes import BOOL, RESOURCE
from opwright._types.shapes import Shape, most_specific


def inline(function: Function, *inputs: Tensor, states: States | None = None) -> list[Tensor]:
    """Calls a function's ops one by one on its arguments and captures, using the given states."""
    nodes = function._nodes
    if any(node._bound.own_gradient for node in nodes):  # It may read what no result needs.
        given = {x._op for x in function.arguments}
        everything = [node for node in function.graph.operations if node not in given]
        nodes = needed_nodes(function.graph, function.arguments, (), everything)
    values: dict[Tensor, Tensor] = {}
    for argument, value in zip(function.arguments, inputs, strict=True):
        values[argument] = _as_specific_as(argument._shape, value)
    captured = inputs[len(inputs) - len(function.captures) :]
    values.update(zip(function.captures, captured, strict=True))
    copy_nodes(
        nodes, values, function.control_results, None if states is None else (states, function)
    )
    return [values[result] for result in function.results]


def copy_nodes(
    nodes: Sequence[Operation],
    values: dict[Tensor, Tensor],
    required: Sequence[Operation],
    owner: tuple[States, Function] | None = None,
) -> None:
    """Calls each node's op on what `values` has for its inputs, and adds its outputs there.

    A function that is being traced will run the copies of the `required` nodes in each call.
    `owner` says where the nodes keep their memory, and whose they are.
    """
    copies: dict[Operation, Operation] = {}
    unfinished = []
    for node in nodes:
        bound = node._bound
        if bound.spec.function_attrs:
            bound = map_functions(bound, functools.partial(resolved, node.graph))
        if owner:
            bound = with_own_state(bound, *owner, node)
        if node._bound.own_gradient:
            bound = bound.with_gradient(functools.partial(_moved_gradient, node, values))
        if all(x in values for x in node._inputs):
            inputs = [values[x] for x in node._inputs]
        elif current.get().graph is None:
            raise UnimplementedError(
                f'tapes and devices cannot follow the loop of node "{node.name}" eagerly; '
                "build it with ow.while_loop, or call the function outside them"
            )
        else:  # A back edge, for which a stand-in serves until its node is copied.
            entered = next(values[x] for x in node._inputs if x in values)
            inputs = [GraphTensor(entered.op, 0, x._dtype, x._shape) for x in node._inputs]
            unfinished.append(node)
        if current.get().graph is None:
            outputs = run_openly(bound, inputs, node.name, owner[0] if owner else None)
        else:
            after = tuple([copies[other] for other in node._control_inputs if other in copies])
            with changed(control_inputs=after + current.get().control_inputs):
                outputs, copy = execute_op(bound, inputs, node.name)
            assert copy is not None
            copies[node] = copy
            for original, output in zip(node._outputs, copy._outputs, strict=True):
                output._set_shape(most_specific(output._shape, original._shape))
        for original, value in zip(node._outputs, outputs, strict=True):
            values.setdefault(original, value)
    for node in unfinished:
        copy = copies[node]
        copy._set_inputs(tuple(copy.graph._edge(values[x]) for x in node._inputs))
    if isinstance(body := current.get().graph, Body):
        body.required += [copies[node] for node in required if node in copies]


def run_openly(
    bound: BoundOp, inputs: Sequence[Tensor], name: str | None = None, states: States | None = None
) -> Sequence[Tensor]:
    """Runs an op eagerly, so that tapes and devices also see the ops of its functions."""
    op_name = bound.spec.name
    if op_name == "Const":
        return [EagerTensor(*bound.attrs["value"])]
    if op_name in PLAYABLE and not bound.own_gradient:
        return _distinct(_play(bound, inputs, states), inputs)
    if op_name in PLAYABLE and needs_device(bound, inputs):
        return play_on_device(bound, inputs)
    return execute_op(bound, inputs, name)[0]


def play_on_device(bound: BoundOp, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    """Runs a call, a branch or a loop op by op, while the tapes record it as one call."""
    with changed(recorders=()):
        outputs = _distinct(_play(bound, inputs, None), inputs)
    for recorder in current.get().recorders:
        recorder.record(bound, inputs, outputs)
    return outputs


def _distinct(outputs: Sequence[Tensor], inputs: Sequence[Tensor]) -> list[Tensor]:
    """Copies each output that is an input or stands twice, so that it has its own gradient."""
    ids = list(map(id, [*outputs, *inputs]))
    if len(set(ids)) == len(ids):
        return list(outputs)
    counts = Counter(ids)
    return [
        y if counts[id(y)] == 1 or y._dtype is RESOURCE else call_op("Identity", y) for y in outputs
    ]


def _play(bound: BoundOp, inputs: Sequence[Tensor], states: States | None) -> Sequence[Tensor]:
    """Runs a call, a branch or a loop op by op, letting the device steer the control flow."""
    op_name = bound.spec.name
    placed = [x for x in inputs if isinstance(x, DeviceTensor)]
    device = choose_device(op_name, placed) if placed else current.get().device
    home = (device or NUMPY)._home
    if home is NUMPY and op_name not in CALLS and bound.spec.is_stateful and in_tf_function():
        from opwright._tensorflow.device import DEVICE

        home = DEVICE  # State may decide the path, which is then not known while tracing.
    players = map_functions(bound, functools.partial(_player, states)).attrs
    with changed(device=device):
        if op_name in CALLS:
            return list(players["f"](inputs))
        if op_name in LOOPS:
            return home._loop(lambda xs: [_truth(*players["cond"](xs))], players["body"], inputs)
        if "branches" in players:
            return home._switch(inputs[0], players["branches"], inputs[1:])
        branches = players["else_branch"], players["then_branch"]
        return home._switch(_truth(inputs[0]), branches, inputs[1:])


def _player(states: States | None, function: object) -> Callable[[Sequence[Tensor]], list[Tensor]]:
    if not isinstance(function, Function):
        raise NotFoundError(f'"{function}" names no function outside a graph; pass one')
    kept = function._eager_states if states is None else states

    def play(inputs: Sequence[Tensor]) -> list[Tensor]:
        try:
            return inline(function, *inputs, states=kept)
        except RecursionError as error:
            raise located(error, f'function "{function.name}"') from None

    return play


def _truth(x: Tensor) -> Tensor:
    truth: Tensor = x if x._dtype is BOOL and x.shape == () else call_op("ToBool", x)
    return truth


def _as_specific_as(shape: Shape, value: Tensor) -> Tensor:
    """Returns a graph tensor with the argument's static shape added, which gradients may need."""
    if not isinstance(value, GraphTensor) or most_specific(value._shape, shape) == value._shape:
        return value
    copy: GraphTensor = call_op("Identity", value)
    copy._set_shape(most_specific(value._shape, shape))
    return copy


def _moved_gradient(
    node: Operation, values: dict[Tensor, Tensor], op: OpCall, *dys: Tensor | None
) -> Any:
    """Applies a node's custom gradient to a copy of that node.

    The gradient function closes over tensors of the original graph. So it is traced there, and the
    trace is called on the copies of those tensors.
    """
    given = [dy for dy in dys if dy is not None]

    def gradient(*seeds: Tensor) -> Any:
        rest = iter(seeds)
        call = OpCall(node._bound, node._inputs, node._outputs, op.needs)
        assert node._bound.own_gradient is not None
        return node._bound.own_gradient(call, *(None if dy is None else next(rest) for dy in dys))

    outers: list[Graph | None] = [node.graph, current.get().graph]
    traced = trace("gradient", gradient, list(map(spec_of, given)), *outers)
    captured = [values.get(tensor, tensor) for tensor in traced.captures]
    return traced._arrange(inline(traced, *given, *captured))
