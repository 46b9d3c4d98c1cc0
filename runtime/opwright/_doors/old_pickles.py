"""Lets pickles load that name a private module which has since moved.

Pickle imports the module that a file names, so an import hook answers for the old names. It comes
last among the finders, and is asked only for modules that do not exist.
"""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "opwright._arrays": "opwright._types.arrays",
    "opwright._base.arrays": "opwright._types.arrays",
    "opwright._base.ref": "opwright._resources.ref",
    "opwright._base.state": "opwright._resources.node_state",
    "opwright._dtypes": "opwright._types.dtypes",
    "opwright._errors": "opwright._base.errors",
    "opwright._formats": "opwright._models",
    "opwright._formats.graph_def": "opwright._models.graph_def",
    "opwright._formats.saved_model": "opwright._models.objects.model",
    "opwright._formats.signature": "opwright._models.objects.signature",
    "opwright._functions.function": "opwright._graphs.function",
    "opwright._functions.tracing": "opwright._tracing.trace",
    "opwright._models.saved": "opwright._models",
    "opwright._models.saved.methods": "opwright._models.objects.methods",
    "opwright._models.saved.model": "opwright._models.objects.model",
    "opwright._models.saved.objects": "opwright._models.objects.parts",
    "opwright._models.saved.runner": "opwright._models.state.runner",
    "opwright._models.saved.structures": "opwright._models.calling.structures",
    "opwright._nest": "opwright._tensors.nest",
    "opwright._output_list": "opwright._tensors.output_list",
    "opwright._ref": "opwright._resources.ref",
    "opwright._spec": "opwright._ops.spec",
    "opwright._state": "opwright._resources.node_state",
    "opwright._tensor": "opwright._tensors.tensor",
    "opwright._variable": "opwright._calls.variable",
    "opwright_ops._ops.audio": "opwright_ops._ops.signal_audio",
}
_RENAMED = {
    "_Signatures": "Signatures",
    "_restored": "_unpickle_variable",
    "graph_from_bytes": "_unpickle_graph",
}


class _Finder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        # mypy asks for a subclass of importlib.abc.Loader, which is slow to import.
        return ModuleSpec(name, self, is_package=True) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new = importlib.import_module(_MOVED[module.__name__])
        vars(module)["__getattr__"] = lambda name: getattr(new, _RENAMED.get(name) or name)


def install() -> None:
    sys.meta_path.append(_Finder())


def note_moves(moves: dict[str, str]) -> None:
    """Adds the old and new names of another package's modules."""
    _MOVED.update(moves)
