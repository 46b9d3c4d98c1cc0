"""Reads the settings of a project's packages from `[tool.opwright]`, and checks their values."""

import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from opwright_codegen._diagnostics import CODES, GenerationError, quoted, suggestion
from opwright_codegen._paths import relative_path
from opwright_codegen._settings import Settings
from opwright_codegen._targets import TARGETS

PYPROJECT = "pyproject.toml"


def nearest_pyproject(start: Path = Path()) -> Path:
    """Finds the project's file in `start` or above it, as a path from the working folder."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (folder / PYPROJECT).is_file():
            return relative_path(folder / PYPROJECT)
    raise GenerationError(
        f"there is no {PYPROJECT} in {start} or above it; give --ops, or start a project with"
        " `opwright init`"
    )


def read_tools(pyproject: Path) -> dict[str, Any]:
    """Reads the `[tool]` table."""
    try:
        return _table(tomllib.loads(pyproject.read_text("utf-8-sig")).get("tool", {}), "tool")
    except UnicodeDecodeError:
        raise GenerationError(f"{pyproject}: this is not UTF-8; save it as UTF-8") from None
    except RecursionError:
        raise GenerationError(f"{pyproject}: its values nest too deeply") from None
    except ValueError as error:
        raise GenerationError(f"{pyproject}: this is not valid TOML: {error}") from None


def read_config(pyproject: Path) -> list[Settings]:
    """Reads the settings of each package of a project."""
    tools = read_tools(pyproject)
    try:
        return _packages(tools, pyproject)
    except ValueError as error:
        raise GenerationError(f"{pyproject}: {error}") from None


def kernel_module(name: str) -> str:
    parts = name.replace("{source}", "source").replace("{group}", "group").lstrip(".").split(".")
    if not all(part.isidentifier() for part in parts):
        raise ValueError(f'{quoted(name)} is not the name of a module, such as "my_ops.kernels"')
    return name


def library_path(path: str) -> str:
    if not path or PureWindowsPath(path).anchor:  # That covers the roots of all systems.
        raise ValueError(
            f'{quoted(path)} is not a path from the package\'s folder, such as "_ops.so"'
        )
    return path


def macro_definition(text: str) -> str:
    if not (re.fullmatch(r"(?!\d)\w+(\([\w, .]*\))?(=.*)?", text) and text.isprintable()):
        raise ValueError(f"{quoted(text)} does not define a macro; write NAME or NAME=VALUE")
    return text


def undefined_name(text: str) -> str:
    """Checks the name of a macro, or of a header in angle brackets, that the build lacks."""
    if not (re.fullmatch(r"(?!\d)\w+|<[^<>]+>", text) and text.isprintable()):
        raise ValueError(f"{quoted(text)} is not the name of a macro; write NAME, with no value")
    return text


def ignored_rule(rule: str) -> str:
    code = rule.partition(":")[0]
    if code not in CODES:
        raise ValueError(f"{quoted(code)} is not the code of a rule{suggestion(code, CODES)}")
    return rule


def _packages(tools: dict[str, Any], pyproject: Path) -> list[Settings]:
    if "opwright" not in tools:
        misspelt = [name for name in tools.keys() - {"pyright"} if suggestion(name, ["opwright"])]
        hint = f", but there is [tool.{min(misspelt)}]" if misspelt else ""
        advice = 'add one with "ops" and "out", or give --ops'
        raise ValueError(f"there is no [tool.opwright]{hint}; {advice}")
    shared = _table(tools["opwright"], "tool.opwright")
    tables = shared.pop("packages", [{}])
    if not (tables and isinstance(tables, list)):
        raise ValueError('write each of the "packages" as a [[tool.opwright.packages]] table')
    black = _table(tools.get("black", {}), "tool.black")
    tables = [_table(table, "tool.opwright.packages") for table in tables]
    # A shared pattern may be meant for another package, if that has other sources.
    deciding = {"ops", "defines", "compile-commands"}
    have_same_ops = not any(table.keys() & deciding for table in tables) or not tables[1:]
    packages = []
    for table in tables:
        settings = _settings(shared | table, pyproject.parent, black)
        own = shared | table if have_same_ops else table
        keys = (key for key in ("include", "exclude", "ignore") if key in own)
        patterns = tuple((key, pattern) for key in keys for pattern in getattr(settings, key))
        packages.append(replace(settings, config=pyproject, own_patterns=patterns))
    for key in ("out", "docs"):
        folders = [folder.resolve() for package in packages if (folder := getattr(package, key))]
        if len(set(folders)) < len(folders):
            raise ValueError(f"two packages have the same {quoted(key)}; give each its own")
    return packages


def _settings(table: dict[str, Any], root: Path, black: dict[str, Any]) -> Settings:
    def path(value: object) -> Path:
        # The file is UTF-8, whatever the locale says of file names.
        return root / os.fsdecode(_string(value).encode())

    def paths(value: object) -> tuple[Path, ...]:
        return tuple(map(path, _strings(value)))

    def sources(value: object) -> tuple[Path, ...]:
        return tuple(
            Path(f"!{path(each[1:])}") if each.startswith("!") else path(each)
            for each in _strings(value)
        )

    readers: dict[str, Callable[[object], Any]] = {
        "ops": sources,
        "api-defs": sources,
        "defines": lambda value: tuple(map(macro_definition, _strings(value))),
        "undefines": lambda value: tuple(map(undefined_name, _strings(value))),
        "include-dirs": paths,
        "compile-commands": path,
        "out": path,
        "target": _target,
        "kernels": lambda value: kernel_module(_string(value)),
        "functions": paths,
        "functions-root": path,
        "library": lambda value: tuple(map(library_path, _strings(value))),
        "group-by-folder": _flag,
        "include": _strings,
        "exclude": _strings,
        "templates": path,
        "docs": path,
        "ignore": lambda value: tuple(map(ignored_rule, _strings(value))),
    }
    fields = {}
    for key, value in table.items():
        if key not in readers:
            hint = suggestion(key, [*readers, "packages"]) or f"; use {', '.join(readers)}"
            raise ValueError(f"[tool.opwright] has the unknown key {quoted(key)}{hint}")
        try:
            fields[key.replace("-", "_")] = readers[key](value)
        except ValueError as error:
            raise ValueError(f"{quoted(key)} in [tool.opwright]: {error}") from None
    if not fields.get("ops"):
        raise ValueError('[tool.opwright] needs "ops": the files or folders that define the ops')
    if "{group}" in fields.get("kernels", "") and not fields.get("group_by_folder"):
        raise ValueError('"kernels" has {group}, which needs group-by-folder = true')
    return Settings(**fields, black=black)


def _target(value: object) -> str:
    if value not in TARGETS:
        raise ValueError(f"expected {' or '.join(map(quoted, TARGETS))}, not {value!r}")
    return _string(value)


def _table(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a table, not {value!r}")
    return dict(value)


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, not {value!r}")
    return value


def _string(value: object) -> str:
    if not (isinstance(value, str) and value and value.isprintable()):
        raise ValueError(f"expected a string on one line, not {value!r}")
    return value


def _strings(value: object) -> tuple[str, ...]:
    return tuple(map(_string, value if isinstance(value, list) else [value]))
