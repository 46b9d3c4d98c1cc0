"""The bases of the types in `types.pyi`, which depend on the checker and on what it can import."""

# mypy: ignore-errors
# pyright: reportMissingImports=false, reportMissingModuleSource=false
# pyright: reportWildcardImportFromLibrary=false, reportAssignmentType=false
# ruff: noqa: F403

from typing import Protocol

MYPY = False  # mypy takes this name to be true. pyright keeps the later of two definitions.

if MYPY:
    # mypy keeps the first of two definitions, so the stand-ins count only without stubs. An import
    # by name would give Any then, and mypy would take `2 * result` for an int.
    from tensorflow import *

    from .for_mypy import *
else:
    from tensorflow import DType, Tensor

    class Members(Protocol): ...

__all__ = ["DType", "Members", "Tensor"]
