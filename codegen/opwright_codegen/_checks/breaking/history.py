"""Reads the settings and sources of a project as they were at a commit."""

import contextlib
import glob
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import click

from opwright_codegen._cache import Cache
from opwright_codegen._checks.breaking.checkout import Checkout
from opwright_codegen._checks.breaking.git import Repository
from opwright_codegen._config import read_config, read_tools
from opwright_codegen._definitions.cpp.commands import Database, given_command
from opwright_codegen._definitions.cpp.project import Search
from opwright_codegen._definitions.cpp.unit import Command, Flags, macro_name
from opwright_codegen._definitions.cpp.units import read_units
from opwright_codegen._definitions.files import File, Sources, files_at, left_out
from opwright_codegen._definitions.handwritten_files import find_python_files
from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._paths import relative_path
from opwright_codegen._settings import Settings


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
        todays = read_config(self._today / pyproject)
        pyproject = self._fetched(pyproject)
        if pyproject.is_file() and "opwright" in read_tools(pyproject):
            return [self._settled(each, todays) for each in read_config(pyproject)]
        # The commit that adopts opwright is compared with one that has no config.
        click.echo(f"{self._ref} has no [tool.opwright], so it has no ops to break.", err=True)
        return []

    def sources(self, settings: Settings, cache: Cache) -> Sources:
        for path in settings.ops:
            if not left_out(path) and self._located(path).is_absolute():
                raise GenerationError(f"{path} is outside the repository, so no commit holds it")
        # git keeps no empty folders, and a path may be newer than the commit.
        sources = Sources.find(self._present(settings.ops), self._present(settings.api_defs))
        if not sources.ops:
            paths = ", ".join(map(str, settings.ops))
            raise GenerationError(f"{self._ref} has no definitions at {paths}")
        functions = map(self._fetched, settings.functions)
        root = settings.functions_root and self._located(settings.functions_root)
        sources = replace(sources, python_files=find_python_files(functions, settings.out, root))
        cpp = [file for file in sources.ops if file.is_cpp]
        flags = replace(settings, include_dirs=self._folders(settings.include_dirs)).cpp_flags()
        if cpp and flags.compile_commands:
            flags = replace(flags, commands=self._commands(cpp, flags, flags.compile_commands))
        sources = replace(sources, flags=flags)
        while True:  # Each header may name further ones.
            units = read_units(cpp, sources.flags, cache).values()
            missing = {name for unit in units for name, found in unit.headers.items() if not found}
            if not [name for name in missing if self._fetch_header(name)]:
                return sources

    def _settled(self, settings: Settings, todays: list[Settings]) -> Settings:
        """Takes a macro that only today's config settles for undefined, as it was back then."""
        names = {
            name
            for each in todays
            for name in (*each.undefines, *map(macro_name, each.defines))
            if not settings.compile_commands
        }
        names -= set(map(macro_name, settings.defines))
        database = next(filter(None, (each.compile_commands for each in todays)), None)
        if settings.compile_commands and (self._today / settings.compile_commands).exists():
            database = settings.compile_commands
        undefines = tuple(sorted({*settings.undefines, *names}))
        return replace(settings, undefines=undefines, compile_commands=database)

    def _commands(
        self, files: list[File], flags: Flags, path: Path
    ) -> dict[Path, tuple[Command, ...]]:
        """Takes the flags from today's compilation database, as a commit seldom holds one."""
        with contextlib.chdir(self._today):
            database = Database(path)
            found = {
                file.path: database.commands(file.path) or database.nearest_commands(file.path)
                for file in files
            }
        return {
            source: tuple(given_command(flags, self._moved(each)) for each in commands)
            for source, commands in found.items()
        }

    def _moved(self, command: Command) -> Command:
        def header(name: str) -> str:
            folder, file = os.path.split(name)
            is_whole = os.path.isabs(name)
            return str((self._header_folder(Path(folder)) / file).absolute()) if is_whole else name

        return replace(
            command,
            include_dirs=self._folders(command.include_dirs),
            quote_dirs=self._folders(command.quote_dirs),
            forced_includes=tuple(map(header, command.forced_includes)),
            directory=self._header_folder(command.directory),
        )

    def _fetch_header(self, name: str) -> bool:
        if searched := Search.parts(name):
            folder, header = searched
            return self._checkout.fetch(folder, glob.escape(header.name))
        return self._checkout.fetch(Path(name))

    def _present(self, paths: Iterable[Path]) -> Iterator[Path]:
        for path in paths:
            if pattern := left_out(path):
                yield Path(f"!{self._located(pattern)}")
            elif _names_files(fetched := self._fetched(path)):
                yield fetched

    def _folders(self, folders: Iterable[Path]) -> tuple[Path, ...]:
        return tuple(filter(Path.is_dir, map(self._header_folder, folders)))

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
