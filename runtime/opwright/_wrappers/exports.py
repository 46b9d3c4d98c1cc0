"""Lets a generated module offer many names, and import each only when it is first used."""

import importlib
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, Generic, get_type_hints

from opwright._base.errors import did_you_mean


class Exports:
    """Imports a module's names on first use, from lines of `name = module[:function]`."""

    def __init__(self, namespace: dict[str, Any], table: str) -> None:
        self._namespace = namespace
        self._found: dict[str, Any] = {}
        words = table.split()
        self._targets = dict(zip(words[::3], words[2::3], strict=True))

    def get(self, name: str) -> Any:
        """Imports and returns a name. It serves as the module's `__getattr__`."""
        if name not in self._targets:
            owner = self._namespace["__name__"]
            raise AttributeError(f"module {owner!r} has no attribute {name!r}")
        module_name, _, function = self._targets[name].partition(":")
        module = importlib.import_module(module_name, self._namespace["__package__"])
        found = getattr(module, function) if function else module
        if isinstance(found, FunctionType):
            # It may name another public module, where cloudpickle looks only if that is loaded.
            importlib.import_module(found.__module__)
        self._namespace[name] = self._found[name] = found
        return found

    def dir(self) -> list[str]:
        """Lists the names. It serves as the module's `__dir__`."""
        return sorted(self._namespace["__all__"])

    def wrapper(self, op: str) -> Callable[..., Any]:
        """Returns an op's wrapper by the op's name. It serves as `raw_ops.lookup`."""
        if op not in self._targets:
            package = self._namespace["__package__"]
            raise KeyError(f"{package} has no op {op}{did_you_mean(op, self._targets)}")
        function: Callable[..., Any] = self._found.get(op) or self.get(op)
        return function


def publish(module: str, table: str) -> None:
    """Gives a generated module's members public paths. A line of `table` is `member = path`."""
    package = module.rpartition("._ops.")[0]
    words = table.split()
    for name, path in zip(words[::3], words[2::3], strict=True):
        member = getattr(sys.modules[module], name)
        if isinstance(member, type):
            _settle_hints(member)
        member.__module__, _, member.__qualname__ = f"{package}.{path}".rpartition(".")


def _settle_hints(result: Any) -> None:
    # A class's hints are looked up in the module that it names, which is about to change.
    result.__annotations__ = get_type_hints(result)
    if Generic in result.__bases__:
        # beartype refuses a generic class that lists the function NamedTuple among its bases.
        result.__orig_bases__ = (tuple, *result.__orig_bases__[1:])
