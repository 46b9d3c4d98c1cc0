"""Imports a generated package, and asks the runtime what is registered for its ops."""

import ast
import contextlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opwright._doors.ops import OpSpec, gradients, kernels, libraries, no_gradient, shape_functions
from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._pipeline import plan_package
from opwright_codegen._settings import Settings

Registered = Callable[..., Any]


@dataclass(frozen=True)
class Implementation:
    spec: OpSpec
    kernel: Registered | None
    shape_function: Registered | None
    gradient: Registered | None
    is_compiled: bool

    @property
    def is_not_differentiable(self) -> bool:
        return self.gradient is no_gradient


def implementations(settings: Settings) -> dict[str, Implementation]:
    """Imports the kernels of a package, and returns what is registered for each of its ops."""
    # A build may have formatted the package with another release of black.
    changes = plan_package(settings).changes
    if any(_without_layout(each.old) != _without_layout(each.new) for each in changes):
        raise GenerationError(f"{settings.out} is out of date; run `opwright generate` first")
    with importing(settings) as (package, _):
        return {
            name: Implementation(
                family.load()[name].spec,
                kernels.find(name),
                shape_functions.find(name),
                gradients.find(name),
                is_compiled=bool(settings.library),
            )
            for name, family in libraries[package].items()
        }


@contextlib.contextmanager
def importing(settings: Settings) -> Iterator[tuple[str, Path]]:
    """Imports a package, and yields its full name and its source root.

    An exception in the block is reported as a failed import too, since kernels load lazily.
    """
    package, root = import_name(settings)
    if sys.path[0] != str(root):
        sys.path.insert(0, str(root))
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        importlib.import_module(package)
        yield package, root
    except GenerationError:
        raise
    except Exception as error:  # Importing runs the library's own code.
        problem = f"{type(error).__name__}: {error}"
        raise GenerationError(f"importing {package} and its kernels failed: {problem}") from error


def import_name(settings: Settings) -> tuple[str, Path]:
    """Returns the full name of a package, and the source root from which it is imported."""
    folder = settings.package_folder().resolve()
    root = folder.parent
    while (root / "__init__.py").is_file():
        root = root.parent
    return ".".join(folder.relative_to(root).parts), root


def _without_layout(code: bytes | None) -> str | None:
    if code is None:
        return None
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return None
    for node in ast.walk(tree):
        match node:
            case ast.Expr(ast.Constant(str(text)) as docstring):
                docstring.value = " ".join(text.split())
    return ast.dump(tree)
