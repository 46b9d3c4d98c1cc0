"""From `opwright init` to an installed library."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
needs_uv = pytest.mark.skipif(not shutil.which("uv"), reason="builds and installs with uv")


def uv(*arguments, cwd=None, status=0):
    own = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "UV_LOCKED", "UV_FROZEN", "PYTHONPATH")
    environment = {name: value for name, value in os.environ.items() if name not in own}
    done = subprocess.run(
        ["uv", *map(str, arguments)], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert (done.returncode != 0) == bool(status), done.stdout + done.stderr
    return done.stdout + done.stderr


def test_new_project_passes_its_own_checks(project):
    project.run("init", "--name", project.name)
    project.run("lint")
    project.run("generate", "--check")
    assert '"opwright @ file://' in Path("pyproject.toml").read_text("utf-8")


def test_init_overwrites_nothing_and_needs_a_usable_name(project):
    project.write({"README.md": "Mine."})
    assert "README.md" in project.run("init", status=2).stderr
    assert "--name" in project.run("init", "json", status=2).stderr
    assert project.files(project.folder) == {"README.md": b"Mine."}


@needs_uv
def test_library_builds_installs_and_runs(project, tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    project.run("init", "--name=my-ops", "--source", next(tmp_path.glob("opwright-*.whl")))
    shutil.rmtree("src/my_ops")
    uv("build")
    with tarfile.open("dist/my_ops-0.1.0.tar.gz") as sdist:
        assert "my_ops-0.1.0/src/my_ops/raw_ops.py" in sdist.getnames()
    wheel = project.folder / "dist/my_ops-0.1.0-py3-none-any.whl"
    call = "import my_ops; print(my_ops.zero_out([5, 4, 3], keep=2).numpy().tolist())"
    fresh = "run", "--isolated", "--no-project", "--with", wheel
    assert "[5, 4, 0]" in uv(*fresh, "python", "-c", call, cwd=tmp_path)

    # An editable install generates too, and again after an edit.
    shutil.rmtree("src/my_ops")
    assert "1 passed" in uv("run", "pytest")
    definitions = Path("opdefs/ops.pbtxt")
    definitions.write_bytes(definitions.read_bytes().replace(b"DT_INT64", b"DT_INT46"))
    assert 'did you mean "DT_INT' in uv("run", "pytest", status=1)
