"""Finds the file of a kernel module, and adds to it without changing a line that it has."""

import ast
import codecs
import importlib.util
import itertools
import shutil
from pathlib import Path

from opwright._doors.files import replacing
from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._python.names import Namer


def module_files(name: str, source_root: Path) -> list[Path]:
    """The module's file, after those of its packages that do not exist yet."""
    parts, folder = name.split("."), source_root
    for depth in range(1, len(parts) + 1):
        found = ".".join(parts[:depth])
        if (spec := importlib.util.find_spec(found)) is None:
            *packages, stem = parts[depth - 1 :]
            folders = list(itertools.accumulate(packages, Path.joinpath, initial=folder))
            return [*(each / "__init__.py" for each in folders[1:]), folders[-1] / f"{stem}.py"]
        if spec.submodule_search_locations:
            folder = Path(next(iter(spec.submodule_search_locations)))
        elif found != name:
            raise GenerationError(f'"kernels" names {name}, but {found} is not a package')
    return [Path(spec.origin) if spec and spec.origin else folder / "__init__.py"]


class KernelModule:
    """It is read and written as bytes, so that its encoding and its line ends stay."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = path.read_bytes()
        self._tree = ast.parse(self._text, path)
        self._imports: list[str] = []
        self._functions: list[str] = []
        self.namer = Namer(filter(None, map(_bound_name, ast.walk(self._tree))))

    def imported(self, package: str | None, name: str, wanted: str) -> str:
        """What a module is called here. It is imported as `wanted` if it is not yet."""
        for statement in self._tree.body:
            source = getattr(statement, "module", None)
            if isinstance(statement, ast.Import | ast.ImportFrom) and source == package:
                for alias in statement.names:
                    if alias.name == name:
                        return alias.asname or name
        alias_name = self.namer.claim(wanted)
        line = f"import {name}" + (f" as {alias_name}" if alias_name != name else "")
        self._imports.append(f"from {package} {line}\n" if package else f"{line}\n")
        return alias_name

    def add(self, function: str) -> None:
        self._functions.append(function)

    def save(self) -> None:
        body = self._text.removeprefix(codecs.BOM_UTF8)
        lines = body.splitlines(keepends=True)
        if lines and not lines[-1].endswith((b"\n", b"\r")):
            lines[-1] += b"\n"
        header = list(itertools.takewhile(_is_header, self._tree.body))
        comments = itertools.takewhile(lambda line: line.startswith(b"#"), lines)
        position = header[-1].end_lineno or 0 if header else len(list(comments))
        if self._imports:
            follows_import = bool(header) and not isinstance(header[-1], ast.Expr)
            gap = "\n" if position and not follows_import else ""
            lines.insert(position, "".join([gap, *self._imports]).encode())
        lines += (f"\n\n{function}".encode() for function in self._functions)
        target = self.path.resolve()  # A link stays a link.
        with replacing(target) as file:
            file.write(b"".join([self._text.removesuffix(body), *lines]))
            shutil.copymode(target, file.name)


def _is_header(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_docstring or isinstance(statement, ast.Import | ast.ImportFrom)


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.alias(name, asname):
            return asname or name.partition(".")[0]
        case ast.Name(name) | ast.FunctionDef(name) | ast.ClassDef(name):
            return name
    return None
