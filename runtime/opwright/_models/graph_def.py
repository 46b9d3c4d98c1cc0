"""Loads graphs from GraphDef files, and saves and pickles them."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

from opwright import _proto
from opwright._base.checks import require_path, require_type
from opwright._base.errors import (
    AlreadyExistsError,
    ArgumentTypeError,
    DataLossError,
    InvalidArgumentError,
    OpwrightError,
    located,
)
from opwright._base.garbage import gc_disabled
from opwright._base.public import public
from opwright._graphs.function import Function
from opwright._graphs.graph import Graph
from opwright._models.file_access import Exceptions, apply_exceptions, confine, exceptions_in
from opwright._models.library import FunctionLibrary, Instance
from opwright._models.nodes import NodeReader, require_dtypes
from opwright._models.rewrites import rewrite_function, rewritten
from opwright._models.versions import require_readable
from opwright._ops.bound import BoundOp
from opwright._ops.registry import require_op
from opwright._resources.paths import FileAccess
from opwright._types.dtypes import DType
from opwright._wire import files
from opwright._wire.messages import TEXT_SUFFIXES, read_meta_graph, serialized


@public
def load_graph(source: files.StrPath | Message, *, trusted: bool = False) -> Graph:
    """Reads a graph from a GraphDef: a binary or text file, or our message or TensorFlow's.

    The file may also be a MetaGraphDef, such as a ".meta" file. Missing attrs take their defaults,
    and unknown ones give a warning. An unknown op stops only the runs that need it; to define it,
    import its generated package first.

    Args:
        source: The path of the file, or the message.
        trusted: Lets its ops read and write any file. Otherwise they write none, and read only
            within the file's folder; those of a message read none.
    """
    if isinstance(source, Message) and type(source).__name__ == "GraphDef":
        if not isinstance(source, _proto.GraphDef):
            source = _proto.GraphDef.FromString(source.SerializeToString())
        graph = read_graph(source)
        confine_graph(graph, None if trusted else FileAccess(None))
        return graph
    if not isinstance(source, str | os.PathLike):
        raise ArgumentTypeError(
            f"load_graph takes a path or a GraphDef, not {type(source).__name__}"
        )
    path = Path(source)
    meta = _read_file(path)
    try:
        graph = read_graph(meta.graph_def)
    except OpwrightError as error:
        raise located(error, f'"{path}"') from None
    confine_graph(graph, None if trusted else FileAccess(path.parent.resolve()))
    if meta.saver_def.restore_op_name in graph._nodes:
        graph._source.saver = (meta.saver_def.filename_tensor_name, meta.saver_def.restore_op_name)
    return graph


def confine_graph(graph: Graph, access: FileAccess | None) -> None:
    """Sets which files the nodes of a loaded graph and of all its functions may reach."""
    assert isinstance(graph._functions, FunctionLibrary)
    graph._functions.confine(access)
    confine(graph.operations, access)


def is_saved_model(path: Path) -> bool:
    return path.is_dir() or path.name in ("saved_model.pb", "saved_model.pbtxt")


def read_graph_file(path: Path) -> _proto.GraphDef:
    return _read_file(path).graph_def


def _read_file(path: Path) -> _proto.MetaGraphDef:
    if is_saved_model(path):
        raise InvalidArgumentError(
            f'"{path}" is not a GraphDef; try load_saved_model on the folder'
        )
    meta = read_meta_graph(path)
    if not meta.graph_def.ListFields():
        raise DataLossError(f'"{path}" holds no graph')
    return meta


@public
def save_graph(graph: Graph, path: files.StrPath) -> None:
    """Writes a graph as a GraphDef that TensorFlow can read: as text if the path ends in ".pbtxt".

    An earlier file is replaced only once the new one is complete.
    """
    require_type(graph, Graph, "save_graph: graph", "an ow.Graph")
    require_path(path, "save_graph: path")
    _require_no_more_than_a_graph(Path(path))
    if Path(path).suffix.lower() in TEXT_SUFFIXES:
        from google.protobuf import text_format

        data = text_format.MessageToString(graph.to_graph_def()).encode()
    else:
        data = serialized(graph.to_graph_def())
    with files.replacing(path) as file:
        file.write(data)


def _require_no_more_than_a_graph(path: Path) -> None:
    """Refuses to replace a SavedModel's file, or a .meta file with its saver and collections."""
    holds_more = is_saved_model(path) and path.is_file()
    if path.name.endswith(".meta"):
        with contextlib.suppress(OpwrightError):
            holds_more = len(read_meta_graph(path).ListFields()) > 1
    if holds_more:
        raise AlreadyExistsError(
            f'"{path}" holds more than a graph, and the rest would be lost; choose another name'
        )


