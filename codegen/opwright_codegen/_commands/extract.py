from pathlib import Path
from typing import Any

import click

from opwright_codegen._commands import options
from opwright_codegen._commands.output import check_changes
from opwright_codegen._definitions.files import BINARY_SUFFIXES, CPP_SUFFIXES, files_at, selected
from opwright_codegen._diagnostics import GenerationError, printable
from opwright_codegen._output.folder import Change, read_checked_out
from opwright_codegen._settings import Settings


@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1, type=options.PATH)
@options.cpp_options
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The text file to write, such as ops.pbtxt.",
)
@click.option(
    "--python",
    metavar="PATH",
    help="A Python with TensorFlow, in which to load libraries. It needs no opwright.",
)
@options.check_option
def extract(
    sources: tuple[Path, ...], out: Path, python: str | None, check: bool, **cpp: Any
) -> None:
    """Write the OpDefs of TensorFlow, C++, op libraries or models.

    A SOURCE is a C++ file, a compiled op library, whose code is run, a SavedModel, a GraphDef, or
    a glob of such files. Without one, all ops of the installed TensorFlow are written.
    """
    from opwright import OpwrightError
    from opwright._doors.files import replacing
    from opwright_codegen._extract import Extraction
    from opwright_codegen._probe.questions import TensorFlow

    named = selected(sources, lambda each: [each] if each.is_dir() else files_at(each))
    paths = list({path.resolve(): path for path in named}.values())
    if out.suffix.lower() in BINARY_SUFFIXES + CPP_SUFFIXES:
        raise click.BadParameter("the output is text; name it *.pbtxt", param_hint="--out")
    if out.exists() and any(map(out.samefile, paths)):
        raise click.BadParameter("that would overwrite a source", param_hint="--out")
    try:
        with TensorFlow(python) as tensorflow:
            found = Extraction(paths, Settings(**cpp).cpp_flags(), tensorflow)
            text = found.text().encode()
        for warning in found.warnings:
            click.echo(warning, err=True)
        if check:
            old = read_checked_out(out) if out.exists() else None
            check_changes([Change(out, old, text)] if old != text else [], "extract")
        else:
            with replacing(out) as file:
                file.write(text)
            click.echo(f"Wrote {len(found.ops)} op{'' if len(found.ops) == 1 else 's'} to {out}")
    except OpwrightError as error:
        raise GenerationError(printable(str(error))) from None
