"""Loads the compiled libraries of one package, and reports how they differ from its ops."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from pathlib import Path

from opwright import _proto
from opwright_codegen._checks.compiled.construction import construction_problems
from opwright_codegen._checks.compiled.differences import differences
from opwright_codegen._checks.compiled.dtypes import dtype_problems
from opwright_codegen._definitions.library import Library
from opwright_codegen._definitions.model import Op
from opwright_codegen._diagnostics import Diagnostic, Error, Location, suggestion
from opwright_codegen._library_files import LibraryFile, file_problem
from opwright_codegen._paths import relative_path
from opwright_codegen._probe.questions import Kernel, LoadFailure, TensorFlow

_RECOMPILE = "compile the library again"


def file_findings(files: Sequence[LibraryFile]) -> Iterator[Diagnostic]:
    """Yields a finding for each file that is missing or is no library. It needs no TensorFlow."""
    for file in files:
        for path in file.existing() or [file.path()]:
            if problem := file_problem(path):
                yield load_failure(path, problem)


def load_failure(path: Path, problem: str) -> Diagnostic:
    return Diagnostic(_place(path), Error.LOAD_FAILED, "", f"the op library {problem}")


class LoadedLibraries:
    """What some compiled libraries add to TensorFlow. `failures` are those that did not load."""

    def __init__(self, tensorflow: TensorFlow, files: Sequence[LibraryFile]) -> None:
        self.failures: list[Diagnostic] = []
        self._tensorflow = tensorflow
        self._paths = [file.path(tensorflow.release) for file in files]
        self._op_files: dict[str, Path] = {}
        self._kernel_files: dict[str, Path] = {}
        self._kernels = self._kernels_by_op()
        for file, path in zip(files, self._paths, strict=True):
            try:
                self._load(path, file.is_per_release)
            except LoadFailure as failure:
                self.failures.append(load_failure(path, str(failure)))
        self.registered: dict[str, _proto.OpDef] = tensorflow.registered_ops()

    def _load(self, path: Path, is_per_release: bool) -> None:
        if problem := file_problem(path):
            raise LoadFailure(problem)
        self._op_files |= dict.fromkeys(self._tensorflow.load(path, is_per_release), path)
        before, self._kernels = self._kernels, self._kernels_by_op()
        gained = (op for op, kernels in self._kernels.items() if len(kernels) > len(before[op]))
        self._kernel_files |= dict.fromkeys(gained, path)

    def _kernels_by_op(self) -> defaultdict[str, list[Kernel]]:
        kernels = defaultdict(list)
        for kernel in self._tensorflow.kernels():
            kernels[kernel.op].append(kernel)
        return kernels

    def definition_findings(
        self, library: Library, defined: Collection[str], served_elsewhere: Collection[str]
    ) -> Iterator[Diagnostic]:
        """Yields the ops that only one side has, and the fields in which the sides differ.

        `defined` names the ops of the whole project. Those in `served_elsewhere` may be absent.
        """
        for op in library.ops:
            if op.name in self.registered:
                path = self._op_files.get(op.name)
                there = path.name if path else f"TensorFlow {self._tensorflow.release}"
                pair = library.op_defs[op.name], self.registered[op.name]
                for field, ours, theirs in differences(op, *pair):
                    remedy = _RECOMPILE if path else "extract the definition from it again"
                    message = f"{field} is {ours} here, but {theirs} in {there}; {remedy}"
                    yield _at_op(op, Error.LIBRARY_DIFFERS, message)
            elif op.name not in served_elsewhere:
                names = " or ".join(path.name for path in self._paths)
                message = f"the op is not in {names}; {_RECOMPILE}, with the source of this op"
                yield _at_op(op, Error.LIBRARY_DIFFERS, message)
        for name, path in self._op_files.items():
            if name not in defined and not name.startswith("_"):
                message = (
                    f"{path.name} has this op, but the definitions do not; {_RECOMPILE}, add the"
                    ' op\'s source to "ops", or name the op in "exclude"'
                )
                yield Diagnostic(_place(path), Error.LIBRARY_DIFFERS, name, message)

    def kernel_findings(
        self, library: Library, served_elsewhere: Collection[str]
    ) -> Iterator[Diagnostic]:
        """Yields what is wrong with the kernels of the libraries' own ops."""
        for op in library.ops:
            if op.name not in self._op_files:
                continue
            compiled, kernels = self.registered[op.name], self._kernels[op.name]
            if kernels:
                problems = [
                    *dtype_problems(op, kernels),
                    *construction_problems(self._tensorflow, compiled, kernels),
                ]
                yield from (_at_op(op, code, message) for code, message in problems)
            elif op.name not in served_elsewhere:
                message = (
                    f"{self._op_files[op.name].name} has no kernel for the op; register one with"
                    " REGISTER_KERNEL_BUILDER, and link its source into the library"
                )
                yield _at_op(op, Error.MISSING_KERNEL, message)

    def stray_kernel_findings(self, defined: Collection[str]) -> Iterator[Diagnostic]:
        """Yields the kernels that are registered under a name that no op has."""
        for name, path in self._kernel_files.items():
            if name not in self.registered and name not in defined:
                hint = suggestion(name, defined) or "; define the op, or remove the kernel"
                message = f"a kernel is for an op that is not defined{hint}"
                yield Diagnostic(_place(path), Error.MISSING_OP, name, message)


def _at_op(op: Op, code: StrEnum, message: str) -> Diagnostic:
    return Diagnostic(op.origin.location, code, op.name, message)


def _place(path: Path) -> Location:
    return Location(os.fspath(relative_path(path)))
