"""Finds the file of a kernel module, and adds to it without changing a line that it has."""

import ast
import codecs
import importlib.util
import io
import itertools
import re
import shutil
import tokenize
from collections.abc import Mapping
from pathlib import Path

from opwright import OpwrightError
from opwright._doors.files import replacing
from opwright_codegen._diagnostics import GenerationError, quoted
from opwright_codegen._python.names import Namer

_IMPORTS = (ast.Import, ast.ImportFrom)


def module_files(name: str, source_root: Path) -> list[Path]:
    """Returns the `__init__.py` of each package that has yet to be made, and the module's file."""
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
    """Adds imports and functions to a module's file, in its own encoding and line ends.

    `namespace` is that of the imported module. It has names that the source does not show, such as
    those from `import *`.
    """

    def __init__(self, path: Path, namespace: Mapping[str, object]) -> None:
        if path.suffix != ".py":
            raise GenerationError(f'{path} is not Python source; set "kernels" to another module')
        self.path = path
        self._namespace = namespace
        self._source = path.read_bytes()
        self._tree = ast.parse(self._source, path)
        self._imports: list[str] = []
        self._functions: list[str] = []
        self.namer = Namer([*namespace, *filter(None, map(_used_name, ast.walk(self._tree)))])

    def imported(self, package: str | None, name: str, wanted: str) -> str:
        """Returns what a module is called here, and imports it as `wanted` if it has no name."""
        full_name = f"{package}.{name}" if package else name
        for statement in self._tree.body:
            for alias in statement.names if isinstance(statement, _IMPORTS) else ():
                bound = alias.asname or alias.name
                if getattr(self._namespace.get(bound), "__name__", None) == full_name:
                    return bound
        alias_name = self.namer.claim(wanted)
        line = f"import {name}" + (f" as {alias_name}" if alias_name != name else "")
        self._imports.append(f"from {package} {line}\n" if package else f"{line}\n")
        return alias_name

    def add(self, function: str) -> None:
        for node in ast.walk(ast.parse(function)):
            match node:
                case ast.Subscript(ast.Name("list" | "tuple" as name)) if name in self._namespace:
                    raise GenerationError(
                        f"{self.path} hides the builtin {quoted(name)}, which the skeletons need;"
                        " give yours another name"
                    )
        self._functions.append(function)

    def save(self) -> None:
        """Writes the file whole, or leaves it as it was."""
        try:
            content = self._content()
            compile(content, self.path, "exec", dont_inherit=True)
        except (SyntaxError, UnicodeError) as error:
            raise GenerationError(f"the skeletons do not fit in {self.path}: {error}") from None
        target = self.path.resolve()  # A link stays a link.
        try:
            with replacing(target) as file:
                file.write(content)
                shutil.copymode(target, file.name)
        except OpwrightError as error:
            raise GenerationError(str(error)) from error

    def _content(self) -> bytes:
        body = self._source.removeprefix(codecs.BOM_UTF8)
        lines = body.splitlines(keepends=True)
        encoding, _ = tokenize.detect_encoding(iter(lines).__next__)
        line_end = found[0] if (found := re.search(rb"\r\n?|\n", body)) else b"\n"

        def encoded(text: str) -> bytes:
            return text.encode(encoding).replace(b"\n", line_end)

        if lines and not lines[-1].endswith((b"\n", b"\r")):
            lines[-1] += line_end
        if self._imports:
            position, follows_import = self._place_for_imports()
            gap = "\n" if position and not follows_import else ""
            lines.insert(position, encoded("".join([gap, *self._imports])))
        lines += (encoded(f"\n\n{function}") for function in self._functions)
        return b"".join([self._source.removesuffix(body), *lines])

    def _place_for_imports(self) -> tuple[int, bool]:
        """Returns how many lines come before new imports, and whether they end with an import.

        New imports follow the last one, since the code above that may prepare for imports.
        """
        text = importlib.util.decode_source(self._source)
        imports = [each for each in self._tree.body if isinstance(each, _IMPORTS)]
        if not imports and ast.get_docstring(self._tree) is None:
            comments = re.match(r"([ \t\f]*\n(?=[ \t\f]*#))?([ \t\f]*#.*\n)*", f"{text}\n")
            return comments[0].count("\n") if comments else 0, False
        last = imports[-1] if imports else self._tree.body[0]
        # After a semicolon or a backslash, its line goes on past the statement's own end.
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        ends = (token.start[0] for token in tokens if token.type == tokenize.NEWLINE)
        return next(line for line in ends if line >= last.lineno), bool(imports)


def _used_name(node: ast.AST) -> str | None:
    match node:
        case ast.alias(name, asname):
            return asname or name.partition(".")[0]
        case ast.Name(name) | ast.FunctionDef(name) | ast.ClassDef(name):
            return name
    return None
