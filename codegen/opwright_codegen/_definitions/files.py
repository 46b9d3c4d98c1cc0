"""Finds the files of definitions that the settings name."""

import codecs
import glob
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from opwright_codegen._definitions.cpp.unit import Flags
from opwright_codegen._definitions.handwritten_files import PythonFile
from opwright_codegen._diagnostics import GenerationError

TEXT_SUFFIXES = (".pbtxt", ".txtpb", ".textproto")
BINARY_SUFFIXES = (".pb", ".binpb")
CPP_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".cu", ".h", ".hh", ".hpp", ".hxx", ".inc")
API_COMMENT = "# opwright api:"
"""In a text file of ops, the rest of such a line is an ApiDef, in a layer below all others."""


@dataclass(frozen=True)
class File:
    path: Path
    content: bytes

    @property
    def is_binary(self) -> bool:
        return self.path.suffix.lower() in BINARY_SUFFIXES

    @property
    def is_cpp(self) -> bool:
        return self.path.suffix.lower() in CPP_SUFFIXES


@dataclass(frozen=True)
class Sources:
    """Holds all the files of one library. Later ApiDefs override earlier ones."""

    ops: tuple[File, ...]
    api_defs: tuple[File, ...]
    flags: Flags = field(default_factory=Flags)
    python_files: tuple[PythonFile, ...] = ()

    @classmethod
    def find(cls, ops: Iterable[Path], api_defs: Iterable[Path]) -> "Sources":
        # A file may be named twice, as itself and through its folder.
        op_files = {file.resolve(): file for file in selected(ops)}
        api_files = selected(api_defs)
        op_defs = _read(sorted(op_files.values(), key=_name))
        return cls(op_defs, (*filter(None, map(_api_comments, op_defs)), *_read(api_files)))


def portable_name(name: str) -> str:
    """Returns a file's name as it reads in every locale, for output that mentions it."""
    return os.fsencode(name).decode(errors="surrogateescape")


def split_pattern(path: Path) -> tuple[Path, str]:
    """Returns the longest part of a path that exists, and the rest if that is a glob pattern."""
    fixed = next(filter(Path.exists, (path, *path.parents)), Path(path.anchor))
    rest = path.relative_to(fixed).as_posix()
    return (fixed, rest) if glob.escape(rest) != rest else (path, "")


def _api_comments(file: File) -> File | None:
    """Returns the ApiDefs in a file's comments. All else is blanked, so positions stay right."""
    mark = API_COMMENT.encode()
    if file.is_binary or file.is_cpp or mark not in file.content:
        return None
    text = b"\n" + file.content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    head, *parts = text.replace(b"\r", b"\n").split(b"\n" + mark)
    kept = [b"\n" * head.count(b"\n")]
    for part in parts:  # Line by line, it would take a fifth of a run that changes nothing.
        kept += b" " * len(mark), part.partition(b"\n")[0], b"\n" * (part.count(b"\n") + 1)
    return File(file.path, b"".join(kept))


def _read(paths: Iterable[Path]) -> tuple[File, ...]:
    return tuple(File(path, path.read_bytes()) for path in paths)


def _name(path: Path) -> bytes:
    return os.fsencode(path.name)


def files_at(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(filter(_holds_definitions, path.iterdir()), key=_name)
    if path.exists():
        return [path]
    fixed, pattern = split_pattern(path)
    if not pattern:
        raise GenerationError(f"{path}: there is no such file or folder")
    matches = (fixed / name for name in glob.glob(pattern, root_dir=fixed, recursive=True))
    if files := sorted((file for file in matches if not file.is_dir()), key=Path.as_posix):
        return files
    raise GenerationError(f"{path}: no file matches this pattern")


def left_out(path: Path) -> Path | None:
    """Returns what follows the `!` of a pattern that leaves files out, and None for any other."""
    return Path(str(path)[1:]) if str(path).startswith("!") and not path.exists() else None


def selected(paths: Iterable[Path], expand: Callable[[Path], list[Path]] = files_at) -> list[Path]:
    """Returns the files that the paths name, but for those that a `!` pattern among them names."""
    paths = list(paths)
    unwanted = {each for path in filter(None, map(left_out, paths)) for each in _matches(path)}
    named = [file for path in paths if not left_out(path) for file in expand(path)]
    if not unwanted:
        return named
    whole = {file: Path(os.path.abspath(file)) for file in named}
    kept = [file for file in named if unwanted.isdisjoint((whole[file], *whole[file].parents))]
    if not kept:
        patterns = ", ".join(str(path) for path in paths if left_out(path))
        raise GenerationError(f"no file is left after {patterns}; leave out fewer")
    return kept


def _matches(path: Path) -> list[Path]:
    """Returns the absolute paths of the files and folders that a path or pattern names."""
    fixed, pattern = split_pattern(path)
    names = glob.glob(pattern, root_dir=fixed, recursive=True) if pattern else [""]
    return [Path(os.path.abspath(fixed / name)) for name in names]


def _holds_definitions(path: Path) -> bool:
    known = path.suffix.lower() in TEXT_SUFFIXES + BINARY_SUFFIXES
    return known and not path.name.startswith(".") and not path.is_dir()
