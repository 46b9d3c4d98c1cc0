"""Checks that each handwritten function can have the public names that it asks for."""

import re
from collections.abc import Iterator, Sequence

from opwright_codegen._definitions.handwritten import FunctionEndpoint, HandwrittenFunction
from opwright_codegen._diagnostics import Diagnostic, Error, quoted
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.names import KEYWORDS

# Namespaces become folders, and not every file system tells capitals from small letters.
_ENDPOINT = re.compile(r"([a-z][a-z0-9_]*\.)*[A-Za-z]\w*", re.ASCII)
_MAX_LENGTH = 200
_RENAME = "choose another name"
_OWN_MODULES = ("raw_ops", "implement")

NamePath = tuple[str, ...]


def name_findings(
    functions: Sequence[HandwrittenFunction], interfaces: Sequence[Interface]
) -> Iterator[Diagnostic]:
    """Finds the names that are invalid or taken. Nothing is renamed, since a person chose them."""
    owners, namespaces = _generated_names(interfaces)
    for function in functions:
        if not _is_importable(function):
            message = (
                f"{quoted(f'{function.file.module}.{function.name}')} cannot be imported; give the"
                " file, its folders and the function names that are ASCII identifiers"
            )
            yield Diagnostic(function.location, Error.INVALID_NAME, "", message)
        for endpoint in function.endpoints:
            if not _is_valid(endpoint):
                message = (
                    f"{quoted(endpoint.name[:_MAX_LENGTH])} is not a public name such as"
                    ' "math.mean"; use ASCII letters, digits and _, begin each part with a letter,'
                    " keep namespaces in small letters, and avoid Python's keywords"
                )
                yield Diagnostic(endpoint.location, Error.INVALID_NAME, "", message)
            elif clash := _clash(endpoint.path, owners, namespaces):
                message = f"the function {quoted(function.name)} cannot be {quoted(endpoint.name)}"
                yield Diagnostic(endpoint.location, Error.ENDPOINT_CLASH, "", f"{message}: {clash}")
            else:
                owners[endpoint.path] = f"given out at {endpoint.location}; {_RENAME}"
                namespaces.update(_parents(endpoint.path))


def _generated_names(interfaces: Sequence[Interface]) -> tuple[dict[NamePath, str], set[NamePath]]:
    """Returns what has each name and how to free it, and the paths of all namespaces."""
    owners: dict[NamePath, str] = {}
    namespaces: set[NamePath] = set()
    for interface in interfaces:
        op = interface.op.name
        if interface.result_name:
            owners[interface.result_name,] = f"the class of the results of {op}; {_RENAME}"
        for public in interface.public_names:
            owners[public.path] = (
                f"a name of the op {op}; hide the op with the ApiDef `op {{ graph_op_name:"
                f" {quoted(op)} visibility: HIDDEN }}`, or give it other endpoints"
            )
            namespaces.update(_parents(public.path))
    for name in _OWN_MODULES:
        if (name,) not in namespaces:
            owners.setdefault((name,), f"a module that opwright writes; {_RENAME}")
    return owners, namespaces


def _clash(path: NamePath, owners: dict[NamePath, str], namespaces: set[NamePath]) -> str:
    if path in namespaces:
        return f"that is a namespace; {_RENAME}"
    taken = (each for each in (*_parents(path), path) if each in owners)
    return next((f"{quoted('.'.join(each))} is {owners[each]}" for each in taken), "")


def _parents(path: NamePath) -> list[NamePath]:
    return [path[:depth] for depth in range(1, len(path))]


def _is_valid(endpoint: FunctionEndpoint) -> bool:
    is_spelt_well = len(endpoint.name) <= _MAX_LENGTH and _ENDPOINT.fullmatch(endpoint.name)
    return bool(is_spelt_well) and KEYWORDS.isdisjoint(endpoint.path)


def _is_importable(function: HandwrittenFunction) -> bool:
    parts = [*function.file.module.removeprefix(".").split("."), function.name]
    return all(part.isascii() and part.isidentifier() and part not in KEYWORDS for part in parts)
