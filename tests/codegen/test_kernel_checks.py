"""`opwright kernels` on functions without types, or with wrong ones."""

import json
import re

import pytest

from codegen.definitions import X, Y, arg, attr, minimum, op
from processes import opwright, python

PARTS = {
    "Four": [
        *(X, arg("input", "shift"), *(arg("output", name) for name in "abcd")),
        *(attr("margin", "float", "f: 0"), attr("sizes", "list(int)", "list {}")),
    ],
    "One": [X, Y, attr("gain", "float", "f: 1"), attr("count", "int", "i: 1")],
    "Lists": [
        arg("input", "xs", 'type: DT_FLOAT number_attr: "N"'),
        arg("output", "ys", 'type: DT_FLOAT number_attr: "N"'),
        attr("N", "int", more=minimum(1)),
    ],
    "Nothing": [X],
}
HEADER = """\
from __future__ import annotations
import functools
from collections.abc import Sequence
from typing import Any, Literal, Optional
import numpy as np
import numpy.typing as npt
import opwright as ow

def halves(function):
    return functools.wraps(function)(lambda x, shift: [function(x, shift)] * 4)
"""
# The op, what is registered for it, and the function. `# !` marks a line that must be reported,
# with words of the message.
CASES = [
    ("Four", "kernel", "def f(a, b, *, margin: float, helper=None): return g(a)"),
    ("Four", "kernel", "def f(x, shift, **attrs): return x, x, x, x"),
    ("Four", "kernel", "def f(*inputs, sizes: Sequence[int]): return (*inputs, *inputs)"),
    ("Four", "kernel", "def f(x, shift, *, sizes: list[int], margin: object): return [x] * 4"),
    ("Four", "kernel", "def f(x, shift):\n x = np.split(x, 4)\n return x"),
    ("Four", "kernel", "def f(x, shift):\n def inner():\n  return x\n return g(inner)"),
    ("Four", "kernel", "def f(x, shift) -> tuple[ow.Array, ...]: return np.unique_all(x)"),
    ("Four", "kernel", "@halves\ndef f(x, shift) -> ow.Array: return x"),
    ("One", "kernel", "def f(x: npt.ArrayLike, *, count: float, gain: Optional[float]): return x"),
    ("One", "kernel", "def f(x: Unknown, *, count: Literal[1, 2], gain: Any): return [1.0]"),
    ("One", "kernel", "def f(x, *, gain, gains=()): return x"),
    ("One", "shape_function", "def f(x): return (1, 2)"),
    ("One", "gradient", "def f(op, dy): return dy"),
    ("Lists", "kernel", "def f(xs: Sequence[ow.Array]) -> list[ow.Array]: return xs"),
    ("Lists", "gradient", "def f(op, first, second): return first, second"),
    ("Nothing", "kernel", "def f(x) -> None: return None"),
    ("Four", "kernel", 'def f(shift, x): ...  # ! "shift" gets the input "x"'),
    ("Four", "shape_function", 'def f(\n x,\n margin,  # ! gets the input "shift"\n): ...'),
    ("Four", "kernel", "def f(x, shift, *,\n margin: str,  # ! comes as float\n): ..."),
    ("Four", "kernel", "def f(x, shift, *, margin: int | None): ...  # ! comes as float"),
    ("Four", "kernel", "def f(x, shift, *, sizes: int): ...  # ! comes as tuple[int, ...]"),
    ("Four", "kernel", "def f(x, shift, *, sizes: tuple[str, ...]): ...  # ! tuple[int, ...]"),
    ("Four", "kernel", 'def f(x, shift, *, margn=0.0): ...  # ! did you mean "margin"'),
    ("Four", "kernel", 'def f(x, shift, Margin=0.0, **_): ...  # ! did you mean "margin"'),
    ("Lists", "kernel", "def f(xs: npt.NDArray[Any]): ...  # ! gets a list"),
    ("One", "shape_function", "def f(x: list[ow.Output]): ...  # ! gets one tensor"),
    ("Four", "kernel", "def f(x, shift):\n return x + shift  # ! returns one value"),
    ("Four", "kernel", "def f(x, shift):\n y = np.exp(g(x))\n y *= 2\n return y.sum()  # ! (a, b"),
    ("Four", "kernel", "def f(x, shift):\n if x:\n  return x, x  # ! tuple of 2\n return g(x)"),
    ("Four", "kernel", "def f(x, shift) -> ow.Array:  # ! annotated to return one\n return g(x)"),
    ("Four", "shape_function", "def f(x, shift):\n return x.shape  # ! returns one value"),
    ("Four", "shape_function", "def f(x, shift) -> ow.Shape: ...  # ! must return a tuple"),
    ("One", "kernel", 'def f(x):\n return x, x  # ! an array for output "y"'),
    ("Lists", "kernel", 'def f(xs):\n return np.stack(xs)  # ! a list for output "ys"'),
    ("Nothing", "kernel", "def f(x):\n return x  # ! has no outputs"),
    ("Four", "gradient", "def f(op, *dys):\n return [dys[0]]  # ! for each input (x, shift)"),
    ("Four", "gradient", "def f(op, a, b, c, d):\n return a * 2  # ! returns one value"),
]


