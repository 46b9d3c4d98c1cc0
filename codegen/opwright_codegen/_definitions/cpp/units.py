"""Gets the unit of each C++ source, from the cache or from libclang.

libclang runs in a process of its own, as a source can make it overflow its stack or never finish.
"""

import contextlib
import importlib.util
import io
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from opwright_codegen._cache import Cache, digest
from opwright_codegen._definitions.cpp.commands import Database, given_command
from opwright_codegen._definitions.cpp.project import Search, project_folder
from opwright_codegen._definitions.cpp.unit import Command, Flags, Headers, Unit, are_unchanged
from opwright_codegen._definitions.files import File
from opwright_codegen._diagnostics import Diagnostic, Error, GenerationError, Location, printable

MAX_SECONDS = 20
"""The time allowed for a small source. One more second is allowed for every 10 kB."""


_CHANGING = b"changed during the run"

Job = tuple[File, Command]


def read_units(files: Sequence[File], flags: Flags, cache: Cache) -> dict[File, Unit]:
    def key(job: Job) -> str:
        file, command = job
        # Paths are relative, and the working folder may stand for the project.
        parts = ascii((command, project_folder(file.path))).encode(), bytes(file.path), file.content
        return digest(parts).hex()

    commands, database_files = _commands(files, flags)
    jobs = [(file, command) for file in files for command in commands[file.path]]
    units = {job: pickle.loads(stored) for job in jobs if (stored := cache.get(key(job)))}
    search = Search()
    todo = [job for job in jobs if not (job in units and are_unchanged(units[job].headers, search))]
    if todo:
        for job, unit in zip(todo, _parse(todo), strict=True):
            units[job] = unit
            cache.put(key(job), pickle.dumps(unit))
    seen = dict(database_files)
    for name, found in (pair for unit in units.values() for pair in unit.headers.items()):
        seen[name] = found if seen.get(name, found) == found else _CHANGING
    joined = {}
    for file in files:
        unit = _joined(file, [units[file, each] for each in commands[file.path]], seen)
        is_unlisted = flags.compile_commands and not commands[file.path][0].is_complete
        joined[file] = _unlisted(unit, file) if is_unlisted else unit
    return joined


def _commands(
    files: Sequence[File], flags: Flags
) -> tuple[Mapping[Path, Sequence[Command]], Headers]:
    """Returns the commands for each source, and the files that they were read from."""
    if flags.commands is not None:
        return flags.commands, {}
    if not (files and flags.compile_commands):
        return {file.path: [given_command(flags)] for file in files}, {}
    database = Database(flags.compile_commands)
    commands = {
        file.path: [given_command(flags, it) for it in database.commands(file.path) or [Command()]]
        for file in files
    }
    return commands, database.read


def _joined(file: File, units: Sequence[Unit], headers: Headers) -> Unit:
    """Makes one unit of those of a source that the build compiles in several ways."""
    diagnostics = list(dict.fromkeys(each for unit in units for each in unit.diagnostics))
    if not diagnostics and len({unit.blocks for unit in units}) > 1:
        message = (
            "the compilation database compiles this source several times, with different ops;"
            " choose with -D or -U, or keep one entry"
        )
        diagnostics.append(
            Diagnostic(Location(file.path.as_posix()), Error.UNREADABLE_OP, "", message)
        )
    return Unit(units[0].blocks, tuple(diagnostics), headers)


def _unlisted(unit: Unit, file: File) -> Unit:
    """Explains why something is asked that a compilation database should have answered."""
    note = f"; the compilation database has no entry for {file.path.as_posix()}"
    diagnostics = (replace(each, message=each.message + note) for each in unit.diagnostics)
    return replace(unit, diagnostics=tuple(diagnostics))


def _parse(jobs: Sequence[Job]) -> list[Unit]:
    files = [file for file, _ in jobs]
    if not importlib.util.find_spec("clang"):
        raise GenerationError(
            f"{files[0].path} is C++, and reading that needs libclang; install the extra"
            " opwright[cpp], or run: pip install libclang"
        )
    # clang would add the folders in these variables to those of the settings.
    environment = os.environ | {"CPATH": "", "CPLUS_INCLUDE_PATH": ""}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    request = [(file.path, file.content, each, _seconds(file)) for file, each in jobs]
    command = [sys.executable, "-P", "-m", f"{__package__}.parser"]
    done = subprocess.run(
        command, input=pickle.dumps(request), env=environment, capture_output=True
    )
    units = list(_unpickled(done.stdout))
    if len(units) < len(files):
        file = files[len(units)]
        raise GenerationError(f"{file.path}: {_failure(file, done.stderr)}")
    return units


def _seconds(file: File) -> int:
    return MAX_SECONDS + len(file.content) // 10_000


def _unpickled(output: bytes) -> Iterator[Unit]:
    stream = io.BytesIO(output)
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(stream)


def _failure(file: File, printed: bytes) -> str:
    advice = "look for a macro or an expression that grows without end"
    if printed.startswith(b"Timeout"):
        return f"reading it took more than {_seconds(file)} seconds; {advice}"
    if b"\nRecursionError" in printed:
        return "its conditions or macros nest too deeply; use fewer within each other"
    if printed.startswith(b"Traceback"):
        last_line = printed.decode(errors="replace").strip().rpartition("\n")[2]
        return f"libclang could not read it: {printable(last_line)}"
    return f"libclang ran out of memory or stack; {advice}"
