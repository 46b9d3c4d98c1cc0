"""Finds the files that the setting `library` names."""

import glob
import importlib.util
import os
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen._definitions.kinds import is_compiled_library
from opwright_codegen._settings import Settings

ANY_RELEASE = "{tensorflow}"
RECORD_SUFFIX = ".release"
"""A file with this ending, beside a library in a wheel, holds the release that it was built for."""


@dataclass(frozen=True)
class LibraryFile:
    """One entry of `library`. `folder` is the package's, and `name` may hold `{tensorflow}`."""

    folder: Path
    name: str

    @property
    def is_per_release(self) -> bool:
        return ANY_RELEASE in self.name

    @property
    def is_in_package(self) -> bool:
        return Path(os.path.abspath(self.path())).is_relative_to(os.path.abspath(self.folder))

    def path(self, release: str = ANY_RELEASE) -> Path:
        return Path(os.path.normpath(self.folder / self.name.replace(ANY_RELEASE, release)))

    def existing(self) -> list[Path]:
        """Returns the files that are there, for whichever releases."""
        return sorted(filter(Path.is_file, map(Path, glob.glob(as_glob(str(self.path()))))))


def as_glob(path: str) -> str:
    """Returns a pattern that matches only the path, with any release for `{tensorflow}`."""
    return glob.escape(path).replace(ANY_RELEASE, "[0-9]*.*[0-9]")


def library_files(settings: Settings) -> list[LibraryFile]:
    return [LibraryFile(settings.package_folder(), name) for name in settings.library]


def has_tensorflow() -> bool:
    """Says whether a library can be loaded here. A mere folder called tensorflow does not count."""
    spec = importlib.util.find_spec("tensorflow")
    return bool(spec and spec.origin)


def file_problem(path: Path) -> str | None:
    """Returns the end of a sentence that says why a file is no library. It runs no code."""
    if not path.is_file():
        return "is missing; compile it"
    if not is_compiled_library(path):
        what = "is no compiled library" if path.stat().st_size else "is empty"
        return f"{what}; compile it again"
    return None
