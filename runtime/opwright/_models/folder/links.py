"""Decides which links out of a model's folder lead to the model's own files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from opwright._base.errors import OpwrightError
from opwright._checkpoints.reader import OBJECT_GRAPH_KEY, Checkpoint
from opwright._checkpoints.slices import whole
from opwright._models.folder import layout
from opwright._resources.limits import limited
from opwright._resources.paths import FileAccess, readable_path
from opwright._types.dtypes import STRING


def own_file(path: Path, graph_path: Path, is_trusted: bool) -> Path:
    """Resolves the links in a path, and raises if the model may not read what it leads to."""
    target = readable_path(path)
    if is_trusted or _is_link_to_store(path, target, graph_path):
        return target
    with limited(files=FileAccess(graph_path.parent.resolve())):
        return readable_path(path)


def _is_link_to_store(asset: Path, target: Path, graph_path: Path) -> bool:
    """Tells whether an asset leads to where the graph and variables lead, as in a hub's cache.

    A folder that holds the model is no store, since it may be the one that it was unpacked in.
    """
    folder = graph_path.parent.resolve()
    named, named_folder = (Path(os.path.abspath(path)) for path in (asset, graph_path.parent))
    if target.is_relative_to(folder) or not named.is_relative_to(named_folder):
        return False
    own = [path.resolve() for path in _proven_files(graph_path)]
    stores = {path.parent for path in own if not path.is_relative_to(folder)}
    if target.parent in stores:
        return not folder.is_relative_to(target.parent)
    if len({store.anchor for store in stores}) != 1:
        return False
    common = Path(os.path.commonpath(list(stores)))  # Some stores give each file its own folder.
    return target.is_relative_to(common) and not folder.is_relative_to(common)


def _proven_files(graph_path: Path) -> Iterator[Path]:
    """Yields the graph file, and the checkpoint's files that prove to be such when read."""
    yield graph_path
    with contextlib.suppress(OpwrightError):
        checkpoint = Checkpoint(layout.checkpoint_prefix(graph_path.parent))
        yield checkpoint.index
        checkpoint.read(OBJECT_GRAPH_KEY, STRING, whole(()))
        yield checkpoint.shards[checkpoint.entries[OBJECT_GRAPH_KEY].shard_id]
