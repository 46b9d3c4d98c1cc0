"""Loads the folder that TensorFlow and Keras export a model as."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from opwright import _proto
from opwright._base.checks import require_path
from opwright._base.errors import DataLossError, NotFoundError, OpwrightError, did_you_mean, located
from opwright._base.public import public
from opwright._checkpoints.reader import Checkpoint, index_path
from opwright._checkpoints.saver import VARIABLE_OPS, state_name
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import Operation
from opwright._graphs.order import needed_nodes
from opwright._models.folder import layout
from opwright._models.folder.assets import read_assets
from opwright._models.graph_def import read_graph
from opwright._models.objects.changes import require_no_changes
from opwright._models.objects.parts import ModelObject
from opwright._models.objects.signature import Signature, tensor_names
from opwright._models.state.bindings import join_copies_of_variables
from opwright._models.state.missing_saver import add_saver
from opwright._models.state.outline import outline_of
from opwright._models.state.runner import Runner
from opwright._session.session import Session
from opwright._types.dtypes import DType
from opwright._wire import files
from opwright._wire.messages import read_message
from opwright._wire.tensor_proto import read_dtype

_INIT_OP = "__saved_model_init_op"
_NOT_CALLABLE = (_INIT_OP, "__saved_model_train_op")
_OWN_ATTRIBUTES = ("graph", "signatures", "tags", "_first_runs", "_number", "_runner")
_INIT_COLLECTIONS = (layout.MAIN_OP, "legacy_init_op")


@public
class SavedModel(ModelObject):
    """A model that `load_saved_model` has read. It pickles with its variables and tables.

    It has the attributes that were saved with it, such as methods, variables and submodules, and
    can be called if its `__call__` was saved. All share their state with the signatures.

    Attributes:
        signatures: The functions that it offers for serving, by name.
        tags: The tags of the graph that was chosen.
        graph: That graph.
        variables: The list that was saved under this name, or else all of its variables.
        trainable_variables: Likewise, for those that a tape watches.
    """

    def __init__(self, graph_path: Path, message: _proto.MetaGraphDef, trusted: bool) -> None:
        self.tags = frozenset(message.meta_info_def.tags)
        self.graph: Graph = read_graph(message.graph_def, _fetched(message))
        if message.object_graph_def.nodes:
            prefix = layout.checkpoint_prefix(graph_path.parent)
            if not message.saver_def.restore_op_name and index_path(prefix).exists():
                add_saver(self.graph, message, Checkpoint(prefix))
            join_copies_of_variables(self.graph, message)
        if (saver := message.saver_def).restore_op_name in self.graph._nodes:
            self.graph._source.saver = saver.filename_tensor_name, saver.restore_op_name
        folder, assets = graph_path.parent.resolve(), read_assets(graph_path, message, trusted)
        outline = outline_of(message, self.graph)
        super().__init__(Runner(Session(self.graph), folder, assets, outline), 0)
        self._runner.confine(trusted)
        self.signatures: Mapping[str, Signature] = Signatures(message, self._runner)
        self._first_runs = list(_first_runs(folder, message, self))

    def _added_attributes(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _OWN_ATTRIBUTES}

    def __getstate__(self) -> dict[str, Any]:
        require_no_changes(self._runner, {})  # Its own attributes go along, but not its parts'.
        return vars(self)

    def __repr__(self) -> str:
        return f'<SavedModel "{self._runner.folder}" with signatures {list(self.signatures)}>'


class Signatures(dict[str, Signature]):
    """Holds the signatures that fit the graph, and says why when another is asked for."""

    faults: Mapping[str, OpwrightError] = {}
    as_loaded: Mapping[str, Signature] | None = None  # Earlier releases pickled none.

    def __init__(self, message: _proto.MetaGraphDef, runner: Runner) -> None:
        faults = self.faults = dict[str, OpwrightError]()
        for name in sorted(message.signature_def.keys() - _NOT_CALLABLE):
            try:
                self[name] = Signature(name, message.signature_def[name], runner)
            except OpwrightError as error:
                faults[name] = located(error, f'signature "{name}" cannot be used')
        self.as_loaded = dict(self)

    def __missing__(self, name: str) -> Signature:
        if name in self.faults:
            raise _NoSuchSignatureError(str(self.faults[name]))
        hint = did_you_mean(str(name), self)
        raise _NoSuchSignatureError(f'the model has no signature "{name}", only {list(self)}{hint}')


class _NoSuchSignatureError(NotFoundError, KeyError):
    __str__ = Exception.__str__  # KeyError would put the message in quotes.


@public
def load_saved_model(
    folder: files.StrPath, tags: str | Iterable[str] | None = None, *, trusted: bool = False
) -> SavedModel:
    """Reads a SavedModel, restores its variables and initializes its tables.

    No code of the model runs, but for its graph. The model keeps its assets in memory, so its
    folder may change or go afterwards.

    Args:
        folder: The folder that holds saved_model.pb or saved_model.pbtxt, or that file. Of a
            folder of numbered versions, the highest is taken.
        tags: Those of the graph to use. Without them it is the only one, or that tagged "serve".
        trusted: Lets its ops read and write any file. Otherwise they read only the model's own
            files, and write none.
    """
    require_path(folder, "load_saved_model: folder")
    with layout.model_locked(found := layout.model_folder(Path(folder)), shared=True):
        model = read_saved_model(found, tags, trusted)
        runner = model._runner
        try:
            for node in filter(_is_anonymous_table, model.graph.operations):
                runner.table_feeds[node.name] = runner.run(node.name, {})
            for feeds, targets in model._first_runs:
                runner.run([], feeds, targets)
        except OpwrightError as error:
            raise located(error, f'loading "{found}"') from error.__cause__
    return model


def read_saved_model(folder: Path, tags: str | Iterable[str] | None, trusted: bool) -> SavedModel:
    """Reads the model as it is before any of its nodes has run."""
    path = layout.graph_file(folder) or folder / layout.GRAPH_FILES[0]
    message = read_message(path, _proto.SavedModel)
    try:
        return SavedModel(path, _tagged(message, tags), trusted)
    except OpwrightError as error:
        raise located(error, f'"{path}"') from None


def _tagged(message: _proto.SavedModel, tags: str | Iterable[str] | None) -> _proto.MetaGraphDef:
    found = [sorted(set(graph.meta_info_def.tags)) for graph in message.meta_graphs]
    if not found:
        raise DataLossError("it holds no graph")
    if tags is None:
        tags = found[0] if len(found) == 1 else "serve"
    wanted = [tags] if isinstance(tags, str) else sorted(set(tags))
    if wanted not in found:
        raise NotFoundError(f"no graph has the tags {wanted}; give {' or '.join(map(str, found))}")
    return message.meta_graphs[found.index(wanted)]


def _fetched(message: _proto.MetaGraphDef) -> Iterator[tuple[str, DType[Any]]]:
    for signature in message.signature_def.values():
        for info in signature.outputs.values():
            with contextlib.suppress(OpwrightError):  # A fault spoils only its own signature.
                if re.fullmatch(r"[^:]+(:\d{1,4})?", info.name):
                    yield info.name, read_dtype(info.dtype)


def _is_anonymous_table(node: Operation) -> bool:
    return node.type.startswith("Anonymous") and "HashTable" in node.type


def _first_runs(
    folder: Path, message: _proto.MetaGraphDef, model: SavedModel
) -> Iterator[tuple[dict[str, bytes], list[str]]]:
    """Yields the feeds and targets that restore the variables, then those that fill tables."""
    prefix, saver = layout.checkpoint_prefix(folder), message.saver_def
    has_state = any(x.op in VARIABLE_OPS or "Mutable" in x.op for x in message.graph_def.node)
    if saver.restore_op_name and (has_state or index_path(prefix).exists()):
        yield {saver.filename_tensor_name: os.fsencode(prefix)}, [saver.restore_op_name]
    if _INIT_OP in message.signature_def:
        yield {}, [info.name for info in message.signature_def[_INIT_OP].outputs.values()]
    elif key := next((key for key in _INIT_COLLECTIONS if key in message.collection_def), None):
        yield {}, list(message.collection_def[key].node_list.value)
    elif initializers := message.collection_def.get("table_initializer"):
        yield {}, _for_used_tables(initializers.node_list.value, model)


def _for_used_tables(initializers: Iterable[str], model: SavedModel) -> list[str]:
    """Picks the initializers of the signatures' tables. Others may need files that are gone."""
    graph = model.graph
    outputs = [name for each in model.signatures.values() for name in tensor_names(each.outputs)]
    used = _tables_among(needed_nodes(graph, (), map(graph._own_tensor, outputs), ()))
    nodes = filter(None, [graph._nodes.get(name.partition(":")[0]) for name in initializers])
    return [x.name for x in nodes if used & _tables_among(needed_nodes(graph, (), (), [x]))]


def _tables_among(nodes: Iterable[Operation]) -> set[str]:
    return {state_name(node) for node in nodes if "HashTable" in node.type}
