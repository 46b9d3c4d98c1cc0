"""Graphs, their nodes and their tensors."""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from opwright._bound import BoundOp
from opwright._callbacks import all_attrs
from opwright._context import Context, changed, current
from opwright._dtypes import DType
from opwright._errors import (
    ArgumentTypeError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    did_you_mean,
)
from opwright._registry import require_op
from opwright._shape_inference import infer_late, infer_shapes
from opwright._shapes import Shape
from opwright._spec import TensorValue
from opwright._tensor import EagerTensor, Output, Tensor

if TYPE_CHECKING:
    from opwright._functions.function import Function
    from opwright._proto import GraphDef

_NODE_NAME = r"[A-Za-z0-9.][A-Za-z0-9_.\-/>]*"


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

    def numpy(self) -> NoReturn:
        raise ArgumentTypeError(
            f'"{self.name}" is a graph tensor, which has no value or truth value until it is run; '
            "fetch it with Session.run, or branch on it with ow.cond"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return self._op.graph.tensor, (self.name,)

    def __repr__(self) -> str:
        return f'Output("{self.name}", shape={self.shape}, dtype={self._dtype})'


class Operation:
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
        shapes: Iterable[Shape],
    ) -> None:
        self.graph = graph
        self.name = name
        self._bound = bound
        self._inputs = inputs
        self._control_inputs = control_inputs
        self._lacks_shapes = False  # A loaded node gets its shapes when one is asked for.
        described = enumerate(zip(bound.output_dtypes, shapes, strict=True))
        self._outputs = tuple([GraphTensor(self, i, *output) for i, output in described])

    @property
    def type(self) -> str:
        """The name of its op, such as "MatMul"."""
        return self._bound.spec.name

    @property
    def attrs(self) -> Mapping[str, Any]:
        """The value of every attr."""
        return all_attrs(self._bound)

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

    def __reduce__(self) -> tuple[Any, ...]:
        return self.graph.operation, (self.name,)

    def __repr__(self) -> str:
        return f'Operation("{self.name}", type={self.type})'


class Graph:
    """A computation that is built now and run later."""

    def __init__(self) -> None:
        self._nodes: dict[str, Operation] = {}
        self._functions: MutableMapping[str, Function] = {}  # What names in func attrs refer to.
        self._extras: dict[str, bytes] = {}  # By node, what a file held that only an export needs.
        self._name_counts: dict[str, int] = {}
        self._lock = threading.RLock()

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        """Within the block, the ops that this thread calls become nodes of the graph."""
        fresh = {} if current.get().graph is self else {"name_scope": "", "control_inputs": ()}
        with changed(graph=self, **fresh):
            yield self

    @property
    def operations(self) -> Sequence[Operation]:
        """The nodes, in the order of their creation."""
        return tuple(self._nodes.values())

    def operation(self, name: str) -> Operation:
        """Finds a node by its name."""
        if name not in self._nodes:
            raise NotFoundError(f'the graph has no node "{name}"{did_you_mean(name, self._nodes)}')
        return self._nodes[name]

    def tensor(self, name: str) -> Output[Any]:
        """Finds a tensor by a name such as "y:0"; "y" means the same."""
        node, colon, index = name.partition(":")
        outputs = self.operation(node).outputs
        if (colon and not index.isdecimal()) or int(index or 0) >= len(outputs):
            raise NotFoundError(f'there is no tensor "{name}": "{node}" has {len(outputs)} outputs')
        return outputs[int(index or 0)]

    def to_graph_def(self) -> GraphDef:
        """Returns the graph as a message that TensorFlow can read, with every attr filled in."""
        from opwright._export import to_graph_def

        return to_graph_def(self)

    def __reduce__(self) -> tuple[Any, ...]:
        from opwright._formats.graph_def import graph_from_bytes, graph_to_bytes

        return graph_from_bytes, (graph_to_bytes(self),)

    def _function(self, attr: Function | str) -> Function:
        """The function that the value of a func attr stands for."""
        if not isinstance(attr, str):
            return attr
        if attr not in self._functions:
            hint = did_you_mean(attr, self._functions)
            raise NotFoundError(f'the graph\'s library has no function "{attr}"{hint}')
        return self._functions[attr]

    def _add_op(
        self, bound: BoundOp, inputs: Sequence[Tensor], name: str | None, context: Context
    ) -> Operation:
        op_name = bound.spec.name
        if name is not None and not (isinstance(name, str) and re.fullmatch(_NODE_NAME, name)):
            raise InvalidArgumentError(
                f"{op_name}: {name!r} cannot name a node; start with a letter, a digit or a dot, "
                "and go on with those or _ - / >"
            )
        with self._lock:
            size = len(self._nodes)
            try:
                edges = tuple([self._edge(tensor, op_name, context) for tensor in inputs])
                shapes = infer_shapes(bound, edges)
            except BaseException:
                self._truncate(size)
                raise
            name = self._unique_name(context.name_scope + (name or op_name))
            node = Operation(self, name, bound, edges, context.control_inputs, shapes)
            self._nodes[name] = node
        return node

    def _edge(self, tensor: Tensor, op_name: str, context: Context) -> GraphTensor:
        """The tensor of this graph that stands for an input."""
        if isinstance(tensor, GraphTensor) and tensor._op.graph is self:
            return tensor
        if not isinstance(tensor, GraphTensor):
            array = tensor._array if isinstance(tensor, EagerTensor) else tensor.numpy()
            attrs = {"value": TensorValue(array, tensor._dtype), "dtype": tensor._dtype}
            constant = BoundOp(require_op("Const").spec, attrs)
            return self._add_op(constant, (), None, context)._outputs[0]
        raise InvalidArgumentError(
            f'{op_name}: "{tensor.name}" belongs to another graph; build all inputs in one graph'
        )

    def _unique_name(self, wanted: str) -> str:
        name, count = wanted, self._name_counts.get(wanted, 0)
        while name in self._nodes:
            count += 1
            name = f"{wanted}_{count}"
        if count:
            self._name_counts[wanted] = count
        return name

    def _truncate(self, size: int) -> None:
        """Forgets the newest nodes, so that a failed build leaves no trace."""
        while len(self._nodes) > size:
            self._nodes.popitem()
        self._name_counts.clear()


def current_graph(caller: str) -> Graph:
    if (graph := current.get().graph) is None:
        raise FailedPreconditionError(f"{caller} needs a graph: call it under graph.as_default()")
    return graph
