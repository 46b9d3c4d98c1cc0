"""Writes the spec by which a wrapper knows its op: the arguments of `Op(...)`."""

from collections.abc import Iterator

from opwright_codegen._definitions.model import Arg, Attr
from opwright_codegen._python.annotations import Annotator
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.literals import indented_block, plain


def runtime_spec(interface: Interface, annotator: Annotator) -> list[str]:
    """Writes the op's whole signature, with one line for each input, output and attr."""
    return [indented_block(_lines(interface))]


def _lines(interface: Interface) -> Iterator[str]:
    def label(part: Arg | Attr) -> str:
        parameter = interface.identifiers.get(part.name, part.name)
        return part.name if parameter == part.name else f"{part.name} as {parameter}"

    op = interface.op
    yield op.name
    for arg in op.inputs:
        yield f"input {label(arg)}: {arg_type(arg)}"
    for arg in op.outputs:
        yield f"output {arg.name}: {arg_type(arg)}"
    for attr in op.attrs:
        yield f"attr {label(attr)}: {_attr_type(attr)}"
    for attr in op.attrs:
        if attr.override is not None:
            yield f"override {attr.name} = {plain(attr.override)!a}"
    if op.is_stateful:
        yield "stateful"
    if op.removed_in > 0:
        yield f"removed {op.removed_in}"


def arg_type(arg: Arg) -> str:
    ref = "ref " if arg.is_ref else ""
    count = f"{arg.number_attr} * " if arg.number_attr else ""
    return ref + count + (arg.dtype or arg.type_attr or arg.type_list_attr)


def _attr_type(attr: Attr) -> str:
    text = attr.type
    if attr.minimum is not None:
        text += f" >= {attr.minimum}"
    if attr.allowed and attr.kind == "type":
        text += f" in {{{', '.join(map(str, attr.allowed))}}}"
    elif attr.allowed:
        text += f" in {plain(attr.allowed)!a}"
    if attr.default is not None:
        text += f" = {plain(attr.default)!a}"
    return text
