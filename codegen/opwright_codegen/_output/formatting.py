"""Gives generated modules the style of the project's `[tool.black]`.

The built-in templates need only their long lines broken. black itself, which would take four fifths
of a run, is for users' templates and for the options that change more than the line length.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from opwright_codegen._cache import Cache
from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._output.final_text import UNFORMATTED, final_text

# For these versions of Python, black writes the same text for all the syntax that we use.
_KNOWN_VERSION = re.compile(r"py3(9|1[0-4])", re.IGNORECASE)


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

    @property
    def is_stable(self) -> bool:
        """Whether this is black's stable style, at any line length."""
        usual = Style(line_length=self.line_length, target_version=self.target_version)
        return self == usual and all(_KNOWN_VERSION.fullmatch(str(v)) for v in self.target_version)

    def format(self, code: str) -> bytes:
        """Runs black, which most runs never import."""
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
            return black.format_str(code, mode=mode).encode()
        except InvalidInput as error:
            raise GenerationError(f"the templates made invalid Python: {error}") from None


def format_files(
    files: Mapping[str, str], style: Style, cache: Cache, *, has_users_code: bool
) -> dict[str, bytes]:
    """Formats the files that the cache lacks. `has_users_code` says a user's template was used."""

    def formatted(path: str, text: str) -> bytes:
        if not text or (text.startswith(UNFORMATTED) and "# fmt: on" not in text):
            return text.encode()
        own = replace(style, pyi=style.pyi or path.endswith(".pyi"))
        key = f"{own} {has_users_code} {text}"
        known: bytes | None = cache.get(key)
        if known is not None:
            return known
        if has_users_code:
            return cache.put(key, own.format(text))
        final = final_text(text, style.line_length)
        if style.is_stable:
            return cache.put(key, final.encode())
        # black is twice as fast on text that it need not change.
        return cache.put(key, own.format(final.removeprefix(UNFORMATTED)))

    return {path: formatted(path, text) for path, text in files.items()}
