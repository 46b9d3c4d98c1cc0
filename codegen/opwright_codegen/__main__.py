"""Defines the `opwright` command, and turns errors into its exit status."""

import io
import sys
from typing import Any

import click

from opwright_codegen._commands.breaking import breaking
from opwright_codegen._commands.docs import docs
from opwright_codegen._commands.extract import extract
from opwright_codegen._commands.generate import generate
from opwright_codegen._commands.init import init
from opwright_codegen._commands.kernels import check_kernels
from opwright_codegen._commands.lint import lint
from opwright_codegen._commands.models import inspect_model, run_model
from opwright_codegen._commands.scaffold import scaffold
from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._pipeline import InvalidDefinitions


class _Command(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Names and quoted text need not fit the locale's encoding.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except InvalidDefinitions as mistakes:
            click.echo(mistakes, err=True)
            ctx.exit(1)
        except BrokenPipeError:
            raise  # click ends quietly when a pager or `head` stops reading.
        except (GenerationError, OSError) as error:
            click.echo(f"opwright: error: {error}", err=True)
            ctx.exit(2)


@click.group(
    cls=_Command,
    commands=[
        generate,
        lint,
        breaking,
        check_kernels,
        scaffold,
        docs,
        init,
        extract,
        inspect_model,
        run_model,
    ],
)
@click.version_option(package_name="opwright")
def main() -> None:
    """Typed Python wrappers from TensorFlow op definitions.

    Without --ops, the settings come from [tool.opwright] in the nearest pyproject.toml. The exit
    status is 0 if all is well, 1 if there are findings or drift, and 2 if opwright could not run.
    """


if __name__ == "__main__":
    main(prog_name="opwright")