def reduce_graph(graph: Graph) -> tuple[Any, ...]:
    """Pickles a graph as a GraphDef, with what such a message cannot hold."""
    access = graph._functions.access if isinstance(graph._functions, FunctionLibrary) else None
    data = serialized(graph.to_graph_def())
    return _unpickle_graph, (data, graph._source.saver, access, exceptions_in(graph, access))


@public
def _unpickle_graph(
    data: bytes,
    saver: tuple[str, str] | None = None,
    access: FileAccess | None = None,
    exceptions: Exceptions | None = None,
) -> Graph:
    graph = read_graph(_proto.GraphDef.FromString(data))
    confine_graph(graph, access)
    apply_exceptions(graph, exceptions or {})
    graph._source.saver = saver
    return graph


@gc_disabled()
def read_graph(message: _proto.GraphDef, fetched: Iterable[tuple[str, DType[Any]]] = ()) -> Graph:
    """Builds a graph from its message. `fetched` names further outputs of unknown ops."""
    require_readable(message.versions)
    reader = NodeReader(FunctionLibrary(message, _read_function))
    reader.draft(rewritten(message.node), {})
    reader.link([(reader.edge(name), dtype) for name, dtype in fetched])
    return reader.graph


def _read_function(library: FunctionLibrary, instance: Instance) -> Function:
    name, definition, declared, attrs, runs_all_state = instance
    if definition:
        rewrite_function(definition, attrs)
    reader = NodeReader(library, is_function=True)
    reader.draft(definition.node_def if definition else (), attrs)
    arguments = [
        tensor
        for arg, at in zip(declared.spec.inputs, declared.input_layout, strict=True)
        for tensor in reader.add_argument(
            arg.name, list(map(_placeholder, _items(declared.input_dtypes, at)))
        )
    ]
    if definition is None:
        node = reader.add(declared.spec.name, declared, tuple(arguments), ())
        return Function(name, reader.graph, arguments, node._outputs, [node])
    edges, result_names = [], []
    for arg, at in zip(declared.spec.outputs, declared.output_layout, strict=True):
        if arg.name not in definition.ret:
            raise InvalidArgumentError(f'nothing is returned as its output "{arg.name}"')
        dtypes = _items(declared.output_dtypes, at)
        edges.append((reader.edge(definition.ret[arg.name]), dtypes[0] if dtypes else None))
        result_names += [f"{arg.name}_{i}" if i else arg.name for i in range(len(dtypes))]
    reader.link(edges)
    results = [tensor for edge, _ in edges for tensor in reader.tensors(edge)]
    require_dtypes(results, declared.output_dtypes, "result")
    effects = [reader.node(node_name) for node_name in sorted(definition.control_ret.values())]
    if runs_all_state:
        effects += [node for node in reader.graph.operations if node._bound.spec.is_stateful]
    return Function(name, reader.graph, arguments, results, effects, result_names=result_names)


def _items(dtypes: tuple[DType[Any], ...], at: int | slice) -> tuple[DType[Any], ...]:
    return (dtypes[at],) if isinstance(at, int) else dtypes[at]


def _placeholder(dtype: DType[Any]) -> BoundOp:
    return BoundOp(require_op("Placeholder").spec, {"dtype": dtype, "shape": None})
