"""From `opwright init` to an installed library."""

import importlib
import re
import runpy
import shutil
import sys
import tarfile
import tomllib
from pathlib import Path

import pytest

from codegen.definitions import git
from processes import AWAY_FROM_OUR_PROJECT, need, run

ROOT = Path(__file__).parents[2]


def output_of(*command, **options):
    need(command[0])
    done = run(*command, env=AWAY_FROM_OUR_PROJECT, **options)
    return done.stdout + done.stderr


def uv(*arguments, **options):
    return output_of("uv", *arguments, **options)


@pytest.fixture(scope="module")
def opwright_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("opwright-*.whl"))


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


@pytest.mark.parametrize(
    ("source", "url"),
    [
        ("https://example.com/a/opwright.git", "git+https://example.com/a/opwright.git"),
        ("https://example.com/a/opwright@v1", "git+https://example.com/a/opwright@v1"),
        ("git@example.com:a/opwright.git", "git+ssh://git@example.com/a/opwright.git"),
        ("file:///srv/opwright.git", "git+file:///srv/opwright.git"),
        ("git+https://example.com/a/opwright", None),
        ("https://example.com/opwright-1-py3-none-any.whl#sha256=00", None),
        ("https://example.com/a/opwright/archive/main.tar.gz", None),
        ("file:///srv/opwright", None),
    ],
)
def test_source_becomes_a_requirement_that_installers_understand(project, source, url):
    project.run("init", "--source", source)
    config = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))
    assert f"opwright @ {url or source}" in config["build-system"]["requires"]


def test_init_that_fails_leaves_nothing_behind(project):
    project.write({"src/my_ops/raw_ops.py": "Mine."})
    before = project.files(project.folder)
    assert "is in the way" in project.run("init", "--name=my_ops", status=2).stderr
    assert project.files(project.folder) == before


@pytest.mark.parametrize(
    ("flags", "releases", "python"),
    [
        ([], ["2.22"], ">=3.10"),
        (["--tensorflow", "2.22, 2.19,2.20"], ["2.19", "2.20", "2.22"], ">=3.9"),
    ],
)
def test_cpp_project_is_built_for_the_listed_releases(project, flags, releases, python):
    project.run("init", "--cpp", "--name", project.name, *flags)
    config = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    assert (len(config["dependencies"]), config["requires-python"]) == (1, python)
    admitted_releases = runpy.run_path("hatch_build.py")["admitted_releases"]
    assert admitted_releases(config["dependencies"]) == releases
    with pytest.raises(SystemExit, match="a range such as"):
        admitted_releases(["tensorflow>=2.19"])


@pytest.mark.parametrize("releases", ["", "2.19,", "2.19.1", "2.2", "1.15", "2.14,2.22", "2.18"])
def test_unusable_list_of_releases_is_refused(project, releases):
    assert (
        "--tensorflow:" in project.run("init", "--cpp", f"--tensorflow={releases}", status=2).stderr
    )
    assert not project.files(project.folder)


def test_editable_install_compiles_for_the_release_in_use_after_a_change(project, monkeypatch):
    project.run("init", "--cpp", "--name", project.name, "--tensorflow=2.19,2.22")
    build = importlib.import_module("hatch_build")
    monkeypatch.delitem(sys.modules, "hatch_build")
    compiled = []

    def run(command, failure, capture=False):
        if "-o" in command:
            compiled.append(library := Path(command[command.index("-o") + 1]))
            library.touch()
        return "[]"

    def install():
        compiled.clear()
        build.compile_for_development(["2.19", "2.22"])
        return [library.name for library in compiled]

    monkeypatch.setattr(build, "run", run)
    monkeypatch.setattr(sys, "prefix", "nowhere")
    assert install() == ["_ops.2.22.so"]
    locked = '[[package]]\nname = "tensorflow"\nversion = "{}"\nresolution-markers = ["{}"]\n'
    forks = ("2.19.1", "python_version >= '3'"), ("2.22.0", "python_version < '3'")
    project.write({"uv.lock": "".join(locked.format(*fork) for fork in forks)})
    assert install() == ["_ops.2.19.so"]
    assert install() == []
    project.write({"cc/new.h": ""})
    assert install() == ["_ops.2.19.so"]


def test_cpp_project_has_its_op(project):
    pytest.importorskip("clang")
    project.run("init", "--cpp", "--name", project.name)
    project.run("lint")
    project.run("generate")
    assert "def zero_out(" in Path(f"src/{project.name}/_ops/zero_out.py").read_text("utf-8")


def test_checks_of_the_workflow_and_the_docs_find_drift_and_mistakes(project, opwright_wheel):
    project.run("init", "--name=my-ops", "--source", opwright_wheel)
    workflow = Path(".github/workflows/ci.yml").read_text("utf-8")
    steps = "\n".join(re.findall(r"run: (.*--no-.*)", workflow))
    page = (ROOT / "docs/op-library.md").read_text("utf-8")
    documented = re.search(r"```sh[^\n]*\n([^`]*generate --check\n)```", page)[1]
    git("init")
    git("add", "--force", "src")
    output_of("bash", "-ec", steps)

    definitions = Path("opdefs/ops.pbtxt")
    definitions.write_bytes(definitions.read_bytes().replace(b"Keeps the", b"Holds the"))
    for script in (documented, steps):
        assert "ops.py is out of date" in output_of("bash", "-ec", script, status=1)

    shutil.rmtree("src/my_ops")  # As in a checkout where git ignores it.
    output_of("bash", "-ec", steps)
    definitions.write_bytes(definitions.read_bytes().replace(b"DT_INT64", b"DT_INT46"))
    assert "::error file=opdefs/ops.pbtxt" in output_of("bash", "-ec", steps, status=1)


def test_library_builds_installs_and_runs(project, opwright_wheel, tmp_path):
    project.run("init", "--name=my-ops", "--source", opwright_wheel)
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
    words = uv("run", "pytest", status=None).split()  # uv breaks long lines.
    assert 'did you mean "DT_INT' in " ".join(words)
