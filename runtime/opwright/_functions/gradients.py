"""Gradients through calls, branches and loops.

A node is differentiated by tracing a backward function for a copy of its own. What that reads of
the forward pass becomes further outputs of the node, so no op runs twice, and random draws and
variables count with the values that they had.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from opwright._autodiff.backward import DIFFERENTIABLE
from opwright._autodiff.call import OpCall
from opwright._autodiff.graph import graph_gradients
from opwright._autodiff.tape import GradientTape
from opwright._bound import BoundOp
from opwright._context import PLAIN, changed, current
from opwright._dtypes import RESOURCE, VARIANT, DType
from opwright._errors import UnimplementedError
from opwright._functions.calls import call
from opwright._functions.control_nodes import add_branches, branch_attrs
from opwright._functions.function import BRANCHES, CALLS, LOOPS, Function, with_callees
from opwright._functions.inlining import copy_of, inline, run_openly
from opwright._functions.tracing import TensorSpec, spec_of, trace
from opwright._graph import Graph, GraphTensor
from opwright._registry import call_op
from opwright._shapes import Shape, is_known, most_general
from opwright._tensor import EagerTensor, Tensor

Gradients = Sequence[Tensor | None]

_REPEATABLE = {*BRANCHES, *CALLS, *LOOPS, "Assert", "ReadVariableOp", "ResourceGather"}
_in_progress: ContextVar[tuple[Function, ...]] = ContextVar("differentiating", default=())


class Site:
    """A node that is being differentiated. It may have grown since a tape recorded it."""

    def __init__(self, op: OpCall, dys: Gradients) -> None:
        self.node = op.outputs[0].op
        self.inputs: list[Any] = [*op.inputs, *self.node._inputs[len(op.inputs) :]]
        self.needs = [*op.needs] + [False] * (len(self.inputs) - len(op.needs))
        self.dys = {y.index: dy for y, dy in zip(op.outputs, dys, strict=True) if dy is not None}

    def function(self, attr: str) -> Function:
        return self.node.graph._function(self.node._bound.attrs[attr])

    def grow(
        self, attrs: Mapping[str, Any], shapes: Sequence[Shape], inputs: Sequence[GraphTensor] = ()
    ) -> Sequence[GraphTensor]:
        """Gives the node other attrs and further inputs, and returns its further outputs."""
        old = self.node._bound
        attrs = {**old.attrs, **attrs}
        if "output_shapes" in attrs:
            attrs["output_shapes"] = (*(y._shape for y in self.node._outputs), *shapes)
        bound = BoundOp(old.spec, attrs)
        outputs = self.node.graph._grow(self.node, bound, inputs, shapes)
        for recorder in current.get().recorders:
            recorder.record(bound, [*self.inputs, *inputs], outputs)
        return outputs


class Backward:
    """The backward function of a copy of a function: from some results to some arguments.

    Attributes:
        saved: The tensors of the copy that it needs and cannot get from the node's inputs.
    """

    def __init__(
        self,
        forward: Function,
        seeds: Mapping[int, DType[Any]],
        sources: Sequence[int],
        inputs: Mapping[GraphTensor, Tensor],
        with_zeros: Sequence[int] = (),
    ) -> None:
        targets = [forward.results[i] for i in seeds]
        arguments = [forward.arguments[i] for i in sources]

        def run(*dys: Tensor) -> dict[int, Any]:
            found = dict(zip(sources, graph_gradients(targets, dys, arguments), strict=True))
            missing = [i for i in with_zeros if found[i] is None]
            return found | {i: zeros_like(forward.arguments[i]) for i in missing}

        specs = [
            TensorSpec(dtype, None if y._dtype is RESOURCE else y._shape, "gradient")
            for y, dtype in zip(targets, seeds.values(), strict=True)
        ]
        outers = forward.graph, current.get().graph
        self.function = trace(f"{forward.name}_gradient", run, specs, *outers)
        found = self.function._arrange(self.function.results)
        self.dtypes: dict[int, DType[Any]] = {i: x.dtype for i, x in found.items() if x is not None}
        self._known: dict[Tensor, Tensor] = {}
        self.saved: list[GraphTensor] = []
        for tensor in self.function.captures:
            if not isinstance(tensor, GraphTensor) or tensor._op.graph is not forward.graph:
                self._known[tensor] = tensor
            elif (source := passed_on(tensor)) in inputs:
                self._known[tensor] = inputs[source]
            elif source._op.type == "Const":
                self._known[tensor] = EagerTensor(*source._op._bound.attrs["value"])
            else:
                self.saved.append(tensor)

    def inputs(self, dys: Sequence[Tensor], saved: Sequence[Tensor]) -> list[Tensor]:
        values = self._known | dict(zip(self.saved, saved, strict=True))
        return [*dys, *(values[tensor] for tensor in self.function.captures)]

    def inline(self, dys: Sequence[Tensor], saved: Sequence[Tensor]) -> dict[int, Any]:
        found: dict[int, Any] = self.function._arrange(
            inline(self.function, *self.inputs(dys, saved))
        )
        return found


def passed_on(tensor: GraphTensor) -> GraphTensor:
    """The tensor whose value this one is, looking through identities and loop constants."""
    while True:
        node = tensor._op
        if node.type in LOOPS:
            body = node.graph._function(node._bound.attrs["body"])
            if passed_on(body.results[tensor._index]) is not body.arguments[tensor._index]:
                return tensor
        elif node.type != "Identity":
            return tensor
        tensor = node._inputs[tensor._index]


def zeros_like(tensor: Tensor, dtype: DType[Any] | None = None) -> Tensor:
    """The gradient that stands for no path. That of a handle needs its variable's dtype."""
    if tensor._dtype is RESOURCE:
        tensor = call_op("ReadVariableOp", tensor, dtype=dtype)
    if tensor._dtype is not VARIANT and is_known(tensor.shape):
        sizes = np.array(tensor.shape, np.int64)
        zeros: Tensor = call_op("Fill", sizes, np.zeros((), tensor._dtype))
    else:
        zeros = call_op("ZerosLike", tensor)
    return zeros


