"""Formats modules with black: only those that changed, and side by side if they are many."""

import multiprocessing
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import click

from opwright_codegen._cache import Cache
from opwright_codegen._diagnostics import GenerationError

# Below this many characters, about a second of work, starting processes costs more than it saves.
_MUCH_TEXT = 200_000


@dataclass(frozen=True)
class Style:
    """The settings in `[tool.black]` that bear on a file's text."""

    line_length: int = 88
    skip_string_normalization: bool = False
    skip_magic_trailing_comma: bool = False
    preview: bool = False
    unstable: bool = False
    target_version: tuple[str, ...] = ()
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

    def format(self, file: tuple[str, str]) -> tuple[str, str]:
        """Formats the text in a pair of a path and a text."""
        # A run that finds all in the cache saves these imports.
        import black
        from black.mode import Preview, TargetVersion
        from black.parsing import InvalidInput

        path, text = file
        try:
            mode = black.Mode(
                target_versions={TargetVersion[v.upper()] for v in self.target_version},
                line_length=self.line_length,
                string_normalization=not self.skip_string_normalization,
                magic_trailing_comma=not self.skip_magic_trailing_comma,
                preview=self.preview,
                unstable=self.unstable,
                enabled_features={Preview[name] for name in self.enable_unstable_feature},
            )
        except KeyError as error:
            raise GenerationError(f"[tool.black]: black does not know {error}") from None
        try:
            return path, black.format_str(text, mode=mode)
        except InvalidInput as error:
            raise GenerationError(f"the templates made {path} invalid Python: {error}") from None


def format_files(
    files: Mapping[str, str], style: Style, cache: Cache, parallel: bool
) -> dict[str, bytes]:
    keys = {path: f"{style}\n{text}" for path, text in files.items()}
    done = {path: known for path, key in keys.items() if (known := cache.get(key)) is not None}
    # The longest go first, so that no worker is left with a long one at the end.
    todo = sorted(((p, t) for p, t in files.items() if p not in done), key=lambda f: -len(f[1]))
    size = sum(len(text) for _, text in todo)
    shown = size > _MUCH_TEXT and sys.stderr.isatty()
    with click.progressbar(
        length=size, label="Formatting", file=sys.stderr, hidden=not shown
    ) as bar:
        for path, text in _format(todo, style, parallel and size > _MUCH_TEXT):
            done[path] = cache.put(keys[path], text.encode())
            bar.update(len(files[path]))
    return done


def _format(
    files: list[tuple[str, str]], style: Style, parallel: bool
) -> Iterator[tuple[str, str]]:
    if parallel:
        with multiprocessing.Pool(min(len(files), multiprocessing.cpu_count(), 8)) as pool:
            yield from pool.imap_unordered(style.format, files)
    else:
        yield from map(style.format, files)
