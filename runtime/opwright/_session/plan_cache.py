"""The plans that a session keeps between runs."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable

from opwright._base.locks import new_lock
from opwright._executor.plans.plan import Plan

# Plans are dropped only while both of these are exceeded.
MAX_PLANS = 256
MAX_BYTES = 2**27


class _Entry:
    """Holds a plan until a variable changes that the plan treats as a constant."""

    def __init__(self, plan: Plan) -> None:
        self.plan: Plan | None = plan
        self.size = plan.size
        for cell, value in plan.frozen:
            cell._add_dependent(self, value)

    def expire(self) -> None:
        self.plan = None


class PlanCache:
    """Caches a session's plans, and drops random ones when it is full.

    Dropping the oldest would miss on every run of a program that uses its plans in turn.
    """

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}
        self._size = 0
        self._random = random.Random(0)
        self._lock = new_lock()

    def get(self, key: Hashable, make: Callable[[bool], Plan]) -> Plan:
        """Returns the plan for a key. `make` is told whether a new one may freeze variables."""
        entry = self._entries.get(key)
        if entry is None or (plan := entry.plan) is None:
            # Variables that changed once will change again, and compiling each time would be slow.
            plan = make(entry is None)
            self._add(key, _Entry(plan))
        return plan

    def plans(self) -> list[Plan]:
        return [entry.plan for entry in list(self._entries.values()) if entry.plan]

    def _add(self, key: Hashable, entry: _Entry) -> None:
        with self._lock:
            if key in self._entries:
                self._drop(key)
            while len(self._entries) >= MAX_PLANS and self._size + entry.size > MAX_BYTES:
                self._drop(self._random.choice(list(self._entries)))
            self._entries[key] = entry
            self._size += entry.size

    def _drop(self, key: Hashable) -> None:
        self._size -= self._entries.pop(key).size
