"""Ops on queues."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright._doors.state import limited, run_options
from opwright.shapes import is_known
from opwright_kernels.state._elements import rows, zeros
from opwright_kernels.state._queues import Element, Queue, ShuffleQueue
from opwright_kernels.state._resources import kept, maker, opened, shared
from opwright_kernels.support.checks import require, require_rank, scalar
from opwright_kernels.support.shapes import joined, merge, no_outputs, scalar_output

DTypes = tuple[ow.DType[Any], ...]
_MAKERS = ("FIFOQueueV2", "PaddingFIFOQueueV2", "RandomShuffleQueueV2")

ow.shape_function(*_MAKERS, "QueueIsClosedV2", "QueueSizeV2")(scalar_output)
ow.shape_function("QueueEnqueueV2", "QueueEnqueueManyV2", "QueueCloseV2")(no_outputs)
ow.not_differentiable(*_MAKERS, "QueueDequeueV2", "QueueDequeueManyV2", "QueueDequeueUpToV2")


def _made(kind: type[Queue], state: ow.NodeState, attrs: dict[str, Any], **options: Any) -> Queue:
    dtypes, shapes = attrs["component_types"], attrs["shapes"]
    queue = shared(
        state,
        "queue",
        attrs["container"],
        attrs["shared_name"],
        lambda: kind(dtypes, shapes, attrs["capacity"], **options),
    )
    if (type(queue), queue.dtypes, queue.shapes) != (kind, dtypes, shapes):
        raise ValueError(f'another kind of queue has the shared_name "{attrs["shared_name"]}"')
    return queue


def _require_full_shapes(shapes: Sequence[Shape]) -> None:
    require(all(map(is_known, shapes)), f"shapes must be known in full, but are {list(shapes)}")


@ow.kernel("FIFOQueueV2")
def fifo(*, node_state: ow.NodeState, **attrs: Any) -> Queue:
    _require_full_shapes(attrs["shapes"])
    return _made(Queue, node_state, attrs)


@ow.kernel("PaddingFIFOQueueV2")
def padding_fifo(*, node_state: ow.NodeState, **attrs: Any) -> Queue:
    shapes = attrs["shapes"]
    require(shapes and None not in shapes, "shapes must give the rank of each component")
    return _made(Queue, node_state, attrs)


@ow.kernel("RandomShuffleQueueV2")
def random_shuffle(*, node_state: ow.NodeState, **attrs: Any) -> Queue:
    _require_full_shapes(attrs["shapes"])
    seeds = attrs["seed"], attrs["seed2"]
    return _made(ShuffleQueue, node_state, attrs, held_back=attrs["min_after_dequeue"], seeds=seeds)


def _open(handle: Array, dtypes: DTypes | None = None) -> Queue:
    queue = opened(handle, Queue, "a queue")
    if dtypes is not None and dtypes != queue.dtypes:
        raise ValueError(f"the queue's components are {list(queue.dtypes)}, not {list(dtypes)}")
    return queue


def _within(timeout_ms: int) -> contextlib.AbstractContextManager[None]:
    if timeout_ms < 0:
        return contextlib.nullcontext()
    deadline = time.monotonic() + timeout_ms / 1000
    return limited(deadline=min(deadline, run_options.get().deadline or deadline))


def _require_shapes(queue: Queue, shapes: Sequence[Shape]) -> None:
    for index, wanted in enumerate(queue.shapes):
        merge(shapes[index], wanted, what=f"the shapes of component {index} and of the queue's")


@ow.kernel("QueueEnqueueV2")
def enqueue(
    handle: Array, components: list[Array], *, Tcomponents: DTypes, timeout_ms: int
) -> None:
    queue = _open(handle, Tcomponents)
    _require_shapes(queue, [x.shape for x in components])
    with _within(timeout_ms):
        queue.put([list(map(kept, components))])


@ow.kernel("QueueEnqueueManyV2")
def enqueue_many(
    handle: Array, components: list[Array], *, Tcomponents: DTypes, timeout_ms: int
) -> None:
    queue = _open(handle, Tcomponents)
    columns = [rows(kept(x), "each component") for x in components]
    require(len(set(map(len, columns))) == 1, "components must have equally many rows")
    _require_shapes(queue, [x.shape[1:] for x in components])
    with _within(timeout_ms):
        queue.put(list(zip(*columns, strict=True)))


@ow.kernel("QueueDequeueV2")
def dequeue(handle: Array, *, component_types: DTypes, timeout_ms: int) -> list[Array]:
    with _within(timeout_ms):
        return list(_open(handle, component_types).take(1, at_least=1)[0])


def _batched(queue: Queue, elements: list[Element]) -> list[Array]:
    """Stacks each component. Only a padding queue lets in elements that differ in shape."""
    batch = []
    for index, (dtype, shape) in enumerate(zip(queue.dtypes, queue.shapes, strict=True)):
        column = [element[index] for element in elements]
        shapes = {x.shape for x in column} or {tuple(size or 0 for size in shape or ())}
        if column and len(shapes) == 1:
            batch.append(np.stack(column))
            continue
        padded = zeros((len(column), *map(max, zip(*shapes, strict=True))), dtype).copy()
        for row, x in zip(padded, column, strict=True):
            row[tuple(map(slice, x.shape))] = x
        batch.append(padded)
    return batch


def _register_dequeue_batch(op: str, may_be_short: bool) -> None:
    @ow.kernel(op)
    def dequeue_batch(
        handle: Array, n: Array, *, component_types: DTypes, timeout_ms: int
    ) -> list[Array]:
        queue, count = _open(handle, component_types), scalar(n, "n")
        require(count >= 0, f"n must not be negative, but is {count}")
        require(queue.shapes, "a queue gives batches only if it was made with shapes")
        with _within(timeout_ms):
            return _batched(queue, queue.take(count, min(count, 1) if may_be_short else count))

    @ow.shape_function(op)
    def batch_shapes(handle: Output, n: Output, *, component_types: DTypes) -> list[Shape]:
        require_rank(n, "n", 0)
        count = None if may_be_short else ow.static_value(n)
        shapes = element_shapes(handle, component_types=component_types)
        return [joined([None if count is None else int(count)], shape) for shape in shapes]


_register_dequeue_batch("QueueDequeueManyV2", may_be_short=False)
_register_dequeue_batch("QueueDequeueUpToV2", may_be_short=True)


@ow.shape_function("QueueDequeueV2")
def element_shapes(handle: Output, *, component_types: DTypes) -> list[Shape]:
    shapes: Sequence[Shape] = ()
    if (node := maker(handle)) is not None and node.type in _MAKERS:
        shapes = node.attrs["shapes"]
    elif (box := ow.static_value(handle)) is not None:
        shapes = _open(box).shapes
    return list(shapes) if len(shapes) == len(component_types) else [None] * len(component_types)


@ow.kernel("QueueCloseV2")
def close(handle: Array, *, cancel_pending_enqueues: bool) -> None:
    _open(handle).close(cancel_pending_enqueues)


@ow.kernel("QueueIsClosedV2")
def is_closed(handle: Array) -> np.bool_:
    return np.bool_(_open(handle).is_closed)


@ow.kernel("QueueSizeV2")
def size(handle: Array) -> np.int32:
    return np.int32(_open(handle).size)
