"""Compares the dtypes that an op allows with those that its compiled kernels are registered for."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum

from opwright._doors.ops import BY_NUMBER
from opwright_codegen._definitions.model import Op
from opwright_codegen._diagnostics import Advice, Error, quoted, suggestion
from opwright_codegen._probe.questions import Kernel

CPU_DEVICES = ("CPU", "DEFAULT")
"""TensorFlow uses a kernel for the device DEFAULT wherever a device has none of its own."""

_MAX_COMBINATIONS = 10_000
# Hardly any kernel takes every dtype, so an attr that allows them all is held only to these.
_COMMON_DTYPES = ["float32", "float64", "int32", "int64"]


def dtype_problems(op: Op, kernels: Sequence[Kernel]) -> Iterator[tuple[StrEnum, str]]:
    """Yields the code and the message of each mismatch between an op and its kernels."""
    type_attrs = [attr.name for attr in op.attrs if attr.kind == "type"]
    for name in sorted({name for each in kernels for name in each.constraints} - {*type_attrs}):
        hint = suggestion(name, type_attrs) or "; remove that TypeConstraint"
        message = f"a kernel is constrained on {quoted(name)}, which is no type attr of the op"
        yield Error.KERNEL_PARAMETERS, message + hint

    allowed = _allowed_dtypes(op)
    for name, dtypes in allowed.items():
        registered = {dtype for each in kernels for dtype in _constraints(each).get(name, ())}
        if forbidden := ", ".join(sorted(registered - {*dtypes})):
            message = f"there is a kernel for {name} = {forbidden}, which the op does not allow"
            yield Advice.UNREACHABLE_KERNEL, f"{message}; allow it, or remove the kernel"

    # A dtype with only a GPU kernel fails on most machines, unless the whole op is for GPUs.
    on_cpu = [each for each in kernels if each.device in CPU_DEVICES]
    noun = "CPU kernel" if on_cpu else "kernel"
    expected = dict.fromkeys(type_attrs, _COMMON_DTYPES) | allowed
    for gap in _gaps(expected, [_constraints(each) for each in on_cpu or kernels]):
        message = f"there is no {noun} for {gap}, which the op allows"
        yield Advice.MISSING_DTYPE, f"{message}; register one, or allow fewer dtypes"


def _allowed_dtypes(op: Op) -> dict[str, list[str]]:
    """Returns the dtypes of each type attr that lists some."""
    listing = (attr for attr in op.attrs if attr.kind == "type")
    return {attr.name: list(map(str, attr.allowed)) for attr in listing if attr.allowed}


def _constraints(kernel: Kernel) -> dict[str, list[str]]:
    """Returns the dtypes of each attr that a kernel is constrained on."""
    return {
        name: [BY_NUMBER[n].name if n in BY_NUMBER else f"dtype {n}" for n in numbers]
        for name, numbers in kernel.constraints.items()
    }


def _gaps(
    allowed: Mapping[str, list[str]], kernels: Sequence[Mapping[str, list[str]]]
) -> Iterator[str]:
    """Yields the dtypes that no kernel takes, and a combination of the others that none takes."""

    def is_served(choice: Mapping[str, str]) -> bool:
        return any(
            all(name not in kernel or dtype in kernel[name] for name, dtype in choice.items())
            for kernel in kernels
        )

    served = {}
    for name, dtypes in allowed.items():
        served[name] = [dtype for dtype in dtypes if is_served({name: dtype})]
        if lacking := [dtype for dtype in dtypes if dtype not in served[name]]:
            yield f"{name} = {', '.join(lacking)}"
    served = {name: served[name] for name in served if any(name in each for each in kernels)}
    for combination in itertools.islice(itertools.product(*served.values()), _MAX_COMBINATIONS):
        choice = dict(zip(served, combination, strict=True))
        if not is_served(choice):
            yield " together with ".join(f"{name} = {dtype}" for name, dtype in choice.items())
            return
