"""One call of an op, as its gradient function sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opwright._base.public import public
from opwright._ops.bound import BoundOp
from opwright._ops.callbacks import UseOfOp
from opwright._tensors.tensor import Output


@public
class OpCall(UseOfOp):
    """Describes one call of an op to the gradient function that differentiates it.

    Attributes:
        inputs: The input tensors, with list inputs item by item.
        outputs: The output tensors, likewise.
        needs: For each input, whether its gradient is wanted; None may be returned if it is not.
    """

    __slots__ = ("_bound", "inputs", "needs", "outputs")

    def __init__(
        self,
        bound: BoundOp,
        inputs: Sequence[Output[Any]],
        outputs: Sequence[Output[Any]],
        needs: Sequence[bool],
    ) -> None:
        self._bound = bound
        self.inputs = inputs
        self.outputs = outputs
        self.needs = needs
