"""Writes a model's files so that its folder holds a whole model at every moment.

If only the values differ, the checkpoint is swapped in one step. Else several files must change:
the graph file goes first and comes back last, so that no reader takes a mixture for a model, and
meanwhile our loader turns to a copy of the earlier one.
"""

from __future__ import annotations

import contextlib
import filecmp
import os
import shutil
from pathlib import Path

from opwright import _proto
from opwright._base.errors import AlreadyExistsError, OpwrightError
from opwright._checkpoints.writer import write_checkpoint
from opwright._models.folder import layout
from opwright._models.folder.contents import Contents
from opwright._resources.paths import MODEL_CHECKPOINT, writable_path
from opwright._wire import files
from opwright._wire.messages import read_message, serialized

_DRAFT = ".next_model"
_GRAPH = layout.GRAPH_FILES[0]
_FOLDERS = (MODEL_CHECKPOINT.parent.name, layout.ASSETS)
_FINGERPRINT = "fingerprint.pb"  # TensorFlow's hashes of the other files.


def write_model(folder: Path, contents: Contents) -> None:
    message = _proto.SavedModel(saved_model_schema_version=1, meta_graphs=[contents.message])
    with files.reported("write", folder):
        writable_path(folder).mkdir(parents=True, exist_ok=True)
        with layout.model_locked(folder, shared=False):
            _require_no_foreign_files(folder)
            for path in (folder / MODEL_CHECKPOINT.parent).glob(".*.partial"):  # Of a killed save.
                path.unlink()
            if not _differs_only_in_values(folder, message, contents):
                _write_draft(folder / _DRAFT, message, contents)
                _keep_earlier_model(folder)
                _move_in(folder, contents)
            elif contents.tensors:
                (folder / _FINGERPRINT).unlink(missing_ok=True)
                write_checkpoint(layout.checkpoint_prefix(folder), contents.tensors)
            _remove(folder / layout.EARLIER)
            _remove(folder / _DRAFT)


def _require_no_foreign_files(folder: Path) -> None:
    if not layout.graph_file(folder) and not (folder / _DRAFT).exists():
        for name in filter(lambda name: os.path.lexists(folder / name), _FOLDERS):
            raise AlreadyExistsError(
                f'"{folder}" holds "{name}" but no model to replace; choose another folder'
            )


def _differs_only_in_values(folder: Path, message: _proto.SavedModel, contents: Contents) -> bool:
    with contextlib.suppress(OpwrightError, OSError):
        return (
            not (folder / MODEL_CHECKPOINT.parent).is_symlink()  # Another model may share that.
            and read_message(folder / _GRAPH, _proto.SavedModel) == message
            and all(
                filecmp.cmp(folder / to, source, False) for to, source in contents.copies.items()
            )
        )
    return False


def _write_draft(draft: Path, message: _proto.SavedModel, contents: Contents) -> None:
    _remove(draft)
    try:
        with files.replacing(draft / _GRAPH) as file:
            file.write(serialized(message))
        for place, source in contents.copies.items():
            _copy(source, draft / place)
        if contents.tensors:
            write_checkpoint(layout.checkpoint_prefix(draft), contents.tensors)
    except BaseException:
        _remove(draft)
        raise


def _keep_earlier_model(folder: Path) -> None:
    """If a killed save has left only the copy whole, that stays."""
    graph = layout.graph_file(folder)
    if graph and graph.parent == folder:
        _remove(folder / layout.EARLIER)
        for name in *_FOLDERS, graph.name:
            _copy_tree(folder / name, folder / layout.EARLIER / name)


def _move_in(folder: Path, contents: Contents) -> None:
    """Only renames, to be brief: deleting a large file takes time, so that waits."""
    draft, pattern = folder / _DRAFT, f"{MODEL_CHECKPOINT.as_posix()}.*"
    places = [*contents.copies, *(path.relative_to(draft) for path in draft.glob(pattern))]
    singles = [*reversed(layout.GRAPH_FILES), _FINGERPRINT, layout.KERAS_METADATA]
    for path in filter(os.path.lexists, [folder / name for name in singles]):
        path.replace(draft / f"old_{path.name}")
    for place in *places, MODEL_CHECKPOINT:
        for parent in filter(Path.is_symlink, [folder / each for each in place.parents[-2::-1]]):
            parent.unlink()  # What it leads to is not ours to change.
    for path in list(folder.glob(pattern)):
        path.replace(draft / f"old_{path.name}")
    for place in *places, Path(_GRAPH):
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (draft / place).replace(folder / place)


def _copy_tree(source: Path, target: Path) -> None:
    if source.is_symlink():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.symlink_to(os.path.realpath(source))
    elif source.is_dir():
        for path in source.iterdir():
            _copy_tree(path, target / path.name)
    elif source.is_file():
        _copy(source, target)


def _copy(source: Path, target: Path) -> None:
    with files.reading(source) as original, files.replacing(target) as copy:
        shutil.copyfileobj(original, copy)


def _remove(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