def empty_list(dtype: DType[Any]) -> GraphTensor:
    handle: GraphTensor = call_op("EmptyTensorList", -1, -1, element_dtype=dtype)
    return handle


def building(graph: Graph) -> contextlib.AbstractContextManager[None]:
    """Adds nodes to a graph, out of sight of the tapes."""
    scope = current.get().name_scope if current.get().graph is graph else ""
    return changed(**PLAIN._replace(graph=graph, name_scope=scope)._asdict())


@contextlib.contextmanager
def differentiating(graph: Graph, *functions: Function) -> Iterator[None]:
    for function in functions:
        if function in _in_progress.get():
            raise UnimplementedError(f'"{function.name}" is recursive, so it has no gradient')
    token = _in_progress.set(_in_progress.get() + functions)
    try:
        with (current.get().graph or graph).as_default():
            yield
    finally:
        _in_progress.reset(token)


def call_gradient(op: OpCall, *dys: Tensor | None) -> Gradients:
    """The gradient of a call, which is an If or a Case with one branch."""
    if not isinstance(op.outputs[0], GraphTensor):
        return repeated_gradient(op, dys)
    site = Site(op, dys)
    node, attrs = site.node, site.node._bound.attrs
    names = [attrs[key] for key in ("f", "then_branch", "else_branch") if key in attrs]
    functions = [node.graph._function(name) for name in names or attrs["branches"]]
    with differentiating(node.graph, *functions):
        if node.type in CALLS and functions[0]._gradient is not None:
            filled = [site.dys.get(y._index) for y in node._outputs]
            pairs = zip(node._outputs, filled, strict=True)
            given = [zeros_like(y) if dy is None else dy for y, dy in pairs]
            return list(call(gradient_of(functions[0]), [*site.inputs, *given]))
        first = int(node.type in BRANCHES)
        found = _branch_gradients(site, list(map(copy_of, functions)), first)
    return [found.get(position - first) for position in range(len(op.inputs))]


