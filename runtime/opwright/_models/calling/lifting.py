"""Lifts a signature out of its model's graph, so that tapes and other graphs can use it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from opwright._base.errors import UnimplementedError
from opwright._calls.variable import Variable
from opwright._checkpoints.saver import VARIABLE_OPS
from opwright._executor.execute import execute
from opwright._graphs.function import Function
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation, graph_for
from opwright._graphs.order import PLACEHOLDERS, needed_nodes
from opwright._models.calling.calls import Callee
from opwright._models.calling.copies import Copier
from opwright._models.state.runner import Runner, eagerly
from opwright._models.state.values import State, state_of
from opwright._ops.bound import BoundOp, bind_by_name
from opwright._ops.registry import require_op
from opwright._ops.spec import CALLS
from opwright._tensors.context import current
from opwright._tensors.tensor import EagerTensor, Output, Tensor
from opwright._types.dtypes import RESOURCE
from opwright._types.shapes import Shape

_PASS_REFS_ON = ("RefEnter", "RefExit", "RefIdentity", "RefMerge", "RefNextIteration", "RefSwitch")


def lifted(
    runner: Runner, fed: tuple[GraphTensor, ...], shapes: Mapping[GraphTensor, Shape]
) -> Lifted:
    """Returns the cached function from `fed` to the tensors that are the keys of `shapes`."""
    return runner.made.get(
        (Lifted, fed, tuple(shapes)),
        lambda: Lifted(state_of(runner), fed, list(shapes), list(shapes.values())),
    )


class Lifted:
    """Maps tensors for `fed` to tensors for `fetched`, on the state of the model's session."""

    def __init__(
        self,
        state: State,
        fed: Sequence[GraphTensor],
        fetched: Sequence[GraphTensor],
        shapes: Sequence[Shape],
    ) -> None:
        self._state, self._fed, self._fetched = state, fed, fetched
        graph = state.graph
        assets = {graph._own_tensor(name): name for name in state.runner.assets.feeds}
        holders = filter(_holds_state, needed_nodes(graph, [*fed, *assets], fetched, ()))
        handles = [y for node in holders for y in node._outputs]
        nodes = needed_nodes(graph, [*fed, *assets, *handles], fetched, ())
        used = {*fetched, *(x for node in nodes for x in node._inputs)}.difference(fed)
        self._captures: dict[GraphTensor, Output[Any]] = {
            **{x: state.asset(name) for x, name in assets.items() if x in used},
            **{x: state.handle(x) for x in handles if x in used},
        }
        self._obstacle = next(filter(_is_obstacle, nodes), None)
        if self._obstacle is None:
            function = self._function(nodes)
            self._callee = Callee(state, function, list(self._captures.values()), shapes)

    def _function(self, nodes: Sequence[Operation]) -> Function:
        copier = Copier(Graph._with_functions(self._state.graph._functions))
        arguments = []
        for x in [*self._fed, *self._captures]:
            is_reference = isinstance(self._captures.get(x), Variable) and x._dtype is not RESOURCE
            dtype, shape = (RESOURCE, ()) if is_reference else (x._dtype, x.shape)
            arguments.append(value := copier.add_argument(x._op.name, dtype, shape))
            if is_reference:
                read = copier.add(
                    x._op.name, bind_by_name("ReadVariableOp", dtype=x._dtype), [value]
                )
                read._set_shapes([x.shape])
                value = read._outputs[0]
            copier.tensors[x] = value
        copier.copy_all({node: _without_references(node) for node in nodes})
        results = [copier.tensors[y] for y in self._fetched]
        return Function("signature", copier.graph, arguments, results)

    def __call__(self, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
        if self._obstacle is None:
            return self._callee(inputs)
        if graph_for(current.get(), inputs):
            self._refuse()
        with eagerly():
            arrays = self._state.runner.run(
                self._fetched, dict(zip(self._fed, inputs, strict=True))
            )
        outputs = [
            EagerTensor(array, y._dtype) for array, y in zip(arrays, self._fetched, strict=True)
        ]
        # The results hang on all that they came from, so that no gradient is lost in silence.
        sources = [value._operand(RESOURCE) for value in self._captures.values()]
        tied = [*outputs, *inputs, *sources]
        bound = bind_by_name("IdentityN", T=tuple([x._dtype for x in tied]))
        return execute(bound.with_gradient(self._refuse), tied, None)[0][: len(outputs)]

    def _refuse(self, *_: object) -> NoReturn:
        assert self._obstacle is not None
        raise UnimplementedError(
            f'node "{self._obstacle.name}" ({self._obstacle.type}) works only in a session, so '
            "this signature has no gradient and cannot be traced; export the model with "
            "resource variables, and with every placeholder among its inputs"
        )


def _holds_state(node: Operation) -> bool:
    """Tells whether a node stands for a variable, a table or the like, which outlives a run."""
    if node.type in VARIABLE_OPS:
        return True
    makes_handles = set(node._bound.output_dtypes) == {RESOURCE}
    is_shared = "shared_name" in node._bound.attrs or node.type.startswith("Anonymous")
    return makes_handles and (is_shared or node.type in CALLS)


def _is_obstacle(node: Operation) -> bool:
    takes_reference = any(arg.is_ref for arg in node._bound.spec.inputs)
    return node.type in PLACEHOLDERS or (takes_reference and node.type not in _PASS_REFS_ON)


def _without_references(node: Operation) -> BoundOp:
    if node.type not in _PASS_REFS_ON:
        return node._bound
    return BoundOp(require_op(node.type.removeprefix("Ref")).spec, node._bound.attrs)
