"""Which module may import which, and what importing costs."""

import ast
import graphlib
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {
    "opwright": set(),
    "opwright_codegen": {"opwright"},
    "opwright_ops": {"opwright"},
    "opwright_kernels": {"opwright", "opwright_ops"},
}
HEAVY = {"jinja2", "black", "google.protobuf", "scipy", "ml_dtypes", "re2", "PIL", "tensorflow"}


@pytest.fixture(scope="module")
def modules():
    """Each module's package and syntax tree."""
    found = {}
    for root in (ROOT / "codegen", ROOT / "generated", ROOT / "runtime"):
        for path in root.rglob("*.py"):
            *folders, stem = path.relative_to(root).with_suffix("").parts
            package = ".".join(folders)
            name = package if stem == "__init__" else f"{package}.{stem}"
            found[name] = package, ast.parse(path.read_bytes())
    assert {name.partition(".")[0] for name in found} == MAY_IMPORT.keys()
    return found


def imported(nodes, package, modules):
    """The modules of ours that the import statements among `nodes` name."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in modules)
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = (f"{source}.{alias.name}" for alias in node.names)
            yield from (name if name in modules else source for name in names if source in modules)


def run_on_import(node):
    """Leaves out the bodies of functions, and what only type checkers read."""
    if isinstance(node, ast.If) and ast.unparse(node.test).split(".")[-1] == "TYPE_CHECKING":
        children = node.orelse
    else:
        children = [] if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node)
    yield node
    for child in children:
        yield from run_on_import(child)


def test_imports_point_one_way_between_packages(modules):
    found = {package: set() for package in MAY_IMPORT}
    for name, (package, tree) in modules.items():
        top = name.partition(".")[0]
        others = {each.partition(".")[0] for each in imported(ast.walk(tree), package, modules)}
        found[top] |= others - {top}
        assert found[top] <= MAY_IMPORT[top], name
    assert found == MAY_IMPORT


def test_no_modules_import_each_other_in_a_circle(modules):
    graph = {
        name: set(imported(run_on_import(tree), package, modules))
        for name, (package, tree) in modules.items()
    }
    assert "opwright._dispatch" in graph["opwright.abi"]
    graphlib.TopologicalSorter(graph).prepare()  # A CycleError names the modules.


def loaded_by(script):
    command = [sys.executable, "-c", f"{script}\nimport sys; print(*sys.modules)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_importing_every_op_and_running_one_loads_nothing_heavy():
    loaded = loaded_by(
        "from opwright_ops.raw_ops import *\nassert MatMul(a=[[2.0]], b=[[3.0]]).item() == 6"
    )
    assert "opwright_kernels" in loaded
    assert not loaded & {*HEAVY, "opwright_codegen"}


def test_starting_the_command_loads_nothing_heavy():
    assert not loaded_by("import opwright_codegen.__main__") & {*HEAVY, "numpy", "opwright_ops"}
