"""Carries out a call as one op: as a node of a graph, on a NumPy kernel, or on a device."""

from __future__ import annotations

from collections.abc import Sequence

from opwright._executor.eager import run_compactly, run_eagerly
from opwright._graphs.nodes import Operation, graph_for
from opwright._ops.bound import BoundOp
from opwright._tensors.context import current, in_tf_function
from opwright._tensors.tensor import EagerTensor, Tensor

Outcome = tuple[Sequence[Tensor], Operation | None]
"""The flat outputs of a call, and its node if it was added to a graph."""


def execute_op(bound: BoundOp, inputs: Sequence[Tensor], name: str | None) -> Outcome:
    """Runs an op or adds it to a graph, and tells the tapes. Its functions stay closed."""
    context = current.get()
    node = None
    outputs: Sequence[Tensor]
    arrays = [x._array for x in inputs if type(x) is EagerTensor]
    is_plain = len(arrays) == len(inputs) and context.graph is None and context.device is None
    if is_plain and not (bound.may_have_state and in_tf_function()):
        outputs = list(map(EagerTensor, run_eagerly(bound, arrays), bound.output_dtypes))
    elif graph := graph_for(context, inputs):
        node = graph._add_op(bound, inputs, name, context)
        outputs = node._outputs
    elif not needs_device(bound, inputs):
        outputs = run_compactly(bound, inputs)
    else:
        from opwright._executor.placement import run_on_device  # Few programs need it.

        outputs = run_on_device(bound, inputs, name)
    for recorder in context.recorders:
        recorder.record(bound, inputs, outputs)
    return outputs, node


def needs_device(bound: BoundOp, inputs: Sequence[Tensor]) -> bool:
    """Tells whether `ow.device`, an input or `tf.function` takes an eager call off NumPy."""
    context = current.get()
    is_wanted = context.device is not None or (bound.may_have_state and in_tf_function())
    for x in inputs:
        is_wanted = is_wanted or not isinstance(x, EagerTensor)
    return is_wanted and graph_for(context, inputs) is None
