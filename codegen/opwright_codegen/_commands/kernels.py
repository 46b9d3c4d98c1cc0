import itertools
from typing import Any

import click

from opwright_codegen._commands import options
from opwright_codegen._commands.findings import report
from opwright_codegen._targets import TARGETS


@click.command("kernels")
@options.ops_option
@options.api_defs_option
@options.cpp_options
@options.out_option
@click.option("--target", type=click.Choice(list(TARGETS)), help="What the package runs on.")
@options.kernels_option
@options.library_option
@click.option(
    "--python",
    "pythons",
    metavar="PATH",
    multiple=True,
    help="A Python with TensorFlow, in which to load the library. It needs no opwright.",
)
@options.ignore_option
@options.format_option
def check_kernels(
    pythons: tuple[str, ...], ignore: tuple[str, ...], form: str, **flags: Any
) -> None:
    """Report kernels and libraries that do not fit their ops.

    This imports the generated package and its kernels, so run it in the project's environment. A
    compiled library is loaded in a process of its own, which needs TensorFlow.
    """
    from opwright_codegen._checks.compiled.findings import Project
    from opwright_codegen._checks.kernels.findings import kernel_findings

    packages = options.packages(ignore, **flags)
    on_numpy = [each for each in packages if TARGETS[each.target].has_numpy_kernels]
    compiled = [each for each in packages if each.library]
    if pythons and not compiled:
        raise click.UsageError('--python loads a compiled library, but no package has a "library"')
    if not (on_numpy or compiled):
        click.echo(
            'note: nothing is checked, as no package has a "library" or NumPy kernels', err=True
        )
    findings = kernel_findings(on_numpy)
    project = Project(compiled)
    for settings, python in itertools.product(compiled, pythons or [None]):
        findings += project.kernel_findings(settings, python)
    report(findings, form)
