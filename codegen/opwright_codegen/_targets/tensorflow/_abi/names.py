"""Gives the package's functions their public names, and finds them by those."""

import difflib
import importlib
import sys
import typing
from collections.abc import Callable
from typing import Any


def publish(module: str, table: str) -> None:
    """Makes members of a private module show their public names, so that pickles record those.

    Each line of `table` is `member = path.in.the.package`.
    """
    package = module.rpartition("._ops.")[0]
    words = table.split()
    for name, path in zip(words[::3], words[2::3]):
        member = getattr(sys.modules[module], name)
        if isinstance(member, type):
            # A class's hints are looked up in the module that it names, which is about to change.
            member.__annotations__ = typing.get_type_hints(member)
        elif member.__module__ == module:
            member.autograph_info__ = None  # Spares tf.function from rewriting a wrapper.
        member.__module__, _, member.__qualname__ = f"{package}.{path}".rpartition(".")


def import_on_first_use(module: str, table: str) -> None:
    """Lets a public module offer functions that it has not imported yet.

    Each line of `table` is `name = .relative.module:function`.
    """
    namespace = vars(sys.modules[module])
    words = table.split()
    targets = dict(zip(words[::3], words[2::3]))

    def find(name: str) -> Any:
        if name not in targets:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        source, _, function = targets[name].partition(":")
        namespace[name] = getattr(importlib.import_module(source, module), function)
        return namespace[name]

    namespace.update(__getattr__=find, __dir__=lambda: sorted({*namespace, *targets}))


def find_wrapper(module: str, op: str, renamed: dict[str, str]) -> Callable[..., Any]:
    """Implements `raw_ops.lookup`. `renamed` has the ops whose names are not identifiers."""
    raw_ops = sys.modules[module]
    names = {name: name for name in raw_ops.__all__ if name != "lookup"} | renamed
    if op not in names:
        hints = [f' (did you mean "{name}"?)' for name in difflib.get_close_matches(op, names, 1)]
        raise KeyError(f"{raw_ops.__package__} has no op {op}{''.join(hints)}")
    wrapper: Callable[..., Any] = getattr(raw_ops, names[op])
    return wrapper
