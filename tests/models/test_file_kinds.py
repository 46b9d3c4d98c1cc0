"""What a file is shows in its content, and its version numbers and stored shapes count."""

import io
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

import opwright as ow
from models.graph_text import CALL_WITH_ATTRS, FLOAT, NEGATION, X, load, node
from opwright import _proto
from opwright_ops import raw_ops


def zipped(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, "{}")
    return data.getvalue()


def tarred(mode):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=mode) as archive:
        archive.addfile(tarfile.TarInfo("saved_model.pb"))
    return data.getvalue()


OTHERS = {
    "keras": (zipped("metadata.json"), r"\.export\(folder\).*JAX"),
    "h5": (b"\x89HDF\r\n\x1a\n", r"\.export\(folder\).*JAX"),
    "pt": (zipped("model/data.pkl"), "PyTorch"),
    "npz": (zipped("x.npy"), "NumPy"),
    "zip": (zipped("saved_model.pb"), "unpack"),
    **{mode: (tarred(f"w:{mode}"), "unpack") for mode in ("tar", "gz", "bz2", "xz")},
    "tflite": (b"\x20\0\0\0TFL3", "LiteRT"),
    "onnx": (b"\x08\x0a\x12\x07tf2onnx", "ONNX Runtime"),
    "safetensors": (b'\x40\0\0\0\0\0\0\0{"w":', "no graph"),
    "json": (b'{ "format": "graph-model" }', "TensorFlow.js"),
}


@pytest.mark.parametrize("load", [ow.load_graph, ow.load_saved_model])
@pytest.mark.parametrize(("content", "advice"), OTHERS.values(), ids=OTHERS)
def test_another_format_is_named_whatever_its_ending(load, content, advice):
    Path("model.pb").write_bytes(content)
    with pytest.raises(ow.OpwrightError, match=advice):
        load("model.pb")


@pytest.mark.parametrize("name", ["a.pb", "a.meta", ".meta", "a.meta.bak"])
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("graph", [NEGATION, CALL_WITH_ATTRS], ids=["nodes", "functions"])
@pytest.mark.parametrize(
    "form", ["{}", "# Note\ngraph_def {{ {} }}", 'meta_info_def {{ tags: "a" }} graph_def {{ {} }}']
)
def test_a_meta_graph_is_known_by_its_content(name, binary, graph, form):
    text, kind = form.format(graph), _proto.GraphDef if form == "{}" else _proto.MetaGraphDef
    data = text_format.Parse(text, kind()).SerializeToString() if binary else text.encode()
    Path(name).write_bytes(data)
    assert [node.name for node in ow.load_graph(name).operations] == ["x", "y"]


def test_an_any_of_an_unknown_type_is_passed_over():
    info = "meta_info_def { any_info { [type.googleapis.com/some.Note] { a: 1 b { c: 2 } } } }"
    assert load(f"{info} graph_def {{ {X} }}").operation("x")


@pytest.mark.parametrize("rule", ["min_consumer: 9999", "bad_consumers: 2474"])
def test_a_graph_for_other_readers_is_refused(rule):
    assert load(X, "versions { min_consumer: 12 bad_consumers: 13 }").operation("x")
    with pytest.raises(ow.UnimplementedError, match="upgrade opwright"):
        load(X, f"versions {{ {rule} }}")


def shapes(*sizes):
    return f"list {{ shape {{ {' '.join(f'dim {{ size: {n} }}' for n in sizes)} }} }}"


def test_stored_shapes_refine_the_inferred_ones_unless_they_are_stale():
    graph = load(
        node("x", "Placeholder", dtype=FLOAT, _output_shapes=shapes(-1, 3)),
        node("refined", "Neg", "x", T=FLOAT, _output_shapes=shapes(2, -1)),
        node("stale", "Neg", "x", T=FLOAT, _output_shapes=shapes(5, 4)),
        node("malformed", "Neg", "x", T=FLOAT, _output_shapes="i: 3"),
    )
    for each in (graph, pickle.loads(pickle.dumps(graph))):
        found = [node.outputs[0].shape for node in each.operations]
        assert found == [(None, 3), (2, 3), (None, 3), (None, 3)]
    assert ow.Session(graph).run("stale", {"x": np.ones((1, 3))}).tolist() == [[-1] * 3]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_producer_is_older_than_the_removal_of_any_op():
    with ow.Graph().as_default() as graph:
        x = ow.placeholder(np.float32, [2])
        assert graph.to_graph_def().versions.producer == 27
        raw_ops.RandomPoisson(shape=[2], rate=1.0)
        assert graph.to_graph_def().versions.producer == 24
        ow.function(lambda x: raw_ops.TopK(input=x, k=1).values)(x)
        assert graph.to_graph_def().versions.producer == 6


def test_any_output_of_an_unknown_op_names_the_op():
    session = ow.Session(load(X, node("y", "Mystery", "x")))
    for name in ("y:0", "y:3"):
        with pytest.raises(ow.OpwrightError, match="Mystery"):
            session.run(name, {"x": 1.0})
