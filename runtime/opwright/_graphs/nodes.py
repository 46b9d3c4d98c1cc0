"""The nodes of graphs, and their tensors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from opwright._base.errors import ArgumentTypeError
from opwright._base.public import public
from opwright._graphs.shape_functions import infer_late
from opwright._ops.bound import BoundOp
from opwright._ops.callbacks import UseOfOp
from opwright._tensors.context import Context
from opwright._tensors.tensor import Output, Tensor
from opwright._types.dtypes import DType
from opwright._types.shapes import Shape

if TYPE_CHECKING:
    from opwright._graphs.graph import Graph


class GraphTensor(Tensor):
    """An output of a node."""

    __slots__ = ("_index", "_op", "_shape")

    def __init__(self, op: Operation, index: int, dtype: DType[Any], shape: Shape) -> None:
        self._op = op
        self._index = index
        self._dtype = dtype
        self._shape = shape

    @property
    def shape(self) -> Shape:
        if self._op._lacks_shapes:
            infer_late(self._op)
        return self._shape

    @property
    def op(self) -> Operation:
        return self._op

    @property
    def index(self) -> int:
        return self._index

    def _set_shape(self, shape: Shape) -> None:
        self._shape = shape

    def numpy(self) -> NoReturn:
        raise ArgumentTypeError(
            f'"{self.name}" is a graph tensor, which has no value or truth value until it is run; '
            "fetch it with Session.run, or branch on it with ow.cond"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return self._op.graph.tensor, (self.name,)

    def __repr__(self) -> str:
        return f'Output("{self.name}", shape={self.shape}, dtype={self._dtype})'


@public
class Operation(UseOfOp):
    """A node of a graph.

    Attributes:
        graph: The graph that holds it.
        name: Its name, which is unique there.
    """

    __slots__ = (
        "_bound",
        "_control_inputs",
        "_inputs",
        "_lacks_shapes",
        "_outputs",
        "graph",
        "name",
    )

    def __init__(
        self,
        graph: Graph,
        name: str,
        bound: BoundOp,
        inputs: tuple[GraphTensor, ...],
        control_inputs: tuple[Operation, ...],
        shapes: Iterable[Shape] | None,
    ) -> None:
        self.graph = graph
        self.name = name
        self._bound = bound
        self._inputs = inputs
        self._control_inputs = control_inputs
        self._lacks_shapes = shapes is None  # A loaded node gets its shapes when one is asked for.
        shapes = [None] * len(bound.output_dtypes) if shapes is None else shapes
        described = enumerate(zip(bound.output_dtypes, shapes, strict=True))
        self._outputs = tuple([GraphTensor(self, i, *output) for i, output in described])

    @property
    def inputs(self) -> Sequence[Output[Any]]:
        """The tensors that it reads, with list inputs item by item."""
        return self._inputs

    @property
    def outputs(self) -> Sequence[Output[Any]]:
        """The tensors that it computes, with list outputs item by item."""
        return self._outputs

    @property
    def control_inputs(self) -> Sequence[Operation]:
        """The nodes that must run before it."""
        return self._control_inputs

    # The inner interface. Other modules of the runtime may read the slots, and change a node only
    # through these methods.

    def _set_shapes(self, shapes: Iterable[Shape]) -> None:
        for tensor, shape in zip(self._outputs, shapes, strict=True):
            tensor._set_shape(shape)
        self._lacks_shapes = False

    def _set_inputs(self, inputs: tuple[GraphTensor, ...]) -> None:
        """Closes a loop, whose back edge did not exist when the node was made."""
        self._inputs = inputs

    def _run_after(self, other: Operation) -> None:
        if other not in self._control_inputs:
            self._control_inputs += (other,)

    def _redefine(
        self, bound: BoundOp, inputs: tuple[GraphTensor, ...], outputs: tuple[GraphTensor, ...]
    ) -> None:
        self._bound, self._inputs, self._outputs = bound, inputs, outputs

    def __reduce__(self) -> tuple[Any, ...]:
        return self.graph.operation, (self.name,)

    def __repr__(self) -> str:
        return f'Operation("{self.name}", type={self.type})'


def graph_for(context: Context, inputs: Sequence[Tensor]) -> Graph | None:
    """Returns the graph that a call on these inputs is added to, or None for an eager call."""
    if context.graph is None:
        for tensor in inputs:
            if isinstance(tensor, GraphTensor):
                return tensor.op.graph
    return context.graph
