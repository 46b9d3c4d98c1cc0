"""Stubs and extraction, as far as they go without TensorFlow."""

import ast
import sys
from pathlib import Path

import pytest

from codegen.definitions import X, api, arg, attr, op
from opwright import _proto
from processes import python

ROOT = Path(__file__).parent.parent

CALLS = """\
# pyright: reportUnnecessaryTypeIgnoreComment=error
import numpy as np
import tensorflow as tf

import opwright_ops as ops

x = tf.raw_ops.Sqrt(x=tf.constant([4.0]))
parts = tf.raw_ops.Split(axis=0, value=x, num_split=1)
whole: tf.Tensor = tf.raw_ops.ConcatV2(values=parts, axis=0) + 1
tf.raw_ops.Reshape(tensor=np.ones(2), shape=[whole[0], -1])
tf.raw_ops.Sum(input=[[1, 2]], axis=(0, 1), keep_dims=True)
tf.raw_ops.Cast(x=tf.raw_ops.UniqueWithCounts(x=x).count, DstT=tf.float32)
tf.raw_ops.Sum(input=ops.sqrt(x), axis=np.int32(0))

tf.raw_ops.Sum(input=x, axis=0, keepdims=True)  # type: ignore
tf.raw_ops.Sqrt(x=parts)  # type: ignore
parts.shape  # type: ignore
tf.raw_ops.ConcatV2(values=x, axis=0)  # type: ignore
tf.raw_ops.Sqrt(x)  # type: ignore
tf.raw_ops.MirrorPad(input=x, paddings=[[0, 0]], mode="reflect")  # type: ignore
"""


def run(folder, *arguments):
    return python(*arguments, cwd=folder, status=None)


