"""Writes the arguments of `Op(...)`, by which a wrapper finds its op in TensorFlow."""

import math

from opwright_codegen._definitions.model import Arg, Attr, Function, TensorConstant, Value
from opwright_codegen._python.annotations import Annotator
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.literals import string


def tensorflow_spec(interface: Interface, annotator: Annotator) -> list[str]:
    """Returns only names and defaults, since TensorFlow has the rest of the definition."""
    op = interface.op
    parts: dict[str, tuple[Arg | Attr, ...]] = {
        "inputs": op.inputs,
        "attrs": op.explicit_attrs,
        "outputs": op.outputs,
    }
    names = {key: " ".join(part.name for part in each) for key, each in parts.items() if each}
    arguments = [string(op.name), *(f"{key}={string(text)}" for key, text in names.items())]
    defaults, overrides = {}, {}
    for attr in op.explicit_attrs:
        if attr.override is not None:
            overrides[attr.name] = _override(attr.override, annotator)
        elif attr.default is not None and (literal := annotator.literal(attr.default)) != "None":
            defaults[attr.name] = literal
    for key, values in {"overrides": overrides, "defaults": defaults}.items():
        if items := ", ".join(f"{string(name)}: {value}" for name, value in values.items()):
            arguments.append(f"{key}={{{items}}}")
    return arguments


def _override(value: Value, annotator: Annotator) -> str:
    """Writes an ApiDef's default. A tensor becomes the arguments of `tf.make_tensor_proto`."""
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
