import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHRINK_OUTPUT = ["soft_shrink: [-1.5  0.   0.5]", "gradient:    [-3.  0.  1.]"]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def shrink(tmp_path):
    """A copy of the README's example outside the checkout."""
    ignore = shutil.ignore_patterns("shrink_ops", "__pycache__")
    return shutil.copytree(ROOT / "examples/shrink", tmp_path / "shrink", ignore=ignore)


def test_readme_shows_the_example_and_what_it_generates_and_prints(shrink):
    assert run(sys.executable, "main.py", cwd=shrink).splitlines() == SHRINK_OUTPUT
    readme = (ROOT / "README.md").read_text("utf-8")
    definition, wrapper = re.findall(r"```\w+ tested=[^\n]*\n(.*?)```", readme, re.S)[:2]
    assert definition == (shrink / "ops.pbtxt").read_text("utf-8")
    assert wrapper in (shrink / "shrink_ops/_ops/ops.py").read_text("utf-8")


def test_device_of_the_docs_runs_the_example(shrink):
    page = (ROOT / "docs/devices.md").read_text("utf-8")
    (device,) = [
        code for code in re.findall(r"```python\n(.*?)```", page, re.S) if "class Lists" in code
    ]
    assert len(device.splitlines()) < 40
    script = (
        f"{device}\nimport main\nwith ow.device(lists := Lists()): main.main()\nprint(lists.ran)"
    )
    *printed, ran = run(sys.executable, "-c", script, cwd=shrink).splitlines()
    assert printed == SHRINK_OUTPUT
    assert "SoftShrink" in ran
    assert "BroadcastTo" in ran


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_copy_runs_the_example(source, shrink, tmp_path):
    if source == "wheel":
        run("uv", "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        requirement = (
            f"opwright @ git+{ROOT.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}"
        )
    else:
        pytest.skip("needs a git checkout")
    command = ["uv", "run", "--isolated", "--no-project", "--python", sys._base_executable]
    printed = run(*command, "--with", requirement, "python", "main.py", cwd=shrink)
    assert printed.splitlines() == SHRINK_OUTPUT


def test_digits_are_learnt_saved_and_reloaded(tmp_path):
    printed = run(sys.executable, ROOT / "examples/train_digits.py", cwd=tmp_path)
    results = re.findall(r"(\w+): ([\d.]+)% .* the same predictions", printed)
    assert [name for name, _ in results] == ["eagerly", "as_graph"]
    assert min(float(accuracy) for _, accuracy in results) > 95
