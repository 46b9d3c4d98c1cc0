"""Reads `REGISTER_TF_OP_SHIM(Kernel)`, whose strings are members of the class behind the kernel."""

from collections.abc import Iterator

from opwright_codegen._definitions.builder.block import Block, Call
from opwright_codegen._definitions.cpp.constants import Constants
from opwright_codegen._definitions.cpp.declarations import NotConstant, initializer, returned
from opwright_codegen._definitions.cpp.translation import Cursor, Translation, kind

_LISTS = {"Inputs": "Input", "Outputs": "Output", "Attrs": "Attr"}
_NEEDED = {"OpName", "kDoc", *_LISTS}


def read_shim(alias: Cursor, translation: Translation, constants: Constants) -> Block:
    def call(method: str, expression: Cursor) -> Call:
        location = translation.place(expression.location).location
        return Call(method, location, constants.string(expression))

    members = next(
        (found for found in _members_behind(alias, constants) if found.keys() >= _NEEDED), None
    )
    if members is None:
        raise NotConstant(
            alias.underlying_typedef_type, f"leads to no class with {', '.join(sorted(_NEEDED))}"
        )
    for needed in sorted(_NEEDED):
        constants.declarations.check(members[needed])
    calls = [
        call(method, item)
        for name, method in _LISTS.items()
        for item in _items(returned(members[name]))
    ]
    calls.append(call("Doc", initializer(members["kDoc"])))
    name = constants.string(returned(members["OpName"]))
    return Block(name, translation.place(alias.location).location, tuple(calls))


def _members_behind(alias: Cursor, constants: Constants) -> Iterator[dict[str, Cursor]]:
    """Yields the members of each class that the alias names, or a base of one, and so on."""
    todo, seen = [alias], set()
    while todo:
        children = list(todo.pop().get_children())
        yield {each.spelling: each for each in children if kind(each) in ("CXX_METHOD", "VAR_DECL")}
        for child in children:
            if kind(child) == "CXX_BASE_SPECIFIER":
                todo.append(child)
            elif kind(child) in ("TYPE_REF", "TEMPLATE_REF") and child.referenced.hash not in seen:
                seen.add(child.referenced.hash)
                constants.declarations.consult(child.referenced)
                todo.append(child.referenced.get_definition() or child.referenced)


def _items(expression: Cursor) -> list[Cursor]:
    """Returns the items of a vector that is written in braces."""
    children = [each for each in expression.get_children() if not kind(each).endswith("_REF")]
    is_vector = kind(expression) == "CALL_EXPR" and expression.spelling == "vector"
    if kind(expression) == "INIT_LIST_EXPR" or (is_vector and not children):
        return children
    if len(children) == 1 and (is_vector or kind(expression) == "UNEXPOSED_EXPR"):
        return _items(children[0])
    raise NotConstant(expression)