def _branch_gradients(site: Site, branches: list[Function], first: int) -> dict[int, Any]:
    inputs, dys = site.inputs[first:], list(site.dys.values())
    seeds = {index: dy._dtype for index, dy in site.dys.items()}
    sources = [index for index, is_needed in enumerate(site.needs[first:]) if is_needed]
    backwards = [
        Backward(branch, seeds, sources, dict(zip(branch.arguments, inputs, strict=True)))
        for branch in branches
    ]
    dtypes = {index: dtype for backward in backwards for index, dtype in backward.dtypes.items()}
    if not dtypes:
        return {}
    wanted = [tensor for backward in backwards for tensor in backward.saved]
    grown = [_also_returning(branch, wanted) for branch in branches]
    columns = list(zip(*(branch.results for branch in grown), strict=True))
    outputs = site.grow(
        branch_attrs(site.node.type, grown) | {"Tout": tuple(ys[0]._dtype for ys in columns)},
        [most_general(*(y._shape for y in ys)) for ys in columns[len(site.node._outputs) :]],
    )
    saved = dict(zip(wanted, outputs, strict=True))

    def run(backward: Backward) -> dict[int, Any]:
        found = backward.inline(dys, [saved[tensor] for tensor in backward.saved])
        return {
            i: zeros_like(inputs[i], dtype) if found[i] is None else found[i]
            for i, dtype in dtypes.items()
        }

    found: dict[int, Any]
    if site.node.type in CALLS:
        found = call(backwards[0].function, backwards[0].inputs(dys, outputs))
    else:
        graph, op_name = current.get().graph, site.node.type.removeprefix("Stateless")
        assert graph is not None
        runs = [functools.partial(run, backward) for backward in backwards]
        found = add_branches(graph, op_name, site.inputs[0], runs, f"{site.node.name}_gradient")
    return found


def _also_returning(branch: Function, tensors: Sequence[GraphTensor]) -> Function:
    """Adds results to a branch, with a stand-in for each that belongs to another."""
    with building(branch.graph):
        results = [x if x._op.graph is branch.graph else _stand_in(x._dtype) for x in tensors]
    return Function(
        f"{branch.name}_forward",
        branch.graph,
        branch.arguments,
        [*branch.results, *results],
        branch.control_results,
    )


def _stand_in(dtype: DType[Any]) -> GraphTensor:
    if dtype is VARIANT:  # A gradient of higher order takes zeros like it.
        return empty_list(dtype)
    fake: GraphTensor = call_op("FakeParam", dtype=dtype, shape=())
    return fake


def repeated_gradient(op: OpCall, dys: Gradients) -> Gradients:
    """An eager call has kept nothing of its forward pass, so that is run again on a tape."""
    functions = [value for value in op.attrs.values() if isinstance(value, Function)]
    nodes = [node for f in (*functions, *op.attrs.get("branches", ())) for node in f._nodes]
    for node in with_callees(nodes):
        if node._bound.spec.is_stateful and node.type not in _REPEATABLE:
            raise UnimplementedError(
                f"it would run {node.type} again; under a tape, call the function itself, or use "
                "ow.cond, ow.switch_case or ow.while_loop"
            )
    inputs = [call_op("Identity", x) for x in op.inputs]  # One tensor may be two inputs.
    with GradientTape(watch_variables=False) as tape:
        tape.watch([x for x, is_needed in zip(inputs, op.needs, strict=True) if is_needed])
        outputs = run_openly(op._bound, inputs)
    given = [index for index, dy in enumerate(dys) if dy is not None]
    found: Gradients = tape.gradient([outputs[i] for i in given], inputs, [dys[i] for i in given])
    return found


def gradient_of(function: Function) -> Function:
    """What SymbolicGradient runs: from arguments and results' gradients to arguments' gradients."""
    if function._gradient is not None:
        return function.graph._function(function._gradient)
    count = len(function.arguments)

    def run(*inputs: Tensor) -> list[Any]:
        xs, dys = inputs[:count], inputs[count:]
        ys = inline(function, *xs)
        given = [i for i, y in enumerate(ys) if y._dtype in DIFFERENTIABLE]
        found = graph_gradients([ys[i] for i in given], [dys[i] for i in given], xs)
        return [zeros_like(x) if dx is None else dx for x, dx in zip(xs, found, strict=True)]

    specs = [spec_of(x) for x in (*function.arguments, *function.results)]
    return trace(f"{function.name}_gradient", run, specs)
