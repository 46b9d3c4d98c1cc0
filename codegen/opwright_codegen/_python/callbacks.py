"""Names and types the parameters of an op's kernel, shape function and gradient."""

from collections.abc import Mapping, Sequence

from opwright import as_dtype
from opwright_codegen._definitions.model import Arg, Attr, Op
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.names import KEYWORDS

SKELETON_MESSAGE = "this skeleton has yet to be filled in"
"""What `opwright scaffold` writes, and `opwright kernels` looks for."""

_DIFFERENTIABLE_KINDS = ("float", "complex", "opaque")


def input_names(interface: Interface) -> dict[str, Arg]:
    """Returns the inputs by the wrapper's names, but in the definition's order."""
    return {interface.identifiers[arg.name]: arg for arg in interface.op.inputs}


def attr_keywords(interface: Interface, attrs: Sequence[Attr]) -> dict[str, Attr]:
    """Returns attrs by the keywords that a kernel takes. One that has none is left out."""
    own_names, inputs = {attr.name for attr in interface.op.attrs}, input_names(interface)
    keywords = {}
    for attr in attrs:
        name = interface.identifiers.get(attr.name, attr.name)
        if name in own_names:  # The runtime would pass the attr whose own name that is.
            name = attr.name
        if name not in KEYWORDS and name not in inputs:
            keywords[name] = attr
    return keywords


def attr_annotation(attr: Attr, *, ow: str, text: str, function: str) -> str:
    """Writes an attr's type, with the given spellings of opwright, a string and a function."""
    special = {
        "string": text,
        "func": function,
        "type": f"{ow}.DType",
        "shape": f"{ow}.Shape",
        "tensor": f"{ow}.Array",
    }
    item = special.get(attr.kind, attr.kind)
    return f"tuple[{item}, ...]" if attr.is_list else item


def parameter_list(inputs: Mapping[str, str], attrs: Mapping[str, str]) -> list[str]:
    """Writes the inputs and then the keyword-only attrs. Both map names to annotations."""
    first, last = ([": ".join(pair) for pair in each.items()] for each in (inputs, attrs))
    return [*first, "*", *last] if last else first


def one_or_list(container: str, item: str, arg: Arg) -> str:
    return f"{container}[{item}]" if arg.is_list else item


def as_result(items: Sequence[str]) -> str:
    """Writes the annotation of a result, which is nothing, one thing, or a tuple."""
    return f"tuple[{', '.join(items)}]" if len(items) > 1 else items[0] if items else "None"


def leading_singles(args: Sequence[Arg]) -> list[Arg]:
    """Returns the arguments before the first list. Only their gradients have fixed positions."""
    end = next((index for index, arg in enumerate(args) if arg.is_list), len(args))
    return list(args[:end])


def is_any_object(arg: Arg) -> bool:
    """Tells whether a kernel may return something other than an array for an output."""
    return arg.is_ref or arg.dtype in ("resource", "variant")


def may_have_gradient(arg: Arg, op: Op) -> bool:
    if arg.dtype:
        return as_dtype(arg.dtype).kind in _DIFFERENTIABLE_KINDS
    [attr] = (attr for attr in op.attrs if attr.name in (arg.type_attr, arg.type_list_attr))
    kinds = (as_dtype(dtype).kind for dtype in attr.allowed or ["float32"] if dtype != "invalid")
    return any(kind in _DIFFERENTIABLE_KINDS for kind in kinds)
