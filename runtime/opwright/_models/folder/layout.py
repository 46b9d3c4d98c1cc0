"""Where a SavedModel's files lie, and which of its links may be followed."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from google.protobuf.message import DecodeError

from opwright import _proto
from opwright._base.errors import DataLossError, NotFoundError, OpwrightError
from opwright._checkpoints.lock import locked
from opwright._checkpoints.reader import Checkpoint
from opwright._checkpoints.slices import whole
from opwright._resources.limits import limited
from opwright._resources.paths import MODEL_CHECKPOINT, readable_path
from opwright._types.dtypes import STRING
from opwright._wire import files
from opwright._wire.foreign import HEAD_SIZE, other_format

GRAPH_FILES = ("saved_model.pb", "saved_model.pbtxt")
ASSETS = "assets"
KERAS_METADATA = "keras_metadata.pb"
MAIN_OP = "saved_model_main_op"  # The collection that names the node which fills the tables.
EARLIER = ".earlier_model"
"""Holds a copy of a model for as long as a save replaces its files."""

_OBJECT_GRAPH_KEY = b"_CHECKPOINTABLE_OBJECT_GRAPH"
_MAX_SUGGESTIONS = 5


def graph_file(folder: Path) -> Path | None:
    paths = [place / name for place in (folder, folder / EARLIER) for name in GRAPH_FILES]
    return next(filter(os.path.lexists, paths), None)


def model_locked(folder: Path, *, shared: bool) -> contextlib.AbstractContextManager[None]:
    """Keeps a save apart from loads and from other saves."""
    return locked(str(folder / "saved_model"), shared=shared)


def checkpoint_prefix(folder: Path) -> str:
    return str(folder / MODEL_CHECKPOINT)


def model_folder(path: Path) -> Path:
    """The model that a path means: that folder, the folder of that file, or its newest version."""
    if path.name in GRAPH_FILES and os.path.isfile(path):
        return path.parent
    if graph_file(path):
        return path
    inside = _models_in(path)
    if versions := [folder for folder in inside if folder.name.isdecimal()]:
        return max(versions, key=lambda folder: int(folder.name))
    near = inside or [each for folder in _folders_in(path) for each in _models_in(folder)]
    if not near and os.path.exists(path):
        near = [folder for folder in path.absolute().parents[:2] if graph_file(folder)]
    raise NotFoundError(_complaint(path, near))


def _folders_in(path: Path) -> list[Path]:
    try:
        return sorted(filter(os.path.isdir, path.iterdir()))
    except (OSError, ValueError):
        return []


def _models_in(path: Path) -> list[Path]:
    return [folder for folder in _folders_in(path) if graph_file(folder)]


def _complaint(path: Path, near: Sequence[Path]) -> str:
    start = f'"{path}" is not a folder with saved_model.pb or saved_model.pbtxt in it'
    if near:
        listed = " or ".join(f'"{folder}"' for folder in near[:_MAX_SUGGESTIONS])
        return f"{start}; did you mean {listed}?"
    if os.path.exists(path / "saved_model.cpb"):
        return f'"{path}" is a chunked SavedModel; export it without experimental_image_format'
    with contextlib.suppress(OpwrightError), files.reading(path) as file:
        if complaint := other_format(path, file.read(HEAD_SIZE)):
            return complaint
    return (
        f"{start}; read a GraphDef with load_graph, and export a Keras file with "
        "model.export(folder)"
    )


def listed_assets(message: _proto.MetaGraphDef) -> Sequence[_proto.AssetFileDef]:
    packed = message.collection_def.get("saved_model_assets", _proto.CollectionDef()).any_list.value
    try:
        return message.asset_file_def or [_proto.AssetFileDef.FromString(a.value) for a in packed]
    except DecodeError:
        raise DataLossError("its list of assets is damaged") from None


def asset_feeds(graph_path: Path, message: _proto.MetaGraphDef) -> dict[str, bytes]:
    """For each tensor that stands for an asset, the path of its file with links resolved."""
    folder, feeds = graph_path.parent, {}
    for asset in listed_assets(message):
        path = folder / ASSETS / asset.filename
        target = readable_path(path)
        if not _is_link_to_store(path, target, graph_path):
            with limited(folder=folder):
                readable_path(path)
        feeds[asset.tensor_info.name] = bytes(target)
    return feeds


def _is_link_to_store(asset: Path, target: Path, graph_path: Path) -> bool:
    """Whether an asset leads to where the model's graph and variables lead, as in a hub's cache."""
    folder = graph_path.parent.resolve()
    is_named_within = Path(os.path.abspath(asset)).is_relative_to(
        os.path.abspath(graph_path.parent)
    )
    if target.is_relative_to(folder) or not is_named_within:
        return False
    own = [path.resolve() for path in _proven_files(graph_path)]
    stores = {path.parent for path in own if not path.is_relative_to(folder)}
    if target.parent in stores:
        return True
    if len({store.anchor for store in stores}) != 1:
        return False
    common = Path(os.path.commonpath(list(stores)))  # Some stores give each file its own folder.
    return target.is_relative_to(common) and not folder.is_relative_to(common)


def _proven_files(graph_path: Path) -> Iterator[Path]:
    """The files whose content shows them to be a model's. Any file could pass for a plain shard."""
    yield graph_path
    with contextlib.suppress(OpwrightError):
        checkpoint = Checkpoint(checkpoint_prefix(graph_path.parent))
        yield checkpoint.index
        checkpoint.read(_OBJECT_GRAPH_KEY, STRING, whole(()))
        yield checkpoint.shards[checkpoint.entries[_OBJECT_GRAPH_KEY].shard_id]
