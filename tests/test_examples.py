import re
import shutil
import sys
from pathlib import Path

import pytest

import processes
from type_checkers import CHECKERS, HEADER, check_types

ROOT = Path(__file__).parent.parent
SHRINK_OUTPUT = ["soft_shrink: [-1.5  0.   0.5]", "gradient:    [-3.  0.  1.]"]


def run(*command, cwd):
    return processes.run(*command, cwd=cwd, env={"PYTHONPATH": None}).stdout


@pytest.fixture
def shrink(tmp_path):
    """A copy of the README's example outside the checkout."""
    ignore = shutil.ignore_patterns("shrink_ops", "__pycache__")
    return shutil.copytree(ROOT / "examples/shrink", tmp_path / "shrink", ignore=ignore)


def test_the_readmes_command_prints_a_result_and_a_gradient(shrink):
    assert run(sys.executable, "main.py", cwd=shrink).splitlines() == SHRINK_OUTPUT


@pytest.mark.parametrize("checker", CHECKERS)
@pytest.mark.parametrize("target", ["tensorflow", "python"])
def test_the_readmes_definition_gives_its_wrapper_and_error(checker, target, tmp_path, monkeypatch):
    pytest.importorskip("clang")
    monkeypatch.chdir(tmp_path)
    readme = (ROOT / "README.md").read_text("utf-8")
    definition, wrapper, mistake = re.findall(r"```\w+ t[^\n]*\n(.*?)```", readme, re.S)[:3]
    Path("shrink.cc").write_text(definition, "utf-8")
    command = re.search(r"`opwright (generate [^`]*)`", readme)[1]
    processes.opwright(*command.replace("tensorflow", target).split())
    is_shown = wrapper in Path("my_ops/_ops/shrink.py").read_text("utf-8")
    assert is_shown == (target == "tensorflow")
    call = mistake.partition("#")[0]
    calls = f"{call.replace('int32', 'float32')}\n{call}# type: ignore\n"
    Path("calls.py").write_text(f"{HEADER}import numpy as np\nimport my_ops\n{calls}", "utf-8")
    check_types(checker, "calls.py")


def test_device_of_the_docs_runs_the_example(shrink):
    page = (ROOT / "docs/devices.md").read_text("utf-8")
    device = re.search(r"^class Boxes.*?\n\n\n", page, re.S | re.M)[0]
    run_logged = "with ow.device(ow.LoggingDevice(Boxes(), log=ran.append)): main.main()"
    script = f"import main, opwright as ow\n{device}ran = []\n{run_logged}\nprint(ran)"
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


def test_build_generates_the_package_of_its_wheel(tmp_path):
    ignore = shutil.ignore_patterns("clip_ops", "dist")
    project = shutil.copytree(ROOT / "examples/at_build_time", tmp_path / "a/b", ignore=ignore)
    run(sys.executable, "-m", "hatchling", "build", "--target=wheel", cwd=project)
    shutil.unpack_archive(next(project.glob("dist/*.whl")), tmp_path / "installed", "zip")
    call = "import clip_ops; print(clip_ops.clip_to_unit([-1, 0.5, 2]).tolist())"
    assert run(sys.executable, "-c", call, cwd=tmp_path / "installed") == "[0.0, 0.5, 1.0]\n"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_workflow_fails_on_a_stale_package_and_on_a_breaking_change(tmp_path):
    project = shutil.copytree(ROOT / "examples/checked_in_ci", tmp_path / "project")
    workflow = (project / ".github/workflows/ops.yml").read_text("utf-8")
    steps = re.findall(r"run: opwright (.*)", workflow.replace('"$BASE"', "HEAD"))
    opwright = sys.executable, "-m", "opwright_codegen"

    def failing_verbs():
        done = [processes.opwright(*step.split(), cwd=project, status=None) for step in steps]
        assert {each.returncode for each in done} <= {0, 1}
        return [each.args[len(opwright)] for each in done if each.returncode]

    run(*opwright, "generate", cwd=project)
    git = "git", "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        run(*git, *arguments, cwd=project)
    assert failing_verbs() == []
    definitions = project / "ops.pbtxt"
    definitions.write_bytes(definitions.read_bytes().replace(b'name: "t"', b'name: "x"'))
    assert failing_verbs() == ["generate", "breaking"]


def test_digits_are_learnt_saved_and_reloaded(tmp_path):
    pytest.importorskip("sklearn")
    printed = run(sys.executable, ROOT / "examples/train_digits.py", cwd=tmp_path)
    results = re.findall(r"(\w+): ([\d.]+)% .* the same predictions", printed)
    assert [name for name, _ in results] == ["eagerly", "as_graph"]
    assert min(float(accuracy) for _, accuracy in results) > 95
