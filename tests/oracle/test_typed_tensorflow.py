"""From TensorFlow's registry and a compiled library to wrappers and stubs that check and run."""

import importlib
import inspect
import sys
from pathlib import Path

import pytest

import opwright as ow
from processes import python

tf = pytest.importorskip("tensorflow")


def run(folder, module, *arguments):
    python("-m", module, *arguments, cwd=folder)


def generate(folder, out, *flags):
    run(folder, "opwright_codegen", "generate", "--ops=ops.pbtxt", f"--out={out}", *flags)


def test_extracted_registry_has_the_keywords_of_raw_ops(tmp_path, monkeypatch):
    run(tmp_path, "opwright_codegen", "extract", "--out=ops.pbtxt")
    generate(tmp_path, "whole_tensorflow")
    monkeypatch.syspath_prepend(tmp_path)
    ours = importlib.import_module("whole_tensorflow.raw_ops")
    names = [name for name in dir(tf.raw_ops) if name[0].isupper()]
    assert len(names) > 1400

    def keywords(module):
        return {n: list(inspect.signature(getattr(module, n)).parameters) for n in names}

    assert keywords(ours) == keywords(tf.raw_ops)
    assert ours.Squeeze(input=tf.ones((1, 2)), axis=[0]).shape == (2,)


def test_a_package_passes_strict_mypy_beside_tensorflow_and_its_stubs(tmp_path):
    (tmp_path / "ops.pbtxt").write_text('op { name: "NoOp" }')
    generate(tmp_path, "nothing", "--target=tensorflow")
    run(tmp_path, "mypy", "--strict", "nothing")


def test_graph_gives_just_the_ops_that_it_uses(tmp_path):
    traced = tf.function(lambda x: tf.reduce_sum(x, 0)).get_concrete_function(tf.ones(2))
    (tmp_path / "graph.pb").write_bytes(traced.graph.as_graph_def().SerializeToString())
    run(tmp_path, "opwright_codegen", "extract", "graph.pb", "--out=ops.pbtxt")
    lines = (tmp_path / "ops.pbtxt").read_text().splitlines()
    names = [line.split('"')[1] for line in lines if line.startswith("  name:")]
    assert names == ["Const", "Identity", "Placeholder", "Sum"]


def test_ops_of_a_compiled_library_check_and_run(tmp_path, monkeypatch):
    if not (text := importlib.util.find_spec("tensorflow_text")):
        pytest.skip("needs tensorflow-text")
    library = Path(text.origin).parent / "python/ops/_normalize_ops.so"
    run(tmp_path, "opwright_codegen", "extract", library, "--out=ops.pbtxt")
    generate(tmp_path, "text_ops")
    generate(tmp_path, "typings/my_ops", "--target=tensorflow-stubs")
    (tmp_path / "use.py").write_text(
        "# pyright: reportUnnecessaryTypeIgnoreComment=error\n"
        "from typing import TYPE_CHECKING\n"
        "import tensorflow as tf\n"
        "if TYPE_CHECKING:\n"
        "    import my_ops\n"
        "else:\n"
        f"    my_ops = tf.load_op_library({str(library)!r})\n"
        "assert my_ops.case_fold_utf8('A').numpy() == my_ops.CaseFoldUTF8(input='a').numpy()\n"
        "if TYPE_CHECKING:\n"
        "    my_ops.case_fold_utf8(text='A')  # type: ignore\n"
    )
    run(tmp_path, "mypy", "--strict", "--follow-imports=silent", "text_ops")
    run(tmp_path, "pyright", "--pythonpath", sys.executable, "use.py")
    run(tmp_path, "use")
    tf.load_op_library(str(library))
    monkeypatch.syspath_prepend(tmp_path)
    with ow.device("tensorflow"):
        assert importlib.import_module("text_ops").case_fold_utf8(["ÀB"]).tolist() == [
            "àb".encode()
        ]
