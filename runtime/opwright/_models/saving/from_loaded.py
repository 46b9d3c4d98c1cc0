"""Gathers the contents of a loaded model: its graph as it was stored, and its present values."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence

from opwright import _proto
from opwright._base.errors import FailedPreconditionError, InvalidArgumentError, located
from opwright._checkpoints.saver import read_saver
from opwright._checkpoints.slices import parse_part
from opwright._checkpoints.writer import Stored
from opwright._functions.calls import call
from opwright._graphs.function import Function, functions_called, with_callees
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import needed_nodes
from opwright._models.folder.contents import Contents
from opwright._models.state.outline import fill_in
from opwright._models.state.runner import Runner
from opwright._models.state.values import state_of
from opwright._ops.spec import CALLS, TensorValue
from opwright._tensors.tensor import EagerTensor
from opwright._types.arrays import Array

Evaluate = Callable[[Sequence[GraphTensor]], Sequence[Array]]


def contents_of_model(runner: Runner) -> Contents:
    if not runner.outline:
        raise FailedPreconditionError(
            "a model that release 0.1 pickled lacks what a save needs; load it from its folder"
        )
    for fault in runner.assets.faults:
        raise located(fault, "an asset could not be read when the model was loaded")
    message = runner.read_outline()
    fill_in(message, runner.session.graph)
    return Contents([message], _checkpoint(runner, message.saver_def), runner.assets.by_place)


def _checkpoint(runner: Runner, saver: _proto.SaverDef) -> list[Stored]:
    """Returns what the model's own saver would write, without letting it write a file."""
    graph, feeds = runner.session.graph, {saver.filename_tensor_name: b""}
    last = graph._nodes.get(saver.save_tensor_name.partition(":")[0])
    nodes = needed_nodes(graph, (), (), [last] if last else [])
    if _saves(nodes):
        return list(_written(nodes, lambda tensors: runner.run(tensors, feeds), ()))
    # A graph that was stripped for serving may have kept only the half that restores.
    restorer, variables = read_saver(graph), state_of(runner).variables
    if restorer.other_steps or (
        not restorer.places and any(x.trainable for x in variables.values())
    ):
        raise FailedPreconditionError(
            "its graph has no saver for its state; pass dict(model.signatures) in its place"
        )
    return [
        (key, TensorValue(variables[name].numpy(), variables[name].dtype), part)
        for name, (key, part) in restorer.places.items()
    ]


def _saves(nodes: Sequence[Operation]) -> bool:
    return any(node.type == "SaveV2" for node in with_callees(nodes))


def _written(
    nodes: Sequence[Operation], evaluate: Evaluate, callers: tuple[Function, ...]
) -> Iterator[Stored]:
    for node in nodes:
        if node.type == "SaveV2":
            keys, slices, *arrays = evaluate(node._inputs[1:])
            if not keys.shape == slices.shape == (len(arrays),):
                raise InvalidArgumentError(f'node "{node.name}" needs a key for each tensor')
            values = map(TensorValue, arrays, node._bound.input_dtypes[3:])
            yield from zip(keys, values, map(parse_part, slices), strict=True)
        elif _saves([node]):
            function = next(functions_called(node))
            if node.type not in CALLS or function in callers:
                raise FailedPreconditionError(f'its saver has a branch or a loop, "{node.name}"')
            inputs = list(map(EagerTensor, evaluate(node._inputs), node._bound.input_dtypes))
            within = functools.partial(_evaluate_within, function, inputs)
            yield from _written(function._nodes, within, (*callers, function))


def _evaluate_within(
    function: Function, inputs: Sequence[EagerTensor], tensors: Sequence[GraphTensor]
) -> list[Array]:
    part = Function(function.name, function.graph, function.arguments, tensors)
    return [result.numpy() for result in call(part, inputs)]
