"""What goes to libclang for one source, and what comes back."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen._definitions.builder.block import Block
from opwright_codegen._diagnostics import Diagnostic

Headers = dict[str, bytes]
"""Each path where a header was looked for, with the digest of what was there, if anything."""


@dataclass(frozen=True)
class Flags:
    """What the user says about the build: -D, -U, -I and the compilation database."""

    defines: tuple[str, ...] = ()
    undefines: tuple[str, ...] = ()
    include_dirs: tuple[Path, ...] = ()
    compile_commands: Path | None = None


@dataclass(frozen=True)
class Unit:
    blocks: tuple[Block, ...]
    diagnostics: tuple[Diagnostic, ...]
    headers: Headers


def macro_name(define: str) -> str:
    return define.partition("=")[0].partition("(")[0]


def header_digest(name: str) -> bytes:
    path = Path(name)
    return hashlib.sha256(path.read_bytes()).digest() if path.is_file() else b""


def are_unchanged(headers: Headers) -> bool:
    return all(header_digest(name) == digest for name, digest in headers.items())
