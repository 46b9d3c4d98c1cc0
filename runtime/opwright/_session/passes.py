"""Rewrites of a program that make it faster and change its results by rounding at most."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable

from opwright._errors import InvalidArgumentError
from opwright._kernel_call import make_kernel
from opwright._session.steps import Program, Step, Value

Pass = Callable[[Program], None]

_SWITCH = "OPWRIGHT_SKIP_PASSES"
_LIBRARY_PASSES = "opwright_kernels.passes"  # Those that know how the standard kernels work.
_MAX_GROWTH = 2**20  # Bytes by which a folded value, which the plan keeps, may exceed its inputs.
_IDENTITIES = {
    "Identity",
    "IdentityN",
    "NoOp",
    "PlaceholderWithDefault",
    "Snapshot",
    "StopGradient",
}


def preload_constants(program: Program) -> None:
    """Makes the value of each Const part of the plan."""
    steps = []
    for step in program.steps:
        attrs = step.bound.attrs
        if step.type == "Const" and step.is_plain and attrs["value"].dtype is attrs["dtype"]:
            step.outputs[0].constant = attrs["value"].array
        else:
            steps.append(step)
    program.steps = steps


def drop_identities(program: Program) -> None:
    """Has readers take a value from where it was computed, not from a step that passes it on."""
    originals: dict[Value, Value] = {}
    steps: list[Step] = []
    for step in program.steps:
        step.inputs = [originals.get(value, value) for value in step.inputs]
        if step.type in _IDENTITIES and step.is_plain:
            originals.update(zip(step.outputs, step.inputs, strict=True))
        else:
            steps.append(step)
    program.steps = steps
    program.results = [originals.get(value, value) for value in program.results]


def fold_constants(program: Program) -> None:
    """Runs once, here, the steps that have only constants for inputs."""
    program.steps = [step for step in program.steps if not _folded(step)]


def _folded(step: Step) -> bool:
    inputs = [value.constant for value in step.inputs if value.constant is not None]
    if not inputs or len(inputs) < len(step.inputs) or not _is_arithmetic(step):
        return False
    try:
        outputs = make_kernel(step.bound, step.state)(*inputs)
    except Exception:  # The run will report it, in its turn.
        return False
    if sum(y.nbytes for y in outputs) > sum(x.nbytes for x in inputs) + _MAX_GROWTH:
        return False
    for value, array in zip(step.outputs, outputs, strict=True):
        value.constant = array
    return True


def _is_arithmetic(step: Step) -> bool:
    """Whether a step only computes. Strings may name files, and ops on those do not say so."""
    bound, spec = step.bound, step.bound.spec
    if spec.is_stateful or spec.function_attrs or not step.outputs or not step.is_plain:
        return False
    dtypes = bound.input_dtypes + bound.output_dtypes
    has_objects = any(dtype.kind in ("string", "opaque") for dtype in dtypes)
    return not has_objects and not any(arg.is_ref for arg in spec.outputs)


def all_passes() -> list[Pass]:
    """In their order. None runs where steps may overtake, as they ignore control edges."""
    return [*_FOR_ANY_DEVICE, fold_constants, *importlib.import_module(_LIBRARY_PASSES).PASSES]


def chosen_passes(on_numpy: bool) -> list[Pass]:
    """Those that suit the device and are not switched off."""
    passes = {each.__name__: each for each in all_passes()}
    skipped = os.environ.get(_SWITCH, "").replace(",", " ").split()
    if unknown := [name for name in skipped if name not in ("all", *passes)]:
        raise InvalidArgumentError(
            f'{_SWITCH} names "{unknown[0]}", which is no pass; take all or {", ".join(passes)}'
        )
    kept = [] if "all" in skipped else [passes[name] for name in passes if name not in skipped]
    return [each for each in kept if on_numpy or each in _FOR_ANY_DEVICE]


_FOR_ANY_DEVICE = (preload_constants, drop_identities)
