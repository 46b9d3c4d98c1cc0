from pathlib import Path

import pytest

from processes import python

pytest.importorskip("tensorflow")


def test_a_group_prints_its_row():
    printed = python("-m", "benchmarks", "--only", "tape", cwd=Path(__file__).parents[2]).stdout
    assert "Gradients of a 3-layer MLP" in printed.splitlines()[-1]
