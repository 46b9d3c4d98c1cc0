"""Handwritten functions have a place in a generated package, beside the wrappers."""

import importlib
import pickle
import sys

import pytest

from codegen.definitions import X, Y, api, endpoint, op
from processes import python
from type_checkers import HEADER, check_types

OPS = op("HandNegate", X, Y) + op("HandScale", X, Y)
API = api("HandNegate", "visibility: HIDDEN") + api("HandScale", endpoint("math.scale"))
FUNCTIONS = '''
from typing import overload

from PACKAGE import raw_ops


@overload
def negate(x: int, times: int = 1) -> int: ...
@overload
def negate(x: str, times: int = 1) -> str: ...
def negate(x: int | str, times: int = 1) -> int | str:
    """Flips a sign."""
    return x if isinstance(x, str) else x * (-1) ** times


def publish() -> object:
    return raw_ops.HandNegate


ENDPOINTS = {negate: ["math.negate", "flip"], publish: "deep.aux.er.wrapper"}
'''
PLACES = {
    "a module beside the package": ("PACKAGE_extras.py", "PACKAGE_extras.py"),
    "a module in the package": ("PACKAGE/_extras.py", "PACKAGE/_extras.py"),
    "a folder in the package": ("PACKAGE/_extras", "PACKAGE/_extras/signs.py"),
    "a package": ("PACKAGE_extras", "PACKAGE_extras/__init__.py"),
    "a folder of packages": ("src/PACKAGE_extras/sub", "src/PACKAGE_extras/sub/a/signs.py"),
}


def define(project, code=FUNCTIONS, place="a module in the package", config=""):
    setting, file = (each.replace("PACKAGE", project.name) for each in PLACES[place])
    if file.startswith("src/"):
        project.write({f"{setting}/__init__.py": "", f"{setting}/../__init__.py": ""})
    project.write({file: code.replace("PACKAGE", project.name)})
    project.define(OPS, API, f'functions = "{setting}"\n{config}')


@pytest.mark.parametrize("place", PLACES)
def test_a_function_is_at_its_endpoints_and_loads_on_first_use(project, monkeypatch, place):
    define(project, place=place)
    project.run("generate")
    monkeypatch.syspath_prepend(project.folder / "src")
    ops = importlib.import_module(project.name)
    assert ops.math.scale is ops.raw_ops.HandScale
    assert not [name for name in sys.modules if project.name in name and "extras" in name]
    assert {"flip", "deep"} <= set(dir(ops))
    assert ops.flip is ops.math.negate
    assert ops.flip(3) == -3
    assert ops.deep.aux.er.wrapper() is ops.raw_ops.HandNegate
    assert pickle.loads(pickle.dumps(ops.deep.aux.er.wrapper)) is ops.deep.aux.er.wrapper
    assert pickle.dumps(ops.flip, 0).startswith(f"c{project.name}.math\nnegate\n".encode())


@pytest.mark.parametrize("root", [".", "src", "lib/python"])
@pytest.mark.parametrize("setting", ["extras", "extras/signs.py"])
def test_a_module_in_a_namespace_package_needs_its_root(project, root, setting):
    name, namespace = project.name, f"{root}/{project.name}_company"
    project.write({f"{namespace}/extras/signs.py": FUNCTIONS.replace("PACKAGE", name)})
    config = f'functions = "{namespace}/{setting}"\n'
    project.define(OPS, API, config)
    assert 'set "functions-root"' in project.run("generate", status=2).output
    project.define(OPS, API, config + 'functions-root = "elsewhere"')
    assert 'outside "functions-root"' in project.run("generate", status=2).output
    project.define(OPS, API, config + f'functions-root = "{root}"')
    project.run("generate")
    python("-c", f"import {name}; assert {name}.flip(3) == -3", env={"PYTHONPATH": root})


def test_the_handwritten_module_may_be_imported_before_the_package(project):
    define(project, place="a module beside the package")
    project.run("generate")
    name = project.name
    python("-c", f"import {name}_extras, {name}; assert {name}.flip is {name}_extras.negate")


def test_generating_runs_none_of_the_code_and_follows_an_edit(project):
    code = "raise SystemExit(9)\ndef f(): ...\nENDPOINTS = {f: ['one']}"
    define(project, code)
    project.run("generate")
    define(project, code.replace("'one'", "'sub.two'"))
    project.run("generate", "--check", status=1)
    project.run("generate")
    assert b'"two"' in project.files()["sub/__init__.py"]


