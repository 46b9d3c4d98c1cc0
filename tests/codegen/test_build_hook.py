"""The build hook makes no wheel that lacks a part of the project which its package needs."""

import zipfile
from pathlib import Path

import pytest

from codegen.definitions import op
from processes import need, python, run

PACK_IT = 'add it to "packages" or "only-include"'


def build(project, settings, selection, files, status=0):
    config = f"""
[project]
name = "named-like-no-folder"
version = "1"
[tool.opwright]
ops = "ops.pbtxt"
out = "src/made"
{settings}
[tool.hatch.build.hooks.opwright]
[tool.hatch.build.targets.wheel]
{selection}
"""
    project.write({"pyproject.toml": config, "ops.pbtxt": op("A"), **dict.fromkeys(files, "")})
    return python("-m", "hatchling", "build", "-t", "wheel", status=status).stderr


@pytest.mark.parametrize(
    ("settings", "selection", "files", "remedy"),
    [
        ('kernels = ".slopes"', "", ["src/made/slopes.py"], PACK_IT),
        ('kernels = ".slopes"', 'packages = ["src/made"]', [], "write it"),
        ('library = "_ops.so"', 'packages = ["other"]', ["src/made/_ops.so"], PACK_IT),
    ],
)
def test_omission_stops_the_build(project, settings, selection, files, remedy):
    assert remedy in build(project, settings, selection, files, status=1)
    assert not list(Path("dist").glob("*.whl"))


@pytest.mark.parametrize(
    ("kernels", "file"), [("mine", "mine.py"), ("mine.{source}", "src/mine/ops.py")]
)
def test_kernels_outside_the_package_that_are_left_out_get_a_warning(project, kernels, file):
    assert PACK_IT in build(project, f'kernels = "{kernels}"', 'packages = ["src/made"]', [file])


@pytest.mark.parametrize(
    ("kernels", "selection", "files"),
    [
        (".slopes", 'packages = ["src/made"]', ["src/made/slopes/__init__.py"]),
        ("..slopes", 'packages = ["src"]', ["src/slopes.py"]),
        ("mine.{source}", 'packages = ["src/made", "src/mine"]', ["src/mine/ops.py"]),
        ("of_another_wheel", 'packages = ["src/made"]', []),
    ],
)
def test_wheel_with_its_kernels_is_built(project, kernels, selection, files):
    build(project, f'kernels = "{kernels}"', selection, files)
    [wheel] = Path("dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name.removeprefix("src/") for name in archive.namelist()}
    assert packed >= {"made/__init__.py", *(file.removeprefix("src/") for file in files)}


@pytest.mark.parametrize(
    ("file", "selection", "status", "is_told"),
    [
        ("src/made/extras.py", "", 1, True),
        ("extras.py", 'packages = ["src/made"]', 0, True),
        ("src/made/extras.py", 'packages = ["src/made"]', 0, False),
    ],
)
def test_handwritten_functions_that_are_left_out_are_noticed(
    project, file, selection, status, is_told
):
    project.write({file: "def f(): ...\nENDPOINTS = {f: 'f'}"})
    assert (PACK_IT in build(project, f'functions = "{file}"', selection, [], status)) == is_told


def test_wheel_from_an_sdist_without_the_library_names_the_way_out(project):
    config = 'library = "_ops.so"', 'packages = ["src/made"]'
    assert "compile it first" in build(project, *config, [], status=1)
    project.write({"PKG-INFO": "Metadata-Version: 2.4\nName: named-like-no-folder\nVersion: 1\n"})
    assert "uv build --wheel" in build(project, *config, [], status=1)


def test_empty_file_is_not_shipped_as_a_library(project):
    config = 'library = "_ops.{tensorflow}.so"', 'packages = ["src/made"]'
    refusal = build(project, *config, ["src/made/_ops.2.19.so"], status=1)
    assert "made/_ops.2.19.so: error: the op library is empty" in refusal
    assert not list(Path("dist").glob("*.whl"))


def test_build_leaves_a_committed_package_as_it_is(project):
    need("git")
    build(project, "", 'packages = ["src/made"]', [])
    run("git", "init")
    run("git", "add", "src")
    before = project.files("src")
    project.write({"ops.pbtxt": op("A") + op("B", "deprecation {}")})
    assert "run `opwright generate`" in python("-m", "hatchling", "build", "-d", "fresh").stderr
    assert project.files("src") == before
    project.run("generate", "--check", status=1)
    with zipfile.ZipFile(next(Path("fresh").glob("*.whl"))) as wheel:
        assert b'"B"' in wheel.read("made/raw_ops.py")
