"""The executor's entry for one call."""

from __future__ import annotations

from collections.abc import Sequence

from opwright._executor.single_op import Outcome, execute_op, needs_device
from opwright._ops.bound import BoundOp
from opwright._ops.spec import PLAYABLE
from opwright._tensors.tensor import Tensor


def execute(bound: BoundOp, inputs: Sequence[Tensor], name: str | None) -> Outcome:
    """Runs an op or adds it to a graph, and tells the tapes.

    A device gets a function's ops one by one, so it never has to handle a function itself.
    """
    if bound.spec.name in PLAYABLE and needs_device(bound, inputs):
        from opwright._executor.inlining import play_on_device  # It is slow to import.

        return play_on_device(bound, inputs), None
    return execute_op(bound, inputs, name)
