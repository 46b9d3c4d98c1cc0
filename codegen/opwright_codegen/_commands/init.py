from pathlib import Path

import click

from opwright_codegen._commands import options
from opwright_codegen._releases import DEFAULT_RELEASE, Releases


@click.command()
@click.argument("folder", type=options.PATH, default=".")
@click.option("--name", help="The name of the package. The default is the folder's.")
@click.option(
    "--source",
    metavar="PATH|URL",
    help="Where the library gets opwright: a folder, a wheel or a git URL. The default is"
    " where this opwright came from.",
)
@click.option(
    "--cpp", "is_cpp", is_flag=True, help="Start with an op in C++, and a package for TensorFlow."
)
@click.option(
    "--tensorflow",
    metavar="RELEASES",
    help="With --cpp, the releases that one wheel is to serve, such as 2.19,2.22. The default is"
    f" {DEFAULT_RELEASE}.",
)
def init(
    folder: Path, name: str | None, source: str | None, is_cpp: bool, tensorflow: str | None
) -> None:
    """Start an op library, with a test, a build and CI.

    FOLDER, by default the current one, is made if need be. No file in it is overwritten.
    """
    from opwright_codegen._new_project import create_project, source_url

    if tensorflow is not None and not is_cpp:
        raise click.UsageError("--tensorflow says what C++ is compiled for, so it needs --cpp")
    listed = DEFAULT_RELEASE if tensorflow is None else tensorflow
    releases = Releases.parse(listed) if is_cpp else None
    url = source_url(source)
    for file in create_project(folder, name or folder.resolve().name, url, releases):
        click.echo(file)
    click.echo(f"\nIn {folder.resolve()}, run the test with: uv run pytest")
    if url.startswith(("file:", "git+file:")):
        click.echo("For CI or other machines, give opwright's git URL in pyproject.toml.")
