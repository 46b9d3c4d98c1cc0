"""Opens files for reading, and replaces them whole or not at all."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from opwright._base.errors import FailedPreconditionError, NotFoundError
from opwright._resources.paths import held_contents, readable_path, writable_path

StrPath = str | os.PathLike[str]

_DRAFT_NAME = r"\.[0-9a-f]{16}\.partial"


@contextlib.contextmanager
def reading(path: StrPath) -> Iterator[BinaryIO]:
    """Opens a file under the folder rule. An asset is read as it was when its model loaded."""
    if (contents := held_contents(path)) is not None:
        yield io.BytesIO(contents)
        return
    resolved = readable_path(path)
    with reported("read", path):
        if resolved.exists() and not resolved.is_file():  # A pipe or a device may never end.
            raise FailedPreconditionError(f'cannot read "{path}": it is not a file')
        with resolved.open("rb") as file:
            yield file


def read_bytes(path: StrPath) -> bytes:
    with reading(path) as file:
        return file.read()


def append_bytes(path: StrPath, data: bytes) -> None:
    allowed = writable_path(path)
    with reported("write", path), allowed.open("ab") as file:
        file.write(data)


@contextlib.contextmanager
def replacing(path: StrPath, like: StrPath | None = None, sync: bool = True) -> Iterator[BinaryIO]:
    """Opens a file that takes the path once the block ends well and its bytes are on the disk.

    It gets the permissions of the file `like`, which by default is the one that it replaces.
    Without `sync` it does not wait for the disk, which suits files that can be made again.
    """
    with drafting(path) as draft:
        if os.path.exists(path) and not os.path.isfile(path):  # Such as a device or a pipe.
            raise FailedPreconditionError(f'cannot write "{path}": it is not a file')
        with writing(draft, like or path, sync) as file:
            yield file
        draft.replace(path)


@contextlib.contextmanager
def drafting(path: StrPath) -> Iterator[Path]:
    """Gives a free name beside the path, and removes what has that name when the block ends."""
    draft = writable_path(path).parent / f".{os.urandom(8).hex()}.partial"
    with reported("write", path):
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def is_draft(path: Path) -> bool:
    return bool(re.fullmatch(_DRAFT_NAME, path.name))


def remove_drafts(folder: Path) -> None:
    """Removes the drafts that killed processes have left in a folder."""
    for path in folder.glob(".*.partial"):
        if is_draft(path):
            path.unlink()


@contextlib.contextmanager
def writing(path: Path, like: StrPath, sync: bool = True) -> Iterator[BinaryIO]:
    """Opens a new file that no more people can read than the file `like`, if that exists."""
    exists = os.path.isfile(like)
    opener = functools.partial(os.open, mode=0o600 if exists else 0o666)
    with open(path, "wb", opener=opener) as file:
        if exists:
            copy_permissions(like, path)
        yield file
        if sync:
            file.flush()
            os.fsync(file.fileno())


def copy_permissions(source: StrPath, target: Path) -> None:
    """Gives a file the mode of another that exists and, as far as is allowed, its owners."""
    if sys.platform != "win32" and os.path.exists(source):
        status = os.stat(source)
        mode = status.st_mode & 0o777
        if target.is_dir():
            mode |= 0o700  # We are about to write into it.
        try:
            os.chown(target, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        except OSError:
            mode &= ~0o070 | mode << 3 & 0o070  # Another group gets only what everyone had.
        with contextlib.suppress(OSError):  # Some file systems have no modes.
            os.chmod(target, mode)


@contextlib.contextmanager
def reported(verb: str, path: StrPath) -> Iterator[None]:
    """Restates an error of the system as one of ours that names the file."""
    try:
        yield
    except OSError as error:
        kind = NotFoundError if isinstance(error, FileNotFoundError) else FailedPreconditionError
        raise kind(f'cannot {verb} "{path}": {error.strerror}') from error
