"""Type checkers see dtypes in a package for TensorFlow, and in the stubs for a library."""

import pytest

from codegen.definitions import allowed, arg, attr, minimum, op
from opwright._types.dtypes import BY_NUMBER
from type_checkers import HEADER, check_types

T, LIST = 'type_attr: "T"', 'type_attr: "T" number_attr: "N"'
FLOATS = attr("T", "type", more=allowed("type: [DT_FLOAT, DT_DOUBLE, DT_BFLOAT16]"))
INTEGERS = allowed("type: [DT_INT32, DT_INT64]")
OPS = [
    op("Blend", arg("input", "x", T), arg("input", "y", T), arg("output", "z", T), FLOATS),
    op("Echo", arg("input", "x", T), arg("output", "y", T), attr("T", "type", "type: DT_FLOAT")),
    op("Lower", arg("input", "x", "type: DT_STRING"), arg("output", "y", "type: DT_STRING")),
    op("Seek", arg("input", "at", "type: DT_INT64"), arg("input", "if", "type: DT_BOOL")),
    op("Open", arg("output", "handle", "type: DT_RESOURCE")),
    op("Close", arg("input", "handle", "type: DT_RESOURCE")),
    op("Halve", arg("input", "x", "type: DT_BFLOAT16"), arg("output", "y", "type: DT_BFLOAT16")),
    op("Make", arg("output", "y", T), attr("T", "type")),
    op(
        "Deal",
        *(arg("input", "xs", LIST), arg("output", "ys", LIST)),
        *(FLOATS, attr("N", "int", more=minimum(1))),
    ),
    op(
        "Relay",
        *(arg("input", "xs", 'type_list_attr: "I"'), arg("output", "ys", 'type_list_attr: "O"')),
        *(attr("I", "list(type)"), attr("O", "list(type)", more=INTEGERS)),
    ),
    op(
        "Rank",
        *(arg("input", "x", T), arg("output", "best", T), arg("output", "at", 'type_attr: "at_t"')),
        *(FLOATS, attr("at_t", "type", "type: DT_INT32", INTEGERS), attr("k", "int", "i: 1")),
        attr("ties", "string", 's: "first"', allowed('s: ["first", "last"]')),
        *(attr("gap", "float", "f: 0"), attr("sizes", "list(int)", "list {}")),
        attr("like", "shape", "shape {}"),
    ),
]
CALLS = """
from typing import Any, assert_type

import numpy as np
import numpy.typing as npt
import tensorflow as tf

import opwright as ow
import other
import PACKAGE as ops

plain = tf.ones([2])
singles, doubles = np.ones(2, np.float32), np.ones(2, np.float64)
single, double = ops.blend(singles, 1.0), ops.blend(plain, plain)
wide = ops.blend(doubles, doubles)
word = ops.lower("A")
top = ops.rank(single)

assert_type(single.numpy(), npt.NDArray[np.float32])
assert_type(top.best.numpy(), npt.NDArray[np.float32])
assert_type(top.at.numpy(), npt.NDArray[np.int32])
assert_type(ops.make(np.int8).numpy(), npt.NDArray[np.int8])
assert_type(ops.deal([doubles])[0].numpy(), npt.NDArray[np.float64])

# What has no known dtype fits everywhere, and a plain value fits by its kind.
ops.blend(wide, double)
ops.blend(tf.Variable(plain), single)
ops.blend(wide, np.float32(1))
ops.blend(tf.keras.Input((2,)), ow.constant(singles))
ops.blend([[1, 2.0], (3, 4)], [])
ops.blend([single, plain, 1.0], singles * 2.0)
ops.blend(range(2), ops.halve(single))
ops.seek(np.argmax(singles), np.True_)
ops.seek([np.int32(1), plain], [True])
ops.seek(plain.shape, False)
ops.seek(ops.echo(plain), ops.echo(True))
ops.lower([b"a", "b"])
ops.lower(np.zeros(2, np.str_))
ops.lower(ops.echo(word))
ops.close(ops.open())
ops.close(plain)
ops.deal(ops.deal([single, plain]))
ops.relay([single, word, 1], [tf.int32, "int64", np.int32, int])
ops.blend(other.blend(singles, singles), single)
ops.lower(other.lower("A"))

# A type attr decides its outputs, unless it is given in a form that hides the dtype.
ops.seek(ops.rank(plain, at_t=np.int64).at, True)
ops.seek(ops.rank(plain, at_t=tf.int64).at, True)
ops.seek(ops.rank(plain, at_t="int64").at, True)
ops.seek(ops.rank(plain, at_t=np.dtype(np.int64)).at, True)
ops.rank(plain, k=np.int64(2), gap=np.float32(1), sizes=(np.int32(1), 2), like=[None, np.int8(1)])


def gradient(op: tf.Operation, dy: tf.Tensor, stored: bytes) -> tf.Tensor:
    ops.rank(dy, ties=stored, at_t=op.outputs[1].dtype, like=dy.shape)
    return ops.rank(op.inputs[0], ties=op.get_attr("ties"), k=op.get_attr("k")).best


def layer(x: tf.Tensor) -> list[Any]:
    y = ops.blend(singles, x)
    y = tf.nn.relu(2 * y - 1)
    y = ops.blend(y, -y / 2 + y[0] ** 2)
    steps = [y]
    steps.append(tf.reshape(y, [-1]))
    text = ops.lower("A")
    text = tf.reshape(text, [])
    spelt: str = ops.lower(text).numpy().decode()
    numbers = [(1 - y).numpy(), np.sum(y), float(y), int(y), len(y), abs(y), y > 0, y.device]
    return [spelt, *numbers, tf.concat(ops.deal(steps), 0), [row for row in y], max(y, y)]


ops.blend(single, wide)  # type: ignore
ops.blend(wide, singles)  # type: ignore
ops.blend(np.arange(2, dtype=np.int32), 1)  # type: ignore
ops.blend("a", 1)  # type: ignore
ops.blend(1j, 1)  # type: ignore
ops.blend(word, word)  # type: ignore
ops.blend(top.at, 1)  # type: ignore
ops.blend(other.rank(1).at, 1)  # type: ignore
ops.blend(ops.deal([single]), 1)  # type: ignore
ops.blend(None, 1)  # type: ignore
ops.deal(single)  # type: ignore
ops.deal([single, top.at])  # type: ignore
ops.seek(top.at, True)  # type: ignore
ops.seek(1.5, True)  # type: ignore
ops.seek([[1.5]], True)  # type: ignore
ops.seek([single], True)  # type: ignore
ops.seek(1, 1)  # type: ignore
ops.lower(1)  # type: ignore
ops.lower(ops.echo(single))  # type: ignore
ops.lower(ops.open())  # type: ignore
ops.close(single)  # type: ignore
ops.close(0)  # type: ignore
ops.make("float33")  # type: ignore
ops.rank(1, at_t="float32")  # type: ignore
ops.rank(1, at_t=np.float64)  # type: ignore
ops.rank(1, ties="any")  # type: ignore
ops.rank(1, k=1.5)  # type: ignore
ops.relay([1], ["string"])  # type: ignore
"""
CONFIG = """
[tool.opwright]
ops = "lib.pbtxt"
packages = [
    { out = "wrappers", target = "tensorflow" },
    { out = "other", target = "tensorflow" },
    { out = "stubs", target = "tensorflow-stubs" },
]
"""
WITHOUT_STUBS = """
[[tool.mypy.overrides]]
module = "tensorflow.*"
follow_imports = "skip"
follow_imports_for_stubs = true
"""


@pytest.mark.parametrize(
    ("checker", "config"),
    [("pyright", ""), ("mypy", ""), ("mypy", WITHOUT_STUBS)],
    ids=["pyright", "mypy", "mypy without types-tensorflow"],
)
def test_just_the_calls_with_a_wrong_dtype_are_reported(project, checker, config):
    every_name = "".join(f'ops.make("{dtype.name}")\n' for dtype in BY_NUMBER.values())
    project.write({"pyproject.toml": CONFIG + config, "lib.pbtxt": "".join(OPS)})
    project.run("generate")
    for package in ("wrappers", "stubs"):
        calls = HEADER + CALLS.replace("PACKAGE", package) + every_name
        project.write({f"use_{package}.py": calls})
    check_types(checker, "use_wrappers.py", "use_stubs.py", "wrappers", "stubs")
