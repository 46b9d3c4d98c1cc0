"""The state that kernels keep between calls."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from opwright._base.locks import new_lock
from opwright._base.public import public

V = TypeVar("V")


class Store:
    """Holds values that are each made once, by whichever thread asks first."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._lock = new_lock()

    def get(self, key: Hashable, make: Callable[[], V]) -> V:
        with self._lock:
            if key not in self._values:
                self._values[key] = make()
            value: V = self._values[key]
            return value

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {"_values": dict(self._values)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=new_lock())


EAGER_STORE = Store()


@public
class NodeState:
    """Holds a stateful kernel's state. The kernel gets it by naming the keyword `node_state`.

    Attributes:
        name: The name of the node, or None in an eager call.
    """

    def __init__(self, name: str | None = None, shared: Store = EAGER_STORE) -> None:
        self.name = name
        self._own = Store()
        self._shared = shared

    def own(self, make: Callable[[], V]) -> V:
        """Returns this node's value in this session, which `make` creates on first use.

        Eager calls with equal attrs share one.
        """
        return self._own.get(None, make)

    def shared(self, key: Hashable, make: Callable[[], V]) -> V:
        """Returns the value under a key that the whole session, or all eager calls, share."""
        return self._shared.get(key, make)


class EagerState(NodeState):
    """Holds the state of all eager calls with one key, so that it outlives the caches of calls."""

    def __init__(self, key: Callable[[], Hashable]) -> None:
        super().__init__()
        self._key = key  # Few kernels have state, so it is worked out on first use.

    def own(self, make: Callable[[], V]) -> V:
        return self._own.get(None, lambda: self.shared(self._key(), make))
