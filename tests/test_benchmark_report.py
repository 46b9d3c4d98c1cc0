"""How `python -m benchmarks` shows its results."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_both_tables_are_replaced_and_show_no_target(tmp_path):
    from benchmarks import report
    from benchmarks.measure import Row

    def page_with(models, works):
        tables = [report.MODELS_HEADER, *models, "\nBetween\n", report.HEADER, *works]
        return "\n".join(["Above\n", *tables, "\nBelow\n"])

    page = tmp_path / "page.md"
    page.write_text(page_with(["| Old |"], []), "utf-8")
    rows = [Row("Net", "peer", ours, 0.002, 7, column=str(ours)) for ours in (0.001, 0.004)]
    rows += [Row("Call", "peer", 3e-6, 2e-6, 7), Row("Minor", "peer", 1, 1, 7, is_detail=True)]
    report.write(page, rows)
    expected = page_with(["| Net | 2 ms | 0.50 | 2.00 |"], ["| Call | 3 µs | peer | 1.50 |"])
    assert page.read_text("utf-8") == expected


@pytest.mark.parametrize(("ours", "verdict"), [(2, "target 2, met"), (3, "target 2, MISSED")])
def test_the_terminal_shows_the_target(ours, verdict):
    from benchmarks import report
    from benchmarks.measure import Row

    assert report.terminal_line(Row("Call", "peer", ours, 1, 2)).endswith(verdict)
