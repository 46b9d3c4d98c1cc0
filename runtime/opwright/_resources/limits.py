"""The limits of a run, such as its deadline, and waiting within them."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple

from opwright._base.errors import CancelledError, DeadlineExceededError
from opwright._base.public import public

if TYPE_CHECKING:
    from opwright._resources.paths import FileAccess

HOW_TO_TRUST = "if you trust the graph, load it with trusted=True, or pass --trusted to the command"
_SECONDS_BETWEEN_LOOKS = 0.05


class RunOptions(NamedTuple):
    """Limits that kernels must keep to."""

    deadline: float | None = None  # A value of time.monotonic().
    files: FileAccess | None = None  # Set while a kernel runs for a node of a loaded graph.
    abandoned: threading.Event | None = None  # Set once another part of the run has failed.
    before_waiting: Callable[[], None] | None = None  # Lets the rest of the run go on.

    def within(self, deadline: float) -> RunOptions:
        return self._replace(deadline=min(deadline, self.deadline or deadline))


NO_LIMITS = RunOptions()
run_options: ContextVar[RunOptions] = ContextVar("run_options", default=NO_LIMITS)


@contextlib.contextmanager
def limited(**fields: Any) -> Iterator[None]:
    """Changes `run_options` for the eager calls and the session runs within the block."""
    token = run_options.set(run_options.get()._replace(**fields))
    try:
        yield
    finally:
        run_options.reset(token)


def check_limits(options: RunOptions) -> None:
    """Raises if the run must not go on."""
    if options.deadline is not None and time.monotonic() >= options.deadline:
        raise DeadlineExceededError("timed out")
    if options.abandoned is not None and options.abandoned.is_set():
        raise CancelledError("another part of the run failed")


@public
def wait_for(condition: threading.Condition, is_ready: Callable[[], object]) -> None:
    """Blocks a kernel on a condition, whose lock it must hold, until `is_ready()` is true.

    Unlike `condition.wait_for`, it keeps to the timeout of the session's run, and it ends when
    another part of that run fails.
    """
    options = run_options.get()
    if options.before_waiting and not is_ready():
        options.before_waiting()
    while not is_ready():
        check_limits(options)
        waits = [] if options.abandoned is None else [_SECONDS_BETWEEN_LOOKS]
        if options.deadline is not None:
            waits.append(min(options.deadline - time.monotonic(), threading.TIMEOUT_MAX))
        condition.wait(min(waits, default=None))
