"""Collects the findings of `opwright kernels`."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from opwright import constant
from opwright._doors.ops import OpSpec, find_op, gradients, kernels, shape_functions
from opwright_codegen._checks.kernels.callback import Callback, Problem
from opwright_codegen._checks.kernels.parameters import (
    ServedOps,
    gradient_parameter_problems,
    parameter_problems,
)
from opwright_codegen._checks.kernels.results import result_problems
from opwright_codegen._checks.kernels.strays import Registration, stray_findings
from opwright_codegen._definitions.model import Op
from opwright_codegen._diagnostics import Diagnostic, Error
from opwright_codegen._implementation import Implementation, implementations
from opwright_codegen._pipeline import find_sources, read_library
from opwright_codegen._python.callbacks import SKELETON_MESSAGE
from opwright_codegen._settings import Settings

_TABLES = (kernels, shape_functions, gradients)


def kernel_findings(packages: Sequence[Settings]) -> list[Diagnostic]:
    earlier_modules = set(sys.modules)
    earlier_names = [set(table.loaded()) for table in _TABLES]
    findings: list[Diagnostic] = []
    defined: set[str] = set()
    for settings in packages:
        implemented = implementations(settings)
        library = read_library(settings, find_sources(settings))
        defined.update(library.names or ())  # A module may also serve ops that are left out.
        users = _users_of_code(implemented.values())
        for op in library.ops:
            found = _op_findings(op, implemented[op.name], users) if op.name in implemented else ()
            findings += (each for each in found if not settings.ignores(each))

    strays = [
        Registration(table.noun, name, function)
        for table, earlier in zip(_TABLES, earlier_names, strict=True)
        for name, function in table.loaded().items()
        if name not in earlier and name not in defined and find_op(name) is None
    ]
    for finding in stray_findings(strays, defined, sys.modules.keys() - earlier_modules):
        if not any(settings.ignores(finding) for settings in packages):
            findings.append(finding)
    return findings


def _callbacks(implementation: Implementation) -> dict[str, Callback]:
    functions = implementation.kernel, implementation.shape_function, implementation.gradient
    pairs = zip(_TABLES, functions, strict=True)
    return {table.noun: Callback(function) for table, function in pairs if function}


def _users_of_code(implemented: Iterable[Implementation]) -> Mapping[int, ServedOps]:
    """Returns the ops that each `def` serves, be it as one function or as several closures."""
    users: dict[int, ServedOps] = defaultdict(ServedOps)
    for implementation in implemented:
        for callback in _callbacks(implementation).values():
            users[callback.code_id].add(implementation.spec)
    return users


def _op_findings(
    op: Op, implementation: Implementation, users: Mapping[int, ServedOps]
) -> Iterator[Diagnostic]:
    spec = implementation.spec
    if implementation.kernel is None and not implementation.is_compiled:
        message = "the op has no kernel; `opwright scaffold` starts one"
        yield Diagnostic(op.origin.location, Error.MISSING_KERNEL, op.name, message)
    for noun, callback in _callbacks(implementation).items():
        served = users[callback.code_id]
        for code, (node, message) in _problems(callback, noun, spec, served):
            yield Diagnostic(callback.location(node) or op.origin.location, code, op.name, message)


def _problems(
    callback: Callback, noun: str, spec: OpSpec, served: ServedOps
) -> Iterator[tuple[Error, Problem]]:
    if callback.code and SKELETON_MESSAGE in callback.code.co_consts:
        yield Error.SKELETON, Problem(None, f"the {noun} is still a skeleton; fill it in")
    if noun == "gradient":
        in_parameters = gradient_parameter_problems(callback, spec)
    else:
        tensor = np.zeros(0) if noun == "kernel" else constant(0)
        in_parameters = parameter_problems(callback, spec, tensor, served)
    in_results = result_problems(callback, spec, noun, is_shared=served.count > 1)
    found = {Error.KERNEL_PARAMETERS: in_parameters, Error.KERNEL_RESULT: in_results}
    for code, problems in found.items():
        for node, message in problems:
            yield code, Problem(node, f"the {noun} does not fit the op: {message}")
