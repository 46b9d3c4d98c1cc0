"""A target is a folder and a row, and nothing else knows which targets there are."""

import ast
from pathlib import Path

import pytest

import opwright_codegen
from opwright_codegen._targets import TARGETS

PACKAGE = Path(opwright_codegen.__file__).parent
FOLDERS = [PACKAGE / "_targets" / name.replace("-", "_") for name in TARGETS]


def is_the_setting(node):
    """Syntax trees have a `target` too, which the checks of kernels read from a `node`."""
    is_target = isinstance(node, ast.Attribute) and node.attr == "target"
    return is_target and ast.unparse(node.value) != "node"


def questions(code):
    """Finds the code that tells one target from another."""
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Compare(left, _, others):
                operands = [left, *others]
            case ast.Match(subject):
                operands = [subject]
            case ast.Subscript(table, key) if ast.unparse(table) != "TARGETS":
                operands = [key]
            case ast.Attribute(owner, method) if hasattr(str, method):
                operands = [owner]
            case _:
                operands = []
        if any(is_the_setting(each) for each in operands):
            yield ast.unparse(node)
        if isinstance(node, ast.Call) and len(node.args) > 1:
            classes = (type(each).__name__ for each in TARGETS.values())
            if any(name in ast.unparse(node.args[1]) for name in classes):
                yield ast.unparse(node)


@pytest.mark.parametrize(
    "code",
    [
        "settings.target == 'python'",
        "each.target in ('python', 'tensorflow')",
        "settings.target.startswith('tensorflow')",
        "SUFFIXES[settings.target]",
        "match settings.target:\n case 'python': pass",
        "isinstance(target, StubsTarget)",
    ],
)
def test_a_question_about_the_target_is_recognized(code):
    assert list(questions(code))


def test_each_target_has_its_folder():
    assert set(FOLDERS) == {path.parent for path in PACKAGE.glob("_targets/*/__init__.py")}


def test_no_module_outside_the_targets_asks_which_one_it_has():
    outside = [
        path
        for path in PACKAGE.rglob("*.py")
        if not any(path.is_relative_to(folder) for folder in FOLDERS)
    ]
    assert outside
    assert {(path.name, each) for path in outside for each in questions(path.read_bytes())} == set()
