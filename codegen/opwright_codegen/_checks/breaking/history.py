"""Reads the settings and sources of a project as they were at a commit."""

import contextlib
import glob
import itertools
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from opwright_codegen._cache import Cache
from opwright_codegen._checks.breaking.checkout import Checkout
from opwright_codegen._checks.breaking.git import Repository
from opwright_codegen._config import Settings, read_config, read_tools
from opwright_codegen._definitions.cpp.units import read_units
from opwright_codegen._definitions.files import Sources, files_at
from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._paths import relative_path


@contextlib.contextmanager
def visiting(ref: str) -> Iterator["Past | None"]:
    """Changes to the working folder's place in a checkout of `ref`, so relative paths work.

    It yields None if `ref` is before the first commit.
    """
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        try:
            root = Repository(Path.cwd(), scratch).root()
        except (GenerationError, FileNotFoundError) as error:
            raise GenerationError(f"{ref} is neither a path nor a commit here ({error})") from None
        repository = Repository(root, scratch)
        if tree := repository.tree_of(ref):
            past = Past(ref, repository, tree, root, scratch / "tree" / root.name)
            with contextlib.chdir(past.working_folder):
                yield past
        elif repository.is_before_history(ref):
            click.echo(f"{ref} is before the first commit, so it has no ops to break.", err=True)
            yield None
        else:
            raise GenerationError(
                f"{ref} is neither a path nor a commit here; a shallow clone must fetch the"
                " commit first"
            )


class Past:
    def __init__(
        self, ref: str, repository: Repository, tree: str, root: Path, folder: Path
    ) -> None:
        self._ref, self._root = ref, root
        self._today = Path.cwd().resolve()
        self.working_folder = folder / self._today.relative_to(root)
        self.working_folder.mkdir(parents=True)
        self._checkout = Checkout(repository, tree, root, folder)

    def config(self, pyproject: Path) -> list[Settings]:
        pyproject = self._fetched(pyproject)
        if pyproject.is_file() and "opwright" in read_tools(pyproject):
            return read_config(pyproject)
        # The commit that adopts opwright is compared with one that has no config.
        click.echo(f"{self._ref} has no [tool.opwright], so it has no ops to break.", err=True)
        return []

    def sources(self, settings: Settings, cache: Cache) -> Sources:
        for path in settings.ops:
            if self._located(path).is_absolute():
                raise GenerationError(f"{path} is outside the repository, so no commit holds it")
        # git keeps no empty folders, and a path may be newer than the commit.
        ops = filter(_names_files, map(self._fetched, settings.ops))
        sources = Sources.find(ops, filter(_names_files, map(self._fetched, settings.api_defs)))
        if not sources.ops:
            paths = ", ".join(map(str, settings.ops))
            raise GenerationError(f"{self._ref} has no definitions at {paths}")
        folders = filter(Path.is_dir, map(self._header_folder, settings.include_dirs))
        sources = replace(sources, flags=replace(settings, include_dirs=tuple(folders)).cpp_flags())
        cpp = [file for file in sources.ops if file.is_cpp]
        while True:  # Each header may name further ones.
            units = read_units(cpp, sources.flags, cache).values()
            missing = {name for unit in units for name, found in unit.headers.items() if not found}
            if not [name for name in missing if self._checkout.fetch(Path(name))]:
                return sources

    def _fetched(self, path: Path) -> Path:
        path = self._located(path)
        self._checkout.fetch(path)
        if not path.exists():
            fixed = itertools.takewhile(lambda part: glob.escape(part) == part, path.parts)
            if (folder := Path(*fixed)) != path:
                self._checkout.fetch(folder, path.name)
        return path

    def _header_folder(self, folder: Path) -> Path:
        """Returns the commit's folder of headers, or today's if git does not track it."""
        located = self._located(folder)
        if self._checkout.holds(located):
            located.resolve().mkdir(parents=True, exist_ok=True)
            return located
        return self._today / folder

    def _located(self, path: Path) -> Path:
        """Returns a relative path if `path` is in the repository, and else an absolute one.

        Links within the repository are not resolved, since the commit may have other ones.
        """
        whole = Path(os.path.normpath(self._today / path))
        for parent in (*reversed(whole.parents), whole):
            if (real := parent.resolve()).is_relative_to(self._root):
                stays_within = not path.is_absolute() and parent == real
                inside = relative_path(real / whole.relative_to(parent), self._today)
                return path if stays_within else inside
        return self._today / path


def _names_files(path: Path) -> bool:
    try:
        return bool(files_at(path))
    except GenerationError:
        return False
