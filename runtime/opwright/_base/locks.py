"""Locks that survive a fork.

A forked child has only the thread that forked, so a lock that another thread held would stay
locked for ever.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from opwright._base.public import public

if TYPE_CHECKING:
    from threading import RLock

_locks: set[weakref.ref[Any]] = set()
_data_locks: set[weakref.ref[Any]] = set()
_child_methods: set[weakref.ref[Any]] = set()
_forking = threading.local()


@public
def new_lock() -> RLock:
    """Returns a reentrant lock that is free in a forked child, even if another thread held it."""
    lock = threading.RLock()
    _locks.add(weakref.ref(lock, _locks.discard))
    return lock


def new_data_lock() -> RLock:
    """Returns a lock that a fork waits for, so that the child never sees half an update.

    Hold it only briefly, and take several only with `holding`.
    """
    lock = new_lock()
    _data_locks.add(weakref.ref(lock, _data_locks.discard))
    return lock


def holding(locks: Iterable[RLock]) -> contextlib.ExitStack[Any]:
    """Takes locks in one fixed order, so that two callers cannot deadlock."""
    with contextlib.ExitStack() as held:
        for lock in sorted(locks, key=id):
            held.enter_context(lock)
        return held.pop_all()


def call_in_forked_child(method: Callable[[], None]) -> None:
    """Registers a bound method to be called in each forked child, while its object lives."""
    _child_methods.add(weakref.WeakMethod(method, _child_methods.discard))


def _alive(references: set[weakref.ref[Any]]) -> list[Any]:
    return [item for reference in references.copy() if (item := reference()) is not None]


def _before_fork() -> None:
    _forking.held = holding(_alive(_data_locks))


def _after_fork() -> None:
    _forking.held.close()


def _free_locks() -> None:
    for lock in _alive(_locks):
        if lock.acquire(blocking=False):  # It is free, or this thread holds it and will release it.
            lock.release()
        else:
            lock._at_fork_reinit()  # As the standard library does for its own locks.
    for method in _alive(_child_methods):
        method()


if sys.platform != "win32":
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
    os.register_at_fork(after_in_child=_free_locks)
