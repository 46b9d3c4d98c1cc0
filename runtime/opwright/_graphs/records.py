"""What other parts of the runtime keep beside a graph's nodes. The graph only carries it."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar

from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.shape_functions import Inference
from opwright._types.arrays import Array
from opwright._types.shapes import Shape

in_gradient = ContextVar("in_gradient", default=False)


class Source:
    """Holds what a graph's file had besides its nodes. It is empty for a graph that was built."""

    def __init__(self) -> None:
        self.extras: dict[str, bytes] = {}  # By node: the fields that only an export needs.
        self.shape_hints: dict[str, Sequence[Shape]] = {}  # By node, as the file gave them.
        self.saver: tuple[str, str] | None = None  # A saver's file name tensor and restore op.


class Assumptions:
    """The static values that were relied on while a graph was built; see `assumptions.py`.

    Attributes:
        values: The value that each such tensor was taken to have, or None if a file lost it.
        readers: The calls of shape functions that relied on each, with None for any other code.
        baked: Those that code other than shape functions and gradients asked for.
        gradient_nodes: The nodes that gradient functions added.
    """

    def __init__(self) -> None:
        self.values: dict[GraphTensor, Array | None] = {}
        self.readers: dict[GraphTensor, list[Inference | None]] = {}
        self.baked: set[GraphTensor] = set()
        self.gradient_nodes: set[Operation] = set()

    def note(self, tensor: GraphTensor, value: Array | None, reader: Inference | None) -> None:
        self.readers.setdefault(tensor, []).append(reader)
        self.values[tensor] = value
        if reader is None and not in_gradient.get():
            self.baked.add(tensor)
