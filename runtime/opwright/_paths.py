"""Which files a kernel may read and write."""

import os
from pathlib import Path

from opwright._errors import FailedPreconditionError, InvalidArgumentError
from opwright._state import run_options


def readable_path(path: bytes) -> Path:
    """The file that a kernel may read under a name, with links resolved."""
    name, folder = _file_name(path), run_options.get().folder
    resolved = Path(os.path.realpath(name))
    if folder is not None and not resolved.is_relative_to(os.path.realpath(folder)):
        raise FailedPreconditionError(
            f'"{name}" is "{resolved}", outside the model\'s folder "{folder}"; copy it in there'
        )
    return resolved


def writable_path(path: bytes) -> Path:
    """The file that a kernel may write under a name."""
    if run_options.get().folder is not None:
        raise FailedPreconditionError(f'a loaded model may not write "{os.fsdecode(path)}"')
    return Path(_file_name(path))


def _file_name(path: bytes) -> str:
    if b"\0" in path:
        raise InvalidArgumentError(f"{path!r} cannot name a file, since it holds a zero byte")
    return os.fsdecode(path)
