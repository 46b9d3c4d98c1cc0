"""Reports functions that are registered for an op that nothing defines."""

import ast
import functools
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from opwright._doors.ops import libraries
from opwright_codegen._checks.kernels.callback import Callback, location_in, syntax_of
from opwright_codegen._diagnostics import Diagnostic, Error, Location, suggestion
from opwright_codegen._implementation import Registered

_MAX_SUGGESTIONS = 10  # Each one compares a name with that of every op.


class Registration(NamedTuple):
    noun: str
    op_name: str
    function: Registered


def stray_findings(
    strays: Sequence[Registration], defined: Collection[str], modules: Iterable[str]
) -> Iterator[Diagnostic]:
    """Yields a finding for each stray, where its op's name is written in one of `modules`."""
    files = _source_files(modules)
    for number, (noun, name, function) in enumerate(strays):
        hint = suggestion(name, defined) if number < _MAX_SUGGESTIONS else ""
        advice = hint or "; define it, or import the package that does"
        message = f"the {noun} is for an op that is not defined{advice}"
        yield Diagnostic(_place_of_name(name, function, files), Error.MISSING_OP, name, message)


def _source_files(modules: Iterable[str]) -> list[str]:
    """Returns the modules' Python files, with those of the packages that hold kernels first."""
    tops = {
        family.kernels.partition(".")[0]
        for families in libraries.values()
        for family in families.values()
        if family.kernels
    }
    ranked = sorted(modules, key=lambda name: (name.partition(".")[0] not in tops, name))
    files = (getattr(sys.modules[name], "__file__", None) or "" for name in ranked)
    return [file for file in files if file.endswith(".py")]


def _place_of_name(op_name: str, function: Registered, files: Iterable[str]) -> Location:
    """Finds an op's name as a string: nearest to the function, or else in one of `files`."""
    callback = Callback(function)
    if (code := callback.code) and (nodes := _strings_in(code.co_filename).get(op_name)):
        node = min(nodes, key=lambda each: abs(each.lineno - code.co_firstlineno))
        return location_in(code.co_filename, node.lineno, node.col_offset)
    for file in files:
        if nodes := _strings_in(file).get(op_name):
            return location_in(file, nodes[0].lineno, nodes[0].col_offset)
    return callback.location() or Location("pyproject.toml")


@functools.cache
def _strings_in(file: str) -> dict[str, list[ast.Constant]]:
    found: dict[str, list[ast.Constant]] = {}
    for node in ast.walk(syntax_of(file)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.setdefault(node.value, []).append(node)
    return found
