"""Holds the settings of one generated package."""

import fnmatch
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from opwright_codegen._definitions.cpp.unit import Flags, macro_name
from opwright_codegen._diagnostics import Diagnostic, GenerationError


@dataclass(frozen=True)
class Settings:
    """Holds what the config and the flags say about one package.

    The fields up to `ignore` are the keys of the config, and `black` is `[tool.black]`.

    `own_patterns` are the keys and patterns in `config` that must match an op of this package.
    """

    ops: tuple[Path, ...] = ()
    api_defs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    undefines: tuple[str, ...] = ()
    include_dirs: tuple[Path, ...] = ()
    compile_commands: Path | None = None
    out: Path | None = None
    target: str = "python"
    kernels: str | None = None
    functions: tuple[Path, ...] = ()
    functions_root: Path | None = None
    library: tuple[str, ...] = ()
    group_by_folder: bool = False
    include: tuple[str, ...] = ("*",)
    exclude: tuple[str, ...] = ()
    templates: Path | None = None
    docs: Path | None = None
    ignore: tuple[str, ...] = ()
    black: Mapping[str, Any] = field(default_factory=dict)
    config: Path | None = None
    own_patterns: tuple[tuple[str, str], ...] = ()

    def adding(self, flags: "Settings") -> "Settings":
        """Adds flags from the command line, which win over these settings."""
        defines = (each for each in self.defines if macro_name(each) not in flags.undefines)
        defined = set(map(macro_name, flags.defines))
        undefines = (name for name in self.undefines if name not in defined)
        return replace(
            self,
            ignore=self.ignore + flags.ignore,
            defines=(*defines, *flags.defines),
            undefines=(*undefines, *flags.undefines),
            include_dirs=flags.include_dirs + self.include_dirs,
            compile_commands=flags.compile_commands or self.compile_commands,
        )

    def selects(self, op: str) -> bool:
        def matches(patterns: tuple[str, ...]) -> bool:
            return any(fnmatch.fnmatchcase(op, pattern) for pattern in patterns)

        return matches(self.include) and not matches(self.exclude)

    def ignores(self, diagnostic: Diagnostic) -> bool:
        """Tells whether the setting `ignore` switches a finding off.

        An entry of `ignore` is a code, or `code:pattern` for just the ops that match.
        """
        rules = (rule.partition(":") for rule in self.ignore)
        return any(
            code == diagnostic.code and fnmatch.fnmatchcase(diagnostic.op, pattern or "*")
            for code, _, pattern in rules
        )

    def cpp_flags(self) -> Flags:
        for folder in self.include_dirs:
            if not folder.is_dir():
                raise GenerationError(f"{folder}: there is no such folder of headers")
        for name in map(macro_name, self.defines):
            if name in self.undefines:
                raise GenerationError(f"{name} is both defined and undefined; keep one")
        return Flags(self.defines, self.undefines, self.include_dirs, self.compile_commands)

    def package_folder(self) -> Path:
        if self.out is None:
            raise GenerationError('no folder is named for the package; give --out, or set "out"')
        return self.out
