"""The cell that holds a variable's value."""

from __future__ import annotations

import contextlib
import sys
import weakref
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from opwright._base.errors import FailedPreconditionError
from opwright._base.locks import new_data_lock
from opwright._base.public import public
from opwright._types.arrays import Array
from opwright._types.shapes import Shape

_HELD_ONCE = [object()]


class Dependent(Protocol):
    """Holds something that was computed from a variable's value, and expires when that changes."""

    def expire(self) -> None: ...


@public
class Ref:
    """Holds a variable's value. A kernel gets one for a ref input, or as `handle.item()`.

    A read gives the array itself. It is written to only while nothing else refers to it, and every
    view does, so no read ever changes.

    Attributes:
        name: What errors call the variable.
        shape: What its definition says of its shape.
        lock: Held during an update, for which a read waits.
    """

    _dependents: weakref.WeakSet[Dependent] | None = None

    def __init__(self, name: str, shape: Shape = None, value: Array | None = None) -> None:
        self.name = name
        self.shape = shape
        self.lock = new_data_lock()
        self._value: Array | None = None
        if value is not None:
            self.write(value)

    @property
    def is_initialized(self) -> bool:
        return self._value is not None

    def peek(self) -> Array | None:
        """Returns the value, or None if the variable has none yet."""
        with self.lock:
            return self._value

    def read(self) -> Array:
        """Returns the value as a read-only array, and raises if the variable has none yet."""
        with self.lock:
            value = self._value
        if value is None:
            raise FailedPreconditionError(
                f'variable "{self.name}" has no value; run its initializer or assign to it first'
            )
        return value

    def write(self, value: Array) -> None:
        """Replaces the value by an array, which nobody else may write to afterwards."""
        value = np.asarray(value)  # Arithmetic on 0-d arrays gives NumPy scalars.
        value.flags.writeable = False
        with self.lock:
            self._expire_dependents()
            self._value = value

    @contextlib.contextmanager
    def changing(self) -> Iterator[Array]:
        """Yields the value as a writable array in C order, copied first if anyone else holds it.

        Nothing is undone after an error, so the block must make its checks before it writes.
        """
        with self.lock:
            self._expire_dependents()
            if not self.is_private:
                self._value = self.read().copy()
            value = self.read()
            value.setflags(write=True)
            try:
                yield value
            finally:
                value.setflags(write=False)

    @property
    def is_private(self) -> bool:
        """Whether `changing` needs no copy. That lasts for as long as the lock is held."""
        if self._value is None or not (
            self._value.flags.owndata and self._value.flags.c_contiguous
        ):
            return False
        # Python's versions count differently, so an object with one holder is counted alike.
        return sys.getrefcount(self._value) == sys.getrefcount(_HELD_ONCE[0])

    def clear(self) -> None:
        """Removes the value."""
        with self.lock:
            self._expire_dependents()
            self._value = None

    def _add_dependent(self, dependent: Dependent, value: Array) -> None:
        """Arranges for `dependent` to expire once the variable no longer has this value."""
        with self.lock:
            if self._value is not value:
                dependent.expire()
            elif self._dependents is None:
                self._dependents = weakref.WeakSet([dependent])
            else:
                self._dependents.add(dependent)

    def _expire_dependents(self) -> None:
        """Expires all dependents. Call it under the lock, before every change of the value."""
        if self._dependents is not None:
            for dependent in self._dependents:
                dependent.expire()
            self._dependents = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"lock": None, "_dependents": None, "_value": self.peek()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=new_data_lock())
        if self._value is not None:
            self.write(self._value)  # A copied array is writable.

    def __repr__(self) -> str:
        return f'<variable "{self.name}">'
