"""`opwright scaffold`."""

import json
from pathlib import Path

import pytest

from codegen.definitions import X, Y, api, arg, attr, minimum, op
from processes import opwright, python
from type_checkers import CHECKERS, check_types

GAIN = op("Gain", X, Y, attr("gain", "float", "f: 2"))
KINDS = ("string", "int", "float", "bool", "type", "shape", "tensor", "func")
AWKWARD = [
    op(
        "Ns>Deal",
        arg("input", "in", 'type_attr: "T" number_attr: "N"'),
        arg("input", "ow", "type: DT_RESOURCE"),
        arg("output", "index", "type: DT_INT32"),
        arg("output", "op", 'type_attr: "T" number_attr: "N"'),
        attr("T", "type"),
        attr("N", "int", more=minimum(1)),
        *(attr(f"a_{kind}", kind) + attr(f"many_{kind}", f"list({kind})") for kind in KINDS),
    ),
    op("Count", arg("input", "x", "type: DT_STRING"), arg("output", "n", "type: DT_INT64")),
    op("Open", arg("output", "handle", "type: DT_RESOURCE")),
    op("Sink", X),
]
FILLED_IN = '''\ufeff"""Mine."""\r
import opwright\r
\r
implement = gain_shape = "taken"\r
@opwright.kernel("Gain")\r
def gain(x, *, gain): return x * gain'''


def scaffold(*arguments):
    return opwright("scaffold", *arguments).stdout.splitlines()


@pytest.mark.parametrize("checker", CHECKERS)
def test_skeletons_are_typed(project, checker):
    renamed = api("Gain", 'in_arg { name: "x" rename_to: "value" }', "visibility: HIDDEN")
    project.define(GAIN + "".join(AWKWARD), renamed, 'kernels = "my_kernels"')
    scaffold()
    check_types(checker, "my_kernels.py", "tests")


def test_skeletons_fit_but_fail_until_they_are_filled_in(project):
    project.define(GAIN + "".join(AWKWARD), config='kernels = "my_kernels"')
    names = [line.partition(": ")[2] for line in scaffold()]
    assert names[:5] == [
        "count_kernel",
        "count_shape",
        "gain_kernel",
        "gain_shape",
        "gain_gradient",
    ]
    assert "sink_kernel" in names and "sink_shape" not in names
    assert "5 failed in" in python("-m", "pytest", "tests", status=1).stdout
    found = json.loads(opwright("kernels", "--format=json", status=1).stdout)
    assert [each["code"] for each in found] == ["skeleton"] * (len(names) - 5)
    python("-m", "black", "--check", "my_kernels.py", "tests")

    before = project.files(project.folder)
    assert scaffold() == []
    assert project.files(project.folder) == before


def test_a_filled_in_scaffold_passes(project):
    project.define(GAIN, config='kernels = ".kernels.{source}"')
    scaffold()
    todo = 'raise NotImplementedError("this skeleton has yet to be filled in")'
    fillings = {
        project.out
        / "kernels/lib.py": [
            (todo, "return x * gain"),
            (todo, "return x.shape"),
            (todo, 'return d_y * op.attrs["gain"]'),
        ],
        Path("tests/test_gain.py"): [(todo, ""), ("...", "[1.0]"), ("...", "[2.0]")],
    }
    for path, replacements in fillings.items():
        for old, new in replacements:
            path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")
    assert "1 passed" in python("-m", "pytest", "tests").stdout
    opwright("kernels")


def test_it_only_adds_what_is_lacking(project):
    project.define(GAIN + op("Other", X, Y), config='kernels = "my_kernels"')
    mine = {"checks/test_gain.py": "# Of something else.", "checks/a/b.py": "lib.other(1)"}
    project.write({"my_kernels.py": FILLED_IN, **mine})
    parts = "--only=kernel", "--only=shape-function", "--only=test", "--tests=checks"
    assert scaffold("G*", *parts) == [
        "my_kernels.py: gain_shape_",
        "checks/test_gain2.py: test_gain2",
    ]
    assert scaffold(*parts) == [
        "my_kernels.py: other_kernel",
        "my_kernels.py: other_shape",
    ]
    assert all(Path(name).read_text("utf-8") == text for name, text in mine.items())
    added = f"from {project.name} import implement as implement_\r\n"
    text = Path("my_kernels.py").read_bytes().decode()
    assert text.replace(added, "").startswith(FILLED_IN)
    assert "@implement_.Gain.shape_function\r\ndef gain_shape_(x: opwright.Output, *," in text


