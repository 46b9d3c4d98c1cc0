"""Finds the Python files that the setting `functions` names, and the names that import them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._paths import files_below

TABLE = "ENDPOINTS"
"""The variable in which a module lists the functions that it gives to the package."""


@dataclass(frozen=True)
class PythonFile:
    """A module that may hold handwritten functions.

    Attributes:
        module: The name that imports it. With a leading dot it is inside the generated package.
        title: Its path without the ending, from the folder that the setting names.
    """

    path: Path
    content: bytes
    module: str
    title: str


def find_python_files(paths: Iterable[Path], package: Path | None) -> tuple[PythonFile, ...]:
    """Reads the files at `paths` that mention the table. `package` is the generated folder."""
    files: dict[Path, PythonFile] = {}
    for path in paths:
        if not (found := list(_files_at(path, package))):
            raise GenerationError(
                f'{path}: "functions" names it, but no Python file there has a table {TABLE}, such'
                f' as {TABLE} = {{my_function: ["math.my_function"]}}'
            )
        files |= {file.path.resolve(): file for file in found}
    return tuple(sorted(files.values(), key=lambda file: file.module))


def _files_at(path: Path, package: Path | None) -> Iterator[PythonFile]:
    if not path.exists():
        raise GenerationError(
            f'{path}: there is no such file or folder; "functions" takes paths, not module names'
        )
    folder, files = (path, files_below(path)) if path.is_dir() else (path.parent, iter([path]))
    for file in files:
        below = file.relative_to(folder)
        is_hidden = any(part.startswith(".") for part in below.parts)
        if file.suffix == ".py" and not is_hidden and TABLE.encode() in (text := file.read_bytes()):
            title = below.with_suffix("").as_posix().removesuffix("/__init__")
            yield PythonFile(file, text, _module_name(file, path, package), title)


def _module_name(file: Path, named: Path, package: Path | None) -> str:
    whole = Path(os.path.abspath(file))
    if package and whole.is_relative_to(root := Path(os.path.abspath(package))):
        prefix = "."
    elif named.is_dir() and not (named / "__init__.py").is_file():
        raise GenerationError(f'{named}: "functions" names this folder, so give it an __init__.py')
    else:
        prefix, root = "", Path(os.path.abspath(named if named.is_dir() else named.parent))
        while (root / "__init__.py").is_file() and root != root.parent:
            root = root.parent
    parts = whole.relative_to(root).with_suffix("").parts
    return prefix + ".".join(parts).removesuffix(".__init__")
