"""Queues that pass tensors between threads."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np

from opwright._base.checks import require_timeout, require_type
from opwright._base.errors import ArgumentTypeError, InvalidArgumentError, OpwrightError, located
from opwright._base.public import public
from opwright._graphs.nodes import Operation
from opwright._ops.registry import call_op
from opwright._tensors.convert import to_tensor
from opwright._tensors.output_list import OutputList
from opwright._tensors.tensor import Output
from opwright._tensors.typing import Input, ShapeLike
from opwright._types.dtypes import DType, as_dtype

_LONGEST_TIMEOUT_MS = 2**62


@public
class FIFOQueue:
    """A first-in, first-out queue whose elements are tuples of tensors.

    An enqueue waits for room and a dequeue for elements. With a `timeout`, in seconds, a longer
    wait raises DeadlineExceededError. In a graph the methods add nodes, and each session has its
    own queue.

    Attributes:
        dtypes: The dtype of each component of an element.
        handle: The resource that ops on queues take.
    """

    def __init__(
        self,
        dtypes: Sequence[object],
        shapes: Sequence[ShapeLike] | None = None,
        *,
        capacity: int | None = None,
        name: str | None = None,
    ) -> None:
        """Makes an empty queue. It needs `shapes` only to give batches."""
        require_type(capacity, (SupportsIndex, type(None)), "capacity", "an integer or None")
        if capacity is not None and capacity < 1:
            raise InvalidArgumentError(f"capacity must be positive or None, not {capacity}")
        self.handle: Output[Any] = call_op(
            "FIFOQueueV2", component_types=dtypes, shapes=shapes, capacity=capacity, name=name
        )
        self.dtypes: tuple[DType[Any], ...] = tuple(map(as_dtype, dtypes))

    def enqueue(
        self, components: Sequence[Input[Any]], *, timeout: float | None = None
    ) -> Operation | None:
        """Adds one element. A closed queue raises CancelledError."""
        return self._put("QueueEnqueueV2", components, timeout)

    def enqueue_many(
        self, components: Sequence[Input[Any]], *, timeout: float | None = None
    ) -> Operation | None:
        """Adds one element for each row of the components, with no other thread's in between."""
        return self._put("QueueEnqueueManyV2", components, timeout)

    def dequeue(self, *, timeout: float | None = None) -> OutputList[Any]:
        """Takes the oldest element. A closed, empty queue raises OutOfRangeError."""
        return self._take("QueueDequeueV2", timeout)

    def dequeue_many(self, n: Input[np.int32], *, timeout: float | None = None) -> OutputList[Any]:
        """Takes `n` elements and stacks each component. If it raises, it has taken none."""
        return self._take("QueueDequeueManyV2", timeout, n)

    def dequeue_up_to(self, n: Input[np.int32], *, timeout: float | None = None) -> OutputList[Any]:
        """Takes `n` elements as `dequeue_many` does, or fewer if a closed queue has no more."""
        return self._take("QueueDequeueUpToV2", timeout, n)

    def close(self, *, cancel_pending_enqueues: bool = False) -> Operation | None:
        """Refuses new elements. Enqueues that already wait go on, unless they are cancelled."""
        node: Operation | None = call_op(
            "QueueCloseV2", self.handle, cancel_pending_enqueues=cancel_pending_enqueues
        )
        return node

    def is_closed(self) -> Output[np.bool_]:
        """Tells whether `close` has run."""
        answer: Output[np.bool_] = call_op("QueueIsClosedV2", self.handle)
        return answer

    def size(self) -> Output[np.int32]:
        """Returns how many elements the queue holds."""
        count: Output[np.int32] = call_op("QueueSizeV2", self.handle)
        return count

    def _put(
        self, op: str, components: Sequence[Input[Any]], timeout: float | None
    ) -> Operation | None:
        if not isinstance(components, list | tuple) or len(components) != len(self.dtypes):
            raise ArgumentTypeError(f"give a list with one value for each of {list(self.dtypes)}")
        try:
            tensors = list(map(to_tensor, components, self.dtypes))
        except OpwrightError as error:
            raise located(error, f"{op}: a component") from None
        node: Operation | None = call_op(op, self.handle, tensors, timeout_ms=_in_ms(timeout))
        return node

    def _take(self, op: str, timeout: float | None, *count: Input[np.int32]) -> OutputList[Any]:
        components: OutputList[Any] = call_op(
            op, self.handle, *count, component_types=self.dtypes, timeout_ms=_in_ms(timeout)
        )
        return components


def _in_ms(timeout: float | None) -> int | None:
    require_timeout(timeout)
    if timeout is not None and not timeout >= 0:
        raise InvalidArgumentError(f"timeout must be None or 0 or more seconds, not {timeout}")
    return None if timeout is None else math.ceil(min(timeout * 1000, _LONGEST_TIMEOUT_MS))
