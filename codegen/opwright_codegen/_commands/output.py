"""Writes the files that a command has planned or, with `--check`, shows what would change."""

import sys
from collections.abc import Sequence

import click

from opwright_codegen._output.folder import Change, FolderPlan, apply_all, refuse_obstacles

_MAX_DIFFS = 10


def apply_plans(plans: Sequence[FolderPlan]) -> None:
    apply_all(plans)
    for plan in plans:
        removed = sum(change.new is None for change in plan.changes)
        if plan.changes:
            written = len(plan.changes) - removed
            click.echo(f"{plan.folder}: {written} written, {removed} removed", err=True)


def check_plans(plans: Sequence[FolderPlan], verb: str) -> None:
    check_changes([change for plan in plans for change in plan.changes], verb)
    refuse_obstacles(plans)


def check_changes(changes: Sequence[Change], verb: str) -> None:
    for number, change in enumerate(changes):
        lines = change.describe()
        click.echo("\n".join(lines) if number < _MAX_DIFFS else next(lines))
    if changes:
        click.echo(f"Run `opwright {verb}` to bring the output up to date.", err=True)
        sys.exit(1)
