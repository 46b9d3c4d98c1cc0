"""Defines the verbs `inspect` and `run`, which take a graph or a SavedModel."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from opwright_codegen._commands.options import PATH
from opwright_codegen._definitions.kinds import Kind, kind_at
from opwright_codegen._diagnostics import GenerationError, printable


def _refuse_other_kinds(context: click.Context, parameter: click.Parameter, path: Path) -> Path:
    if (kind := kind_at(path)) and kind in (Kind.DEFINITIONS, Kind.CPP, Kind.LIBRARY):
        raise GenerationError(f"{path}: {kind.explain(path)}")
    return path


_model_argument = click.argument("model", type=PATH, callback=_refuse_other_kinds)
_tags_option = click.option(
    "--tag", "tags", multiple=True, help="A tag of the SavedModel's graph, if it has several."
)
_trusted_option = click.option(
    "--trusted", is_flag=True, help="Let the model's ops read and write any file."
)
_import_option = click.option(
    "--import",
    "packages",
    multiple=True,
    metavar="PACKAGE",
    help="A generated package that defines further ops.",
)


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    """Shows the runtime's errors and warnings as the command's own."""
    from opwright import OpwrightError

    with warnings.catch_warnings(record=True, action="default") as caught:
        try:
            yield
        except OpwrightError as error:
            raise GenerationError(printable(str(error))) from None
        finally:
            for warning in caught:
                click.echo(f"opwright: warning: {printable(str(warning.message))}", err=True)


@click.command("inspect")
@_model_argument
@click.option("--dot", "as_dot", is_flag=True, help="Draw the graph, in Graphviz's language.")
@click.option("--tensors", is_flag=True, help="Also list the tensors that `run --fetch` can give.")
@_tags_option
@_import_option
@_trusted_option
@_reporting()
def inspect_model(
    model: Path,
    as_dot: bool,
    tensors: bool,
    tags: tuple[str, ...],
    packages: tuple[str, ...],
    trusted: bool,
) -> None:
    """Show a model's inputs, outputs and ops, without running it.

    MODEL is a GraphDef file or a SavedModel folder. Without --dot, the exit status is 1 if it
    needs an op that has no kernel, or cannot run for another reason that its files show.
    """
    from opwright._doors.models import read_entries
    from opwright_codegen._models.dot import dot
    from opwright_codegen._models.model import import_packages
    from opwright_codegen._models.summary import missing_ops, summary

    import_packages(packages)
    entries = read_entries(model, tags, tensors, trusted)
    click.echo("\n".join(dot(entries) if as_dot else map(printable, summary(entries))))
    if not as_dot and (missing_ops(entries) or any(entry.faults for entry in entries)):
        sys.exit(1)


@click.command("run")
@_model_argument
@click.argument("inputs", nargs=-1)
@click.option("--signature", help="Of a SavedModel. [default: its only one, or serving_default]")
@click.option(
    "--fetch",
    "fetches",
    multiple=True,
    metavar="TENSOR",
    help="A tensor to give, also an inner one. [default: the outputs that `inspect` shows]",
)
@click.option(
    "--init", multiple=True, metavar="NODE", help="A node of a GraphDef to run beforehand."
)
@click.option("--out", type=PATH, help="Write the results to this .npz file, and show only shapes.")
@click.option(
    "--device",
    type=click.Choice(["numpy", "onnxruntime", "tensorflow"]),
    default="numpy",
    help="What runs the ops. [default: numpy]",
)
@_tags_option
@_import_option
@_trusted_option
@_reporting()
def run_model(
    model: Path,
    inputs: tuple[str, ...],
    signature: str | None,
    fetches: tuple[str, ...],
    init: tuple[str, ...],
    out: Path | None,
    device: Any,
    tags: tuple[str, ...],
    packages: tuple[str, ...],
    trusted: bool,
) -> None:
    """Run a model once, and print its results.

    MODEL is a GraphDef file or a SavedModel folder. Each of INPUTS is NAME=FILE.npy, or FILE.npz
    with arrays named like inputs, or just FILE.npy if the model has one input.
    """
    import opwright as ow
    from opwright._doors.models import model_folder
    from opwright_codegen._models import arrays
    from opwright_codegen._models import model as models

    models.import_packages(packages)
    click.get_current_context().with_resource(ow.device(device))
    results: dict[str, Any]
    if folder := model_folder(model):
        if init:
            raise click.UsageError("--init is for a GraphDef; a SavedModel initializes itself")
        signatures = ow.load_saved_model(folder, tags or None, trusted=trusted).signatures
        if not signatures and not signature:
            raise ow.NotFoundError("the model has no signature; call its methods from Python")
        default = next(iter(signatures)) if len(signatures) == 1 else "serving_default"
        function = signatures[signature or default]
        function = function.with_outputs(*fetches) if fetches else function
        given = arrays.read_inputs(inputs, function.inputs)
        results = function(**arrays.joined_inputs(given, function.inputs))
    else:
        if signature or tags:
            raise click.UsageError("--signature and --tag are for a SavedModel; use --fetch")
        results = models.run_graph(model, inputs, fetches, init, trusted)
    results = arrays.flat_results(results)
    if out:
        arrays.write_results(out, results)
    for name, array in results.items():
        click.echo(f"{printable(name)}  {ow.as_dtype(array.dtype)}{list(array.shape)}")
        if not out:
            click.echo(str(array))
