"""Whose function an op runs does not depend on the order of imports."""

import itertools
from pathlib import Path

import pytest

import opwright as ow
from opwright._ops import registry
from processes import opwright, python

DEFINITIONS = Path(__file__).parents[2] / "opdefs/array/dynamic_slice.pbtxt"
KERNELS = """
import opwright as ow

calls = []
ow.kernel("XlaDynamicSlice", replace={replace})(lambda x, starts, size: calls.append(1) or -x)
ow.shape_function("XlaDynamicSlice")(lambda x, starts, size: x.shape)
ow.gradient("XlaDynamicSlice")(lambda op, dy: [-dy, None, None])
"""
PROGRAM = """
import opwright as ow

{first}
from own_ops import raw_ops

x = ow.constant([1.0, 2.0])
with ow.GradientTape() as tape:
    tape.watch(x)
    y = raw_ops.XlaDynamicSlice(x, [0], [1])
assert (y.numpy().tolist(), tape.gradient(y, x).numpy().tolist()) == ([-1, -2], [-1, -1])
assert raw_ops.XlaDynamicUpdateSlice(x, [5.0], [1]).numpy().tolist() == [1, 5]

with ow.Graph().as_default() as graph:
    y = raw_ops.XlaDynamicSlice([1.0, 2.0], [0], [1])
session = ow.Session(graph)
assert [session.run(y).tolist() for _ in range(3)] == [[-1, -2]] * 3
from own_kernels import calls
assert len(calls) == 4, "the session took the kernel for a standard one, and folded it"
"""
STANDARD_CALL = "import opwright_ops; opwright_ops.raw_ops.XlaDynamicSlice([1.0], [0], [1])"
_numbers = itertools.count()


@pytest.mark.parametrize(
    ("first", "replace"), [("", True), ("import own_kernels", False), (STANDARD_CALL, False)]
)
def test_a_users_functions_win_whichever_load_first(first, replace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own_kernels.py").write_text(KERNELS.format(replace=replace), "utf-8")
    opwright("generate", "--ops", DEFINITIONS, "--out", "own_ops", "--kernels", "own_kernels")
    python("-c", PROGRAM.format(first=first))


@pytest.mark.parametrize("order", [(False, True), (True, False)])
def test_of_two_of_a_users_the_one_that_replaces_wins(order):
    name, functions = f"Twice{next(_numbers)}", {False: min, True: max}
    for replace in order:
        ow.kernel(name, replace=replace)(functions[replace])
    assert registry.kernels.find(name) is max
    assert not registry.kernels.is_standard(name)
    with pytest.raises(ow.AlreadyExistsError, match=r"builtins\.min; pass replace=True"):
        ow.kernel(name)(sum)
