"""`opwright kernels` and `opwright docs`, which ask the runtime what is registered."""

import json

import pytest

from codegen.definitions import X, Y, api, attr, endpoint, op, quoted
from processes import opwright

KERNELS = """\
import numpy as np
import opwright as ow

ow.kernel("Whole")(lambda x, *, gain: x * gain)
ow.shape_function("Whole")(lambda x: x.shape)
ow.gradient("Whole")(lambda op, dy: dy)
ow.kernel("Misspelt")(lambda x, *, gian: x)
ow.kernel("Binary")(np.add)
ow.not_differentiable("Binary")
"""


@pytest.fixture
def library(project):
    gain = attr("gain", "float", "f: 1", 'description: "How much."')
    summary = f"summary: {quoted('Is a | b <i>.')}"
    ops = "".join(op(name, X, Y, gain, summary) for name in ("Whole", "Misspelt", "Binary", "Bare"))
    project.write({"my_kernels.py": KERNELS})
    project.define(ops, api("Whole", endpoint("nn.whole")), 'kernels = "my_kernels"\ndocs = "ref"')
    project.run("generate")
    return project


def test_kernels_lists_what_is_missing_or_does_not_fit(library):
    done = opwright("kernels", "--format=json", status=1)
    found = json.loads(done.stdout)
    assert [(f["op"], f["code"], f["file"], f["line"]) for f in found] == [
        ("Misspelt", "kernel-parameters", "my_kernels.py", 7),
        ("Binary", "kernel-parameters", "ops/lib.pbtxt", 3),
        ("Bare", "missing-kernel", "ops/lib.pbtxt", 4),
    ]
    ignored = "--ignore=kernel-parameters", "--ignore=missing-kernel:Bare"
    opwright("kernels", *ignored)


def test_kernels_needs_a_current_package_that_imports(library):
    library.write({"my_kernels.py": "1 / 0"})
    assert "ZeroDivisionError" in opwright("kernels", status=2).stderr
    library.define(op("Newer"))
    assert "run `opwright generate`" in library.run("kernels", status=2).stderr


def test_reference_shows_what_each_op_has(library):
    opwright("docs", "--check", status=1)
    opwright("docs")
    pages = {name: text.decode() for name, text in library.files("ref").items()}
    row = r"| [Whole](lib.md#whole) | `nn.whole` | Is a \| b &lt;i>. | yes | yes | yes |"
    assert row in pages["README.md"]
    assert "| yes | no | not differentiable |" in pages["README.md"]
    assert "nn.whole(\n    x: Input[np.float32], *, gain: float = 1.0," in pages["lib.md"]
    assert "- `gain`: How much." in pages["lib.md"]
    opwright("docs", "--check")


def test_summary_cannot_open_a_block_in_the_table(project):
    project.write({"a.pbtxt": op("A", 'summary: "~~~ <img src=x>"')})
    project.run("docs", "--ops=a.pbtxt", "--out=ref")
    assert rb"| ~~~ &lt;img src=x> |" in project.files("ref")["README.md"]


def test_stubs_need_no_kernels(project):
    project.define(op("A"), config='target = "tensorflow-stubs"\ndocs = "ref"')
    for verb in ("generate", "kernels", "docs"):
        project.run(verb)
    assert "lib.md" in project.files("ref")


def test_reference_of_bare_definitions_drops_old_pages(project):
    project.write({"a.pbtxt": op("A"), "b.pbtxt": op("B"), "ref/notes.md": "Mine."})
    project.run("docs", "--ops=a.pbtxt", "--out=ref")
    project.run("docs", "--ops=b.pbtxt", "--out=ref")
    pages = project.files("ref")
    assert set(pages) == {"README.md", "b.md", "notes.md"}
    assert b"Kernel" not in pages["b.md"]
