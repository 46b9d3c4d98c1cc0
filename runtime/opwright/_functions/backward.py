"""What the gradients of calls, branches and loops share.

A node is differentiated by tracing a backward function for a copy of its own. What that reads of
the forward pass becomes further outputs of the node, so no op runs twice, and random draws and
variables count with the values that they had.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from opwright._autodiff.call import OpCall
from opwright._autodiff.graph import graph_gradients
from opwright._base.errors import UnimplementedError
from opwright._executor.inlining import inline
from opwright._executor.node_states import original_of
from opwright._graphs.function import Function
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor
from opwright._ops.bound import BoundOp
from opwright._ops.registry import call_op
from opwright._ops.spec import LOOPS
from opwright._tensors.context import PLAIN, changed, current
from opwright._tensors.tensor import EagerTensor, Tensor
from opwright._tracing.body import Body
from opwright._tracing.trace import TensorSpec, spec_of, trace
from opwright._types.dtypes import RESOURCE, VARIANT, DType
from opwright._types.shapes import Shape, is_known

Gradients = Sequence[Tensor | None]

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
    """Traces the backward function of a function's copy, from some results to some arguments.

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
    """Returns the tensor that this one only forwards, through identities and loop constants."""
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
    """Returns a gradient of zeros for a tensor. For a handle, `dtype` is that of its variable."""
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
    """Makes new ops go into a graph within the block, without any tape recording them."""
    scope = current.get().name_scope if current.get().graph is graph else ""
    return changed(**PLAIN._replace(graph=graph, name_scope=scope)._asdict())


@contextlib.contextmanager
def differentiating(graph: Graph, *functions: Function) -> Iterator[None]:
    """Enters the graph for a gradient's nodes, and refuses functions that are recursive."""
    for function in functions:
        if function in _in_progress.get():
            raise UnimplementedError(f'"{function.name}" is recursive, so it has no gradient')
    token = _in_progress.set(_in_progress.get() + functions)
    try:
        with (current.get().graph or graph).as_default():
            yield
    finally:
        _in_progress.reset(token)


def copy_of(function: Function, *extra: Tensor) -> Function:
    """Returns a copy of a function with a body of its own, and extra arguments that it ignores."""
    specs = [spec_of(x, x._op.name) for x in function.arguments] + list(map(spec_of, extra))
    count = len(function.arguments)
    copy = trace(function.name, lambda *xs: inline(function, *xs[:count]), specs)
    assert isinstance(copy.graph, Body)
    copy.graph.original = original_of(function)
    return copy


def extended(f: Function, inputs: Sequence[GraphTensor], saved: Sequence[GraphTensor]) -> Function:
    """Returns a forward function that also takes and returns some tensors of its body."""
    arguments, results = [*f.arguments, *inputs], [*f.results, *saved]
    return Function(f"{f.name}_forward", f.graph, arguments, results, f.control_results)
