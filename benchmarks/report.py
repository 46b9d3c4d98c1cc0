"""Formats the results: for the terminal with their targets, and for the docs as two tables."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import Row

HEADER = "| Work | opwright | Peer | Ratio |\n| --- | --: | --- | --: |"
MODELS_HEADER = (
    "| Model | TensorFlow | NumPy | Device | NumPy, all cores | Device, all cores |\n"
    "| --- | --: | --: | --: | --: | --: |"
)
_UNITS = {"s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs")], "B": [(1e6, "MB"), (1e3, "kB")]}


def _amount(value: float, unit: str) -> str:
    size, name = next((pair for pair in _UNITS[unit] if value >= pair[0]), _UNITS[unit][-1])
    return f"{value / size:.3g} {name}" if value < 999.5 * size else f"{value / size:.0f} {name}"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def terminal_line(row: Row) -> str:
    work = f"{row.work} ({row.column})" if row.column else row.work
    ours, theirs = _amount(row.ours, row.unit), _amount(row.theirs, row.unit)
    line = f"{row.ratio:6.2f}  {work}: {ours} against {theirs} for {row.peer}"
    if row.target is None:
        return line
    return f"{line}; target {row.target:g}, {'met' if row.ratio <= row.target else 'MISSED'}"


def _work_lines(rows: Sequence[Row]) -> list[str]:
    shown = [row for row in rows if not row.column and not row.is_detail]
    return [
        _line(row.work, _amount(row.ours, row.unit), row.peer, f"{row.ratio:.2f}") for row in shown
    ]


def _model_lines(rows: Sequence[Row]) -> list[str]:
    lines = []
    for work, group in itertools.groupby((row for row in rows if row.column), lambda row: row.work):
        cells = list(group)
        ratios = (f"{cell.ratio:.2f}" for cell in cells)
        lines.append(_line(work, _amount(cells[0].theirs, "s"), *ratios))
    return lines


def write(page: Path, rows: Sequence[Row]) -> None:
    """Replaces the two tables of a page, so that all its figures are from one run."""
    text = page.read_text("utf-8")
    for header, lines in (MODELS_HEADER, _model_lines(rows)), (HEADER, _work_lines(rows)):
        before, rest = text.split(header)
        text = "\n".join([before + header, *lines, "", rest.split("\n\n", 1)[1]])
    page.write_text(text, "utf-8")
