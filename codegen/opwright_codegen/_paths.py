"""Works with paths in ways that pathlib lacks."""

import os
from collections.abc import Iterator
from pathlib import Path


def relative_path(path: str | Path, start: str | Path = os.curdir) -> Path:
    """Returns `path` as seen from `start`, or whole if it is on another Windows drive."""
    try:
        return Path(os.path.relpath(path, start))
    except ValueError:
        return Path(os.path.abspath(path))


def files_below(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yields all files below a folder, by name. It follows links, but not in a circle."""
    if (real := folder.resolve()) not in above:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.is_dir():
                yield from files_below(folder / entry.name, above | {real})
            elif entry.is_file():
                yield folder / entry.name
