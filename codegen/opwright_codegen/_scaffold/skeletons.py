"""Works out the signature that an empty kernel, shape function or gradient needs."""

from collections.abc import Callable
from typing import NamedTuple

from opwright_codegen._definitions.model import Arg, Op
from opwright_codegen._python.callbacks import (
    as_result,
    attr_annotation,
    attr_keywords,
    input_names,
    is_any_object,
    leading_singles,
    may_have_gradient,
    one_or_list,
    parameter_list,
)
from opwright_codegen._python.interface import Interface

Signature = tuple[list[str], str]
"""The parameters and the result."""


class Role(NamedTuple):
    """Describes one kind of function that an op can have.

    Attributes:
        decorator: The name that registers it, which is also its field in an `Implementation`.
        suffix: The end of a skeleton's name.
        is_needed: Tells whether an op has any use for it.
        signature: Writes its signature, given the name under which opwright is imported.
    """

    decorator: str
    suffix: str
    is_needed: Callable[[Op], bool]
    signature: Callable[[Interface, str], Signature]


def _kernel(interface: Interface, ow: str) -> Signature:
    def output(arg: Arg) -> str:
        return one_or_list("list", "object" if is_any_object(arg) else f"{ow}.Array", arg)

    outputs = list(map(output, interface.op.outputs))
    return _inputs_and_attrs(interface, f"{ow}.Array", ow), as_result(outputs)


def _shape_function(interface: Interface, ow: str) -> Signature:
    outputs = [one_or_list("list", f"{ow}.Shape", arg) for arg in interface.op.outputs]
    return _inputs_and_attrs(interface, f"{ow}.Output", ow), as_result(outputs)


def _inputs_and_attrs(interface: Interface, tensor: str, ow: str) -> list[str]:
    inputs = {name: one_or_list("list", tensor, x) for name, x in input_names(interface).items()}
    attrs = {
        name: attr_annotation(attr, ow=ow, text="str", function="object")
        for name, attr in attr_keywords(interface, interface.op.explicit_attrs).items()
    }
    return parameter_list(inputs, attrs)


def _gradient(interface: Interface, ow: str) -> Signature:
    op, tensor, optional = interface.op, f"{ow}.Output", f"{ow}.Output | None"
    singles = leading_singles(op.outputs)
    parameters = [f"op: {ow}.OpCall"]
    for arg in singles:
        parameters.append(f"d_{arg.name}: {tensor if may_have_gradient(arg, op) else optional}")
    if len(singles) < len(op.outputs):
        parameters.append(f"*gradients: {tensor}")
    if any(arg.is_list for arg in op.inputs):
        return parameters, f"list[{optional}]"
    return parameters, as_result([optional] * len(op.inputs))


def _can_pass_gradients(op: Op) -> bool:
    return all(any(may_have_gradient(arg, op) for arg in args) for args in (op.inputs, op.outputs))


ROLES = {
    "kernel": Role("kernel", "kernel", lambda op: True, _kernel),
    "shape-function": Role("shape_function", "shape", lambda op: bool(op.outputs), _shape_function),
    "gradient": Role("gradient", "gradient", _can_pass_gradients, _gradient),
}
