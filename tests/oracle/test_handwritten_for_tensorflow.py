"""Handwritten functions in a package for TensorFlow, which imports all else at once."""

import pytest

from codegen.definitions import X, Y, api, op
from processes import opwright, python

pytest.importorskip("tensorflow")

CONFIG = """
[tool.opwright]
ops = "ops.pbtxt"
api-defs = "api.pbtxt"
out = "signs"
target = "tensorflow"
functions = "extras.py"
templates = "mine"
"""
EXTRAS = """
from signs import raw_ops

def magnitude(x):
    if x < 0:  # In a tf.function, only AutoGraph can decide this.
        return raw_ops.Neg(x)
    return x

ENDPOINTS = {magnitude: ["math.real.magnitude", "magnitude"]}
"""
SCRIPT = """
import pickle, sys
import tensorflow as tf

import signs
assert "extras" not in sys.modules and "magnitude" in dir(signs)
assert not hasattr(signs, "absent")

import extras  # It imports the package in its turn.
from signs.math.real import *
assert signs.magnitude is magnitude is extras.magnitude
assert pickle.dumps(magnitude, 0).startswith(b"csigns.math.real\\nmagnitude\\n")
assert pickle.loads(pickle.dumps(magnitude)) is magnitude
assert tf.function(signs.magnitude)(tf.constant(-2.0)) == 2
assert "opwright" not in sys.modules
"""


def test_a_function_loads_on_first_use_pickles_and_is_traced(tmp_path):
    files = {"pyproject.toml": CONFIG, "extras.py": EXTRAS, "script.py": SCRIPT}
    files |= {"ops.pbtxt": op("Neg", X, Y), "api.pbtxt": api("Neg", "visibility: HIDDEN")}
    # A user's template gets what the functions need by including the exports.
    files["mine/tensorflow/namespace.py.jinja"] = '{% include "tensorflow/exports.py.jinja" %}'
    (tmp_path / "mine/tensorflow").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    opwright("generate", cwd=tmp_path)
    python("script.py", cwd=tmp_path)
