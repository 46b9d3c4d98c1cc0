"""Defines the flags that several verbs share, and combines them with the config."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from opwright_codegen._commands.findings import FORMATS
from opwright_codegen._config import (
    ignored_rule,
    kernel_module,
    library_path,
    macro_definition,
    nearest_pyproject,
    read_config,
    undefined_name,
)
from opwright_codegen._settings import Settings

Command = TypeVar("Command", bound=Callable[..., None])

PATH = click.Path(path_type=Path)


def _explained(check: Callable[[str], str]) -> Callable[[str], str]:
    """Makes an option's type of a check. Of a plain ValueError, click may show only the value."""

    def convert(text: str) -> str:
        try:
            return check(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return convert


ops_option = click.option(
    "--ops",
    type=PATH,
    multiple=True,
    help="A file, folder or glob of OpDefs or C++. With this flag, pyproject.toml is not read.",
)
api_defs_option = click.option(
    "--api-defs",
    type=PATH,
    multiple=True,
    help="A file or folder of ApiDefs. Each is a layer over those before it.",
)
out_option = click.option("--out", type=PATH, metavar="DIR", help="The package's own folder.")
kernels_option = click.option(
    "--kernels",
    type=_explained(kernel_module),
    metavar="MODULE",
    help="The module that registers the kernels, or for TensorFlow the gradients.",
)
library_option = click.option(
    "--library",
    type=_explained(library_path),
    multiple=True,
    metavar="FILE",
    help="A compiled op library that the package loads, relative to the package's folder.",
)
ignore_option = click.option(
    "--ignore",
    type=_explained(ignored_rule),
    multiple=True,
    metavar="CODE[:OP]",
    help="Switch a rule off, for all ops or for those that match a pattern.",
)
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMATS)),
    default="text",
    help="Lines for people, a JSON list, or annotations for GitHub Actions.",
)
check_option = click.option(
    "--check", is_flag=True, help="Write nothing; show what is out of date, and exit 1 if any is."
)


def cpp_options(command: Command) -> Command:
    include_dirs = click.option(
        "-I",
        "include_dirs",
        type=PATH,
        multiple=True,
        metavar="DIR",
        help="A folder in which to look for the headers of C++ sources.",
    )
    defines = click.option(
        "-D",
        "defines",
        type=_explained(macro_definition),
        multiple=True,
        metavar="NAME[=VALUE]",
        help="A macro to define for C++ sources.",
    )
    undefines = click.option(
        "-U",
        "undefines",
        type=_explained(undefined_name),
        multiple=True,
        metavar="NAME",
        help="A macro that the build of the C++ sources does not define.",
    )
    compile_commands = click.option(
        "--compile-commands",
        type=PATH,
        metavar="FILE",
        help="A compile_commands.json, from which each C++ source gets its flags.",
    )
    return defines(undefines(include_dirs(compile_commands(command))))


def packages(ignore: tuple[str, ...] = (), **flags: Any) -> list[Settings]:
    """Returns the packages to work on. `flags` replace or add to the settings of their names."""
    given = {name: value for name, value in flags.items() if value}
    cpp = given.keys() & {"defines", "undefines", "include_dirs", "compile_commands"}
    added = Settings(ignore=ignore, **{name: given.pop(name) for name in cpp})
    configured = [Settings()] if "ops" in given else read_config(nearest_pyproject())
    if given and len(configured) > 1:
        flag = next(iter(given)).replace("_", "-")
        raise click.UsageError(f"the project has several packages, so --{flag} needs --ops")
    return [replace(each.adding(added), **given) for each in configured]
