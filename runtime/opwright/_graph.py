"""Graphs, their nodes and their tensors."""

from __future__ import annotations

import contextlib
import re
import threading
import weakref
from collections.abc import (
    Callable,
    Container,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    Sequence,
)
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
    OpwrightError,
    did_you_mean,
    located,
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
        self._scopes: dict[str, int] = {}  # Each name scope, and the last number that it was given.
        self._constants: dict[int, tuple[weakref.ref[Tensor], GraphTensor]] = {}  # By id.
        self._undo: list[Callable[[], None]] = []  # Takes back changes to older nodes.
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

    def to_function(
        self,
        name: str,
        inputs: Sequence[Output[Any] | str],
        outputs: object,
        *,
        targets: Iterable[Operation | str] = (),
    ) -> Function:
        """Copies the nodes between some tensors and others into a function.

        Args:
            name: The function's name.
            inputs: Any tensors, or their names. They become its arguments.
            outputs: Tensors or their names, in any nest. One may stand twice, and None stays None.
            targets: Nodes, or their names, that each call runs for their effects.
        """
        from opwright._functions.extraction import extract

        return extract(self, name, inputs, outputs, targets)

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

    def _holds(self, node: Operation) -> bool:
        return self._nodes.get(node.name) is node

    def _own_node(self, item: object) -> Operation:
        """The node that a caller means by a node, a tensor or the name of either."""
        if isinstance(item, str) and ":" not in item:
            return self.operation(item)
        node = item if isinstance(item, Operation) else self._own_tensor(item)._op
        if node.graph is not self:
            raise InvalidArgumentError(
                f'"{node.name}" belongs to another graph; build all inputs in one graph'
            )
        if not self._holds(node):
            raise InvalidArgumentError(f'"{node.name}" was removed when its build failed')
        return node

    def _own_tensor(self, item: object) -> GraphTensor:
        tensor = self.tensor(item) if isinstance(item, str) else item
        if not isinstance(tensor, GraphTensor):
            raise ArgumentTypeError(
                f"expected a graph tensor or its name, not {item!r}; "
                "build it under graph.as_default()"
            )
        self._own_node(tensor._op)
        return tensor

    def _add_op(
        self, bound: BoundOp, inputs: Sequence[Tensor], name: str | None, context: Context
    ) -> Operation:
        op_name = bound.spec.name
        if name is not None:
            check_name(name, op_name)
        with self._lock:
            size = len(self._nodes)
            try:
                try:
                    edges = tuple([self._edge(tensor, context.name_scope) for tensor in inputs])
                    after = tuple(map(self._own_node, context.control_inputs))
                except OpwrightError as error:
                    raise located(error, op_name) from None
                shapes = infer_shapes(bound, edges)
            except BaseException:
                self._truncate(size)
                raise
            name = self._unique_name(context.name_scope + (name or op_name))
            node = self._nodes[name] = Operation(self, name, bound, edges, after, shapes)
        return node

    def _edge(self, tensor: Tensor, scope: str = "") -> GraphTensor:
        """The tensor of this graph that stands for an input."""
        if isinstance(tensor, GraphTensor):
            return self._own_tensor(tensor)
        # There is one node for an eager tensor, so that all its uses add to its gradient.
        known = self._constants.get(id(tensor))
        if known and known[0]() is tensor and self._holds(known[1]._op):
            return known[1]
        array = tensor._array if isinstance(tensor, EagerTensor) else tensor.numpy()
        attrs = {"value": TensorValue(array, tensor._dtype), "dtype": tensor._dtype}
        constant = BoundOp(require_op("Const").spec, attrs)
        edge = self._add_op(constant, (), None, Context(name_scope=scope))._outputs[0]
        self._constants[id(tensor)] = weakref.ref(tensor), edge
        return edge

    def _origin(self, tensor: GraphTensor) -> Tensor:
        """The outer tensor that one of a function's body stands for, or else itself."""
        return tensor

    def _grow(
        self,
        node: Operation,
        bound: BoundOp,
        inputs: Sequence[GraphTensor],
        shapes: Sequence[Shape],
    ) -> Sequence[GraphTensor]:
        """Gives a node other attrs and further inputs, and returns its further outputs."""
        before, count = (node._bound, node._inputs, node._outputs), len(node._outputs)

        def undo() -> None:
            node._bound, node._inputs, node._outputs = before

        self._undo.append(undo)
        described = enumerate(zip(bound.output_dtypes[count:], shapes, strict=True), count)
        outputs = tuple([GraphTensor(node, i, *output) for i, output in described])
        node._bound, node._inputs = bound, (*node._inputs, *inputs)
        node._outputs += outputs
        return outputs

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """If the block fails, the graph is left as it was. Other threads wait to add nodes."""
        with self._lock:
            size, scopes, changes = len(self._nodes), len(self._scopes), len(self._undo)
            try:
                yield
            except BaseException:
                while len(self._undo) > changes:
                    self._undo.pop()()
                self._scopes = dict.fromkeys(list(self._scopes)[:scopes], 0)
                self._truncate(size)
                raise

    def _new_scope(self, wanted: str) -> str:
        with self._lock:
            name = first_free(wanted, self._scopes, self._scopes)
            self._scopes[name] = 0
        return name

    def _unique_name(self, wanted: str) -> str:
        return first_free(wanted, self._nodes, self._name_counts)

    def _truncate(self, size: int) -> None:
        """Forgets the newest nodes, so that a failed build leaves no trace."""
        while len(self._nodes) > size:
            self._nodes.popitem()
        self._name_counts.clear()


def first_free(wanted: str, taken: Container[str], counts: dict[str, int]) -> str:
    """Numbers a name if it is taken. `counts` remembers where to go on next time."""
    name, count = wanted, counts.get(wanted, 0)
    while name in taken:
        count += 1
        name = f"{wanted}_{count}"
    if count:
        counts[wanted] = count
    return name


def check_name(name: object, caller: str) -> None:
    if not (isinstance(name, str) and re.fullmatch(_NODE_NAME, name)):
        raise InvalidArgumentError(
            f"{caller}: {name!r} cannot name a node; start with a letter, a digit or a dot, "
            "and go on with those or _ - / >"
        )


def current_graph(caller: str) -> Graph:
    if (graph := current.get().graph) is None:
        raise FailedPreconditionError(f"{caller} needs a graph: call it under graph.as_default()")
    return graph
