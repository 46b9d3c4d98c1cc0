"""Imports modules of kernels, and takes back what one has registered if its import fails.

Python runs such a module again from the top, as after Ctrl-C. It must then find its ops free, and
until then no call may get a kernel from half a module.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import FrameType

from opwright._base.locks import new_data_lock

_Journal = list[tuple[str, Callable[[], None]]]
"""Each registration's module, and how to undo it."""

_journal: ContextVar[_Journal | None] = ContextVar("registrations", default=None)
in_progress: set[int] = set()
"""Not empty while any thread loads a module."""


def load(module: str) -> None:
    journal: _Journal = []
    token = _journal.set(journal)
    try:
        in_progress.add(id(journal))
        with new_data_lock():  # A child that was forked halfway could never finish the import.
            importlib.import_module(module)
    except BaseException:
        for owner, undo in reversed(journal):
            if owner not in sys.modules:  # One that it imported may have run to its end.
                undo()
        raise
    finally:
        in_progress.discard(id(journal))
        _journal.reset(token)


def running_module() -> str:
    """Returns the name of the module whose top level has led to this call, or "" if none has."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__", "")) if frame else ""


def if_import_fails(module: str, undo: Callable[[], None]) -> None:
    """Registers `undo` to be called if that module, which is loading now, fails to finish."""
    if (journal := _journal.get()) is not None:
        journal.append((module, undo))
