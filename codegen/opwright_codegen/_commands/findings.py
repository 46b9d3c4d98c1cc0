"""Prints the findings of `lint`, `breaking` and `kernels`."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

import click

from opwright_codegen._diagnostics import Diagnostic, GraphBreak, PythonBreak, printable
from opwright_codegen._paths import relative_path

_LEVELS: dict[type, str] = {GraphBreak: "graph", PythonBreak: "python"}


def report(diagnostics: Iterable[Diagnostic], form: str) -> None:
    """Prints the findings and ends the program, with status 1 if there are any."""
    findings = sorted(set(diagnostics))
    for line in FORMATS[form](findings):
        click.echo(line)
    sys.exit(1 if findings else 0)


def _text(findings: Sequence[Diagnostic]) -> Iterator[str]:
    return (finding.line(_LEVELS.get(type(finding.code))) for finding in findings)


def _json(findings: Sequence[Diagnostic]) -> Iterator[str]:
    def record(finding: Diagnostic) -> dict[str, object]:
        level = _LEVELS.get(type(finding.code))
        return {
            "op": finding.op or None,
            "file": finding.location.file,
            "line": finding.location.line or None,
            "column": finding.location.column or None,
            "code": finding.code,
            "message": finding.message,
        } | ({"level": level} if level else {"severity": finding.severity})

    yield json.dumps([record(finding) for finding in findings], indent=2)


def _github(findings: Sequence[Diagnostic]) -> Iterator[str]:
    def escaped(text: str, special: str = "%") -> str:
        return "".join(f"%{ord(char):02X}" if char in special else char for char in printable(text))

    # GitHub looks files up from the repository's root, wherever the step runs.
    root = os.environ.get("GITHUB_WORKSPACE", os.curdir)
    for finding in findings:
        place = finding.location
        file = relative_path(place.file, root).as_posix()
        properties = {"file": file, "line": place.line, "col": place.column, "title": finding.code}
        listed = ",".join(f"{k}={escaped(str(v), '%:,')}" for k, v in properties.items() if v)
        yield f"::{finding.severity} {listed}::{escaped(finding.text)}"


FORMATS: dict[str, Callable[[Sequence[Diagnostic]], Iterator[str]]] = {
    "text": _text,
    "json": _json,
    "github": _github,
}
