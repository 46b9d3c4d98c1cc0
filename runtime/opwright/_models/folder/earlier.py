"""Reads the model that a save is about to replace, to find what the save must leave or keep."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from opwright import _proto
from opwright._base.errors import AlreadyExistsError, OpwrightError
from opwright._checkpoints.reader import Checkpoint, index_path
from opwright._checkpoints.writer import Stored
from opwright._models.folder import layout
from opwright._models.folder.assets import files_within, listed_assets, place_of, read_assets
from opwright._models.folder.contents import Contents
from opwright._wire.messages import read_message, serialized
from opwright._wire.tensor_proto import read_constant, write_tensor


class EarlierModel:
    """Describes the model in a folder, which may be missing or damaged.

    Attributes:
        graph_path: Its saved_model.pb or saved_model.pbtxt.
        graphs: What that file holds.
    """

    def __init__(self, graph_path: Path) -> None:
        self.graph_path = graph_path
        self.graphs: list[_proto.MetaGraphDef] = []
        with contextlib.suppress(OpwrightError):
            self.graphs += read_message(graph_path, _proto.SavedModel).meta_graphs

    def places_in(self, folder: Path) -> list[Path]:
        """Lists the files in a folder that are the model's, with the graph file last."""
        if not os.path.lexists(self.graph_path):
            return []
        paths = [folder / layout.FINGERPRINT, folder / layout.KERAS_METADATA]
        paths += checkpoint_files(folder)
        for graph in self.graphs:
            with contextlib.suppress(OpwrightError):
                for place in map(place_of, listed_assets(graph)):
                    paths += files_within(folder / place) if place.parts[1:] else ()
        paths.append(folder / self.graph_path.name)
        return [x.relative_to(folder) for x in dict.fromkeys(paths) if os.path.lexists(x)]

    def has_graph(self, graph: _proto.MetaGraphDef) -> bool:
        return any(_is_same(stored, graph) for stored in self.graphs)

    def require_no_other_tags(self, graph: _proto.MetaGraphDef) -> None:
        found = [sorted(set(each.meta_info_def.tags)) for each in self.graphs]
        if others := [tags for tags in found if set(tags) != set(graph.meta_info_def.tags)]:
            raise AlreadyExistsError(
                f'"{self.graph_path}" has a graph with the tags {others[0]}, which would be lost; '
                "choose another folder, or delete that model first"
            )

    def updated(self, contents: Contents) -> Contents:
        """Returns all of this model, with the new values and assets of one of its graphs."""
        files: dict[Path, bytes] = {}
        for graph in self.graphs if self.graphs[1:] else ():
            files |= read_assets(self.graph_path, graph, is_trusted=False).by_place
        tensors = [*contents.tensors, *self._tensors_besides({x[0] for x in contents.tensors})]
        return Contents(self.graphs, tensors, files | dict(contents.files))

    def _tensors_besides(self, keys: set[bytes]) -> Iterator[Stored]:
        prefix = layout.checkpoint_prefix(self.graph_path.parent)
        try:
            checkpoint = Checkpoint(prefix)
        except OpwrightError:
            if self.graphs[1:] and index_path(prefix).exists():
                raise
            return  # The save mends it.
        yield from ((k, checkpoint.read_whole(k), None) for k in checkpoint.names if k not in keys)


def checkpoint_files(folder: Path) -> list[Path]:
    """Lists the index and the shards in a model's folder, and none of a user's files beside."""
    paths = sorted(folder.glob(f"{layout.CHECKPOINT.as_posix()}.*"))
    return [x for x in paths if re.fullmatch(r"variables\.(index|data-\d{5}-of-\d{5})", x.name)]


def _is_same(stored: _proto.MetaGraphDef, graph: _proto.MetaGraphDef) -> bool:
    if [x.name for x in stored.graph_def.node] != [x.name for x in graph.graph_def.node]:
        return False
    with contextlib.suppress(OpwrightError):
        return stored == graph or _canonical(stored) == _canonical(graph)
    return False


def _canonical(graph: _proto.MetaGraphDef) -> bytes:
    """Serializes a graph with one encoding for its constants, of which TensorFlow has several."""
    (copy := _proto.MetaGraphDef()).CopyFrom(graph)
    for node in copy.graph_def.node:
        if node.op == "Const":
            value = read_constant(node.attr["value"].tensor)
            node.attr["value"].Clear()
            write_tensor(value, node.attr["value"].tensor, compact=False)
    return serialized(copy)