def passes(folder, *arguments):
    done = run(folder, "-m", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr


def test_type_checkers_accept_right_calls_and_report_wrong_ones(tmp_path):
    pytest.importorskip("mypy")
    pytest.importorskip("pyright")
    (tmp_path / "pyproject.toml").write_text(f"""
        [tool.opwright]
        ops = "{(ROOT / 'opdefs/*/*.pbtxt').as_posix()}"
        api-defs = ["{(ROOT / 'opdefs/api/*/*.pbtxt').as_posix()}", "count.pbtxt"]
        include = ["Sqrt", "Split", "ConcatV2", "Reshape", "Sum", "Cast", "Unique*",
                   "MirrorPad", "PlaceholderV2"]
        target = "tensorflow-stubs"
        out = "typings/tensorflow-stubs"
        [tool.mypy]
        mypy_path = "for_mypy"
        """)
    (tmp_path / "count.pbtxt").write_text(  # TensorFlow's own name, which hides tuple.count.
        'op { graph_op_name: "UniqueWithCounts" out_arg { name: "count" rename_to: "count" } }'
    )
    (tmp_path / "calls.py").write_text(CALLS)
    passes(tmp_path, "opwright_codegen", "generate")
    passes(tmp_path, "pyright", "--pythonpath", sys.executable, "calls.py", "typings")
    passes(tmp_path, "opwright_codegen", "generate", "--out=for_mypy/tensorflow")
    passes(tmp_path, "mypy", "--strict", "calls.py")
    passes(tmp_path, "black", "--check", "typings")


def without_tensorflow(folder, *arguments):
    hide = "import sys; sys.modules['tensorflow'] = None"
    return run(
        folder, "-c", f"{hide}; from opwright_codegen.__main__ import main; main()", *arguments
    )


def test_saved_model_gives_its_ops_with_the_keywords_of_raw_ops(tmp_path):
    (tmp_path / "saved_model.pbtxt").write_text("""
        meta_graphs {
          meta_info_def { stripped_op_list {
            op {
              name: "Where"
              input_arg { name: "input" type: DT_BOOL }
              output_arg { name: "index" type: DT_INT64 }
            }
            op { name: "Unused" }
          } }
          graph_def { node { name: "n" op: "Where" } }
        }
        """)
    assert without_tensorflow(tmp_path, "extract", ".", "--out=ops.pbtxt").returncode == 0
    passes(tmp_path, "opwright_codegen", "generate", "--ops=ops.pbtxt", "--out=used")
    script = "import used; print(used.__all__, used.where(condition=[False, True]).tolist())"
    assert run(tmp_path, "-c", script).stdout == "['raw_ops', 'where'] [[1]]\n"


def test_extract_names_a_bad_source_and_never_overwrites_one(tmp_path):
    (tmp_path / "graph.pbtxt").write_text("node {")
    for out, words in {"ops.pbtxt": "not a text GraphDef", "graph.pbtxt": "overwrite"}.items():
        done = without_tensorflow(tmp_path, "extract", "graph.pbtxt", "--out", out)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_extract_says_what_to_install(tmp_path):
    done = without_tensorflow(tmp_path, "extract", "--out=ops.pbtxt")
    assert done.returncode == 2
    assert "opwright[tensorflow]" in done.stderr
    assert not list(tmp_path.iterdir())


def test_extract_keeps_the_keywords_of_the_installed_tensorflow(tmp_path):
    """A stand-in with one op plays TensorFlow."""
    registry = _proto.OpList(op=[{"name": "Own", "input_arg": [{"name": "dim", "type": 3}]}])
    client = tmp_path / "tensorflow/python/client"
    client.mkdir(parents=True)
    module = "__version__ = '2.0'\nclass raw_ops:\n  def Own(axis, name): ..."
    (tmp_path / "tensorflow/__init__.py").write_text(module)
    (client / "pywrap_tf_session.py").write_text(
        f"TF_GetBuffer, TF_GetAllOpList = bytes, lambda: {registry.SerializeToString()!r}"
    )
    passes(tmp_path, "opwright_codegen", "extract", "--out=ops.pbtxt")
    assert 'in_arg { name: "dim" rename_to: "axis" }' in (tmp_path / "ops.pbtxt").read_text()


def stub_signatures(folder, ops, api="", out="lib"):
    (folder / "ops.pbtxt").write_text(ops)
    (folder / "api.pbtxt").write_text(api)
    flags = "--ops=ops.pbtxt", "--api-defs=api.pbtxt", "--target=tensorflow-stubs"
    passes(folder, "opwright_codegen", "generate", *flags, f"--out={out}")
    tree = ast.parse(
        (folder / out / ("__init__.pyi" if out == "lib" else "raw_ops.pyi")).read_text()
    )
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    return {f.name: " ".join(x.arg for x in f.args.args + f.args.kwonlyargs) for f in functions}


def test_stubs_have_the_names_of_a_loaded_library(tmp_path):
    ops = [
        op("Ns>Run", arg("input", "exec"), attr("k", "int", "i: 1"), attr("Warning", "int"), X),
        *(op(name) for name in ("Print", "Lambda", "Exception", "AB", "Ab")),
        op("Unloadable", arg("input", "name")),
    ]
    layer = api(
        "Ns>Run",
        'arg_order: ["x", "exec"] in_arg { name: "x" rename_to: "y" }',
        'attr { name: "Warning" default_value { i: 0 } }',
    )
    assert stub_signatures(tmp_path, "".join(ops), layer) == {
        **dict.fromkeys(["Ns_Run", "ns_run"], "exec_ x Warning_ k name"),
        **dict.fromkeys(["Exception_", "exception", "AB", "Ab"], "name"),
    }


def test_stubs_of_raw_ops_follow_api_defs_and_leave_out_what_it_lacks(tmp_path):
    layer = api("Print", 'in_arg { name: "x" rename_to: "y" }') + api("Inner", "lacks_raw_op: true")
    found = stub_signatures(tmp_path, op("Print", X) + op("Inner"), layer, "tensorflow")
    assert found == {"Print": "y name"}
