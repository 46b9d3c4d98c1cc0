"""Graphs, and how nodes are added to them, or removed when a build fails."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any

from opwright._base.checks import require_type
from opwright._base.errors import (
    ArgumentTypeError,
    InvalidArgumentError,
    NotFoundError,
    OpwrightError,
    did_you_mean,
    located,
)
from opwright._base.locks import new_lock
from opwright._base.public import public
from opwright._graphs.names import check_name, first_free
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.records import Assumptions, Source
from opwright._graphs.shape_functions import infer_shapes
from opwright._ops.bound import BoundOp, bind_by_name
from opwright._ops.registry import find_op
from opwright._ops.spec import FunctionWithAttrs, TensorValue
from opwright._tensors.context import Context, changed, current
from opwright._tensors.tensor import EagerTensor, Output, Tensor
from opwright._types.shapes import Shape

if TYPE_CHECKING:
    from opwright._graphs.function import Function
    from opwright._proto import GraphDef


@public
class Graph:
    """A computation that is built now and run later."""

    _is_body = False
    _outers: frozenset[Graph] = frozenset()  # For a function's body: whose tensors it may read.

    def __init__(self) -> None:
        self._nodes: dict[str, Operation] = {}
        self._functions: MutableMapping[str, Function] = {}  # What names in func attrs refer to.
        self._name_counts: dict[str, int] = {}
        self._scopes: dict[str, int] = {}  # Each name scope, and the last number that it was given.
        self._constants: dict[int, GraphTensor] = {}  # By the id of an eager tensor.
        self._origins: dict[GraphTensor, Callable[[], Tensor | None]] = {}
        self._undo: list[Callable[[], None]] = []  # Reverts changes to older nodes.
        self._source = Source()
        self._assumptions = Assumptions()
        self._lock = new_lock()

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        """Makes the ops that this thread calls within the block become nodes of the graph."""
        fresh = {} if current.get().graph is self else {"name_scope": "", "control_inputs": ()}
        with changed(graph=self, **fresh):
            yield self

    @property
    def operations(self) -> Sequence[Operation]:
        """The nodes, in the order of their creation."""
        return tuple(self._nodes.values())

    def operation(self, name: str) -> Operation:
        """Finds a node by its name."""
        require_type(name, str, "the name of a node", "a string")
        if name not in self._nodes:
            raise NotFoundError(f'the graph has no node "{name}"{did_you_mean(name, self._nodes)}')
        return self._nodes[name]

    def tensor(self, name: str) -> Output[Any]:
        """Finds a tensor by a name such as "y:0"; "y" means the same."""
        require_type(name, str, "the name of a tensor", "a string")
        node, colon, index = name.partition(":")
        outputs, op = self.operation(node).outputs, self.operation(node).type
        if (colon and not index.isdecimal()) or int(index or 0) >= len(outputs):
            reason = f"has {len(outputs)} outputs"
            if find_op(op) is None:
                reason = "is of an op that no imported package defines, so its outputs are unknown"
            raise NotFoundError(f'there is no tensor "{name}": "{node}" ({op}) {reason}')
        return outputs[int(index or 0)]

    def to_graph_def(self) -> GraphDef:
        """Returns the graph as a message that TensorFlow can read, with every attr filled in."""
        from opwright._models.export import to_graph_def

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

        require_type(name, str, "to_function: name", "a string")
        require_type(inputs, Iterable, "to_function: inputs", "a list of tensors")
        require_type(targets, Iterable, "to_function: targets", "a list of nodes")
        return extract(self, name, inputs, outputs, targets)

    def __reduce__(self) -> tuple[Any, ...]:
        from opwright._models.graph_def import reduce_graph

        return reduce_graph(self)

    # The inner interface. Other modules of the runtime change a graph only through the methods
    # below, and may read the attributes that `__init__` sets.

    @classmethod
    def _with_functions(cls, functions: MutableMapping[str, Function]) -> Graph:
        """Returns an empty graph for the nodes of a file that holds these functions."""
        graph = cls()
        graph._functions = functions
        return graph

    def _add_stored(self, node: Operation, extras: bytes, shapes: Sequence[Shape]) -> None:
        """Adds a node from a file, under the name that it has there and without any check."""
        self._nodes[node.name] = node
        if extras:
            self._source.extras[node.name] = extras
        if shapes:
            self._source.shape_hints[node.name] = shapes

    def _function(self, attr: Function | FunctionWithAttrs | str) -> Function:
        """Returns the function that the value of a func attr stands for."""
        if isinstance(attr, FunctionWithAttrs):
            raise NotFoundError(f"only a stored graph can call {attr}; pass a traced function")
        if not isinstance(attr, str):
            return attr
        if attr not in self._functions:
            hint = did_you_mean(attr, self._functions)
            raise NotFoundError(f'the graph\'s library has no function "{attr}"{hint}')
        return self._functions[attr]

    def _holds(self, node: Operation) -> bool:
        return self._nodes.get(node.name) is node

    def _own_node(self, item: object) -> Operation:
        """Returns the node for a node, a tensor or a name, and raises if it is not this graph's."""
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
                    if bound.spec.function_attrs:
                        from opwright._graphs.function import require_fit

                        require_fit(bound, self)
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
        """Returns the tensor of this graph for an input. An eager one becomes a constant."""
        if isinstance(tensor, GraphTensor):
            self._own_node(tensor._op)
            return tensor
        # There is one node for an eager tensor, so that all its uses add to its gradient.
        known = self._constants.get(id(tensor))
        if known is not None and self._origin(known) is tensor and self._holds(known._op):
            return known
        array = tensor._array if isinstance(tensor, EagerTensor) else tensor.numpy()
        attrs: dict[str, Any] = {"value": TensorValue(array, tensor._dtype), "dtype": tensor._dtype}
        constant = bind_by_name("Const", **attrs)
        edge = self._add_op(constant, (), None, Context(name_scope=scope))._outputs[0]
        self._constants[id(tensor)], self._origins[edge] = edge, weakref.ref(tensor)
        return edge

    def _origin(self, tensor: GraphTensor) -> Tensor | None:
        """Returns the eager or outer tensor that one of this graph stands for, if it is alive."""
        return self._origins[tensor]() if tensor in self._origins else None

    def _grow(
        self,
        node: Operation,
        bound: BoundOp,
        inputs: Sequence[GraphTensor],
        shapes: Sequence[Shape],
    ) -> Sequence[GraphTensor]:
        """Gives a node other attrs and further inputs, and returns its further outputs."""
        before, count = (node._bound, node._inputs, node._outputs), len(node._outputs)
        extras = self._source.extras.pop(node.name, b"")  # They may describe its outputs.

        def undo() -> None:
            node._redefine(*before)
            self._source.extras[node.name] = extras

        self._undo.append(undo)
        described = enumerate(zip(bound.output_dtypes[count:], shapes, strict=True), count)
        outputs = tuple([GraphTensor(node, i, *output) for i, output in described])
        node._redefine(bound, (*node._inputs, *inputs), node._outputs + outputs)
        return outputs

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Restores the graph if the block fails. Other threads wait to add nodes meanwhile."""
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

    def _reserve_scope(self, name: str) -> None:
        self._scopes.setdefault(name, 0)

    def _unique_name(self, wanted: str) -> str:
        return first_free(wanted, self._nodes, self._name_counts)

    def _truncate(self, size: int) -> None:
        """Forgets the newest nodes, so that a failed build leaves no trace."""
        while len(self._nodes) > size:
            self._nodes.popitem()
        self._name_counts.clear()
