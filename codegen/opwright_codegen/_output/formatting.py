"""Formats modules with black, piece by piece: only pieces that are new, and side by side if many.

A template ends a piece with `CUT`, between two top-level statements. The blank lines after it stay.
"""

import multiprocessing
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import click

from opwright_codegen._cache import Cache
from opwright_codegen._diagnostics import GenerationError

CUT = "\0"

# Below this many characters, about a second of work, starting processes costs more than it saves.
_MUCH_TEXT = 200_000
_MAX_WORKERS = 8


@dataclass(frozen=True)
class Style:
    """The settings in `[tool.black]` that bear on a file's text."""

    line_length: int = 88
    skip_string_normalization: bool = False
    skip_magic_trailing_comma: bool = False
    pyi: bool = False
    preview: bool = False
    unstable: bool = False
    target_version: tuple[str, ...] = ("py311",)
    enable_unstable_feature: tuple[str, ...] = ()

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Style":
        defaults = vars(cls())
        fields: dict[str, Any] = {}
        for key, value in table.items():
            name = key.lstrip("-").replace("-", "_")
            if name in defaults:
                try:
                    fields[name] = type(defaults[name])(value)
                except (TypeError, ValueError):
                    raise GenerationError(f"[tool.black]: {key} cannot be {value!r}") from None
        return cls(**fields)

    def format(self, code: str) -> str:
        # A run that finds all in the cache saves these imports.
        import black
        from black.mode import Preview, TargetVersion
        from black.parsing import InvalidInput

        try:
            mode = black.Mode(
                target_versions={TargetVersion[v.upper()] for v in self.target_version},
                line_length=self.line_length,
                string_normalization=not self.skip_string_normalization,
                magic_trailing_comma=not self.skip_magic_trailing_comma,
                is_pyi=self.pyi,
                preview=self.preview,
                unstable=self.unstable,
                enabled_features={Preview[name] for name in self.enable_unstable_feature},
            )
        except KeyError as error:
            raise GenerationError(f"[tool.black]: black does not know {error}") from None
        try:
            return black.format_str(code, mode=mode)
        except InvalidInput as error:
            raise GenerationError(f"the templates made invalid Python: {error}") from None


def format_files(
    files: Mapping[str, str], style: Style, cache: Cache, parallel: bool
) -> dict[str, bytes]:
    pieces = {path: text.split(CUT) for path, text in files.items()}
    distinct = dict.fromkeys(piece.strip("\n") + "\n" for each in pieces.values() for piece in each)
    salt = repr(style)
    done = {code: known for code in distinct if (known := cache.get(salt + code)) is not None}
    todo = [code for code in distinct if code not in done]
    size = sum(map(len, todo))
    hidden = size < _MUCH_TEXT or not sys.stderr.isatty()
    with click.progressbar(length=size, label="Formatting", file=sys.stderr, hidden=hidden) as bar:
        results = _format(todo, style, parallel and size >= _MUCH_TEXT)
        for code, formatted in zip(todo, results, strict=True):
            done[code] = cache.put(salt + code, formatted.encode())
            bar.update(len(code))

    def finished(piece: str) -> bytes:
        blank_lines = len(piece) - len(piece.lstrip("\n"))
        return b"\n" * blank_lines + done[piece.strip("\n") + "\n"]

    return {path: b"".join(map(finished, each)).lstrip(b"\n") for path, each in pieces.items()}


def _format(pieces: list[str], style: Style, parallel: bool) -> Iterator[str]:
    if not parallel:
        yield from map(style.format, pieces)
        return
    with multiprocessing.Pool(min(multiprocessing.cpu_count(), _MAX_WORKERS)) as pool:
        yield from pool.imap(style.format, pieces, chunksize=16)
