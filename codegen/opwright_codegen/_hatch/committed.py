"""Keeps a build from changing a generated package that is committed to git."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace

from opwright_codegen._output.folder import Change, FolderPlan, apply_all


def is_committed(plan: FolderPlan) -> bool:
    """Says whether git tracks any file that opwright writes in a package's folder."""
    if not (plan.folder.is_dir() and shutil.which("git")):
        return False
    listing = subprocess.run(["git", "ls-files", "-z"], cwd=plan.folder, capture_output=True)
    names = listing.stdout.decode(errors="surrogateescape").split("\0")
    return not {plan.folder / name for name in names}.isdisjoint(plan.files)


@contextlib.contextmanager
def restoring(plan: FolderPlan) -> Iterator[None]:
    """Puts back, at the end of the block, each file that the plan changes."""
    undoing = [
        # A plan's `old` has lost its CRLFs.
        Change(each.path, each.new, each.path.read_bytes() if each.path.is_file() else None)
        for each in plan.changes
    ]
    try:
        yield
    finally:
        apply_all([replace(plan, changes=undoing, foreign=[])])
