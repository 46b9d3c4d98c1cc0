"""Finds a SavedModel's folder, and names the files in it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from opwright._base.errors import NotFoundError, OpwrightError
from opwright._checkpoints.lock import locked
from opwright._wire import files
from opwright._wire.foreign import HEAD_SIZE, other_format

GRAPH_FILES = ("saved_model.pb", "saved_model.pbtxt")
CHECKPOINT = Path("variables", "variables")
ASSETS = "assets"
FINGERPRINT = "fingerprint.pb"  # TensorFlow's hashes of the other files.
KERAS_METADATA = "keras_metadata.pb"
MAIN_OP = "saved_model_main_op"  # The collection that names the node which fills the tables.
EARLIER = ".earlier_model"
"""Holds a copy of a model for as long as a save replaces its files."""

_MAX_SUGGESTIONS = 5


def graph_file(folder: Path) -> Path | None:
    paths = [place / name for name in GRAPH_FILES for place in (folder, folder / EARLIER)]
    return next(filter(os.path.lexists, paths), None)


def model_locked(folder: Path, *, shared: bool) -> contextlib.AbstractContextManager[None]:
    """Keeps a save apart from loads and from other saves."""
    return locked(str(folder / "saved_model"), shared=shared)


def checkpoint_prefix(folder: Path) -> str:
    return str(folder / CHECKPOINT)


def model_folder(path: Path) -> Path:
    """Returns the folder of the model at a path, which may also be its file or hold versions."""
    if path.name in GRAPH_FILES and os.path.isfile(path):
        return path.parent
    if graph_file(path):
        return path
    if newest := newest_version(path):
        return newest
    near = _models_in(path) or [each for folder in _paths_in(path) for each in _models_in(folder)]
    if not near and os.path.exists(path):
        near = [folder for folder in path.absolute().parents[:2] if graph_file(folder)]
    raise NotFoundError(_complaint(path, near))


def newest_version(path: Path) -> Path | None:
    """Returns the model with the highest number, in a folder as TensorFlow Serving keeps it."""
    versions = [folder for folder in _models_in(path) if folder.name.isdecimal()]
    return max(versions, key=lambda folder: int(folder.name), default=None)


def _paths_in(path: Path) -> list[Path]:
    try:
        return sorted(path.iterdir())
    except (OSError, ValueError):
        return []


def _models_in(path: Path) -> list[Path]:
    return [folder for folder in _paths_in(path) if graph_file(folder)]


def _complaint(path: Path, near: Sequence[Path]) -> str:
    start = f'"{path}" is not a folder with saved_model.pb or saved_model.pbtxt in it'
    if near:
        listed = " or ".join(f'"{folder}"' for folder in near[:_MAX_SUGGESTIONS])
        return f"{start}; did you mean {listed}?"
    if os.path.exists(path / "saved_model.cpb"):
        return f'"{path}" is a chunked SavedModel; export it without experimental_image_format'
    if complaint := _other_kind(path):
        return complaint
    return (
        f"{start}; read a GraphDef with load_graph, and export a Keras file with "
        "model.export(folder)"
    )


def _other_kind(path: Path) -> str | None:
    """Says what a file is, or what a folder or a checkpoint's prefix stands for, if we can tell."""
    is_folder = os.path.isdir(path)
    paths = _paths_in(path) if is_folder else [Path(f"{path}.meta"), Path(f"{path}.index")]
    paths = list(filter(os.path.isfile, paths))
    graphs = [x for x in paths if x.name.endswith((".meta", ".pb", ".pbtxt"))]
    if metas := [x for x in graphs if x.name.endswith(".meta")]:
        meta = max(metas, key=lambda x: (len(x.name), x.name))  # That of the last step.
        return (
            f'"{path}" is a checkpoint, and no SavedModel; give "{meta}" to load_graph or to the '
            f'command, and "{str(meta).removesuffix(".meta")}" to restore_variables'
        )
    if graphs := [x for x in graphs if x.name not in (FINGERPRINT, KERAS_METADATA)]:
        return f'"{path}" is no SavedModel; try "{graphs[0]}" with load_graph or with the command'
    for each in paths if is_folder else [path, *paths]:
        with contextlib.suppress(OpwrightError), files.reading(each) as file:
            if complaint := other_format(each, file.read(HEAD_SIZE)):
                return f'"{path}" is no SavedModel, and {complaint}' if is_folder else complaint
    return None
