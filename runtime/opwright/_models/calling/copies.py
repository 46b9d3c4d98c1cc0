"""Copies loaded nodes as they are, with their loops and the attrs that only a file knows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from opwright._graphs.graph import Graph
from opwright._graphs.names import argument_name
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import BACK_EDGES
from opwright._ops.bound import BoundOp, bind_by_name
from opwright._types.dtypes import DType
from opwright._types.shapes import Shape


class Copier:
    """Copies nodes into a graph. A trace would chain the stateful ones, and so break a branch.

    Attributes:
        tensors: What stands for each original tensor.
        nodes: What a copy must run after, where its original runs after a node.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.tensors: dict[GraphTensor, GraphTensor] = {}
        self.nodes: dict[Operation, Sequence[Operation]] = {}

    def add(
        self,
        name: str,
        bound: BoundOp,
        inputs: Iterable[GraphTensor] = (),
        after: Iterable[Operation] = (),
        original: Operation | None = None,
    ) -> Operation:
        shapes = [None] if bound.spec.name in BACK_EDGES else None
        name = self.graph._unique_name(name)
        node = Operation(self.graph, name, bound, tuple(inputs), tuple(after), shapes)
        source, known_as = (original.graph, original.name) if original else (self.graph, "")
        extras, hints = source._source.extras.get(known_as, b""), source._source.shape_hints.get(
            known_as, ()
        )
        self.graph._add_stored(node, extras, hints)
        return node

    def add_argument(self, name: str, dtype: DType[Any], shape: Shape) -> GraphTensor:
        node = self.add(argument_name(name), bind_by_name("Placeholder", dtype=dtype, shape=shape))
        node._set_shapes([shape])
        return node._outputs[0]

    def waits_of(self, node: Operation) -> list[Operation]:
        return [each for other in node._control_inputs for each in self.nodes.get(other, ())]

    def copy(
        self,
        node: Operation,
        name: str,
        bound: BoundOp,
        after: Sequence[Operation] = (),
        further: Sequence[GraphTensor] = (),
    ) -> Operation:
        inputs = [self.tensors.get(x, x) for x in [*node._inputs, *further]]
        copy = self.add(name, bound, inputs, dict.fromkeys([*self.waits_of(node), *after]), node)
        self.nodes[node] = [copy]
        for original, output in zip(node._outputs, copy._outputs, strict=False):
            self.tensors.setdefault(original, output)
        return copy

    def copy_all(self, bounds: Mapping[Operation, BoundOp]) -> None:
        """Copies nodes, each as the given op, and then closes their loops."""
        copies = {node: self.copy(node, node.name, bound) for node, bound in bounds.items()}
        for node, copy in copies.items():
            copy._set_inputs(tuple([self.tensors[x] for x in node._inputs]))
