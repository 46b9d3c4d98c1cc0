"""Opens files for reading, and replaces them whole or not at all."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from opwright._base.errors import FailedPreconditionError, NotFoundError
from opwright._resources.paths import readable_path, writable_path

StrPath = str | os.PathLike[str]


@contextlib.contextmanager
def reading(path: StrPath) -> Iterator[BinaryIO]:
    resolved = readable_path(os.fsencode(path))
    with reported("read", path):
        if resolved.exists() and not resolved.is_file():  # A pipe or a device may never end.
            raise FailedPreconditionError(f'cannot read "{path}": it is not a file')
        with resolved.open("rb") as file:
            yield file


def read_bytes(path: StrPath) -> bytes:
    with reading(path) as file:
        return file.read()


def append_bytes(path: StrPath, data: bytes) -> None:
    allowed = writable_path(os.fsencode(path))
    with reported("write", path), allowed.open("ab") as file:
        file.write(data)


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the path once the block ends well and its bytes are on the disk."""
    with drafting(path) as draft:
        with writing(draft) as file:
            yield file
        draft.replace(path)


@contextlib.contextmanager
def drafting(path: StrPath) -> Iterator[Path]:
    """A free name beside the path. What is still there at the end of the block is removed."""
    draft = writable_path(os.fsencode(path)).parent / f".{os.urandom(8).hex()}.partial"
    with reported("write", path):
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def reported(verb: str, path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = NotFoundError if isinstance(error, FileNotFoundError) else FailedPreconditionError
        raise kind(f'cannot {verb} "{path}": {error.strerror}') from error
