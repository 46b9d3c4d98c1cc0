"""ow.FIFOQueue, alone and between threads."""

import copy
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

PATIENCE = 60  # Seconds after which a broken test gives up waiting.


@pytest.fixture
def start():
    """Calls a method of a queue in another thread."""
    with ThreadPoolExecutor(8) as pool:
        yield lambda method, *arguments: pool.submit(method, *arguments, timeout=PATIENCE)


def numbers(*contents, capacity=None):
    queue = ow.FIFOQueue([np.int32], [[]], capacity=capacity)
    queue.enqueue_many([contents])
    return queue


def wait_for_size(queue, size):
    """A batch moves element by element, so the size shows that another thread is within one."""
    deadline = time.monotonic() + PATIENCE
    while queue.size() != size:
        assert time.monotonic() < deadline
        time.sleep(0.001)


def drained(queue):
    queue.close()
    return queue.dequeue_up_to(1000)[0].tolist()


def test_elements_come_out_in_order_and_as_they_went_in():
    queue, vector = ow.FIFOQueue(["string", np.float64], [[], [2]]), np.zeros(2)
    queue.enqueue(["a", vector])
    queue.enqueue_many([["b", "c"], [[1, 2], [3, 4]]])
    vector += 9
    assert queue.size() == 3
    assert [x.tolist() for x in queue.dequeue()] == [b"a", [0, 0]]
    assert [x.shape for x in queue.dequeue_many(0)] == [(0,), (0, 2)]
    assert [x.tolist() for x in queue.dequeue_many(2)] == [[b"b", b"c"], [[1, 2], [3, 4]]]


def test_without_shapes_elements_may_differ_but_make_no_batch():
    queue = ow.FIFOQueue([np.int32])
    for value in (1, [2, 3], 4):
        queue.enqueue([value])
    assert [queue.dequeue()[0].tolist() for _ in range(2)] == [1, [2, 3]]
    with pytest.raises(ow.InvalidArgumentError, match="made with shapes"):
        queue.dequeue_many(1)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda queue: queue.enqueue(1), "give a list"),
        (lambda queue: queue.enqueue([1, 2]), "give a list"),
        (lambda queue: queue.enqueue([0.5]), "a component"),
        (lambda queue: queue.enqueue([[1]]), "component 0"),
        (lambda queue: queue.enqueue_many([1]), "rank 1 or more"),
        (lambda queue: queue.dequeue_many(-1), "n must not be negative"),
        (lambda queue: queue.dequeue(timeout=-1), "timeout"),
        (lambda queue: queue.dequeue(timeout=float("nan")), "timeout"),
        (lambda queue: ow.FIFOQueue([np.int32], capacity=0), "capacity"),
        (lambda queue: ow.FIFOQueue([np.int32], [[None]]), "known in full"),
        (lambda queue: ow.FIFOQueue([np.int32], [[], []]), "shapes has 2"),
    ],
)
def test_mistakes_are_named_and_change_nothing(mistake, words):
    queue = numbers(7)
    with pytest.raises(ow.OpwrightError, match=words):
        mistake(queue)
    assert drained(queue) == [7]


def test_a_dequeue_waits_for_elements(start):
    queue = numbers(1)
    batch = start(queue.dequeue_many, 2)
    wait_for_size(queue, 0)
    assert not batch.done()
    queue.enqueue([2])
    assert batch.result()[0].tolist() == [1, 2]


def test_an_enqueue_waits_for_room_and_a_batch_may_exceed_the_capacity(start):
    queue = numbers(capacity=2)
    writing = start(queue.enqueue_many, [list(range(9))])
    wait_for_size(queue, 2)
    assert not writing.done()
    assert queue.dequeue_many(9, timeout=PATIENCE)[0].tolist() == list(range(9))
    writing.result()


def test_batches_of_many_threads_do_not_mix(start):
    queue = numbers(capacity=3)
    readers = [start(queue.dequeue_many, 50) for _ in range(4)]
    for first in range(0, 200, 50):
        start(queue.enqueue_many, [list(range(first, first + 50))])
    batches = sorted(reader.result()[0].tolist() for reader in readers)
    assert batches == np.arange(200).reshape(4, 50).tolist()


