from pathlib import Path

import click


@click.command()
@click.argument(
    "source",
    metavar="[LIBRARY_OR_MODEL]",
    required=False,
    type=click.Path(exists=True, path_type=Path),
)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The text file to write, such as ops.pbtxt.",
)
def extract(source: Path | None, out: Path) -> None:
    """Write the definitions of TensorFlow's ops, a library's or a model's.

    LIBRARY_OR_MODEL is a compiled op library, whose code is run, or a SavedModel or a GraphDef.
    Without it, all ops of the installed TensorFlow are written.
    """
    from opwright._formats.files import replacing
    from opwright_codegen import _extract
    from opwright_codegen._definitions.files import BINARY_SUFFIXES

    if out.suffix.lower() in BINARY_SUFFIXES:
        raise click.BadParameter("the output is text; name it *.pbtxt", param_hint="--out")
    ops = _extract.extract(source)
    with replacing(out) as file:
        file.write("".join(_extract.as_text(ops)).encode())
    click.echo(f"Wrote {len(ops)} ops to {out}")
