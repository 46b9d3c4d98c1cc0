"""What can be known of a package for TensorFlow without TensorFlow."""

import ast
import sys
import zipfile
from pathlib import Path

import pytest

import opwright as ow
from codegen.definitions import X, Y, allowed, api, arg, attr, endpoint, minimum, op
from processes import python
from type_checkers import CHECKERS, HEADER, check_types

TARGET = 'target = "tensorflow"\n'
OPS = [
    op(
        "Shard",
        X,
        arg("output", "parts", 'type: DT_FLOAT number_attr: "n"'),
        arg("output", "sizes", 'type_attr: "index_type"'),
        attr("n", "int", more=minimum(1)),
        attr("index_type", "type", "type: DT_INT32"),
        attr("mode", "string", 's: "even"', allowed('s: ["even", "odd"]')),
    ),
    op("Retired", X, 'deprecation { explanation: "Gone." }'),
    # Their functions hide what the module refers to.
    *(op(name, X, Y) for name in ("Int", "Str", "Publish", "Annotations")),
]
CALLS = """
from typing import assert_type

import numpy as np

import PACKAGE as ops

result = ops.data.shard([1.0, 2.0], 2, index_type=np.int64)
assert_type(result, ops.ShardResult[np.int64])
ops.publish(result.parts[0])
ops.publish([[np.zeros(2, np.float32), result.parts[1]]])
ops.publish(result.parts)  # type: ignore
ops.publish(None)  # type: ignore
ops.data.shard(1.0, 2, mode="neither")  # type: ignore
ops.data.shard(1.0, "2")  # type: ignore
print(result.size)  # type: ignore
ops.old(1.0, 2)  # type: ignore
ops.retired(1.0)  # type: ignore
"""
BUILD = """
[tool.hatch.build.hooks.opwright]
[tool.hatch.build.targets.wheel]
packages = ["PACKAGE"]
[project]
name = "PACKAGE"
version = "1"
"""


@pytest.mark.parametrize("checker", CHECKERS)
def test_checker_accepts_the_package_and_sees_mistakes_in_calls(project, checker):
    layer = api("Shard", endpoint("data.shard"), endpoint("old", "deprecated: true"))
    project.define("".join(OPS), layer, TARGET + 'library = "_ops.so"\nkernels = ".slopes"')
    project.run("generate")
    project.write({"calls.py": HEADER + CALLS.replace("PACKAGE", project.name)})
    project.write({f"{project.name}/slopes.py": ""})
    check_types(checker, project.name, "calls.py")


def test_package_imports_only_what_tensorflow_brings(project):
    project.define("".join(OPS), config=TARGET)
    project.run("generate")
    trees = [
        ast.parse(path.read_bytes(), feature_version=(3, 9)) for path in project.out.rglob("*.py")
    ]
    modules = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module)
    tops = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    assert tops == {"numpy", "tensorflow", "typing_extensions"}


def test_change_of_target_leaves_nothing_behind(project):
    project.define(op("A", X, Y))
    project.run("generate")
    before = project.files()
    project.run("generate", "--target=tensorflow")
    assert "_abi/calls.py" in project.files()
    project.run("generate")
    assert project.files() == before


def test_reference_shows_tensorflows_types_and_kernels_has_nothing_to_check(project):
    project.define(op("A", X, Y), config=TARGET)
    project.run("docs", "--out=pages")
    assert "a(x: Input[np.float32, FloatLike], *, name:" in Path("pages/lib.md").read_text()
    assert project.findings("kernels") == []


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('library = "/usr/lib/ops.so"', "is not a path from the package's folder"),
        ("library = 'C:\\ops.dll'", "is not a path from the package's folder"),
        ('kernels = "my.lambda"', '"my.lambda", which Python cannot import'),
    ],
)
def test_unusable_setting_is_refused(project, setting, message):
    project.define(op("A", X, Y), config=TARGET + setting)
    assert message in project.run("generate", status=2).stderr
    assert not project.out.exists()


def test_wheel_gets_a_platform_tag_and_its_library_or_is_not_built(project):
    config = TARGET + 'library = ["_ops.so", "../elsewhere/_theirs.so"]'
    project.define(op("A", X, Y), config=config + BUILD.replace("PACKAGE", project.name))
    project.write({".gitignore": "*.so"})
    assert (
        "_ops.so: the wheel lacks this op library"
        in python("-m", "hatchling", "build", status=1).stderr
    )
    assert not list(Path("dist").glob("*.whl"))

    project.write({f"{project.name}/_ops.so": "\x7fELF"})
    hide = "import sys; sys.modules['tensorflow'] = None"
    built = python("-c", f"{hide}; import hatchling.build as b; b.build_wheel('dist')")
    assert "the op library was not compared with the definitions" in built.stderr
    [wheel] = Path("dist").glob("*-py3-none-*.whl")
    assert not wheel.stem.endswith("any")
    with zipfile.ZipFile(wheel) as archive:
        assert archive.read(f"{project.name}/_ops.so") == b"\x7fELF"
        assert b"Root-Is-Purelib: false" in archive.read(f"{project.name}-1.dist-info/WHEEL")


def test_package_for_numpy_leaves_ops_without_a_kernel_to_its_library(project, monkeypatch):
    package = project.package(op("Native", X, Y), config='library = "_ops.so"')
    assert [each["code"] for each in project.findings("kernels")] == ["load-failed"]
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    monkeypatch.delitem(sys.modules, "opwright._tensorflow.device", raising=False)
    with pytest.raises(ow.UnimplementedError, match=r"Native.*TensorFlow is not installed"):
        package.native(1.0)
    ow.kernel("Native")(lambda x: -x)
    assert package.native(1.0) == -1
