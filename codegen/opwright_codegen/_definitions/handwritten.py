"""Reads handwritten functions from Python source, without importing it."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from opwright_codegen._definitions.handwritten_files import TABLE, PythonFile
from opwright_codegen._diagnostics import Diagnostic, Error, Location, quoted

Definition = ast.FunctionDef | ast.AsyncFunctionDef

_FORM = f'write it once, as {TABLE} = {{my_function: ["math.my_function"]}}'


@dataclass(frozen=True)
class FunctionEndpoint:
    """A public name of a handwritten function, such as `math.reduce_std`."""

    name: str
    location: Location

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(self.name.split("."))


@dataclass(frozen=True)
class HandwrittenFunction:
    """A function that a library's author wrote, and gave a place in the generated package.

    Attributes:
        endpoints: Its public names. Pickles and `help` show the first.
        definition: The `def` that runs.
        overloads: The `def`s that type checkers read in its place.
    """

    file: PythonFile
    endpoints: tuple[FunctionEndpoint, ...]
    definition: Definition
    overloads: tuple[Definition, ...]

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def location(self) -> Location:
        return location(self.file, self.definition)

    @property
    def docstring(self) -> str:
        texts = map(ast.get_docstring, (self.definition, *self.overloads))
        return next(filter(None, texts), "")

    @property
    def deprecation(self) -> str:
        """The message of its decorator `@deprecated("...")`, if it has one."""
        for decorator in self.definition.decorator_list:
            match decorator:
                case ast.Call(function, [ast.Constant(str(message)), *_]):
                    if _last_name(function) == "deprecated":
                        return message
        return ""


def location(file: PythonFile, node: ast.stmt | ast.expr | ast.arg) -> Location:
    return Location(file.path.as_posix(), node.lineno, node.col_offset + 1)


def read_functions(file: PythonFile, diagnostics: list[Diagnostic]) -> list[HandwrittenFunction]:
    """Returns the functions in a module's table, and adds its mistakes to `diagnostics`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python gives those when it imports.
            tree = ast.parse(file.content)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line, column = getattr(error, "lineno", 1) or 1, getattr(error, "offset", 1) or 1
        message = f"Python cannot read this file: {getattr(error, 'msg', error)}"
        place = Location(file.path.as_posix(), line, column)
        diagnostics.append(Diagnostic(place, Error.SYNTAX, "", message))
        return []
    return list(_Module(file, tree, diagnostics).functions())


class _Module:
    def __init__(self, file: PythonFile, tree: ast.Module, diagnostics: list[Diagnostic]) -> None:
        self._file, self._tree, self._diagnostics = file, tree, diagnostics
        self._definitions: defaultdict[str, list[Definition]] = defaultdict(list)
        for statement in tree.body:
            if isinstance(statement, Definition):
                self._definitions[statement.name].append(statement)

    def functions(self) -> Iterator[HandwrittenFunction]:
        table, listed = self._table(), set()
        for key, value in zip(table.keys, table.values, strict=True):
            if not (isinstance(key, ast.Name) and key.id in self._definitions):
                problem = "a key must be a function that a `def` at the top of this module defines"
                self._report(key or value, problem)
            elif key.id in listed:
                self._report(key, f"{quoted(key.id)} is listed twice; give it one list of names")
            elif endpoints := self._endpoints(value):
                listed.add(key.id)
                *earlier, last = self._definitions[key.id]
                overloads = tuple(filter(_is_overload, earlier))
                yield HandwrittenFunction(self._file, endpoints, last, overloads)

    def _table(self) -> ast.Dict:
        """Returns the module's table, which is empty if it has none or cannot be read."""
        table, target = ast.Dict([], []), None
        for statement in self._tree.body:
            match statement:
                case ast.Assign([ast.Name(name) as stored], ast.Dict() as value) | ast.AnnAssign(
                    ast.Name(name) as stored, _, ast.Dict() as value
                ) if (name == TABLE and target is None):
                    table, target = value, stored
        # Only running the module could tell what any other use does to the table.
        if self._file.content.count(TABLE.encode()) > (1 if target else 0):
            for node in ast.walk(self._tree):
                if isinstance(node, ast.Name) and node.id == TABLE and node is not target:
                    self._report(node, f"the table is read without running this module; {_FORM}")
        return table

    def _endpoints(self, value: ast.expr) -> tuple[FunctionEndpoint, ...]:
        items = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
        endpoints = tuple(
            FunctionEndpoint(item.value, location(self._file, item))
            for item in items
            if isinstance(item, ast.Constant) and isinstance(item.value, str)
        )
        if endpoints and len(endpoints) == len(items):
            return endpoints
        self._report(value, 'a function needs its public names as strings, such as ["math.mean"]')
        return ()

    def _report(self, node: ast.expr, problem: str) -> None:
        place = location(self._file, node)
        self._diagnostics.append(
            Diagnostic(place, Error.ENDPOINTS_TABLE, "", f"{TABLE}: {problem}")
        )


def _is_overload(definition: Definition) -> bool:
    return "overload" in map(_last_name, definition.decorator_list)


def _last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]
