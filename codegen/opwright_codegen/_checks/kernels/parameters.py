"""Finds parameters that do not fit what the runtime passes."""

import difflib
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from opwright import OpwrightError, as_dtype
from opwright._doors.ops import OpSpec, keywords_of
from opwright_codegen._checks.kernels.annotations import admits
from opwright_codegen._checks.kernels.callback import Callback, Problem

# For each kind of attr: its type in a message, and examples of which an annotation must admit one.
_ATTR_VALUES: dict[str, tuple[str, list[object]]] = {
    "string": ("str", [""]),
    "int": ("int", [0]),
    "float": ("float", [0.5, np.float32(0.5)]),
    "bool": ("bool", [True]),
    "type": ("ow.DType", [as_dtype("float32"), np.dtype("float32")]),
    "shape": ("ow.Shape", [(1,), [1]]),
    "tensor": ("ow.Array", [np.zeros(0)]),
}
_SIMILARITY = 0.75


@dataclass
class ServedOps:
    """Sums up the ops that share one function, whose parameters may be named after any of them."""

    count: int = 0
    attrs: set[str] = field(default_factory=set)
    input_names_by_position: set[tuple[int, str]] = field(default_factory=set)

    def add(self, spec: OpSpec) -> None:
        self.count += 1
        self.attrs.update(spec.attrs)
        for position, arg in enumerate(spec.inputs):
            self.input_names_by_position |= {(position, arg.name), (position, arg.parameter)}


def parameter_problems(
    callback: Callback, spec: OpSpec, tensor: object, served: ServedOps
) -> Iterator[Problem]:
    """Checks the parameters of a kernel or a shape function.

    `tensor` is an example of what the function gets for an input.
    """
    if isinstance(callback.function, np.ufunc):
        # It would take one input too many as the array to write into.
        if (taken := callback.function.nin) != len(spec.inputs):
            yield Problem(None, f"it takes {taken} inputs, not {len(spec.inputs)}")
        return
    try:
        keywords = keywords_of(callback.function, spec)
    except (OpwrightError, TypeError, ValueError) as error:  # Not everything has a signature.
        yield Problem(None, str(error))
        return
    inputs = positional_names(callback)[: len(spec.inputs)]
    known = {*inputs, *keywords, *served.attrs.intersection(callback.signature.parameters)}
    found = [
        *_misplaced_inputs(inputs, spec, served),
        *_mistyped_attrs(callback, keywords, spec),
        *_misspelt_attrs(callback, known, keywords, spec),
    ]
    if callback.is_plain:
        found += _mistyped_inputs(callback, inputs, spec, tensor)
    yield from (Problem(callback.parameter_node(name), message) for name, message in found)


def gradient_parameter_problems(callback: Callback, spec: OpSpec) -> Iterator[Problem]:
    singles = [arg.name for arg in spec.outputs if not arg.is_list]
    has_lists = len(singles) < len(spec.outputs)  # How many items they have depends on the call.
    try:
        signature = callback.signature
        (signature.bind_partial if has_lists else signature.bind)("op", *singles)
    except ValueError:  # It is built in and has no signature, which a gradient does not need.
        return
    except TypeError:
        names = ", ".join(arg.name for arg in spec.outputs)
        yield Problem(None, f"it must take the call, and then a gradient for each output ({names})")


def positional_names(callback: Callback) -> list[str]:
    parameters = callback.signature.parameters.values()
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


def _misplaced_inputs(
    names: list[str], spec: OpSpec, served: ServedOps
) -> Iterator[tuple[str, str]]:
    """Finds the first input parameter that is named after another input, or after an attr."""
    others = {name for arg in spec.inputs for name in (arg.name, arg.parameter)}
    attrs = {name for attr in spec.explicit_attrs for name in (attr.name, attr.parameter)}
    order = ", ".join(arg.parameter for arg in spec.inputs)
    for position, (name, arg) in enumerate(zip(names, spec.inputs, strict=False)):
        if name in others | attrs and (position, name) not in served.input_names_by_position:
            yield name, f'"{name}" gets the input "{arg.parameter}"; inputs come as ({order})'
            return


def _mistyped_inputs(
    callback: Callback, names: list[str], spec: OpSpec, tensor: object
) -> Iterator[tuple[str, str]]:
    for name, arg in zip(names, spec.inputs, strict=False):
        annotation = _annotation(callback, name)
        takes_list = admits(annotation, [tensor]) or admits(annotation, (tensor,))
        if takes_list != admits(annotation, tensor) and takes_list != arg.is_list:
            given, said = ("a list", "one tensor") if arg.is_list else ("one tensor", "a list")
            yield name, f'"{name}" gets {given}, but is annotated as {said}'


def _mistyped_attrs(
    callback: Callback, keywords: dict[str, str], spec: OpSpec
) -> Iterator[tuple[str, str]]:
    for name in callback.signature.parameters.keys() & keywords.keys():
        attr = spec.attrs.get(keywords[name])
        if attr is None or attr.kind not in _ATTR_VALUES:
            continue
        wanted, values = _ATTR_VALUES[attr.kind]
        if attr.is_list:
            wanted = f"tuple[{wanted}, ...]"
            values = [container([value]) for value in values for container in (tuple, list)]
        annotation = _annotation(callback, name)
        if not any(admits(annotation, value) for value in values):
            said = inspect.formatannotation(annotation)
            yield name, f'"{name}" is annotated as {said}, but the attr comes as {wanted}'


def _misspelt_attrs(
    callback: Callback, known: set[str], keywords: dict[str, str], spec: OpSpec
) -> Iterator[tuple[str, str]]:
    """Finds parameters with a default whose names are close to that of an attr that is not used."""
    parameters = callback.signature.parameters
    used = {keywords[name] for name in parameters.keys() & keywords.keys()}
    unused = {
        name.lower(): name
        for attr in spec.attrs.values()
        for name in (attr.name, attr.parameter)
        if attr.name not in used
    }
    for name, parameter in parameters.items():
        if name not in known and parameter.default is not parameter.empty:
            for meant in difflib.get_close_matches(name.lower(), unused, 1, _SIMILARITY):
                hint = f'did you mean "{unused[meant]}"?'
                yield name, f'"{name}" is no attr, so it always has its default ({hint})'


def _annotation(callback: Callback, name: str) -> Any:
    return callback.evaluated(callback.signature.parameters[name].annotation)
