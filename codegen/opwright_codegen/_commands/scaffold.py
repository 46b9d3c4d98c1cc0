import fnmatch
from pathlib import Path
from typing import Any

import click

from opwright_codegen._commands import options
from opwright_codegen._commands.output import apply_plans
from opwright_codegen._config import nearest_pyproject
from opwright_codegen._diagnostics import GenerationError, quoted, suggestion
from opwright_codegen._pipeline import find_sources, plan_package, sound_library
from opwright_codegen._targets import TARGETS

_PARTS = ("kernel", "shape-function", "gradient", "test")


@click.command()
@click.argument("patterns", metavar="[OP]...", nargs=-1)
@click.option(
    "--only",
    type=click.Choice(_PARTS),
    multiple=True,
    help="Write just this part. It may be repeated.",
)
@click.option(
    "--tests",
    type=options.PATH,
    metavar="DIR",
    help="The folder of the tests. The default is the project's tests/.",
)
@options.ops_option
@options.api_defs_option
@options.cpp_options
@options.out_option
@options.kernels_option
@options.library_option
def scaffold(
    patterns: tuple[str, ...], only: tuple[str, ...], tests: Path | None, **flags: Any
) -> None:
    """Write skeletons of the functions and tests that ops lack.

    Each OP is a name or a pattern; the default is all ops. This generates the package and imports
    its kernels, so run it in the project's environment. It adds code, and overwrites none.
    """
    from opwright_codegen._python.interface import interfaces
    from opwright_codegen._scaffold.scaffold import Scaffold

    packages = [
        each for each in options.packages(**flags) if TARGETS[each.target].has_numpy_kernels
    ]
    if not packages:
        raise GenerationError('only a package with target = "python" has NumPy kernels')
    project = Path() if flags["ops"] else nearest_pyproject().parent
    wrapped = [interfaces(sound_library(each, find_sources(each)).ops) for each in packages]
    chosen = _matching(patterns, [each.op.name for members in wrapped for each in members])
    apply_plans([plan_package(settings) for settings in packages])
    parts, is_complete = only or _PARTS, True
    for settings, members in zip(packages, wrapped, strict=True):
        writer = Scaffold(settings, members, project)
        steps = [writer.write_functions(chosen, parts)] if set(parts) != {"test"} else []
        if "test" in parts:
            steps.append(writer.write_tests(chosen, tests or project / "tests"))
        for line in (line for step in steps for line in step):
            click.echo(line)
            is_complete = False
    if is_complete:
        click.echo("No op lacks anything.", err=True)


def _matching(patterns: tuple[str, ...], names: list[str]) -> set[str]:
    chosen = set() if patterns else set(names)
    for pattern in patterns:
        if not (found := [name for name in names if fnmatch.fnmatchcase(name, pattern)]):
            raise GenerationError(f"no op matches {quoted(pattern)}{suggestion(pattern, names)}")
        chosen.update(found)
    return chosen
