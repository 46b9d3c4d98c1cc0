"""Writes graphs as GraphDef messages."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Mapping

from opwright import _proto
from opwright._base.errors import UnimplementedError
from opwright._graphs.function import Function, function_names, map_functions, resolved
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._models.gradient_marks import write_assumptions, write_marks
from opwright._models.library import FunctionLibrary
from opwright._models.versions import producer_for
from opwright._ops.spec import TensorValue
from opwright._types.arrays import Unread
from opwright._wire.attr_values import write_attr


def to_graph_def(graph: Graph) -> _proto.GraphDef:
    message = _proto.GraphDef()
    names = function_names(graph)
    graphs = graph, *(function.graph for function in names)
    producer = producer_for(node for each in graphs for node in each.operations)
    if isinstance(graph._functions, FunctionLibrary):
        # A loaded graph may hold ops that TensorFlow takes only from a producer of its age.
        producer = min(producer, graph._functions.producer)
        graph._functions.write_stored(message.library)
    stored = {function.signature.name for function in message.library.function}
    message.versions.producer = producer
    has_gradients = any(each._assumptions.gradient_nodes for each in graphs)
    for node in graph.operations:
        written = message.node.add()
        _write_node(node, written, names, lambda x: x.name if x.index else x.op.name)
        write_assumptions(node, written, has_gradients)
    for function, name in names.items():
        if name not in stored:
            _write_function(function, message.library.function.add(), names)
            if (gradient := resolved(function.graph, function._gradient)) is not None:
                gradient_name = names.get(gradient, gradient)
                message.library.gradient.add(function_name=name, gradient_func=gradient_name)
    return message


def _write_function(
    function: Function, message: _proto.FunctionDef, names: Mapping[Function, str]
) -> None:
    signature, arguments = message.signature, {x._op for x in function.arguments}
    signature.name, signature.is_stateful = names[function], function._is_stateful

    def name_of(tensor: GraphTensor) -> str:
        return tensor._op.name if tensor._op in arguments else _name_in_function(tensor)

    for argument in function.arguments:
        signature.input_arg.add(name=argument._op.name, type=argument._dtype._number)
    for node in function.graph.operations:
        if node not in arguments:
            _write_node(node, message.node_def.add(), names, name_of)
    for name, result in zip(function.result_names, function.results, strict=True):
        signature.output_arg.add(name=name, type=result._dtype._number)
        message.ret[name] = name_of(result)
    for node in function.control_results:
        signature.control_output.append(node.name)
        message.control_ret[node.name] = node.name


def _name_in_function(tensor: GraphTensor) -> str:
    """Names a tensor as a function does, by node, output and position: "split:output:1"."""
    bound = tensor._op._bound
    starts = [at if isinstance(at, int) else at.start for at in bound.output_layout]
    position = bisect.bisect_right(starts, tensor._index) - 1
    return (
        f"{tensor._op.name}:{bound.spec.outputs[position].name}:{tensor._index - starts[position]}"
    )


def _write_node(
    node: Operation,
    message: _proto.NodeDef,
    names: Mapping[Function, str],
    name_of: Callable[[GraphTensor], str],
) -> None:
    message.MergeFromString(node.graph._source.extras.get(node.name, b""))
    message.name, message.op = node.name, node.type
    message.input.extend(map(name_of, node._inputs))
    message.input.extend(f"^{other.name}" for other in node.control_inputs)
    write_marks(node, message)
    bound = node._bound
    if bound.spec.function_attrs:
        bound = map_functions(bound, lambda attr: names.get(resolved(node.graph, attr), attr))
    if node.type == "Const" and _is_live(bound.attrs["value"]):
        raise UnimplementedError(
            f'node "{node.name}" holds a {bound.attrs["dtype"]} that was made eagerly, which a '
            "GraphDef cannot store; make variables, queues and tables under graph.as_default()"
        )
    for name, attr in bound.spec.attrs.items():
        write_attr(attr, bound.attrs[name], message.attr[name])


def _is_live(value: TensorValue) -> bool:
    return value.dtype.kind == "opaque" and not all(type(x) is Unread for x in value.array.flat)
