"""Finds the files of definitions that the settings name."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen._diagnostics import GenerationError

TEXT_SUFFIXES = (".pbtxt", ".txtpb", ".textproto")
BINARY_SUFFIXES = (".pb", ".binpb")


@dataclass(frozen=True)
class File:
    path: Path
    content: bytes


@dataclass(frozen=True)
class Sources:
    """All the files of one library. Later ApiDefs override earlier ones."""

    ops: tuple[File, ...]
    api_defs: tuple[File, ...]

    @classmethod
    def find(cls, ops: Iterable[Path], api_defs: Iterable[Path]) -> "Sources":
        # A file may be named twice, as itself and through its folder.
        op_files = {file.resolve(): file for path in ops for file in _files_at(path)}
        api_files = [file for path in api_defs for file in _files_at(path)]
        return cls(_read(sorted(op_files.values(), key=_name)), _read(api_files))


def _read(paths: Iterable[Path]) -> tuple[File, ...]:
    return tuple(File(path, path.read_bytes()) for path in paths)


def _name(path: Path) -> str:
    return path.name


def _files_at(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(filter(_holds_definitions, path.iterdir()), key=_name)
    if not path.exists():
        raise GenerationError(f"{path}: there is no such file or folder")
    return [path]


def _holds_definitions(path: Path) -> bool:
    known = path.suffix.lower() in TEXT_SUFFIXES + BINARY_SUFFIXES
    return known and not path.name.startswith(".") and not path.is_dir()
