import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def copy():
    """Copies a model of fixtures/ to the folder "model"."""
    return lambda name: Path(shutil.copytree(FIXTURES / name, "model"))
