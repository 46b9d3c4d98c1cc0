"""Finds results that cannot have the form that the op needs."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from opwright._doors.ops import Arg, OpSpec
from opwright_codegen._checks.kernels.callback import Callback, Problem
from opwright_codegen._checks.kernels.forms import Form, annotated_forms, returned_forms
from opwright_codegen._checks.kernels.parameters import positional_names

_SEQUENCES = ("tuple", "list")


@dataclass(frozen=True)
class _Need:
    """Holds the forms of result that the runtime takes, and the length of a sequence."""

    description: str
    kinds: Collection[str]
    length: int | None = None

    def refuses(self, form: Form | None) -> bool:
        if form is None:
            return False
        lengths = {form.length, self.length} - {None}
        return form.kind not in self.kinds or len(lengths) > 1


def result_problems(
    callback: Callback, spec: OpSpec, noun: str, is_shared: bool
) -> Iterator[Problem]:
    """Checks a function's `return` statements, and then its return annotation.

    A function that `is_shared` between ops may have a branch for each, so only one has to fit.
    """
    is_gradient, of_shapes = noun == "gradient", noun == "shape function"
    need = _gradient_need(spec) if is_gradient else _output_need(spec, of_shapes)
    if need is None or not callback.is_plain:
        return
    names = positional_names(callback)
    if is_gradient:
        tensors = names[1 : 1 + len(spec.outputs)]
    else:
        pairs = zip(names, spec.inputs, strict=False)
        tensors = [name for name, arg in pairs if not (arg.is_list or _holds_objects(arg))]
    returned = returned_forms(callback, tensors, of_shapes=of_shapes)
    wrong = [(node, form) for node, form in returned if need.refuses(form)]
    if wrong and (len(wrong) == len(returned) or not is_shared):
        for node, form in wrong:
            yield Problem(node, f"it returns {form}, but must return {need.description}")
        return
    annotated = annotated_forms(callback.evaluated(callback.signature.return_annotation))
    if all(map(need.refuses, annotated)):
        definition = callback.definition
        place = definition.returns if isinstance(definition, ast.FunctionDef) else None
        said = f"it is annotated to return {annotated[0]}"
        yield Problem(place, f"{said}, but must return {need.description}")


def _holds_objects(arg: Arg) -> bool:
    return arg.is_ref or (arg.dtype is not None and arg.dtype.kind == "opaque")


def _output_need(spec: OpSpec, of_shapes: bool) -> _Need | None:
    match spec.outputs:
        case []:
            return _Need("None, as the op has no outputs", ["none", *_SEQUENCES], 0)
        case [only] if only.is_list:
            return _Need(f'a list for output "{only.name}"', _SEQUENCES)
        case [only] if of_shapes or _holds_objects(only):
            return None
        case [only]:  # NumPy makes one of a list.
            return _Need(f'an array for output "{only.name}"', ["one", "list"])
    names = ", ".join(arg.name for arg in spec.outputs)
    return _Need(f"a tuple ({names})", _SEQUENCES, len(spec.outputs))


def _gradient_need(spec: OpSpec) -> _Need | None:
    if spec.has_list_inputs or not spec.inputs:
        return None
    names = ", ".join(arg.name for arg in spec.inputs)
    kinds = ["one", "none", *_SEQUENCES] if len(spec.inputs) == 1 else _SEQUENCES
    return _Need(f"a gradient or None for each input ({names})", kinds, len(spec.inputs))
