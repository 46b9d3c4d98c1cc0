"""Finds changes that break the calls of a name which is, or was, a handwritten function."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from opwright_codegen._definitions.handwritten import HandwrittenFunction, location
from opwright_codegen._diagnostics import Diagnostic, Location, PythonBreak, quoted
from opwright_codegen._python.dialect import Dialect
from opwright_codegen._python.interface import Api, Interface
from opwright_codegen._python.modules import build_module
from opwright_codegen._python.signatures import Parameter, parameters

_Finding = tuple[str, PythonBreak, str]  # The parameter that it points at, its code and message.


@dataclass(frozen=True)
class _Signature:
    location: Location
    parameters: dict[str, Parameter]
    places: dict[str, Location]

    def collects(self, stars: str) -> bool:
        return any(each.stars == stars for each in self.parameters.values())


def check_functions(old: Api, new: Api, dialect: Dialect) -> Iterator[Diagnostic]:
    """Compares by public name, so a function may move, or take the place of a wrapper."""
    before, after = _by_public_name(old), _by_public_name(new)
    compared = set()
    for name, was in before.items():
        now = after.get(name)
        if isinstance(was, Interface) and not isinstance(now, HandwrittenFunction):
            continue
        if now is None:
            message = "the function no longer has this name; keep it in ENDPOINTS"
            yield Diagnostic(
                _signature(was, dialect).location, PythonBreak.ENDPOINT_REMOVED, name, message
            )
        elif (id(was), id(now)) not in compared:
            compared.add((id(was), id(now)))
            signature = _signature(now, dialect)
            for parameter, code, message in _changes(_signature(was, dialect), signature):
                place = signature.places.get(parameter, signature.location)
                yield Diagnostic(place, code, name, f"parameter {quoted(parameter)} {message}")


def _by_public_name(api: Api) -> dict[str, Interface | HandwrittenFunction]:
    return {
        **{str(name): each for each in api.interfaces for name in each.public_names},
        **{endpoint.name: each for each in api.functions for endpoint in each.endpoints},
    }


def _signature(owner: Interface | HandwrittenFunction, dialect: Dialect) -> _Signature:
    if isinstance(owner, HandwrittenFunction):
        found = {each.name: each for each in parameters(owner.definition)}
        places = {name: location(owner.file, each.node) for name, each in found.items()}
        return _Signature(owner.location, found, places)
    [wrapper] = build_module("module", [owner], dialect, width=88).wrappers
    [definition] = ast.parse(f"def wrapper({', '.join(wrapper.parameters)}): ...").body
    assert isinstance(definition, ast.FunctionDef)
    found = {each.name: each for each in parameters(definition)}
    return _Signature(owner.op.origin.location, found, {})


def _changes(old: _Signature, new: _Signature) -> Iterator[_Finding]:
    by_position = {each.position: each for each in new.parameters.values()}
    kept = set()
    for name, before in old.parameters.items():
        if before.stars:
            if not new.collects(before.stars):
                yield name, PythonBreak.PARAMETER_REMOVED, "is gone; keep it"
            elif before.stars == "*" and _count_positional(new) != _count_positional(old):
                yield name, PythonBreak.PARAMETER_MOVED, "begins at another position; put it back"
            continue
        # No call names a positional-only parameter, so it may be renamed.
        after = new.parameters.get(name) if before.has_keyword else by_position.get(before.position)
        if after:
            kept.add(after.name)
            yield from _parameter_changes(before, after)
            continue
        successor = None if before.position is None else by_position.get(before.position)
        if successor and successor.name not in old.parameters:
            kept.add(successor.name)
            message = f"is now {quoted(successor.name)}; keep its name"
        else:
            message = "is gone; keep it, or add a new function"
        yield name, PythonBreak.PARAMETER_REMOVED, message
    for name, added in new.parameters.items():
        if name not in kept and not added.default and not added.stars:
            yield name, PythonBreak.PARAMETER_ADDED, "is new and required; give it a default"


def _count_positional(signature: _Signature) -> int:
    return sum(each.position is not None for each in signature.parameters.values())


def _parameter_changes(before: Parameter, after: Parameter) -> Iterator[_Finding]:
    if before.position is not None and after.position != before.position:
        now = "keyword-only" if after.position is None else f"number {after.position + 1}"
        message = f"was number {before.position + 1} and is now {now}; put it back"
        yield after.name, PythonBreak.PARAMETER_MOVED, message
    elif before.has_keyword and not after.has_keyword:
        yield after.name, PythonBreak.PARAMETER_MOVED, "is now positional-only; put it back"
    if before.default and after.default != before.default:
        message = (
            f"had the default {before.default} and now has {after.default or 'none'}; calls that"
            " leave it out change too"
        )
        yield after.name, PythonBreak.PARAMETER_DEFAULT_CHANGED, message
