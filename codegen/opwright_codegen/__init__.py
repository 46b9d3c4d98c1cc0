"""Generates typed wrappers from op definitions. Build scripts call `generate`."""

import os
from pathlib import Path

from opwright_codegen._diagnostics import GenerationError

__all__ = ["GenerationError", "generate"]

GenerationError.__module__ = __name__


def generate(project: str | os.PathLike[str] = ".") -> list[Path]:
    """Brings the packages in a project's `[tool.opwright]` up to date.

    Args:
        project: The folder that holds `pyproject.toml`.

    Returns:
        Every generated file, whether or not it had to be written.

    Raises:
        GenerationError: The config or the definitions have mistakes, which the message lists, or
            the output cannot be written.
        OSError: A source cannot be read.
    """
    # The process that parses C++ imports this package too, and needs none of these.
    from opwright_codegen._config import PYPROJECT, read_config
    from opwright_codegen._output.folder import apply_all
    from opwright_codegen._pipeline import plan_package

    plans = [plan_package(settings) for settings in read_config(Path(project, PYPROJECT))]
    apply_all(plans)
    return [file for plan in plans for file in plan.files]