def findings(project, ops, code, config=""):
    project.write({"my_kernels.py": code})
    project.define(ops, config=f'kernels = "my_kernels"\n{config}')
    project.run("generate")
    done = opwright("kernels", "--format=json", "--ignore=missing-kernel", status=None)
    assert done.stderr == ""
    return json.loads(done.stdout)


def assert_as_marked(found, code):
    lines = enumerate(code.split("\n"), 1)
    marked = {number: line.partition("# ! ")[2] for number, line in lines if "# ! " in line}
    assert [(each["file"], each["line"]) for each in found] == [
        ("my_kernels.py", n) for n in marked
    ]
    for each in found:
        assert marked[each["line"]] in each["message"]


def test_each_mistake_is_found_at_its_line_and_nothing_else(project):
    ops, code = "", HEADER
    for number, (kind, decorator, function) in enumerate(CASES):
        ops += op(f"{kind}{number}", *PARTS[kind])
        code += f'\n@ow.{decorator}("{kind}{number}")\n{function}\n'
    assert_as_marked(findings(project, ops, code), code)


def test_registrations_that_fit_no_op(project):
    code = """\
import numpy as np
import opwright as ow

@ow.gradient("Four")  # ! a gradient for each output (a, b, c, d)
def too_few(op, dy): ...

@ow.gradient("Fuor")  # ! did you mean "Four"
def of_no_op(op, dy): ...

ow.shape_function(
    "Excluded",
    "Elsewhere",  # ! the shape function is for an op that is not defined
)(lambda x: x.shape)
ow.kernel("Fore")(np.add)  # ! the kernel is for
ow.not_differentiable("Fourr")  # ! the gradient is for
ow.kernel("Abs", replace=True)(np.abs)
"""
    ops = op("Four", *PARTS["Four"]) + op("Excluded", X, Y)
    found = findings(project, ops, code, 'exclude = ["Excluded"]')
    assert_as_marked(found, code)
    assert [each["code"] for each in found] == ["kernel-parameters", *["missing-op"] * 4]


def test_functions_without_source_or_signature(project):
    code = """\
import functools
import opwright as ow

ow.kernel("Odd")(5)
ow.gradient("Odd")(min)
exec('ow.shape_function("Odd")(lambda x, *, gian=0: None)')
ow.kernel("Part")(functools.partial(lambda x, *, gain, order: x, order=2))
"""
    found = findings(project, op("Odd", *PARTS["One"]) + op("Part", *PARTS["One"]), code)
    assert [(each["op"], each["code"]) for each in found] == [("Odd", "kernel-parameters")] * 2


def test_a_function_of_several_ops_may_have_parts_for_each(project):
    code = """\
import opwright as ow

@ow.kernel("Plain", "Twice")
def kernel(x, *, gain=1.0, gains=None):
    if gains is not None:
        return x, x
    return x

ow.shape_function("Pair", "Reversed")(lambda x, w: x.shape)
"""
    w = arg("input", "w")
    pairs = op("Pair", X, w, Y) + op("Reversed", w, X, Y)
    plain = op("Plain", X, Y, attr("gain", "float"), attr("again", "bool"))
    twice = op("Twice", X, Y, arg("output", "z"), attr("gains", "list(float)"))
    assert findings(project, plain + twice + pairs, code) == []


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [(r'Op\(\s*"""', 'Op(\n\n"""', 0), (r"\n\n\n", "\n\n", 0), ("output y", "output z", 2)],
)
def test_only_the_layout_of_the_package_may_differ(project, old, new, status):
    project.package(op("Laid", X, Y))
    module = project.out / "_ops/lib.py"
    text, count = re.subn(old, new, module.read_text("utf-8"))
    module.write_text(text, "utf-8")
    assert count
    project.run("kernels", "--ignore=missing-kernel", status=status)


COUNT_CALLS = """
import cProfile, pstats
from opwright_codegen._checks.kernels.findings import kernel_findings
from opwright_codegen._config import nearest_pyproject, read_config

with cProfile.Profile() as profile:
    findings = kernel_findings(read_config(nearest_pyproject()))
print(len(findings), pstats.Stats(profile).total_calls)
"""
EACH_OP = """
@ow.kernel("Op{0}")
def own(x, *, gain): return x
ow.shape_function("Op{0}")(shared)
ow.kernel("Stray{0}")(shared)
"""


def test_the_work_grows_in_step_with_the_number_of_ops(project):
    calls = []
    for count in (100, 200, 300):
        ops = "".join(op(f"Op{n}", *PARTS["One"]) for n in range(count))
        project.define(ops, config='kernels = "many"')
        functions = "".join(map(EACH_OP.format, range(count)))
        project.write({"many.py": f"import opwright as ow\ndef shared(x): ...\n{functions}"})
        project.run("generate")
        findings, total = map(int, python("-B", "-c", COUNT_CALLS).stdout.split())
        assert findings == count
        calls.append(total)
    assert calls[2] - calls[1] == pytest.approx(calls[1] - calls[0], rel=0.02)
