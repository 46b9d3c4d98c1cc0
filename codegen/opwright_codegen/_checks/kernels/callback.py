"""Finds the source, the signature and the annotations of a registered function."""

import ast
import functools
import inspect
import linecache
import types
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from opwright_codegen._diagnostics import Location
from opwright_codegen._paths import relative_path

Definition = ast.FunctionDef | ast.Lambda


class Problem(NamedTuple):
    """Describes a mistake in a function. `node` is the part that is wrong, if one is."""

    node: ast.arg | ast.expr | None
    message: str


@dataclass(frozen=True)
class Callback:
    function: Callable[..., Any]

    @functools.cached_property
    def _innermost(self) -> Any:
        function = self.function
        while isinstance(function := inspect.unwrap(function), functools.partial):
            function = function.func
        return function

    @property
    def code(self) -> types.CodeType | None:
        return getattr(self._innermost, "__code__", None)

    @property
    def code_id(self) -> int:
        """Identifies the `def`, so it is the same for all closures that one `def` makes."""
        return id(self.code or self.function)

    @property
    def globals(self) -> dict[str, Any]:
        return getattr(self._innermost, "__globals__", {})

    @property
    def is_plain(self) -> bool:
        """Tells whether no decorator or `partial` can change the arguments or the result."""
        return inspect.isfunction(self.function) and self.function is self._innermost

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @functools.cached_property
    def definition(self) -> Definition | None:
        if (code := self.code) is None:
            return None
        found = _definitions(code.co_filename).get((code.co_firstlineno, code.co_name), [])
        return found[0] if len(found) == 1 else None  # Lambdas may share a line.

    def parameter_node(self, name: str) -> ast.arg | None:
        nodes = ast.walk(self.definition.args) if self.definition else ()
        return next((n for n in nodes if isinstance(n, ast.arg) and n.arg == name), None)

    def evaluated(self, annotation: object) -> Any:
        """Evaluates an annotation. Returns `Any` if it is missing or cannot be evaluated."""
        if annotation is inspect.Parameter.empty:
            return Any
        holder = types.SimpleNamespace(__annotations__={"it": annotation})
        try:
            return typing.get_type_hints(holder, self.globals)["it"]
        except Exception:  # It is the author's code, and may name what only type checkers import.
            return Any

    def location(self, node: ast.arg | ast.expr | None = None) -> Location | None:
        if (code := self.code) is None:
            return None
        if node is None:
            return location_in(code.co_filename, code.co_firstlineno, 0)
        return location_in(code.co_filename, node.lineno, node.col_offset)


def location_in(file: str, line: int, offset: int) -> Location:
    """Converts a position from `ast`, whose `offset` counts bytes of UTF-8, to a location."""
    before = linecache.getline(file, line).encode()[:offset].decode(errors="ignore")
    return Location(relative_path(file).as_posix(), line, len(before) + 1)


@functools.cache
def syntax_of(file: str) -> ast.Module:
    """Parses a file. The tree is empty for code that has no source."""
    return ast.parse("".join(linecache.getlines(file)))


@functools.cache
def _definitions(file: str) -> dict[tuple[int, str], list[Definition]]:
    """Indexes a file's functions by the first line and the name that their code objects have."""
    found: dict[tuple[int, str], list[Definition]] = {}
    for node in ast.walk(syntax_of(file)):
        if isinstance(node, ast.Lambda):
            found.setdefault((node.lineno, "<lambda>"), []).append(node)
        elif isinstance(node, ast.FunctionDef):
            line = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            found.setdefault((line, node.name), []).append(node)
    return found
