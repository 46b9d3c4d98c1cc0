"""Times ops."""

from __future__ import annotations

import json
import os
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from opwright._base.public import public
from opwright._devices.placement import DeviceLike
from opwright._devices.wrappers import Wrapper
from opwright._tensors.device import DeviceOp


class _Event(NamedTuple):
    op: str
    name: str | None
    thread: int
    start: float
    seconds: float
    nodes: Mapping[str, str]


@public
class Profiler(Wrapper):
    """Runs ops on another device, and times each. `print(profiler)` gives a table by op."""

    def __init__(self, inner: DeviceLike = "numpy") -> None:
        super().__init__(inner)
        self._events: list[_Event] = []

    def execute(self, op: DeviceOp, inputs: Sequence[Any]) -> Sequence[Any]:
        start = time.perf_counter()
        try:
            return super().execute(op, inputs)
        finally:
            seconds = time.perf_counter() - start
            self._events.append(
                _Event(op.type, op.name, threading.get_ident(), start, seconds, op.nodes)
            )

    def by_op(self) -> dict[str, tuple[int, float]]:
        """Returns the number of calls and the seconds of each op, the slowest first."""
        totals: dict[str, tuple[int, float]] = {}
        for event in self._events:
            calls, seconds = totals.get(event.op, (0, 0.0))
            totals[event.op] = calls + 1, seconds + event.seconds
        return dict(sorted(totals.items(), key=lambda item: -item[1][1]))

    def write_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes every call in Chrome's trace format, which Perfetto also opens."""
        events = [
            {
                "name": event.op,
                "ph": "X",
                "ts": event.start * 1e6,
                "dur": event.seconds * 1e6,
                "pid": os.getpid(),
                "tid": event.thread,
                "args": ({"node": event.name} if event.name else {}) | dict(event.nodes),
            }
            for event in self._events
        ]
        Path(path).write_text(json.dumps({"traceEvents": events}), encoding="utf-8")

    def __str__(self) -> str:
        totals = self.by_op()
        merged = Counter(f"  {op}" for event in self._events for op in event.nodes.values())
        width = max(map(len, ["op", *totals, *merged]))
        whole = sum(seconds for _, seconds in totals.values()) or 1
        rows = [
            f"{op:<{width}} {calls:>7} {seconds * 1e3:>10.3f} {seconds / whole:>6.1%}"
            for op, (calls, seconds) in totals.items()
        ]
        if merged:  # The ops that ran within "onnxruntime" stand below its row.
            below = list(totals).index("onnxruntime") + 1
            rows[below:below] = [f"{op:<{width}} {calls:>7}" for op, calls in merged.most_common()]
        return "\n".join([f"{'op':<{width}} {'calls':>7} {'ms':>10} {'share':>6}", *rows])
