"""Calls shape functions."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple

from opwright._base.errors import OpwrightError, located
from opwright._ops.bound import BoundOp
from opwright._ops.callbacks import flat_results, with_attrs
from opwright._ops.registry import shape_functions
from opwright._tensors.tensor import Output
from opwright._types.arrays import Array
from opwright._types.shapes import Shape, compatible, most_specific

if TYPE_CHECKING:
    from opwright._graphs.nodes import GraphTensor, Operation


class Inference(NamedTuple):
    """A call of a shape function.

    With `fed`, it only asks what the shapes would be if those tensors had other values.
    """

    bound: BoundOp
    inputs: Sequence[Output[Any]]
    fed: Mapping[GraphTensor, Array | None] | None = None


current_inference: ContextVar[Inference | None] = ContextVar("inference", default=None)


def infer_shapes(
    bound: BoundOp,
    inputs: Sequence[Output[Any]],
    fed: Mapping[GraphTensor, Array | None] | None = None,
) -> list[Shape]:
    token = current_inference.set(Inference(bound, inputs, fed))
    try:
        return _call_shape_function(bound, inputs)
    finally:
        current_inference.reset(token)


def _call_shape_function(bound: BoundOp, inputs: Sequence[Output[Any]]) -> list[Shape]:
    function = shape_functions.find(bound.spec.name)
    if function is None:
        return [None] * len(bound.output_dtypes)
    try:
        shapes = flat_results(with_attrs(function, bound, None)(*inputs), bound, "shape function")
        return [_normalised(shape) for shape in shapes]
    except Exception as error:
        # TensorFlow builds such a node, whose attrs no kernel takes, and only a run refuses it.
        if isinstance(error, ValueError) and inputs and all(x.shape is None for x in inputs):
            return [None] * len(bound.output_dtypes)
        given = ", ".join(str(tensor.shape) for tensor in inputs)
        raise located(error, bound.spec.name + (given and f" of shapes {given}")) from error


def infer_late(wanted: Operation) -> None:
    """Works out the shapes of a loaded node, after those that it depends on."""
    pending = [wanted]
    while pending:
        node = pending[-1]
        if sources := [x._op for x in node._inputs if x._op._lacks_shapes]:
            pending += sources
            continue
        if pending.pop()._lacks_shapes:
            shapes = [tensor._shape for tensor in node._outputs]
            with contextlib.suppress(OpwrightError):  # A run that needs the node will report it.
                shapes = infer_shapes(node._bound, node._inputs)
            node._set_shapes(_refined(shapes, node.graph._source.shape_hints.get(node.name, ())))


def _refined(inferred: Sequence[Shape], stored: Sequence[Shape]) -> Sequence[Shape]:
    """Adds a file's shapes to the inferred ones, unless an edit has made them stale."""
    if len(inferred) != len(stored) or not all(map(compatible, inferred, stored)):
        return inferred
    return list(map(most_specific, inferred, stored))


def _normalised(shape: Any) -> Shape:
    if shape is None:
        return None
    sizes = tuple([None if size is None else int(size) for size in shape])
    if any(size is not None and size < 0 for size in sizes):
        raise ValueError(f"the result would have a negative size: {sizes}")
    return sizes
