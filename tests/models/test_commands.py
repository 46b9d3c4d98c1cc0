import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from models.conftest import FIXTURES, edit
from models.graph_text import CALL_WITH_ATTRS, FLOAT, NEGATION, X, const, load, node
from opwright_codegen.__main__ import main


def opwright(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_inspect_shows_signatures_and_counts_ops(copy):
    copy("keras_words")
    shown = opwright("inspect", "model/saved_model.pb")
    assert "signature serving_default\n  input   size  float32[?, 2]\n" in shown
    assert "  output  score  float32[?, 2]\n" in shown
    assert re.search(r"^ +1  Softmax$", shown, re.M)
    assert shown.endswith("every op has a kernel\n")


@pytest.mark.parametrize("name", ["keras_saved", "examples_v1", "branches_v1"])
def test_inspect_passes_a_model_that_runs(name):
    assert "cannot run" not in opwright("inspect", FIXTURES / name)


def without(path):
    return lambda folder: (folder / path).unlink()


def edited(change):
    return lambda folder: edit(folder, change)


def without_init_op(graph):
    del graph.signature_def["__saved_model_init_op"]
    del graph.collection_def["saved_model_main_op"]


SHARD = "variables/variables.data-00000-of-00001"
FAULTS = {
    "variables.index": ("keras_words", without("variables/variables.index")),
    "variables.data": ("keras_words", without(SHARD)),
    "ends before byte": ("keras_words", lambda folder: (folder / SHARD).write_bytes(b"cut")),
    "is damaged at": ("keras_words", lambda folder: (folder / SHARD).write_bytes(bytes(9999))),
    "words.txt": ("objects", without("assets/words.txt")),
    "gives the table": ("keras_words", edited(without_init_op)),
    "gives the variable": ("branches_v1", edited(lambda graph: graph.ClearField("saver_def"))),
    "feeds the placeholder": (
        "branches_v1",
        edited(lambda graph: graph.signature_def["count"].ClearField("inputs")),
    ),
    'signature "count" cannot be used': (
        "branches_v1",
        edited(lambda graph: graph.signature_def["count"].outputs["y"].ClearField("name")),
    ),
}


@pytest.mark.parametrize("complaint", FAULTS)
def test_inspect_does_not_pass_a_model_that_cannot_run(complaint, copy):
    name, spoil = FAULTS[complaint]
    spoil(copy(name))
    assert complaint in opwright("inspect", "model", status=1).partition("\ncannot run\n")[2]


def test_inspect_says_when_a_model_needs_trust():
    assert "signature write: " in opwright("inspect", FIXTURES / "module", status=1)
    opwright("inspect", FIXTURES / "module", "--trusted")


def test_inspect_shows_what_a_model_without_signatures_offers():
    shown = opwright("inspect", FIXTURES / "objects")
    assert "method increase\n  trace   (variable=variable float32[]) -> None\n" in shown
    assert "  trace   (x=float32[?, 2], shifted=True, mode='plain') -> float32[?, 2]\n" in shown
    assert re.search(r"^ +\d+  Tanh$", shown, re.M)
    assert "from Python" in opwright("run", FIXTURES / "objects", status=2)


def test_run_fetches_an_inner_tensor_that_inspect_lists():
    model, name = FIXTURES / "keras_words", "functional/normalization/truediv"
    assert f"  tensor  {name}:0  float32[?, 2]\n" in opwright("inspect", model, "--tensors")
    np.savez("in", word=["fig"], size=[[3, 8]])
    assert (
        opwright("run", model, "in.npz", "--fetch", name) == f"{name}  float32[1, 2]\n[[1. 2.]]\n"
    )


def test_inspect_lists_every_missing_op_even_in_a_function():
    load(CALL_WITH_ATTRS.replace("AddN", "Inner"), node("z", "Outer", "y"))
    shown = opwright("inspect", "graph.pbtxt", status=1)
    assert shown.endswith("  Inner  needed by graph\n  Outer  needed by graph\n")


def test_dot_draws_edges_and_functions_and_keeps_names_as_text():
    load(CALL_WITH_ATTRS, node(r"a\"]\\\n\033", "Frob", "y", "^x"))
    drawing = opwright("inspect", "graph.pbtxt", "--dot")
    assert r'n2 [label="a\"]\\\\n\\x1b\nFrob", color=red' in drawing
    for part in "n0 -> n1\n", "n0 -> n2 [style=dashed]", "subgraph cluster_", r"sum\nAddN":
        assert part in drawing


def test_run_gives_tensorflows_results_in_a_file():
    arrays = np.load(FIXTURES / "keras_words.npz")
    np.save("a=b.npy", arrays["word"].astype(str))
    np.savez("sizes", size=np.asfortranarray(arrays["size"], ">f8"))
    shown = opwright("run", FIXTURES / "keras_words", "word=a=b.npy", "sizes.npz", "--out", "o.npz")
    assert shown == "score  float32[2, 2]\n"
    np.testing.assert_allclose(np.load("o.npz")["score"], arrays["score"], rtol=1e-6)


def test_run_takes_another_signature_and_writes_strings():
    opwright("run", FIXTURES / "module", "--signature", "vocabulary", "--out", "out.npz")
    assert np.load("out.npz")["text"] == b"fig\nlime\n"


def test_run_takes_and_gives_sparse_tensors_in_numbered_parts():
    parts = [[0, 0], [1, 0], [1, 1]], ["lime", "fig", "kiwi"], [2, 2]
    np.savez("in", **{f"words/{i}": part for i, part in enumerate(parts)})
    opwright("run", FIXTURES / "examples_v1", "in.npz", "--signature", "ids", "--out", "out.npz")
    assert np.load("out.npz")["ids/1"].tolist() == [1, 0, 129]


def test_run_does_not_drop_the_zero_bytes_that_end_a_string():
    load(const("y", "DT_STRING", [], r'string_val: "a\000"'))
    assert r"b'a\x00'" in opwright("run", "graph.pbtxt")
    assert "zero byte" in opwright("run", "graph.pbtxt", "--out", "out.npz", status=2)
    assert not Path("out.npz").exists()


def test_run_finds_the_input_and_the_output_of_a_graph():
    load(NEGATION)
    np.save("x", [1.0, 2.0])
    assert opwright("run", "graph.pbtxt", "x.npy") == "y:0  float32[2]\n[-1. -2.]\n"


def test_run_initializes_and_fetches_what_it_is_told():
    cell = node("v", "VariableV2", dtype=FLOAT, shape="shape {}")
    load(X, cell, node("set", "Assign", "v", "x", T=FLOAT), node("y", "Neg", "v", T=FLOAT))
    np.save("x", 3.0)
    shown = opwright("run", "graph.pbtxt", "x:0=x.npy", "--init", "set", "--fetch", "y")
    assert shown == "y  float32[]\n-3.0\n"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["words.npy"], "write NAME=words.npy"),
        (["word=words.npy"], "the call lacks size"),
        (["word=words.npy", "word=words.npy"], "second time"),
        (["word=absent.npy"], 'cannot read "absent.npy"'),
        (["word=pickled.npy"], "pickled objects"),
        (["word=table.csv"], "not a whole .npy"),
        (["--signature", "sevre"], 'did you mean "serve"'),
        (["--tag", "train"], "give ['serve']"),
        (["--import", "absent"], 'cannot import "absent"'),
        (["--fetch", "y"], "inspect --tensors"),
        (["--init", "y"], "is for a GraphDef"),
    ],
)
def test_run_explains_a_mistake(arguments, complaint):
    np.save("words", ["fig"])
    np.save("pickled", np.array([b"fig"], object))
    Path("table.csv").write_text("word\nfig\n")
    assert complaint in opwright("run", FIXTURES / "keras_words", *arguments, status=2)


@pytest.mark.parametrize("verb", ["inspect", "run"])
def test_damaged_model_is_one_line(verb):
    Path("graph.pb").write_bytes(b"version https://git-lfs.github.com/spec/v1\n")
    [line] = opwright(verb, "graph.pb", status=2).splitlines()
    assert line.startswith('opwright: error: "graph.pb" is only a Git LFS pointer')
