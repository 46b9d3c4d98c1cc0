"""Writes the arguments of `Op(...)`, by which a wrapper finds its op in TensorFlow."""

import math

from opwright_codegen._definitions.model import Arg, Attr, Function, TensorConstant, Value
from opwright_codegen._python.annotations import Annotator
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.literals import string


def tensorflow_spec(interface: Interface, annotator: Annotator) -> list[str]:
    """Only names, since TensorFlow has the rest, and the defaults that come from ApiDefs."""
    op = interface.op
    parts: dict[str, tuple[Arg | Attr, ...]] = {
        "inputs": op.inputs,
        "attrs": op.explicit_attrs,
        "outputs": op.outputs,
    }
    names = {key: " ".join(part.name for part in each) for key, each in parts.items() if each}
    arguments = [string(op.name), *(f"{key}={string(text)}" for key, text in names.items())]
    overrides = [
        f"{string(attr.name)}: {_override(attr.override, annotator)}"
        for attr in op.explicit_attrs
        if attr.override is not None
    ]
    return [*arguments, f"overrides={{{', '.join(overrides)}}}"] if overrides else arguments


def _override(value: Value, annotator: Annotator) -> str:
    """A tensor is written as the arguments of `tf.make_tensor_proto`."""
    match value:
        case tuple():
            return f"[{', '.join(_override(item, annotator) for item in value)}]"
        case Function(name):
            return string(name)
        case TensorConstant(dtype, shape, values):
            zero = b"" if dtype == "string" else False if dtype == "bool" else 0
            items = (values or (zero,))[: math.prod(shape)]
            return f"([{', '.join(map(annotator.literal, items))}], {string(dtype)}, {shape})"
    return annotator.literal(value)
