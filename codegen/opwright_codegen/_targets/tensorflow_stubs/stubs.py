"""Types for the wrappers that TensorFlow makes itself, in tf.raw_ops and in tf.load_op_library."""

from collections.abc import Sequence
from dataclasses import dataclass

from opwright_codegen._definitions.model import Arg, Attr
from opwright_codegen._python.docstrings import deprecation_message, function_docstring
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.literals import string, text_or_bytes
from opwright_codegen._python.names import Namer, snake_case

# The template defines these names. They begin with an underscore, so that no op hides one.
_ATTR_TYPES = {
    "string": "_String",
    "int": "_Int",
    "float": "_Float",
    "bool": "_Bool",
    "type": "_DType",
    "shape": "_Shape",
    "tensor": "_Any",
    "func": "_Any",
}


@dataclass(frozen=True)
class Stub:
    """`function` is the name in a custom op library, beside the keyword-only `raw_name`."""

    raw_name: str
    function: str | None
    parameters: list[str]
    returns: str
    fields: list[str]
    deprecation: str | None
    docstring: str


def build_stubs(interfaces: Sequence[Interface], with_functions: bool, width: int) -> list[Stub]:
    namer = Namer(each.raw_name for each in interfaces)
    functions = namer.claim_all(snake_case(each.op.name) for each in interfaces)
    return [
        _stub(each, function if with_functions else None, width)
        for each, function in zip(interfaces, functions, strict=True)
    ]


def _stub(interface: Interface, function: str | None, width: int) -> Stub:
    op = interface.op
    parameters = [_parameter(interface.identifiers[p.name], p) for p in interface.parameters]
    fields = []
    match op.outputs:
        case []:
            returns = "_Operation | None"
        case [only]:
            returns = _output(only)
        case _:
            returns = f"_{interface.raw_name}Result"
            names = Namer().claim_all(arg.api_name for arg in op.outputs)
            fields = list(map(_field, names, op.outputs))
    deprecation = deprecation_message(op)
    return Stub(
        interface.raw_name,
        function,
        [*parameters, "name: _Name = None"],
        returns,
        fields,
        deprecation and string(deprecation),
        function_docstring(interface, deprecation, width),
    )


def _parameter(name: str, part: Arg | Attr) -> str:
    if isinstance(part, Arg):
        item = "_Input"
    elif part.kind == "string" and part.allowed:
        choices = [string(text_or_bytes(x)) for x in part.allowed if isinstance(x, bytes)]
        item = f"_Literal[{', '.join(dict.fromkeys(choices))}]"
    else:
        item = _ATTR_TYPES[part.kind]
    annotation = f"_Sequence[{item}]" if part.is_list else item
    is_optional = isinstance(part, Attr) and part.api_default is not None
    return f"{name}: {annotation} | None = ..." if is_optional else f"{name}: {annotation}"


def _output(arg: Arg) -> str:
    # Not `list`, which would pass for one tensor written as a list of rows.
    return "_Sequence[_Tensor]" if arg.is_list else "_Tensor"


def _field(name: str, arg: Arg) -> str:
    """TensorFlow lets a field hide a method of its tuple."""
    hides = "  # type: ignore[assignment]" if hasattr(tuple, name) else ""
    return f"{name}: {_output(arg)}{hides}"
