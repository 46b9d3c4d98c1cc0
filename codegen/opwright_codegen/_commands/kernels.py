from pathlib import Path
from typing import Any

import click

from opwright_codegen._commands import options
from opwright_codegen._commands.findings import report
from opwright_codegen._targets import TARGETS


@click.command("kernels")
@options.ops_option
@options.api_defs_option
@options.cpp_options
@options.out_option
@options.kernels_option
@options.library_option
@options.ignore_option
@options.format_option
def check_kernels(
    ops: tuple[Path, ...],
    api_defs: tuple[Path, ...],
    out: Path | None,
    kernels: str | None,
    library: tuple[str, ...],
    ignore: tuple[str, ...],
    form: str,
    **cpp: Any,
) -> None:
    """Report kernels that are missing or do not fit their op.

    This imports the generated package and its kernels, so run it in the project's environment.
    """
    from opwright_codegen._checks.kernels.findings import kernel_findings

    packages = options.packages(
        ignore, ops=ops, api_defs=api_defs, out=out, kernels=kernels, library=library, **cpp
    )
    report(
        kernel_findings([each for each in packages if TARGETS[each.target].has_numpy_kernels]), form
    )
