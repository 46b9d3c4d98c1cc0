"""Keeps a step that waits, such as a dequeue, from holding up the steps that would end the wait.

Steps run in their order on the caller's thread. Only when one really waits does a new thread go
on with those that do not depend on it.
"""

from __future__ import annotations

import contextvars
import heapq
import threading
from collections.abc import Callable

from opwright._executor.plans.steps import Step, sources_of
from opwright._resources.limits import limited, run_options


class Overtaking:
    def __init__(self, steps: list[Step]) -> None:
        self._followers: list[list[int]] = [[] for _ in steps]
        self._source_counts = []
        positions = {step: position for position, step in enumerate(steps)}
        for step, sources in sources_of(steps).items():
            self._source_counts.append(len(sources))
            for source in sources:
                self._followers[positions[source]].append(positions[step])

    def run(self, run_step: Callable[[int], None]) -> None:
        _Run(run_step, self._followers, list(self._source_counts)).finish()


class _Run:
    def __init__(
        self, run_step: Callable[[int], None], followers: list[list[int]], missing: list[int]
    ) -> None:
        self._run_step = run_step
        self._followers = followers
        self._missing = missing
        self._ready = [position for position, count in enumerate(missing) if not count]
        self._lock = threading.Lock()
        self._threads: list[threading.Thread] = []
        self._errors: list[BaseException] = []
        self._outer = run_options.get()
        self._abandoned = self._outer.abandoned or threading.Event()

    def finish(self) -> None:
        with limited(abandoned=self._abandoned, before_waiting=self._overtake):
            self._work()
        try:
            for thread in self._threads:  # The list grows until the last one ends.
                thread.join()
        except KeyboardInterrupt:
            self._abandoned.set()
            raise
        if self._errors:
            raise self._errors[0]

    def _overtake(self) -> None:
        with self._lock:
            if self._ready:
                thread = threading.Thread(target=contextvars.copy_context().run, args=[self._work])
                thread.start()
                self._threads.append(thread)
        if self._outer.before_waiting:
            self._outer.before_waiting()

    def _work(self) -> None:
        while (position := self._take()) is not None:
            try:
                self._run_step(position)
            except BaseException as error:  # The caller's thread raises it.
                self._errors.append(error)
                self._abandoned.set()
                return
            with self._lock:
                for follower in self._followers[position]:
                    self._missing[follower] -= 1
                    if not self._missing[follower]:
                        heapq.heappush(self._ready, follower)

    def _take(self) -> int | None:
        with self._lock:
            return heapq.heappop(self._ready) if self._ready and not self._errors else None
