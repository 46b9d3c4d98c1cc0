"""Defines the codes of all rules, their findings, and the error that ends a run."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class GenerationError(Exception):
    """Raised if opwright cannot do what was asked. The message says why, and what to do."""


class Error(StrEnum):
    """The stable codes of mistakes in definitions, and in the kernels that go with them."""

    SYNTAX = "syntax"
    UNREADABLE_OP = "unreadable-op"
    UNDEFINED_MACRO = "undefined-macro"
    MISSING_HEADER = "missing-header"
    SPEC = "spec"
    TOO_LARGE = "too-large"
    DUPLICATE_OP = "duplicate-op"
    DUPLICATE_NAME = "duplicate-name"
    INVALID_NAME = "invalid-name"
    ATTR_TYPE = "attr-type"
    ATTR_MINIMUM = "attr-minimum"
    ALLOWED_VALUES = "allowed-values"
    DEFAULT_VALUE = "default-value"
    ARG_TYPE = "arg-type"
    ARG_ATTR = "arg-attr"
    UNKNOWN_OP = "unknown-op"
    UNKNOWN_ARG = "unknown-arg"
    ARG_ORDER = "arg-order"
    ENDPOINTS_TABLE = "endpoints-table"
    ENDPOINT_CLASH = "endpoint-clash"
    MISSING_KERNEL = "missing-kernel"
    MISSING_OP = "missing-op"
    KERNEL_PARAMETERS = "kernel-parameters"
    KERNEL_RESULT = "kernel-result"
    SKELETON = "skeleton"
    LOAD_FAILED = "load-failed"
    LIBRARY_DIFFERS = "library-differs"
    KERNEL_CRASH = "kernel-crash"


class Advice(StrEnum):
    """The stable codes of warnings: the definition works, but perhaps not as meant."""

    MISSING_SUMMARY = "missing-summary"
    MISSING_DESCRIPTION = "missing-description"
    RENAMED = "renamed"
    UNUSED_ENDPOINT = "unused-endpoint"
    DEPRECATION_REASON = "deprecation-reason"
    UNUSED_SETTING = "unused-setting"
    MISSING_DTYPE = "missing-dtype"
    UNREACHABLE_KERNEL = "unreachable-kernel"


class GraphBreak(StrEnum):
    """The stable codes of changes after which stored graphs fail, or mean something else."""

    OP_REMOVED = "op-removed"
    ATTR_REMOVED = "attr-removed"
    ATTR_ADDED = "attr-added"
    ATTR_TYPE_CHANGED = "attr-type-changed"
    ATTR_NARROWED = "attr-narrowed"
    DEFAULT_CHANGED = "default-changed"
    INPUTS_CHANGED = "inputs-changed"
    OUTPUTS_CHANGED = "outputs-changed"
    REF_CHANGED = "ref-changed"


class PythonBreak(StrEnum):
    """The stable codes of changes after which calls fail, or mean something else."""

    WRAPPER_REMOVED = "wrapper-removed"
    ENDPOINT_REMOVED = "endpoint-removed"
    PARAMETER_REMOVED = "parameter-removed"
    PARAMETER_ADDED = "parameter-added"
    PARAMETER_MOVED = "parameter-moved"
    PARAMETER_TYPE_CHANGED = "parameter-type-changed"
    PARAMETER_DEFAULT_CHANGED = "parameter-default-changed"
    RESULT_CHANGED = "result-changed"


CODES: tuple[StrEnum, ...] = (*Error, *Advice, *GraphBreak, *PythonBreak)


@dataclass(frozen=True, order=True)
class Location:
    """Names a place in a file. Lines and columns count from 1, and are 0 in a binary file."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


@dataclass(frozen=True, order=True)
class Diagnostic:
    location: Location
    code: StrEnum
    op: str
    message: str

    @property
    def severity(self) -> str:
        return "warning" if isinstance(self.code, Advice) else "error"

    @property
    def text(self) -> str:
        return f"{self.op}: {self.message}" if self.op else self.message

    def line(self, severity: str | None = None) -> str:
        """Writes the diagnostic as compilers print theirs."""
        return printable(f"{self.location}: {severity or self.severity}: {self.text} [{self.code}]")


def printable(text: str) -> str:
    """Escapes line ends and control characters, so that quoted text cannot pose as a new line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Returns ` (did you mean "x"?)` if one of `known` is close to `wrong`, and else nothing."""
    from opwright._doors.ops import did_you_mean  # It loads NumPy, which a quick start avoids.

    return did_you_mean(wrong, known)
