"""The questions that opwright has for TensorFlow, which a child process answers."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from opwright import _proto
from opwright_codegen._diagnostics import GenerationError, printable
from opwright_codegen._library_files import has_tensorflow
from opwright_codegen._probe.child import Child, Crash


class LoadFailure(GenerationError):
    """A library or package does not load. The message ends a sentence that names it."""


@dataclass(frozen=True)
class Kernel:
    """A compiled kernel. `constraints` has the numbers of the dtypes that it takes for an attr."""

    op: str
    device: str
    label: str
    constraints: Mapping[str, list[int]]


class TensorFlow:
    """TensorFlow in the environment of `python`, or else in this one.

    The process starts with the first question. After a crash, the next question starts another, and
    the libraries are loaded again.
    """

    def __init__(self, python: str | None = None) -> None:
        self._python = python
        self._child: Child | None = None
        self._loads: list[tuple[str, bool]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    @property
    def is_available(self) -> bool:
        return self._python is not None or has_tensorflow()

    @cached_property
    def release(self) -> str:
        """The first two numbers of the version, such as "2.22"."""
        return ".".join(self._ask("version").split(".")[:2])

    def registered_ops(self) -> dict[str, _proto.OpDef]:
        return _by_name(self._ask("registered_ops"))

    def keywords(self, op_names: Iterable[str]) -> dict[str, list[str]]:
        """Returns the parameters of those ops that have a wrapper in `tf.raw_ops`."""
        return dict(self._ask("keywords", list(op_names)))

    def kernels(self) -> list[Kernel]:
        return [Kernel(*fields) for fields in self._ask("kernels")]

    def load(self, path: Path, is_for_this_release: bool = False) -> dict[str, _proto.OpDef]:
        """Loads a compiled library, and returns the ops that it defines."""
        arguments = os.path.abspath(path), is_for_this_release
        ops = _by_name(self._try_loading("load", *arguments)["ops"])
        self._loads.append(arguments)
        return ops

    def import_gradients(self, package: str, folders: list[str]) -> list[tuple[str, str, int]]:
        """Imports a package, and returns the op, file and line of each gradient in it."""
        return list(self._try_loading("import_gradients", package, folders)["gradients"])

    def construct(self, graph: _proto.GraphDef, node: str) -> str | None:
        """Constructs a node's kernel without running it. Returns TensorFlow's error, if any."""
        error: str | None = self._ask("construct", graph.SerializeToString().hex(), node)
        return error

    def _try_loading(self, *question: object) -> Any:
        release = self.release
        try:
            answer = self._ask(*question)
        except Crash as crash:
            raise LoadFailure(f"crashes TensorFlow {release} as it loads: {crash}") from None
        if "failure" in answer:
            raise LoadFailure(answer["failure"])
        return answer

    def _ask(self, *question: object) -> Any:
        child = self._child or self._start()
        try:
            return child.ask(*question)
        except Crash:
            self._stop()
            raise

    def _start(self) -> Child:
        python, environment = self._interpreter()
        self._child = Child(python, environment)
        try:
            self._ask("version")
        except Crash as crash:
            raise GenerationError(f"{python} cannot import TensorFlow: {crash}") from None
        for arguments in self._loads:
            self._ask("load", *arguments)
        return self._child

    def _stop(self) -> None:
        if self._child:
            self._child.close()
        self._child = None

    def _interpreter(self) -> tuple[str, dict[str, str]]:
        """Returns the Python to run, and its environment variables."""
        environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "2"}
        if self._python is not None:
            scripts = os.pathsep.join(os.path.join(self._python, sub) for sub in ("bin", "Scripts"))
            if python := shutil.which(self._python) or shutil.which("python", path=scripts):
                return python, environment
            raise GenerationError(
                f"--python {printable(self._python)}: there is no such program or environment"
            )
        if not has_tensorflow():
            raise GenerationError(
                "this needs TensorFlow, which is not installed; install the extra"
                " opwright[tensorflow], or give --python with a Python that has TensorFlow"
            )
        return sys.executable, environment | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}


def _by_name(op_list: str) -> dict[str, _proto.OpDef]:
    return {op.name: op for op in _proto.OpList.FromString(bytes.fromhex(op_list)).op}
