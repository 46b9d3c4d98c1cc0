from pathlib import Path
from typing import Any

import click

from opwright_codegen._commands import options
from opwright_codegen._commands.output import apply_plans, check_plans


@click.command()
@options.ops_option
@options.api_defs_option
@options.cpp_options
@click.option(
    "--out",
    "folder",
    type=options.PATH,
    metavar="DIR",
    help='The folder for the pages. The default is "docs" in the config.',
)
@options.check_option
def docs(
    ops: tuple[Path, ...],
    api_defs: tuple[Path, ...],
    folder: Path | None,
    check: bool,
    **cpp: Any,
) -> None:
    """Write a Markdown reference of the ops."""
    from opwright_codegen._reference.pages import plan_reference

    packages = options.packages(ops=ops, api_defs=api_defs, docs=folder, **cpp)
    plans = [plan_reference(settings, settings.docs) for settings in packages if settings.docs]
    if not plans:
        raise click.UsageError('no folder is named for the pages; give --out, or set "docs"')
    if check:
        check_plans(plans, "docs")
    else:
        apply_plans(plans)