def test_a_closed_queue_gives_what_is_left_and_takes_nothing():
    queue = numbers(1, 2, 3)
    assert not queue.is_closed()
    queue.close()
    assert queue.is_closed()
    with pytest.raises(ow.CancelledError, match="closed"):
        queue.enqueue([4])
    with pytest.raises(ow.OutOfRangeError, match="has 3 elements, not 4"):
        queue.dequeue_many(4)
    assert queue.dequeue()[0] == 1
    assert drained(queue) == [2, 3]
    for take in (queue.dequeue, lambda: queue.dequeue_up_to(1)):
        with pytest.raises(ow.OutOfRangeError):
            take()


def test_closing_ends_a_dequeue_that_waits_and_loses_nothing(start):
    queue = numbers(1, 2)
    batch = start(queue.dequeue_many, 3)
    wait_for_size(queue, 0)
    queue.close()
    assert isinstance(batch.exception(), ow.OutOfRangeError)
    assert drained(queue) == [1, 2]


def test_an_enqueue_that_waits_outlives_closing(start):
    queue = numbers(capacity=1)
    writing = start(queue.enqueue_many, [[1, 2, 3]])
    wait_for_size(queue, 1)
    assert drained(queue) == [1, 2, 3]
    writing.result()


def test_closing_can_cancel_an_enqueue_that_waits(start):
    queue = numbers(capacity=1)
    writing = start(queue.enqueue_many, [[1, 2, 3]])
    wait_for_size(queue, 1)
    queue.close(cancel_pending_enqueues=True)
    assert isinstance(writing.exception(), ow.CancelledError)
    assert drained(queue) == [1]


@pytest.mark.parametrize("timeout", [0, 0.01])
def test_a_timeout_leaves_the_queue_usable(timeout):
    queue = numbers(1, 2, capacity=2)
    with pytest.raises(ow.DeadlineExceededError):
        queue.enqueue([3], timeout=timeout)
    with pytest.raises(ow.DeadlineExceededError):
        queue.dequeue_many(3, timeout=timeout)
    assert queue.dequeue(timeout=timeout)[0] == 1
    queue.enqueue([4], timeout=float("inf"))
    assert drained(queue) == [2, 4]


def test_a_deep_copy_has_elements_of_its_own():
    queue = numbers(1, 2)
    assert drained(copy.deepcopy(queue)) == drained(queue) == [1, 2]


def test_each_session_has_its_own_queue_and_threads_share_it(start):
    with ow.Graph().as_default() as graph:
        queue, x = ow.FIFOQueue([np.int32], [[]], capacity=1), ow.placeholder(np.int32)
        put, (pair,) = queue.enqueue([x]), queue.dequeue_many(2)
    assert pair.shape == (2,)
    session, other = ow.Session(graph), ow.Session(graph)
    other.run(put, {x: 9})
    reading = start(session.run, pair)
    for value in (1, 2):
        session.run(put, {x: value}, timeout=PATIENCE)
    assert reading.result().tolist() == [1, 2]
    with pytest.raises(ow.DeadlineExceededError):
        other.run(pair, timeout=0.01)


def test_one_run_may_wait_for_its_own_enqueue():
    with ow.Graph().as_default() as graph:
        queue = ow.FIFOQueue([np.int32])
        fetches = [queue.dequeue()[0], queue.enqueue([5])]
    assert ow.Session(graph).run(fetches, timeout=PATIENCE) == [5, None]


def test_a_failure_elsewhere_in_a_run_cancels_its_wait():
    with ow.Graph().as_default() as graph:
        queue, index = ow.FIFOQueue([np.int32]), ow.placeholder(np.int32)
        (element,), put = queue.dequeue(), queue.enqueue([5])
        failing = queue.enqueue([ops.gather([1], index, axis=0)])
    session = ow.Session(graph)
    with pytest.raises(ow.InvalidArgumentError, match="indices"):
        session.run([element, failing], {index: 3}, timeout=PATIENCE)
    session.run(put)
    assert session.run(element, timeout=PATIENCE) == 5


def test_a_traced_function_uses_an_eager_queue():
    queue = numbers(1, 2)

    @ow.function
    def rotate():
        queue.enqueue([queue.dequeue()[0] * 10])

    rotate()
    assert drained(queue) == [2, 10]
