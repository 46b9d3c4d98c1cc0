from pathlib import Path
from typing import Any

import click

from opwright_codegen._commands import options
from opwright_codegen._commands.findings import report
from opwright_codegen._settings import Settings


@click.command()
@options.ops_option
@options.api_defs_option
@options.cpp_options
@click.option(
    "--against",
    required=True,
    metavar="PATH|GIT_REF",
    help="The earlier version: a file or folder of OpDefs, a project's folder, or a commit.",
)
@click.option(
    "--against-api-defs",
    type=options.PATH,
    multiple=True,
    help="The ApiDefs of an earlier file or folder of OpDefs. The default is today's.",
)
@options.ignore_option
@options.format_option
def breaking(
    ops: tuple[Path, ...],
    api_defs: tuple[Path, ...],
    against: str,
    against_api_defs: tuple[Path, ...],
    ignore: tuple[str, ...],
    form: str,
    **cpp: Any,
) -> None:
    """Report changes that break stored graphs or Python callers."""
    from opwright_codegen._checks.breaking import versions

    packages = options.packages(ignore, ops=ops, api_defs=api_defs, **cpp)
    new = versions.current(packages)
    if Path(against).exists():
        old = versions.at_path(Path(against), against_api_defs, packages, Settings(**cpp))
    elif against_api_defs:
        raise click.UsageError(f"--against-api-defs goes with a path, and {against} does not exist")
    else:
        old = versions.at_commit(against, packages[0] if ops else Settings(**cpp))
    report(versions.breaking_changes(old, new), form)
