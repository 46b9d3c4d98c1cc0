"""The traces that an `ow.function` keeps."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Hashable

from opwright._calls.variable import Variable
from opwright._graphs.function import Function
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor
from opwright._tracing.body import visible_from
from opwright._tracing.trace_keys import TraceKey


class _Trace:
    def __init__(self, function: Function, key: TraceKey, forget: Callable[..., None]) -> None:
        self.function = function
        self._outer_nodes = [x._op for x in function.captures if isinstance(x, GraphTensor)]
        # A tape within the function has watched only those that were trainable.
        self._trainable = [(weakref.ref(v), v.trainable) for v in function._variables]
        self._arguments = [_watched(each, forget) for each in key.identified]
        given = {id(each) for each in key.identified if isinstance(each, Variable)}
        function._set_variables([v for v in function._variables if id(v) not in given])

    def is_up_to_date(self) -> bool:
        """Tells whether the same variables are trainable as when the trace was made."""
        for reference, was_trainable in self._trainable:
            if (variable := reference()) is not None and variable.trainable != was_trainable:
                return False
        return True

    def can_be_called_in(self, graph: Graph | None) -> bool:
        return not self._outer_nodes or all(
            node.graph in visible_from(graph) and node.graph._holds(node)
            for node in self._outer_nodes
        )


class TraceCache:
    """Caches traces by their keys, and drops one when an object dies that it was made for."""

    def __init__(self) -> None:
        self._traces: dict[Hashable, list[_Trace]] = {}

    def find(self, key: TraceKey, graph: Graph | None) -> Function | None:
        for trace in self._traces.get(key.value, ()):
            if trace.is_up_to_date() and trace.can_be_called_in(graph):
                return trace.function
        return None

    def add(self, key: TraceKey, function: Function) -> None:
        trace = _Trace(function, key, functools.partial(_forget, weakref.ref(self), key.value))
        others = [each for each in self._traces.get(key.value, ()) if not each.is_up_to_date()]
        self._traces[key.value] = [trace, *others]


def _forget(cache: weakref.ref[TraceCache], key: Hashable, _: object) -> None:
    if (alive := cache()) is not None:
        alive._traces.pop(key, None)


def _watched(value: object, on_death: Callable[..., None]) -> object:
    """Returns a weak reference, or else the object itself, so that no other can take its id."""
    try:
        return weakref.ref(value, on_death)
    except TypeError:
        return value
