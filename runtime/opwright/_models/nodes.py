"""Turns the NodeDefs of a graph, or of a function's body, into linked nodes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from opwright import _proto
from opwright._base.errors import (
    InvalidArgumentError,
    OpwrightError,
    ResourceExhaustedError,
    did_you_mean,
    located,
)
from opwright._base.ordering import depth_first
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import BACK_EDGES
from opwright._models import legacy
from opwright._models.attrs import StoredAttrs, substituted
from opwright._models.gradient_marks import read_marks
from opwright._models.library import Binding, FunctionLibrary
from opwright._models.unknown_ops import stand_in
from opwright._ops.bound import BoundOp
from opwright._types.dtypes import RESOURCE, DType

MAX_OUTPUTS = 2**16
MAX_TENSORS = 2**22


class Edge(NamedTuple):
    """Holds an input as a file gives it: "node:1" in a graph, "node:output:1" in a function."""

    text: str
    node: str
    output: str = ""
    position: int | None = None  # None for a whole list.
    is_argument: bool = False


class _Draft(NamedTuple):
    message: _proto.NodeDef
    attrs: StoredAttrs
    binding: Binding | None
    inputs: list[Edge]
    control_inputs: list[str]


class NodeReader:
    """Fills a graph, in an order in which only the back edges of loops point ahead."""

    def __init__(self, library: FunctionLibrary, is_function: bool = False) -> None:
        self.graph = Graph._with_functions(library)
        self._library = library
        self._is_function = is_function
        self._arguments: dict[str, Sequence[GraphTensor]] = {}
        self._drafts: dict[str, _Draft] = {}
        self._declared: dict[str, BoundOp] = {}
        self._uses: dict[str, dict[tuple[str, int], DType[Any] | None]] = defaultdict(dict)
        self._tensor_count = 0

    def draft(self, messages: Iterable[_proto.NodeDef], function_attrs: StoredAttrs) -> None:
        """Reads each node by itself."""
        for message in messages:
            try:
                if message.name in self._drafts or not message.name:
                    raise InvalidArgumentError("its name is empty, or is that of another node")
                attrs = substituted(message.attr, function_attrs)
                texts = message.input[:]
                if binding := self._library.bind(message.op, attrs):
                    self._count(binding.bound)
                self._drafts[message.name] = _Draft(
                    message,
                    attrs,
                    binding,
                    [self.edge(text) for text in texts if not text.startswith("^")],
                    [text[1:] for text in texts if text.startswith("^")],
                )
            except OpwrightError as error:
                raise _at(message, error) from None

    def _count(self, bound: BoundOp) -> None:
        self._tensor_count += len(bound.input_dtypes) + len(bound.output_dtypes)
        if len(bound.output_dtypes) > MAX_OUTPUTS or self._tensor_count > MAX_TENSORS:
            raise ResourceExhaustedError(
                f"a node may have {MAX_OUTPUTS:,} outputs, and a graph {MAX_TENSORS:,} inputs "
                "and outputs in all"
            )

    def add_argument(self, name: str, placeholders: Sequence[BoundOp]) -> Sequence[GraphTensor]:
        """Adds a function's argument, which may be a list and may be named like a node."""
        tensors = []
        for position, bound in enumerate(placeholders):
            wanted = f"{name}_{position}" if position else name
            while wanted in self._drafts or wanted in self.graph._nodes:
                wanted += "_"
            tensors.append(self.add(wanted, bound, (), ())._outputs[0])
        self._arguments[name] = tensors
        return tensors

    def link(self, results: Iterable[tuple[Edge, DType[Any] | None]] = ()) -> None:
        """Adds the drafted nodes. `results` are what a function reads of them besides."""
        if not all(draft.binding for draft in self._drafts.values()):
            self._note_uses(results)
        nodes, in_loops = self.graph._nodes, []
        for name in depth_first(self._drafts, self._sources, self._cycle_error):
            draft = self._drafts[name]
            is_closed = all(edge.is_argument or edge.node in nodes for edge in draft.inputs)
            try:
                self._add_draft(name, draft, is_closed)
            except OpwrightError as error:
                raise _at(draft.message, error) from None
            if not is_closed:
                in_loops.append((nodes[name], draft))
        for node, draft in in_loops:
            try:
                node._set_inputs(self._inputs(draft))
                require_dtypes(node._inputs, node._bound.input_dtypes, "input")
            except OpwrightError as error:
                raise _at(draft.message, error) from None
        read_marks(self.graph)

    def edge(self, text: str) -> Edge:
        node, *rest = text.split(":")
        number = rest.pop() if rest and rest[-1].isdecimal() and len(rest[-1]) < 10 else None
        if len(rest) > self._is_function or int(number or 0) >= MAX_OUTPUTS:
            raise InvalidArgumentError(f'"{text}" is not the name of a tensor')
        if not self._is_function:
            return Edge(text, node, "", int(number or 0))
        return Edge(text, node, "".join(rest), int(number) if number else None, not rest)

    def tensors(self, edge: Edge) -> Sequence[GraphTensor]:
        found: Sequence[GraphTensor] = ()
        if edge.is_argument:
            if edge.node not in self._arguments:
                raise InvalidArgumentError(f'the function has no argument "{edge.node}"')
            found = self._arguments[edge.node]
        elif not edge.output:
            found = self.node(edge.node)._outputs
        else:
            outputs, declared = self.node(edge.node)._outputs, self._declared[edge.node]
            names = [arg.name for arg in declared.spec.outputs]
            places = dict(zip(names, declared.output_layout, strict=True))
            if (at := places.get(edge.output)) is None:
                raise InvalidArgumentError(
                    f'"{edge.text}" names none of the outputs {list(places)}'
                )
            found = (outputs[at],) if isinstance(at, int) else outputs[at]
        if edge.position is None:
            return found
        if edge.position >= len(found):
            raise InvalidArgumentError(f'there is no "{edge.text}", but only {len(found)} outputs')
        return (found[edge.position],)

    def node(self, name: str) -> Operation:
        if name in self._drafts:
            return self.graph._nodes[name]
        if self._arguments.get(name):
            return self._arguments[name][0].op
        raise InvalidArgumentError(f'there is no node "{name}"{did_you_mean(name, self._drafts)}')

    def _note_uses(self, results: Iterable[tuple[Edge, DType[Any] | None]]) -> None:
        reads = list(results)
        for draft in self._drafts.values():
            dtypes = draft.binding.bound.input_dtypes if draft.binding else ()
            is_aligned = len(dtypes) == len(draft.inputs)
            reads += [(e, dtypes[i] if is_aligned else None) for i, e in enumerate(draft.inputs)]
        for edge, dtype in reads:
            if not edge.is_argument:
                uses, output = self._uses[edge.node], (edge.output, edge.position or 0)
                uses[output] = uses.get(output) or dtype

    def _cycle_error(self, names: list[str]) -> OpwrightError:
        error = InvalidArgumentError(f'it depends on itself, through "{names[-1]}"')
        return _at(self._drafts[names[0]].message, error)

    def _sources(self, name: str) -> Iterator[str]:
        draft = self._drafts[name]
        is_merge = draft.binding and draft.message.op in ("Merge", "RefMerge")
        for edge in draft.inputs:
            source = None if edge.is_argument else self._drafts.get(edge.node)
            if source and not (is_merge and source.message.op in BACK_EDGES):
                yield edge.node
        yield from filter(self._drafts.__contains__, draft.control_inputs)

    def _inputs(self, draft: _Draft) -> tuple[GraphTensor, ...]:
        return tuple([tensor for edge in draft.inputs for tensor in self.tensors(edge)])

    def _add_draft(self, name: str, draft: _Draft, is_closed: bool) -> None:
        message, library = draft.message, self._library
        inputs = self._inputs(draft) if is_closed or not draft.binding else ()
        dtypes = tuple([tensor._dtype for tensor in inputs])
        if draft.binding:
            bound, declared = draft.binding
        else:
            uses = self._uses[name]
            bound = declared = stand_in(
                message.op, draft.attrs, dtypes, uses, library.name_function
            )
            self._count(bound)
        if is_closed and dtypes != bound.input_dtypes:
            bound = legacy.passing_resources(bound) if RESOURCE in dtypes else bound
            require_dtypes(inputs, bound.input_dtypes, "input")
        after = tuple(map(self.node, draft.control_inputs))
        self.add(name, bound, inputs, after, library.extras(message, draft.attrs, declared.spec))
        self._declared[name] = declared

    def add(
        self,
        name: str,
        bound: BoundOp,
        inputs: tuple[GraphTensor, ...],
        control_inputs: tuple[Operation, ...],
        extras: bytes = b"",
    ) -> Operation:
        # With the shapes of back edges left unknown, no shape depends on itself.
        shapes = [None] if bound.spec.name in BACK_EDGES else None
        node = Operation(self.graph, name, bound, inputs, control_inputs, shapes)
        self.graph._add_stored(node, extras, self._library.stored_shapes(extras))
        return node


def require_dtypes(tensors: Sequence[GraphTensor], dtypes: Sequence[DType[Any]], noun: str) -> None:
    if len(tensors) != len(dtypes):
        raise InvalidArgumentError(f"it has {len(tensors)} {noun}s, but needs {len(dtypes)}")
    for tensor, dtype in zip(tensors, dtypes, strict=True):
        if tensor.dtype is not dtype:
            raise InvalidArgumentError(f'{noun} "{tensor.name}" is {tensor.dtype}, not {dtype}')


def _at(node: _proto.NodeDef, error: OpwrightError) -> OpwrightError:
    return located(error, f'node "{node.name}" ({node.op})')
