"""Decides which files a kernel may read and write."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from opwright._base.checks import require_path
from opwright._base.errors import FailedPreconditionError, InvalidArgumentError
from opwright._base.public import public
from opwright._resources.limits import HOW_TO_TRUST, limited, run_options

_Name = bytes | str | os.PathLike[str]


class FileAccess:
    """Says which files the ops of one loaded graph may reach: they read its folder, and no more.

    Attributes:
        folder: That folder, with links resolved. A graph that was given as a message has none.
        held: The contents that a model's assets had when it was loaded, by their paths.
        checkpoint: The prefix of a model's own checkpoint, whose files may be links to anywhere.
        is_trusted: Whether the ops may read and write any other file as well.
    """

    def __init__(
        self,
        folder: Path | None,
        held: Mapping[str, bytes] | None = None,
        checkpoint: str | None = None,
        is_trusted: bool = False,
    ) -> None:
        self.folder = folder
        self.held = held or {}
        self.checkpoint = checkpoint
        self.is_trusted = is_trusted


@public
def readable_path(path: _Name) -> Path:
    """Returns the file that a kernel is to read for a name, with links resolved.

    For a node of a loaded graph, it raises if the file lies outside that graph's folder, or is an
    asset that has changed since the model was loaded.
    """
    name, access = _file_name(path), run_options.get().files
    resolved = Path(os.path.realpath(name))
    if (contents := held_contents(name)) is not None:
        with contextlib.suppress(OSError):
            if resolved.is_file() and resolved.read_bytes() == contents:
                return resolved
        raise FailedPreconditionError(
            f'the asset "{name}" has changed or gone since its model was loaded; load that again'
        )
    if access is None or access.is_trusted:
        return resolved
    if access.folder is None:
        raise FailedPreconditionError(
            f'a graph that was loaded from a message may not read "{name}"; {HOW_TO_TRUST}'
        )
    if not resolved.is_relative_to(access.folder):
        raise FailedPreconditionError(
            f'"{name}" is "{resolved}", outside the model\'s folder "{access.folder}"; copy it in '
            f"there or, {HOW_TO_TRUST}"
        )
    return resolved


@public
def writable_path(path: _Name) -> Path:
    """Returns the file that a kernel is to write for a name. It raises for a loaded graph."""
    name, access = _file_name(path), run_options.get().files
    if access is not None and not access.is_trusted:
        raise FailedPreconditionError(f'a loaded graph may not write "{name}"; {HOW_TO_TRUST}')
    return Path(name)


def held_contents(path: _Name) -> bytes | None:
    """Returns what a file held when the running model was loaded, if it is one of its assets."""
    name, access = _file_name(path), run_options.get().files
    if access is None or not access.held:
        return None
    return access.held.get(os.path.abspath(name), access.held.get(os.path.realpath(name)))


def following_own_links(prefix: str) -> contextlib.AbstractContextManager[None]:
    """Lifts the folder rule within a block that reads the running model's own checkpoint."""
    access = run_options.get().files
    return limited(files=None if access and prefix == access.checkpoint else access)


def _file_name(path: _Name) -> str:
    require_path(path, "the name of a file")
    if b"\0" in os.fsencode(path):
        raise InvalidArgumentError(f"{path!r} cannot name a file, since it holds a zero byte")
    return os.fsdecode(path)
