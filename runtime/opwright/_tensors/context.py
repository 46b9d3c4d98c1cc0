"""The current graph, device, name scope and tapes of a thread or an async task."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from opwright._base.errors import FailedPreconditionError

if TYPE_CHECKING:
    from opwright._graphs.graph import Graph
    from opwright._graphs.nodes import Operation
    from opwright._ops.bound import BoundOp
    from opwright._tensors.device import Device
    from opwright._tensors.tensor import Tensor


class Recorder(Protocol):
    """Observes every op call, as a gradient tape does."""

    def record(self, op: BoundOp, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None: ...

    def watch_variable(self, variable: Any) -> None:
        """Learns that a trainable variable is about to be read."""


class Context(NamedTuple):
    graph: Graph | None = None
    name_scope: str = ""  # Empty, or ending in a slash.
    control_inputs: tuple[Operation, ...] = ()
    recorders: tuple[Recorder, ...] = ()
    device: Device | None = None


PLAIN = Context()
current: ContextVar[Context] = ContextVar("opwright", default=PLAIN)


@contextlib.contextmanager
def changed(**fields: Any) -> Iterator[None]:
    token = current.set(current.get()._replace(**fields))
    try:
        yield
    finally:
        current.reset(token)


def current_graph(caller: str) -> Graph:
    if (graph := current.get().graph) is None:
        raise FailedPreconditionError(f"{caller} needs a graph: call it under graph.as_default()")
    return graph


def in_tf_function() -> bool:
    """Tells whether `tf.function` is tracing on this thread. It never imports TensorFlow."""
    tf: Any = sys.modules.get("tensorflow")
    if tf is None or not hasattr(tf, "inside_function"):  # Its import may be halfway.
        return False
    return not tf.executing_eagerly() and bool(tf.inside_function())
