"""Finds the Python files that the setting `functions` names, and the names that import them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._paths import files_below, relative_path

TABLE = "ENDPOINTS"
"""The variable in which a module lists the functions that it gives to the package."""

_SET_ROOT = 'set "functions-root" to the folder that Python imports it from, such as "src"'


@dataclass(frozen=True)
class PythonFile:
    """A module that may hold handwritten functions.

    Attributes:
        module: The name that imports it. With a leading dot it is inside the generated package.
        title: Its path without the ending, from the folder that the setting names.
        root: The folder where `module` begins, or None inside the generated package.
    """

    path: Path
    content: bytes
    module: str
    title: str
    root: Path | None


def find_python_files(
    paths: Iterable[Path], package: Path | None, root: Path | None
) -> tuple[PythonFile, ...]:
    """Reads the files at `paths` that mention the table.

    `package` is the generated folder, and `root` is the setting `functions-root`.
    """
    files: dict[Path, PythonFile] = {}
    for path in paths:
        if not (found := list(_files_at(path, package, root))):
            raise GenerationError(
                f'{path}: "functions" names it, but no Python file there has a table {TABLE}, such'
                f' as {TABLE} = {{my_function: ["math.my_function"]}}'
            )
        files |= {file.path.resolve(): file for file in found}
    return tuple(sorted(files.values(), key=lambda file: file.module))


def require_usual_roots(files: Iterable[PythonFile], project: Path) -> None:
    """Refuses a module whose name begins anywhere but in the project's folder or its `src`.

    Any other folder without an `__init__.py` may be on Python's path or be a namespace package.
    """
    usual = (_absolute(project), _absolute(project / "src"))
    for file in files:
        if file.root and file.root not in usual:
            raise GenerationError(
                f"{file.path}: the name that imports this module is not known, because"
                f" {relative_path(file.root)} may be a namespace package; {_SET_ROOT}"
            )


def _files_at(path: Path, package: Path | None, root: Path | None) -> Iterator[PythonFile]:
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
            if package and _absolute(file).is_relative_to(_absolute(package)):
                yield PythonFile(file, text, _module_name(file, package, "."), title, None)
            else:
                top = _import_root(file, path, root)
                yield PythonFile(file, text, _module_name(file, top), title, top)


def _import_root(file: Path, named: Path, root: Path | None) -> Path:
    """Returns the folder that Python imports a file from: `root`, or what holds its top package."""
    if root:
        if not _absolute(file).is_relative_to(_absolute(root)):
            raise GenerationError(f'{file}: this is outside "functions-root", which is {root}')
        return _absolute(root)
    if named.is_dir() and not (named / "__init__.py").is_file():
        raise GenerationError(
            f'{named}: "functions" names this folder, so give it an __init__.py, or {_SET_ROOT}'
        )
    folder = _absolute(named if named.is_dir() else named.parent)
    while (folder / "__init__.py").is_file() and folder != folder.parent:
        folder = folder.parent
    return folder


def _module_name(file: Path, folder: Path, prefix: str = "") -> str:
    parts = _absolute(file).relative_to(_absolute(folder)).with_suffix("").parts
    return prefix + ".".join(parts).removesuffix(".__init__")


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))
