import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("tensorflow")


def test_a_group_prints_its_row():
    command = [sys.executable, "-m", "benchmarks", "--only", "tape"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert printed.splitlines()[-1].startswith("| Tape forward and backward")
