"""Describes what goes to the parser for one source, and what comes back."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen._definitions.builder.block import Block
from opwright_codegen._definitions.cpp.project import Search
from opwright_codegen._diagnostics import Diagnostic

Headers = dict[str, bytes]
"""Each path or pattern at which a file was looked for, with a digest of what was found."""


@dataclass(frozen=True)
class Command:
    """Says how one source is compiled."""

    macros: tuple[str, ...] = ()
    """Options such as `-DA=1` and `-UB`, of which the last for each macro wins."""
    include_dirs: tuple[Path, ...] = ()
    quote_dirs: tuple[Path, ...] = ()
    forced_includes: tuple[str, ...] = ()
    directory: Path = Path()
    standard: str = "17"
    is_complete: bool = False
    """Whether these are the build's own flags, so that it defines no other macros."""


@dataclass(frozen=True)
class Flags:
    """Holds what the user says about the build: -D, -U, -I and the compilation database."""

    defines: tuple[str, ...] = ()
    undefines: tuple[str, ...] = ()
    include_dirs: tuple[Path, ...] = ()
    compile_commands: Path | None = None
    commands: Mapping[Path, tuple[Command, ...]] | None = None
    """Each source's commands, if they have been taken from a database already."""


@dataclass(frozen=True)
class Unit:
    blocks: tuple[Block, ...]
    diagnostics: tuple[Diagnostic, ...]
    headers: Headers


def macro_name(define: str) -> str:
    return define.partition("=")[0].partition("(")[0]


def content_digest(content: bytes | None) -> bytes:
    return b"" if content is None else hashlib.sha256(content).digest()


def are_unchanged(headers: Headers, search: Search | None = None) -> bool:
    search = search or Search()

    def digest(name: str) -> bytes:
        if Search.parts(name):
            return search.digest(search.matches(name))
        return content_digest(Path(name).read_bytes() if os.path.isfile(name) else None)

    return all(digest(name) == earlier for name, earlier in headers.items())
