"""All that generated code needs from the runtime. It is not for code written by hand."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import typing
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from opwright._base.errors import FailedPreconditionError
from opwright._base.public import public
from opwright._graphs.nodes import Operation
from opwright._ops.registry import Family, add_library, compiled_libraries
from opwright._tensors.output_list import OutputList
from opwright._tensors.tensor import Output
from opwright._tensors.typing import DTypeLike, FunctionLike, Input, ShapeLike, TensorLike
from opwright._wrappers.dispatch import Op
from opwright._wrappers.exports import Exports, publish
from opwright._wrappers.implementation import Implementation, implementations

if TYPE_CHECKING:
    from typing_extensions import TypeVar
else:

    def TypeVar(name: str, *, bound: object, default: object) -> object:
        """A type variable whose default only type checkers see.

        Before Python 3.13 a real default needs typing_extensions, whose import would add a sixth
        to the time of the first call.
        """
        return typing.TypeVar(name, bound=bound)


__all__ = [
    "INTERFACE",
    "DTypeLike",
    "Exports",
    "FunctionLike",
    "Implementation",
    "Input",
    "Op",
    "Operation",
    "Output",
    "OutputList",
    "ShapeLike",
    "TensorLike",
    "TypeVar",
    "implementations",
    "publish",
    "register",
    "register_libraries",
]

for _each in (Exports, Implementation, Op, implementations, publish):
    public(_each, __name__)

INTERFACE = 2
"""Rises when generated code starts to need something new. Every earlier number keeps working."""


def register(
    package: str, *, interface: int, families: Iterable[tuple[str, str | None, str]]
) -> None:
    """Makes a package's ops known by name. A family is a module, its kernels and its ops' names."""
    if interface > INTERFACE:
        raise FailedPreconditionError(
            f"{package} was generated for interface {interface} of opwright, but the installed "
            f"opwright has only {INTERFACE}; upgrade opwright, or regenerate {package} with it"
        )
    index: dict[str, Family] = {}
    ops_in = functools.cache(_ops_in)  # A cache for each family would double the import's time.
    for module, kernels, names in families:
        load = functools.partial(ops_in, module, package)
        family = Family(load, kernels and importlib.util.resolve_name(kernels, package))
        index |= dict.fromkeys(names.split(), family)
    add_library(package, index)


def register_libraries(package: str, folders: Sequence[str], names: Iterable[str]) -> None:
    """Notes a package's compiled op libraries, which TensorFlow loads when it needs one of the ops.

    `folders` is the package's `__path__`, which an editable install may make longer than one.
    """
    import glob
    from pathlib import Path  # Most packages never need these slow imports.

    def is_there(path: Path) -> bool:
        return bool(glob.glob(glob.escape(str(path)).replace("{tensorflow}", "*")))

    places = ([Path(folder, name) for folder in folders] for name in names)
    compiled_libraries[package] = [next(filter(is_there, each), each[0]) for each in places]


def _ops_in(module: str, package: str) -> dict[str, Op]:
    members = vars(importlib.import_module(module, package)).values()
    return {member.name: member for member in members if isinstance(member, Op)}
