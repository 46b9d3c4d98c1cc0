"""Which module may import which, and what importing costs."""

import ast
import graphlib
import importlib.util
import re
from pathlib import Path

import pytest

from processes import python

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {
    "opwright": set(),
    "opwright_codegen": {"opwright"},
    # A package offers its handwritten functions through modules that load on first use.
    "opwright_ops": {"opwright", "opwright_functions"},
    "opwright_functions": {"opwright", "opwright_ops"},
    "opwright_kernels": {"opwright", "opwright_ops"},
}
LAYERS = [
    *("_base", "_types", "_resources", "_proto", "_ops", "_wire", "_tensors", "_graphs", "_calls"),
    *("_autodiff", "_tracing", "_tensorflow", "_executor", "_devices", "_wrappers", "_functions"),
    *("_session", "_checkpoints", "_models", "_doors"),
]
GENERATOR_LAYERS = [
    *("_diagnostics", "_paths", "_cache", "_definitions", "_settings", "_python"),
    *("_output", "_targets", "_config", "_unused_settings", "_pipeline", "__init__"),
    *(
        "_library_files",
        "_probe",
        "_implementation",
        "_extract",
        "_checks",
        "_markdown",
        "_reference",
        "_scaffold",
        "_models",
        "_releases",
        "_new_project",
    ),
    *("_hatch", "_pyinstaller", "_commands", "__main__"),
]
# The only imports that point upward: each function, and the module that it imports when called.
UPWARD = {
    "opwright._graphs.function.Function.__call__": "opwright._functions.calls",
    "opwright._graphs.graph.Graph.__reduce__": "opwright._models.graph_def",
    "opwright._graphs.graph.Graph.to_function": "opwright._functions.extraction",
    "opwright._graphs.graph.Graph.to_graph_def": "opwright._models.export",
    "opwright._tensors.convert._adopted": "opwright._tensorflow.device",
    "opwright._tensors.tensor.Output.__getitem__": "opwright._calls.indexing",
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


def executed(node, path):
    """Each node, with the path of the function around it, but for what only type checkers read."""
    is_for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        path = f"{path}.{node.name}"
    yield path, node
    for child in node.orelse if is_for_types else ast.iter_child_nodes(node):
        yield from executed(child, path)


@pytest.fixture(scope="module")
def imports(modules):
    """What each module imports, but for UPWARD. In the runtime, a name in a string counts too."""
    found, listed = {}, set()
    for name, (package, tree) in modules.items():
        found[name] = set()
        for path, node in executed(tree, name):
            for other in imported([node], package, modules):
                if UPWARD.get(path) == other:
                    listed.add(path)
                else:
                    found[name].add(other)
            if name.startswith("opwright.") and isinstance(node, ast.Constant):
                found[name] |= {text for text in {node.value} & modules.keys() if "." in text}
    assert listed == UPWARD.keys()
    return found


def test_imports_point_one_way_between_packages(modules):
    found = {package: set() for package in MAY_IMPORT}
    for name, (package, tree) in modules.items():
        top = name.partition(".")[0]
        others = {each.partition(".")[0] for each in imported(ast.walk(tree), package, modules)}
        found[top] |= others - {top}
        assert found[top] <= MAY_IMPORT[top], name
        assert (
            "opwright_functions" not in others or "._handwritten_" in name or top != "opwright_ops"
        )
    assert found == MAY_IMPORT


def test_no_modules_import_each_other_in_a_circle(imports):
    assert "opwright._tensorflow.device" in imports["opwright._devices.placement"]
    graphlib.TopologicalSorter(imports).prepare()  # A CycleError names the modules.


def test_each_layer_imports_only_those_below_it(imports):
    folders = {path.parent.name for path in ROOT.glob("runtime/opwright/_*/__init__.py")}
    assert folders == set(LAYERS)

    def level(module):
        package, folder, *_ = *module.split("."), ""
        return LAYERS.index(folder) if package == "opwright" and folder in LAYERS else len(LAYERS)

    upward = {(a, b) for a, others in imports.items() for b in others if level(b) > level(a)}
    assert {(a, b) for a, b in upward if a != "opwright._doors.old_pickles"} == set()


def generator_imports(modules):
    """Pairs of a module of the generator and one that it imports, for type checkers too."""
    return {
        (name, other)
        for name, (package, tree) in modules.items()
        if name.startswith("opwright_codegen")
        for other in imported(ast.walk(tree), package, modules)
        if other.startswith("opwright_codegen")
    }


def test_each_part_of_the_generator_imports_only_those_below_it(modules):
    def level(module):
        _, part, *_ = *module.split("."), "__init__"
        assert part in GENERATOR_LAYERS, f"give {part} its place in GENERATOR_LAYERS"
        return GENERATOR_LAYERS.index(part)

    assert {(a, b) for a, b in generator_imports(modules) if level(b) > level(a)} == set()


def test_the_checks_of_one_command_do_not_import_those_of_another(modules):
    pairs = {
        (a.split(".")[2], b.split(".")[2])
        for a, b in generator_imports(modules)
        if "._checks." in a and "._checks." in b
    }
    assert ("breaking", "breaking") in pairs
    assert {(a, b) for a, b in pairs if a != b} == set()


@pytest.mark.parametrize("package", ["opwright_kernels", "opwright_codegen", "opwright_functions"])
def test_other_packages_use_the_runtime_through_its_doors(imports, package):
    used = {each for name in imports if name.startswith(package) for each in imports[name]}
    private = {name for name in used if re.match(r"opwright\._(?!doors\.)", name)}
    assert private <= {"opwright._proto"}


def test_each_name_of_a_door_is_used_behind_it(modules):
    offered, taken = set(), set()
    for name, (_, tree) in modules.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                taken |= {(node.module, alias.name) for alias in node.names}
                if re.match(r"opwright\._doors\.(?!old_pickles)", name):
                    offered |= {(name, alias.name) for alias in node.names}
    assert offered - taken == set()


@pytest.mark.parametrize(("package", "most"), [("opwright", 8), ("opwright_kernels", 10)])
def test_few_files_lie_outside_the_folders(package, most):
    assert sum(path.is_file() for path in (ROOT / "runtime" / package).iterdir()) <= most


def test_no_module_writes_to_the_private_attributes_of_another(modules):
    writes = {
        f"{name}: {ast.unparse(node)}"
        for name, (_, tree) in modules.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if re.match("_[a-z]", node.attr) and ast.unparse(node.value) != "self"
        if not any(ast.unparse(each) == f"self.{node.attr}" for each in ast.walk(tree))
    }
    # The fast path of an eager call makes its tensor without the cost of calling `__init__`.
    assert writes == {f"opwright._wrappers.dispatch: output.{x}" for x in ("_array", "_dtype")}


def loaded_by(script):
    return set(python("-c", f"{script}\nimport sys; print(*sys.modules)").stdout.split())


def test_importing_every_op_and_running_one_loads_nothing_heavy():
    loaded = loaded_by(
        "from opwright_ops.raw_ops import *\nassert MatMul(a=[[2.0]], b=[[3.0]]).item() == 6"
    )
    assert "opwright_kernels" in loaded
    assert not loaded & {*HEAVY, "opwright_codegen"}


def test_a_first_result_needs_neither_graphs_nor_typing_extensions():
    loaded = loaded_by("import opwright_ops; opwright_ops.add(1, 2)") - loaded_by("import numpy")
    assert not loaded & {"opwright._graphs.graph", "typing_extensions"}


def test_starting_the_command_loads_nothing_heavy():
    assert not loaded_by("import opwright_codegen.__main__") & {*HEAVY, "numpy", "opwright_ops"}
