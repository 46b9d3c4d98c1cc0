from pathlib import Path
from typing import Any

import click

from opwright_codegen._commands import options
from opwright_codegen._commands.findings import report
from opwright_codegen._diagnostics import Diagnostic
from opwright_codegen._pipeline import find_sources, read_library


@click.command()
@options.ops_option
@options.api_defs_option
@options.cpp_options
@options.ignore_option
@options.format_option
def lint(
    ops: tuple[Path, ...],
    api_defs: tuple[Path, ...],
    ignore: tuple[str, ...],
    form: str,
    **cpp: Any,
) -> None:
    """Report mistakes and weak spots in op definitions."""
    from opwright_codegen._checks.lint.advice import advice

    findings: list[Diagnostic] = []
    for settings in options.packages(ignore, ops=ops, api_defs=api_defs, **cpp):
        library = read_library(settings, find_sources(settings))
        found = [*library.diagnostics, *advice(library.ops)]
        findings += (finding for finding in found if not settings.ignores(finding))
    report(findings, form)
