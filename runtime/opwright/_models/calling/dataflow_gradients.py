"""Differentiates functions that branch as TensorFlow 1 does, with Switch and Merge.

A tape cannot follow dead values. So such a function is called as one op, and its gradient is a
graph that runs it again and then goes back.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from opwright._autodiff.call import OpCall
from opwright._autodiff.graph import graph_gradients
from opwright._base.errors import UnimplementedError
from opwright._executor.execute import execute
from opwright._functions.backward import building
from opwright._functions.gradients import require_repeatable
from opwright._graphs.function import Function, functions_called, with_callees
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor
from opwright._models.calling.copies import Copier
from opwright._ops.bound import BoundOp
from opwright._ops.spec import CALLS
from opwright._resources.node_state import Store
from opwright._tensors.tensor import Tensor


def differentiable_call(function: Function) -> BoundOp:
    """Returns the op that calls a function, and gives each call that branches its gradient."""
    for node in with_callees(function._nodes):
        for callee in filter(_branches, functions_called(node) if node.type in CALLS else ()):
            node._redefine(
                node._bound.with_gradient(_Gradient(callee)), node._inputs, node._outputs
            )
    return (
        function._call.with_gradient(_Gradient(function)) if _branches(function) else function._call
    )


def _branches(function: Function) -> bool:
    return any(node.type == "Switch" for node in function._nodes)


class _Gradient:
    def __init__(self, forward: Function) -> None:
        self._forward = forward
        self._made = Store()

    def __call__(self, op: OpCall, *dys: Tensor | None) -> list[Tensor | None]:
        given = tuple([i for i, dy in enumerate(dys) if dy is not None])
        needed = tuple([i for i, is_needed in enumerate(op.needs) if is_needed])
        backward, places = self._made.get((given, needed), lambda: self._backward(given, needed))
        inputs: list[Any] = [*op.inputs, *(dys[i] for i in given)]
        dxs, _ = execute(backward._call.with_gradient(_no_second_gradient), inputs, None)
        found = dict(zip(places, dxs, strict=True))
        return [found.get(i) for i in range(len(op.inputs))]

    def _backward(self, given: Sequence[int], needed: Sequence[int]) -> tuple[Function, list[int]]:
        """Builds the gradient function, and lists the arguments for which it gives a gradient."""
        forward = self._forward
        require_repeatable(forward._nodes, "export the model without such ops to train it")
        copier = Copier(Graph._with_functions(forward.graph._functions))
        xs = [copier.add_argument(x._op.name, x._dtype, x.shape) for x in forward.arguments]
        copier.tensors.update(zip(forward.arguments, xs, strict=True))
        copier.copy_all({node: node._bound for node in forward._nodes})
        ys = [copier.tensors[forward.results[i]] for i in given]
        dys = [copier.add_argument("gradient", y._dtype, None) for y in ys]
        with building(copier.graph):
            dxs = graph_gradients(ys, dys, [xs[i] for i in needed])
        found = {i: dx for i, dx in zip(needed, dxs, strict=True) if isinstance(dx, GraphTensor)}
        name = f"{forward.name}_gradient"
        return Function(name, copier.graph, [*xs, *dys], list(found.values())), list(found)


def _no_second_gradient(*_: object) -> NoReturn:
    raise UnimplementedError("a branch of TensorFlow 1 in a model has only a first gradient")
