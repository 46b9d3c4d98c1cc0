"""The flags that several verbs share, and how they meet the config."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from opwright_codegen._config import Settings, nearest_pyproject, read_config

PATH = click.Path(path_type=Path)

ops_option = click.option(
    "--ops",
    type=PATH,
    multiple=True,
    help="A file or folder of OpDefs. With this flag, pyproject.toml is not read.",
)
api_defs_option = click.option(
    "--api-defs",
    type=PATH,
    multiple=True,
    help="A file or folder of ApiDefs. Each is a layer over those before it.",
)
check_option = click.option(
    "--check", is_flag=True, help="Write nothing; show what is out of date, and exit 1 if any is."
)


def packages(**flags: Any) -> list[Settings]:
    """The packages to work on. `flags` are named as the settings that they override."""
    given = {name: value for name, value in flags.items() if value}
    if "ops" in given:
        return [Settings(**given)]
    configured = read_config(nearest_pyproject())
    if given and len(configured) > 1:
        flag = next(iter(given)).replace("_", "-")
        raise click.UsageError(f"the project has several packages, so --{flag} needs --ops")
    return [replace(settings, **given) for settings in configured]
