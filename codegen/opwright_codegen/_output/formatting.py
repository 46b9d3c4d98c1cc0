"""Formats modules with black, piece by piece, so that an edit formats little again.

A template ends a piece with `CUT`, between two top-level statements. The blank lines after it stay.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._workers import Workers

CUT = "\0"
# black would leave such a file as it is, but be slow to read it.
UNFORMATTED = "# fmt: off\n"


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

    def format(self, code: str) -> bytes:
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
            return black.format_str(code, mode=mode).encode()
        except InvalidInput as error:
            raise GenerationError(f"the templates made invalid Python: {error}") from None


def format_files(files: Mapping[str, str], style: Style, workers: Workers) -> dict[str, bytes]:
    def code(piece: str) -> str:
        return piece.strip("\n") + "\n"

    def is_kept(text: str) -> bool:
        return not text or (
            text.startswith(UNFORMATTED) and CUT not in text and "# fmt: on" not in text
        )

    style = replace(style, pyi=not any(path.endswith(".py") for path in files))
    kept = {path: text.encode() for path, text in files.items() if is_kept(text)}
    pieces = {path: text.split(CUT) for path, text in files.items() if path not in kept}
    codes = (code(piece) for each in pieces.values() for piece in each)
    done = workers.map("Formatting", style.format, repr(style), codes)

    def finished(piece: str) -> bytes:
        blank_lines = len(piece) - len(piece.lstrip("\n"))
        return b"\n" * blank_lines + done[code(piece)]

    joined = {path: b"".join(map(finished, each)).lstrip(b"\n") for path, each in pieces.items()}
    return joined | kept
