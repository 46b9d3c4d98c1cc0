"""Which files a kernel may read and write."""

import contextlib
import os
from pathlib import Path

from opwright._base.checks import require_path
from opwright._base.errors import FailedPreconditionError, InvalidArgumentError
from opwright._base.public import public
from opwright._resources.limits import limited, run_options

MODEL_CHECKPOINT = Path("variables", "variables")
_Name = bytes | str | os.PathLike[str]


@public
def readable_path(path: _Name) -> Path:
    """Returns the file that a kernel is to read for a name, with links resolved.

    It raises if the kernel runs within a loaded model, and the file lies outside that model.
    """
    name, options = _file_name(path), run_options.get()
    resolved, folder = Path(os.path.realpath(name)), options.folder
    if folder and not any(
        map(resolved.is_relative_to, (os.path.realpath(folder), *options.assets))
    ):
        raise FailedPreconditionError(
            f'"{name}" is "{resolved}", outside the model\'s folder "{folder}"; copy it in there'
        )
    return resolved


def following_own_links(prefix: str) -> contextlib.AbstractContextManager[None]:
    """For reading a checkpoint. If it is the running model's own, its files may lead anywhere."""
    folder = run_options.get().folder
    return limited(folder=None if folder and Path(prefix) == folder / MODEL_CHECKPOINT else folder)


@public
def writable_path(path: _Name) -> Path:
    """Returns the file that a kernel is to write for a name. It raises within a loaded model."""
    name = _file_name(path)
    if run_options.get().folder is not None:
        raise FailedPreconditionError(f'a loaded model may not write "{name}"')
    return Path(name)


def _file_name(path: _Name) -> str:
    require_path(path, "the name of a file")
    if b"\0" in os.fsencode(path):
        raise InvalidArgumentError(f"{path!r} cannot name a file, since it holds a zero byte")
    return os.fsdecode(path)
