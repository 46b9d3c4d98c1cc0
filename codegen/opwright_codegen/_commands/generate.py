"""Defines the command `opwright generate`."""

import contextlib
import gc
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from opwright_codegen._commands import options
from opwright_codegen._commands.output import apply_plans, check_plans
from opwright_codegen._pipeline import plan_package
from opwright_codegen._targets import TARGETS


@click.command()
@options.ops_option
@options.api_defs_option
@options.cpp_options
@options.out_option
@click.option(
    "--target",
    type=click.Choice(list(TARGETS)),
    help="Wrappers for opwright (the default) or for TensorFlow, or stubs for TensorFlow's own.",
)
@options.kernels_option
@options.library_option
@options.check_option
def generate(
    ops: tuple[Path, ...],
    api_defs: tuple[Path, ...],
    out: Path | None,
    target: str | None,
    kernels: str | None,
    library: tuple[str, ...],
    check: bool,
    **cpp: Any,
) -> None:
    """Write a typed Python package from op definitions."""
    # Importing NumPy would start a thread for each core, which spins and is never given work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    packages = options.packages(
        ops=ops, api_defs=api_defs, out=out, target=target, kernels=kernels, library=library, **cpp
    )
    with _gc_disabled():
        plans = [plan_package(settings) for settings in packages]
    if check:
        check_plans(plans, "generate")
    else:
        apply_plans(plans)


@contextlib.contextmanager
def _gc_disabled() -> Iterator[None]:
    """Disables the garbage collector. A run makes millions of small objects, and few cycles."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # That spares a search of them all, now and when Python ends.
        gc.enable()