def test_a_file_with_a_bom_and_crlf_gives_the_same_package(project):
    define(project, place="a module beside the package")
    project.run("generate")
    define(project, "\ufeff" + FUNCTIONS.replace("\n", "\r\n"), "a module beside the package")
    project.run("generate", "--check")


@pytest.mark.parametrize(("target", "checker"), [("python", "pyright"), ("tensorflow", "mypy")])
def test_checkers_see_the_signatures(project, target, checker):
    define(project, config=f'target = "{target}"')
    project.run("generate")
    calls = f"""
from typing import assert_type

import {project.name} as ops
from {project.name}.math import negate

assert_type(ops.flip(1), int)
assert_type(negate("a"), str)
ops.math.negate(1.5)  # type: ignore
ops.math.absent(1)  # type: ignore
"""
    project.write({"calls.py": HEADER + calls})
    check_types(checker, project.name, "calls.py")


@pytest.mark.parametrize(
    ("table", "code", "words"),
    [
        ("{f: ['math.scale']}", "endpoint-clash", '"HandScale" visibility: HIDDEN'),
        ("{f: ['math.scale.f']}", "endpoint-clash", "a name of the op HandScale"),
        ("{f: ['math']}", "endpoint-clash", "that is a namespace"),
        ("{f: ['a.b'], g: ['a']}", "endpoint-clash", "that is a namespace"),
        ("{f: ['a'], g: ['a']}", "endpoint-clash", "given out at"),
        ("{f: ['raw_ops.F']}", "endpoint-clash", "a module that opwright writes"),
        ("{f: ['implement']}", "endpoint-clash", "a module that opwright writes"),
        *(
            (f"{{f: [{name!r}]}}", "invalid-name", "not a public name")
            for name in ["", "a..b", "_abi", "a.lambda", "Math.f", "é", "a\n", "../a", "a" * 201]
        ),
        ("{f: []}", "endpoints-table", "as strings"),
        ("{f: [NAME]}", "endpoints-table", "as strings"),
        ("{print: ['a']}", "endpoints-table", "a `def` at the top"),
        ("{**other}", "endpoints-table", "a `def` at the top"),
        ("{f: ['a'], f: ['b']}", "endpoints-table", "listed twice"),
        ("dict(f=f)", "endpoints-table", "without running"),
        ("{f: ['a']}; ENDPOINTS[g] = ['b']", "endpoints-table", "without running"),
        ("{f: ['a'", "syntax", "Python cannot read"),
    ],
)
def test_a_mistake_is_a_finding_at_its_line(project, table, code, words):
    define(project, f"def f(): ...\ndef g(): ...\nENDPOINTS = {table}\n")
    [finding] = [each for each in project.findings("lint") if each["severity"] == "error"]
    assert (finding["file"], finding["line"]) == (f"{project.name}/_extras.py", 3)
    assert finding["code"] == code
    assert words in finding["message"]
    project.run("generate", status=1)
    assert list(project.files()) == ["_extras.py"]


@pytest.mark.parametrize(
    ("setting", "files", "words"),
    [
        ("my.functions", {}, "takes paths, not module names"),
        ("a.py", {"a.py": "def f(): ..."}, "no Python file there has a table"),
        ("a", {"a/b.py": "ENDPOINTS = {}"}, "give it an __init__.py"),
        ("a-b.py", {"a-b.py": "def f(): ...\nENDPOINTS = {f: 'f'}"}, "cannot be imported"),
    ],
)
def test_a_setting_that_leads_to_no_function_is_refused(project, setting, files, words):
    project.write(files)
    project.define(OPS, API, f'functions = "{setting}"')
    result = project.run("generate", status=None)
    assert result.exit_code and words in result.output


def test_stubs_have_no_handwritten_functions(project):
    define(project, config='target = "tensorflow-stubs"')
    assert "cannot have" in project.run("generate", status=2).output


def test_a_module_of_the_users_cannot_hide_a_function(project):
    define(project)
    project.write({f"{project.name}/flip.py": ""})
    assert "flip.py is in the way" in project.run("generate", status=2).output
