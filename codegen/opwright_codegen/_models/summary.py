"""Writes the text that `inspect` prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from opwright._doors.models import Entry, has_kernel


def missing_ops(entries: Sequence[Entry]) -> dict[str, list[str]]:
    """Maps each op without a kernel to the titles of the entries that need it."""
    missing: dict[str, list[str]] = {}
    for entry in entries:
        for op in {node.type for node in entry.nodes}:
            if not has_kernel(op):
                missing.setdefault(op, []).append(entry.title)
    return dict(sorted(missing.items()))


def summary(entries: Sequence[Entry]) -> Iterator[str]:
    for entry in entries:
        if entry.inputs or entry.outputs or entry.traces:
            yield entry.title
            yield from (f"  input   {name}  {info}" for name, info in entry.inputs.items())
            yield from (f"  output  {name}  {info}" for name, info in entry.outputs.items())
            yield from (f"  tensor  {name}  {info}" for name, info in entry.tensors.items())
            yield from (f"  trace   {trace}" for trace in entry.traces)
            yield ""
    counts = Counter(node.type for node in {node for entry in entries for node in entry.nodes})
    yield f"{counts.total()} nodes of {len(counts)} ops"
    for op in sorted(counts, key=lambda op: (-counts[op], op)):
        yield f"  {counts[op]:6}  {op}"
    yield ""
    missing = missing_ops(entries)
    yield "ops without a kernel" if missing else "every op has a kernel"
    yield from (f"  {op}  needed by {', '.join(titles)}" for op, titles in missing.items())
    if faults := [(entry.title, fault) for entry in entries for fault in entry.faults]:
        yield from ("", "cannot run")
        yield from (f"  {title}: {fault}" for title, fault in dict.fromkeys(faults))
