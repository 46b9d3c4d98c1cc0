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
from opwright_codegen._output.render import Templates
from opwright_codegen._settings import Settings

# For these versions of Python, black writes the same text for all the syntax that we use.
_KNOWN_VERSION = re.compile(r"py3(9|1[0-4])", re.IGNORECASE)


@dataclass(frozen=True)
class Style:
    """Holds the settings in `[tool.black]` that bear on a file's text."""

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


class SourceTemplates:
    """Renders templates of Python source to their final text, and keeps that in a cache."""

    def __init__(self, settings: Settings, style: Style, cache: Cache) -> None:
        self._templates = Templates(settings.templates, cache)
        self._style, self._cache = style, cache
        self._has_overrides = settings.templates is not None
        self._salt = ascii(settings)

    def render(self, template: str, key: str = "", /, **context: object) -> str:
        """Returns a file's text.

        `key`, if given, stands for all that the built-in template reads beyond the settings, and
        spares filling it again. A user's template may read anything, so it is always filled.
        """
        text = None
        if self._has_overrides or not key:
            key = text = self._templates.render(template, **context)
        key = f"{self._salt} {self._templates.has_users_code} {template} {key}"
        final: str | None = self._cache.get(key)
        if final is None:
            text = self._templates.render(template, **context) if text is None else text
            final = self._cache.put(key, self._formatted(text, template.endswith(".pyi")))
        return final

    def _formatted(self, text: str, is_stub: bool) -> str:
        if text.startswith(UNFORMATTED) and "# fmt: on" not in text:
            return text
        if not self._templates.has_users_code:
            text = final_text(text, self._style.line_length)
            if self._style.is_stable:
                return text
            # Breaking the lines still pays: black is twice as fast on text that it need not change.
            text = text.removeprefix(UNFORMATTED)
        return replace(self._style, pyi=self._style.pyi or is_stub).format(text).decode()
