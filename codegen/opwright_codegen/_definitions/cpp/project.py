"""Searches a source's project for the headers that the given folders lack."""

import hashlib
import os
from collections import defaultdict
from pathlib import Path

from opwright_codegen._paths import relative_path

_ANYWHERE = "/**/"


def project_folder(source: Path) -> Path:
    """Returns the nearest folder with a `.git` or `pyproject.toml`, or else the working folder."""
    above = Path(os.path.abspath(source)).parents
    marked = (it for it in above if (it / ".git").exists() or (it / "pyproject.toml").exists())
    near = (it for it in (Path.cwd(), Path.cwd().parent) if it in above)
    too_wide = Path(os.path.expanduser("~")), above[-1]
    return relative_path(next((it for it in (*marked, *near) if it not in too_wide), above[0]))


class Search:
    """It lists each folder once, and leaves out hidden folders and Python's environments."""

    def __init__(self) -> None:
        self._listings: dict[Path, defaultdict[str, list[str]]] = {}

    @staticmethod
    def pattern(folder: Path, name: str) -> str:
        return f"{folder.as_posix()}{_ANYWHERE}{name}"

    @staticmethod
    def parts(pattern: str) -> tuple[Path, Path] | None:
        """Returns the folder and the header's name, or None for a plain path."""
        folder, is_pattern, name = pattern.partition(_ANYWHERE)
        return (Path(folder), Path(name)) if is_pattern else None

    def matches(self, pattern: str) -> list[Path]:
        folder, name = self.parts(pattern) or (Path(), Path())
        paths = (os.path.join(each, name.name) for each in self._listing(folder)[name.name])
        ending = f"{os.sep}{name}"
        return [Path(path) for path in sorted(paths) if path.endswith(ending)]

    @staticmethod
    def digest(found: list[Path]) -> bytes:
        return hashlib.sha256(b"\0".join(map(bytes, found))).digest() if found else b""

    def _listing(self, root: Path) -> defaultdict[str, list[str]]:
        if root not in self._listings:
            listing = self._listings[root] = defaultdict(list)
            for folder, folders, files in os.walk(root):
                is_environment = "pyvenv.cfg" in files or "conda-meta" in folders
                if is_environment and folder != str(root):
                    folders.clear()
                    continue
                folders[:] = (it for it in folders if not it.startswith((".", "node_modules")))
                for file in files:
                    listing[file].append(folder)
        return self._listings[root]
