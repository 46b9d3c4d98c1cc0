"""Writes the private modules through which a package imports handwritten functions.

Namespaces import from these as they do from modules of wrappers. So a function loads on first use,
and has its public name by the time that anyone holds it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from opwright_codegen._definitions.handwritten import HandwrittenFunction
from opwright_codegen._python.dialect import Dialect
from opwright_codegen._python.literals import string
from opwright_codegen._python.modules import publication
from opwright_codegen._python.scope import Scope
from opwright_codegen._python.syntax import import_statement, list_of


@dataclass(frozen=True)
class HandwrittenModule:
    """Imports the functions of one handwritten module. The other fields are its statements."""

    name: str
    functions: Sequence[HandwrittenFunction]
    imports: list[str]
    all: str
    publication: str


def build_handwritten_module(
    name: str, functions: Sequence[HandwrittenFunction], dialect: Dialect
) -> HandwrittenModule:
    names = sorted(each.name for each in functions)
    scope = Scope(names, dialect.imports)
    published = publication({each.name: each.endpoints[0].name for each in functions}, scope)
    source = functions[0].file.module
    from_here = f".{source}" if source.startswith(".") else source
    imports = [statement for block in scope.imports for statement in block]
    imports.append(import_statement(from_here, names))
    exported = f"__all__ = {list_of(map(string, names))}"
    return HandwrittenModule(name, functions, imports, exported, published)
