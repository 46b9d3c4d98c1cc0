"""What stateful kernels keep between calls."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

V = TypeVar("V")


class Store:
    """Values that are made once, by whichever thread asks first."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def get(self, key: Hashable, make: Callable[[], V]) -> V:
        with self._lock:
            if key not in self._values:
                self._values[key] = make()
            value: V = self._values[key]
            return value


_EAGER_STORE = Store()


class NodeState:
    """The memory of a stateful kernel, which gets it by naming the keyword `node_state`.

    Attributes:
        name: The name of the node, or None in an eager call.
    """

    def __init__(self, name: str | None = None, shared: Store = _EAGER_STORE) -> None:
        self.name = name
        self._own = Store()
        self._shared = shared

    def own(self, make: Callable[[], V]) -> V:
        """The value of this node in this session. Eager calls with equal attrs share one."""
        return self._own.get(None, make)

    def shared(self, key: Hashable, make: Callable[[], V]) -> V:
        """The value that all nodes of the session, or all eager calls, have under a key."""
        return self._shared.get(key, make)
