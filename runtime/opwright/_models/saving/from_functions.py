"""Turns a program's own functions into the contents of a model: a graph with signatures."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opwright import _proto
from opwright._base.errors import ArgumentTypeError, FailedPreconditionError, OpwrightError, located
from opwright._calls.sources import placeholder
from opwright._functions.backward import building
from opwright._functions.calls import call
from opwright._functions.decorator import TracedFunction
from opwright._graphs.function import Function, with_callees
from opwright._graphs.graph import Graph
from opwright._graphs.names import argument_name, first_free
from opwright._graphs.nodes import GraphTensor
from opwright._models.folder.contents import Contents
from opwright._models.objects.signature import Signature
from opwright._models.saving.captured_state import CapturedState
from opwright._ops.file_ops import access_of, opens_files
from opwright._tensors import nest as _nest
from opwright._tensors.tensor import Output
from opwright._tracing.trace import TensorSpec, trace
from opwright._types.dtypes import RESOURCE
from opwright._wire.tensor_proto import write_shape


def contents_of_functions(functions: Mapping[str, object]) -> Contents:
    message, graph = _proto.MetaGraphDef(), Graph()
    message.meta_info_def.tags.append("serve")
    state = CapturedState(graph)
    for name, given in functions.items():
        try:
            if not isinstance(name, str):
                raise ArgumentTypeError("its name must be a str")
            _add_signature(name, *_traced(given), state, message.signature_def[name])
        except OpwrightError as error:
            raise located(error, f'signature "{name}"') from error.__cause__
    state.finish(message)
    message.graph_def.CopyFrom(graph.to_graph_def())
    return Contents([message], state.tensors, {})


def _traced(given: object) -> tuple[Function, Sequence[str]]:
    """Returns the graph function of a signature, and a keyword for each of its inputs."""
    if isinstance(given, Signature):
        return _traced_signature(given), list(given.inputs)
    if isinstance(given, Function):
        count = len(given.arguments) - len(given.captures)
        return given, [x._op.name for x in given.arguments[:count]]
    if not isinstance(given, TracedFunction):
        raise ArgumentTypeError(
            f"it is a {type(given).__name__}; wrap it with ow.function(input_signature=[...])"
        )
    parameters = inspect.signature(given).parameters
    is_required = [each.default is each.empty for each in parameters.values()]
    if given._input_signature is None and any(is_required):
        raise ArgumentTypeError("give it an input_signature, or pass the result of its trace()")
    return given.trace(), list(_keywords(list(parameters), given._input_signature or ()))


def _keywords(parameters: Sequence[str], specs: Sequence[Any]) -> Iterator[str]:
    for position, nest in enumerate(specs):
        parameter = parameters[min(position, len(parameters) - 1)]  # The last may be *args.
        for key, part in nest.items() if isinstance(nest, Mapping) else [(parameter, nest)]:
            yield from (spec.name or str(key) for spec in _nest.flatten(part)[0])


def _traced_signature(signature: Signature) -> Function:
    if odd := [key for key, info in signature.inputs.items() if info.kind != "dense"]:
        raise ArgumentTypeError(f'"{odd[0]}" is not dense; take its parts in an ow.function')
    specs = [TensorSpec(info.dtype, info.shape, key) for key, info in signature.inputs.items()]

    def run(*inputs: object) -> dict[str, Any]:
        return signature(**dict(zip(signature.inputs, inputs, strict=True)))

    return trace(signature.name, run, specs)


def _add_signature(
    name: str,
    function: Function,
    keywords: Sequence[str],
    state: CapturedState,
    message: _proto.SignatureDef,
) -> None:
    if any(isinstance(x, GraphTensor) for x in function.captures):
        raise ArgumentTypeError("it uses a tensor or a variable of a graph; make those eagerly")
    _require_no_files_of_models(function)
    captures = [state.handle(x) if x._dtype is RESOURCE else x for x in function.captures]
    inputs: dict[str, Any] = {}
    with building(state.graph):
        for keyword, x in zip(keywords, function.arguments, strict=False):
            key = first_free(keyword, inputs, {})
            inputs[key] = placeholder(x.dtype, x.shape, argument_name(f"{name}_{key}"))
        outputs = _named(call(function, [*inputs.values(), *captures]))
    message.method_name = "tensorflow/serving/predict"
    for infos, tensors in (message.inputs, inputs), (message.outputs, outputs):
        for key, tensor in tensors.items():
            infos[key].name, infos[key].dtype = tensor.name, tensor.dtype._number
            write_shape(tensor.shape, infos[key].tensor_shape)


def _require_no_files_of_models(function: Function) -> None:
    """Refuses a loaded model's file ops, whose files the new model would not have."""
    for node in with_callees(function._nodes):
        if access_of(node._bound) and opens_files(node._bound):
            raise FailedPreconditionError(
                f'node "{node.name}" ({node.type}) opens a file of a loaded model, which cannot be '
                "saved with it; call that outside ow.function and pass the result in"
            )


def _named(results: Any) -> dict[str, Any]:
    """Returns the results as a dict. As in TensorFlow, those without names are numbered."""
    if hasattr(results, "_asdict"):
        results = results._asdict()
    if not isinstance(results, Mapping):
        tensors = [leaf for leaf in _nest.flatten(results)[0] if isinstance(leaf, Output)]
        results = {f"output_{position}": tensor for position, tensor in enumerate(tensors)}
    if not results or not all(
        isinstance(k, str) and isinstance(y, Output) for k, y in results.items()
    ):
        raise ArgumentTypeError("it must return tensors, or a dict from strings to single tensors")
    return dict(results)
