"""Writes a model's files so that its folder holds a whole model at every moment.

If only the values differ, the checkpoint is swapped in one step. Else several files must change:
the graph file goes first and comes back last, so that no reader takes a mixture for a model, and
meanwhile our loader turns to a copy of the earlier one.
"""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from opwright import _proto
from opwright._base.errors import AlreadyExistsError, OpwrightError
from opwright._checkpoints.writer import write_checkpoint
from opwright._models.folder import layout
from opwright._models.folder.contents import Contents
from opwright._models.folder.earlier import EarlierModel, checkpoint_files
from opwright._resources.paths import writable_path
from opwright._wire import files
from opwright._wire.messages import serialized

_DRAFT = ".next_model"
_GRAPH = Path(layout.GRAPH_FILES[0])
_PRIVATE = 0o700


def write_model(folder: Path, contents: Contents) -> None:
    """Writes a model with one graph. Of what the folder holds, only a model's files are touched."""
    with files.reported("write", folder):
        writable_path(folder).mkdir(parents=True, exist_ok=True)
        with layout.model_locked(folder, shared=False):
            _require_room_for_a_model(folder)
            earlier = EarlierModel(layout.graph_file(folder) or folder / _GRAPH)
            if has_same_graph := earlier.has_graph(contents.graphs[0]):
                contents = earlier.updated(contents)
            else:
                earlier.require_no_other_tags(contents.graphs[0])
            owned = earlier.places_in(folder)
            if earlier.graph_path.parent != folder or not owned:  # A save may have been killed.
                owned += EarlierModel(folder / _DRAFT / _GRAPH).places_in(folder)
            _require_no_other_file_in_the_way(folder, contents, owned)
            files.remove_drafts(folder / layout.CHECKPOINT.parent)
            if not has_same_graph or not _has_all_but_values(folder, contents, earlier):
                _write_draft(folder / _DRAFT, contents, earlier.graph_path)
                _keep_earlier_model(folder, earlier)
                _move_in(folder, contents, owned)
            elif contents.tensors:
                (folder / layout.FINGERPRINT).unlink(missing_ok=True)
                write_checkpoint(layout.checkpoint_prefix(folder), contents.tensors)
            _remove(folder / layout.EARLIER)
            _remove(folder / _DRAFT)


def _require_room_for_a_model(folder: Path) -> None:
    if layout.graph_file(folder) or (folder / _DRAFT).exists():
        return
    if newest := layout.newest_version(folder):
        raise AlreadyExistsError(
            f'"{folder}" holds numbered versions, which a model beside them would hide; '
            f'save to "{folder / str(int(newest.name) + 1)}"'
        )
    for name in layout.CHECKPOINT.parent.name, layout.ASSETS:
        if os.path.lexists(folder / name):
            raise AlreadyExistsError(
                f'"{folder}" holds "{name}" but no model to replace; choose another folder'
            )


def _require_no_other_file_in_the_way(
    folder: Path, contents: Contents, owned: Collection[Path]
) -> None:
    for place in sorted(contents.files.keys() - set(owned)):
        if os.path.lexists(path := folder / place) and not _holds(path, contents.files[place]):
            raise AlreadyExistsError(
                f'"{path}" is no part of the model in that folder, but would be replaced; move it '
                "away, or choose another folder"
            )


def _holds(path: Path, contents: bytes) -> bool:
    with contextlib.suppress(OpwrightError):
        return files.read_bytes(path) == contents
    return False


def _has_all_but_values(folder: Path, contents: Contents, earlier: EarlierModel) -> bool:
    """Tells whether the folder needs only a new checkpoint. A model of links needs all files."""
    return (
        earlier.graph_path.parent == folder
        and not any(_links_along(folder, place) for place in earlier.places_in(folder))
        and all(_holds(folder / place, data) for place, data in contents.files.items())
    )


def _links_along(folder: Path, place: Path) -> list[Path]:
    """Lists the links on the way from the folder to a place in it, the outermost first."""
    paths = [folder.joinpath(*place.parts[: n + 1]) for n in range(len(place.parts))]
    return [path for path in paths if path.is_symlink()]


def _write_draft(draft: Path, contents: Contents, earlier_graph: Path) -> None:
    """Writes the whole model, with the permissions of the files that it is to replace."""
    message = _proto.SavedModel(saved_model_schema_version=1, meta_graphs=contents.graphs)
    earlier = earlier_graph.parent
    _remove(draft)
    try:
        draft.mkdir(_PRIVATE)
        for place, data in {_GRAPH: serialized(message), **contents.files}.items():
            like = earlier / place if (earlier / place).is_file() else earlier_graph
            with files.replacing(draft / place, like) as file:
                file.write(data)
        if contents.tensors:
            write_checkpoint(layout.checkpoint_prefix(draft), contents.tensors)
            for path in checkpoint_files(draft):
                files.copy_permissions([*checkpoint_files(earlier), earlier_graph][0], path)
    except BaseException:
        _remove(draft)
        raise


def _keep_earlier_model(folder: Path, earlier: EarlierModel) -> None:
    """Copies the model to a subfolder. If a killed save has left only that copy whole, it stays."""
    if earlier.graph_path.parent != folder:
        return
    _remove(copy := folder / layout.EARLIER)
    copy.mkdir(_PRIVATE)
    for place in earlier.places_in(folder):
        source, target = folder / place, copy / place
        if _links_along(folder, place):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.symlink_to(os.path.realpath(source))
        elif source.is_file():
            with files.reading(source) as original, files.replacing(target, source) as file:
                shutil.copyfileobj(original, file)


def _move_in(folder: Path, contents: Contents, owned: Collection[Path]) -> None:
    """Swaps the files by renaming alone, to be brief: deleting a large file takes time."""
    draft = folder / _DRAFT
    places = [*contents.files, *(path.relative_to(draft) for path in checkpoint_files(draft))]
    for number, place in enumerate(reversed(list(dict.fromkeys(owned)))):
        if not _links_along(folder, place.parent):  # What a link leads to is not ours to change.
            (folder / place).replace(draft / f"old_{number}")
    for place in *places, layout.CHECKPOINT:
        for link in _links_along(folder, place.parent)[:1]:
            target = link.resolve()
            link.unlink()
            link.mkdir()
            files.copy_permissions(target, link)
    for place in *places, _GRAPH:
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (draft / place).replace(folder / place)


def _remove(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