ODD_MODULES = {
    "semicolon": b'import os; X = """a\nb"""\n',
    "after_docstring": b'"""Mine."""; X = (\n"a\\nb")',
    "backslash": b'import os \\\n  \nX = "a\\nb"\n',
    "late_coding": b'\n# coding: latin-1\nX = "a\\nb" if "\xe9" == "\\xe9" else 0\n',
    "old_mac": b'import os\rX = """a\rb"""\r',
    "future": b'"""Mine."""\nfrom __future__ import annotations\nX = "a\\nb"\n',
    "star": b"from values import *\nX = ow + implement + star_kernel\n",
    "unseen": b'from values import *\nX = "a\\nb"\n',
    "rebound": b'import opwright as ow\nX = ow = "a\\nb"\n',
    "prepares": b'import sys\nX = "a\\nb" * ("opwright" not in sys.modules)\nimport opwright\n',
}


def test_a_module_works_as_before(project):
    project.define("", config='kernels = "{source}"')
    Path("ops/lib.pbtxt").unlink()
    for name, source in ODD_MODULES.items():
        definition = op(name.title().replace("_", ""), X, Y)
        project.write({f"ops/{name}.pbtxt": definition, f"{name}.py": source})
    project.write({"values.py": 'ow, implement, star_kernel, unseen_kernel = "a\\nb!"'})
    assert len(scaffold("--only=kernel")) == len(ODD_MODULES)
    script = f"""
import prepares, unseen
assert (unseen.ow, unseen.unseen_kernel) == ("a", "!")
print({{__import__(name).X for name in {list(ODD_MODULES)}}})
"""
    assert python("-c", script).stdout == "{'a\\nb'}\n"
    assert scaffold("--only=kernel") == []


def test_a_module_that_hides_a_builtin_is_left_alone(project):
    project.define(AWKWARD[0], config='kernels = "mine"')
    project.write({"mine.py": "def list(): ..."})
    assert 'hides the builtin "list"' in opwright("scaffold", status=2).stderr
    assert Path("mine.py").read_bytes() == b"def list(): ..."


@pytest.mark.parametrize("part", ["kernel", "test"])
def test_a_failed_write_changes_nothing(project, part):
    pytest.importorskip("resource")
    project.define(GAIN, config='kernels = "mine"')
    project.write({"mine.py": "# Mine.\n", "tests/conftest.py": ""})
    project.run("generate")
    before = project.files(project.folder)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))"
    script = f"{limit}; from opwright_codegen.__main__ import main; main()"
    done = python("-B", "-c", script, "scaffold", f"--only={part}", status=2)
    assert done.stderr.startswith("opwright: error: cannot write")
    assert project.files(project.folder) == before


@pytest.mark.parametrize(
    ("config", "arguments", "words"),
    [
        ("", [], 'set kernels = "made_'),
        ('kernels = "mine"', ["Gian"], 'did you mean "Gain"'),
        ('kernels = "json"', [], "is not part of this project"),
        ('kernels = "mine.inner"', [], "mine is not a package"),
        ('kernels = "mine"', [], "ZeroDivisionError"),
        ('target = "tensorflow"', [], "has NumPy kernels"),
    ],
)
def test_it_says_why_it_cannot_write(project, config, arguments, words):
    project.define(GAIN, config=config)
    project.write({"mine.py": "1 / 0"})
    done = opwright("scaffold", *arguments, status=2)
    assert words in done.stderr and "Traceback" not in done.stderr
    assert Path("mine.py").read_bytes() == b"1 / 0" and not Path("tests").exists()
