"""Queues of tensors that block between threads."""

from __future__ import annotations

import contextlib
import math
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Shape, wait_for
from opwright._doors.state import call_in_forked_child

Element = Sequence[Array]


class Queue:
    """Hands out elements first in, first out. Threads that wait are served in their order too.

    A batch moves element by element, so it may be larger than the capacity.
    """

    def __init__(
        self, dtypes: tuple[ow.DType[Any], ...], shapes: tuple[Shape, ...], capacity: int
    ) -> None:
        if shapes and len(shapes) != len(dtypes):
            raise ValueError(f"shapes has {len(shapes)} items, but must have {len(dtypes)} or none")
        self.dtypes = dtypes
        self.shapes = shapes
        self.is_closed = False
        self._capacity = math.inf if capacity < 0 else capacity
        self._is_cancelled = False
        self._elements: deque[Element] = deque()
        self._start_without_waiters()
        call_in_forked_child(self._start_without_waiters)

    def _start_without_waiters(self) -> None:
        self._changed = threading.Condition()
        self._writers: deque[object] = deque()
        self._readers: deque[object] = deque()

    def __getstate__(self) -> dict[str, Any]:
        with self._changed:
            return vars(self) | {"_elements": self._elements.copy(), "_changed": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_without_waiters()
        call_in_forked_child(self._start_without_waiters)

    @property
    def size(self) -> int:
        with self._changed:
            return len(self._elements)

    def put(self, elements: Sequence[Element]) -> None:
        with self._changed:
            if self.is_closed:
                raise ow.CancelledError("the queue is closed")
            with self._turn(self._writers):
                for element in elements:
                    wait_for(self._changed, self._has_room_or_is_cancelled)
                    if self._is_cancelled:
                        raise ow.CancelledError("the queue was closed while this waited for room")
                    self._elements.append(element)
                    self._changed.notify_all()

    def take(self, count: int, at_least: int) -> list[Element]:
        """Takes `count` elements, or fewer from a closed queue. If it fails, it takes none."""
        taken: list[Element] = []
        with self._changed, self._turn(self._readers):
            try:
                while len(taken) < count:
                    wait_for(self._changed, lambda: self._can_spare_one() or self._is_finished())
                    if not self._elements:
                        break
                    taken.append(self._pop())
                    self._changed.notify_all()
                if len(taken) < at_least:
                    raise ow.OutOfRangeError(
                        f"the queue is closed, and has {len(taken)} elements, not {at_least}"
                    )
            except BaseException:
                self._elements.extendleft(reversed(taken))
                raise
        return taken

    def close(self, cancel_pending: bool) -> None:
        with self._changed:
            self.is_closed = True
            self._is_cancelled |= cancel_pending
            self._changed.notify_all()

    @contextlib.contextmanager
    def _turn(self, line: deque[object]) -> Iterator[None]:
        line.append(ticket := object())
        try:
            wait_for(self._changed, lambda: line[0] is ticket)
            yield
        finally:
            line.remove(ticket)
            self._changed.notify_all()

    def _has_room_or_is_cancelled(self) -> bool:
        return len(self._elements) < self._capacity or self._is_cancelled

    def _is_finished(self) -> bool:
        return self.is_closed and not self._writers

    def _can_spare_one(self) -> bool:
        return bool(self._elements)

    def _pop(self) -> Element:
        return self._elements.popleft()


class ShuffleQueue(Queue):
    """Hands out a random element, and holds some back while it is open so that they mix."""

    def __init__(self, *definition: Any, held_back: int, seeds: Sequence[int]) -> None:
        super().__init__(*definition)
        if not 0 <= held_back < self._capacity:
            raise ValueError(f"min_after_dequeue is {held_back}, but must be in [0, capacity)")
        self._held_back = held_back
        self._random = np.random.default_rng([s % 2**64 for s in seeds] if any(seeds) else None)

    def _can_spare_one(self) -> bool:
        return len(self._elements) > self._held_back

    def _pop(self) -> Element:
        elements, chosen = self._elements, int(self._random.integers(len(self._elements)))
        elements[chosen], elements[-1] = elements[-1], elements[chosen]
        return elements.pop()
