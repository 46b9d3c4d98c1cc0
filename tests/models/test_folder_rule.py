"""A graph from a file reads only in its folder and writes nothing, however it is run."""

import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import opwright as ow
import opwright_ops as ops
from models.conftest import FIXTURES
from models.graph_text import const, load, node
from opwright import abi
from opwright._ops.registry import define, kernels
from opwright_codegen.__main__ import main
from opwright_ops import raw_ops
from processes import needs_links

SECRET = b"secret"


@pytest.fixture(autouse=True)
def files():
    for folder in "private", "model":
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "notes").write_bytes(SECRET)
        ow.save_variables(f"{folder}/step", {"w": ow.Variable(SECRET)})


class Elsewhere(ow.Device):
    """Like TensorFlow, it has kernels of its own, which know no rule."""

    def to_device(self, array, dtype):
        return array

    def to_host(self, handle):
        return handle

    def execute(self, op, inputs):
        if op.type in ("ReadFile", "Unknown", "Peek"):
            return [ow.constant(Path(inputs[0].item().decode()).read_bytes()).numpy()]
        return [op.attrs["value"]] if op.type == "Const" else inputs


def reading_graph():
    with ow.Graph().as_default() as graph:
        text = ow.function(raw_ops.ReadFile)(ow.placeholder("string", [], "path"))
        ops.identity(text, name="text")
    return graph


def in_a_session(graph, path):
    return ow.Session(graph).run("text", {"path": path}).item()


def as_a_function(graph, path):
    return graph.to_function("read", ["path"], "text")(path).item()


def under_a_tape(graph, path):
    with ow.GradientTape():
        return as_a_function(graph, path)


def in_a_trace(graph, path):
    read = graph.to_function("read", ["path"], "text")
    return ow.function(lambda: read(path))().item()


def in_a_pickled_function(graph, path):
    return pickle.loads(pickle.dumps(graph.to_function("read", ["path"], "text")))(path).item()


def within(context, run):
    def way(graph, path):
        with context():
            return run(graph, path)

    return way


WAYS = {
    "session": in_a_session,
    "function": as_a_function,
    "tape": under_a_tape,
    "trace": in_a_trace,
    "pickle": lambda graph, path: in_a_session(pickle.loads(pickle.dumps(graph)), path),
    "pickled function": in_a_pickled_function,
    "session on a device": within(lambda: ow.device(Elsewhere()), in_a_session),
    "function on a device": within(lambda: ow.device(Elsewhere()), as_a_function),
    "profiler": within(lambda: ow.device(ow.Profiler()), in_a_session),
}


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_only_a_graph_from_a_file_is_held_to_its_folder(way):
    ow.save_graph(own := reading_graph(), "model/graph.pb")
    loaded = ow.load_graph("model/graph.pb")
    assert way(loaded, "model/notes") == SECRET
    with pytest.raises(ow.FailedPreconditionError, match=r"outside .* trusted=True"):
        way(loaded, "private/notes")
    assert way(own, "private/notes") == SECRET
    assert way(ow.load_graph("model/graph.pb", trusted=True), "private/notes") == SECRET


def test_a_message_has_no_folder():
    message = reading_graph().to_graph_def()
    with pytest.raises(ow.FailedPreconditionError, match="from a message may not read"):
        in_a_session(ow.load_graph(message), "model/notes")
    assert in_a_session(ow.load_graph(message, trusted=True), "private/notes") == SECRET


def test_trust_is_not_saved_with_a_graph():
    ow.save_graph(ow.load_graph(reading_graph().to_graph_def(), trusted=True), "model/graph.pb")
    with pytest.raises(ow.FailedPreconditionError, match="outside"):
        in_a_session(ow.load_graph("model/graph.pb"), "private/notes")


@needs_links
def test_links_do_not_widen_the_folder():
    ow.save_graph(reading_graph(), "private/graph.pb")
    for name in "graph.pb", "step.index":
        Path("model", f"linked_{name}").symlink_to(f"../private/{name}")
    for path in "private/notes", "model/linked_step.index":
        with pytest.raises(ow.FailedPreconditionError, match="outside"):
            in_a_session(ow.load_graph("model/linked_graph.pb"), path)


def test_a_programs_own_nodes_stay_free_beside_loaded_ones_also_in_a_pickle():
    ow.save_graph(reading_graph(), "model/graph.pb")
    with ow.load_graph("model/graph.pb").as_default() as graph:
        raw_ops.ReadFile("private/notes", name="own")
        ops.identity(ow.function(lambda: raw_ops.ReadFile("private/notes"))(), name="called")
    for each in graph, pickle.loads(pickle.dumps(graph)):
        assert ow.Session(each).run(["own", "called"]) == [SECRET] * 2
        with pytest.raises(ow.FailedPreconditionError, match="outside"):
            in_a_session(each, "private/notes")


def fill_table():
    table = raw_ops.HashTableV2(key_dtype="string", value_dtype="int64")
    return raw_ops.InitializeTableFromTextFileV2(table, "private/notes", -2, -1)


FILE_OPS = {
    "table": fill_table,
    "restore": lambda: raw_ops.RestoreV2("private/step", ["w"], [""], ["string"]),
    "descriptors": lambda: raw_ops.DecodeProtoV2(
        b"", "A", [], [], descriptor_source="private/notes"
    ),
    "unigrams": lambda: raw_ops.FixedUnigramCandidateSampler(
        np.int64([[0]]), 1, 1, False, 1, vocab_file="private/notes"
    ),
    "write": lambda: raw_ops.WriteFile("model/notes", "gone"),
    "save": lambda: raw_ops.SaveV2("model/step", ["w"], [""], [1.0]),
    "merge": lambda: raw_ops.MergeV2Checkpoints(["model/step"], "model/merged"),
    "print": lambda: raw_ops.PrintV2("gone", output_stream="file://model/notes"),
}


@pytest.mark.parametrize("device", ["numpy", Elsewhere()], ids=["host", "device"])
@pytest.mark.parametrize("build", FILE_OPS.values(), ids=FILE_OPS)
def test_every_op_on_files_keeps_the_rule(build, device):
    def contents():
        return {path: path.read_bytes() for path in Path().glob("*/*")}

    with ow.Graph().as_default() as graph:
        build()
    ow.save_graph(graph, "model/graph.pb")
    before, session = contents(), ow.Session(ow.load_graph("model/graph.pb"))
    with ow.device(device), pytest.raises(ow.FailedPreconditionError, match="trusted=True"):
        session.run([], targets=graph.operations[-1].name)
    assert contents() == before


def peeking_graph(op):
    name = const("name", "DT_STRING", [], 'string_val: "../elsewhere"')
    return load(name, node("text", op, "name"))


def test_a_users_kernel_keeps_the_rule():
    define(abi.Op("Peek\ninput name: string\noutput text: string"))
    ow.kernel("Peek", replace=True)(lambda name: ow.readable_path(name.item()).read_bytes())
    for device in "numpy", Elsewhere():
        with ow.device(device), pytest.raises(ow.FailedPreconditionError, match="outside"):
            ow.Session(peeking_graph("Peek")).run("text")


def test_a_standard_op_is_under_the_rule_without_being_listed(monkeypatch):
    def reading(x, **_):
        return ow.readable_path("private/notes").read_bytes()

    with ow.Graph().as_default() as graph:
        raw_ops.StringLower("a", name="by_input")
        raw_ops.AsString(1, fill="0", width=2, name="by_attr")
    ow.save_graph(graph, "model/graph.pb")
    for name in "StringLower", "AsString":
        entry = kernels.entry(name)._replace(function=reading)
        for table in kernels._standard, kernels._settled:
            monkeypatch.setitem(table, name, entry)
    for name, device in itertools.product(["by_input", "by_attr"], ["numpy", Elsewhere()]):
        with ow.device(device), pytest.raises(ow.FailedPreconditionError, match="outside"):
            ow.Session(ow.load_graph("model/graph.pb")).run(name)


def test_a_device_gets_no_op_that_we_lack_if_it_could_name_a_file():
    text = node("read", "Unknown", "name") + node("text", "Identity", "read", T="type: DT_STRING")
    graph = load(const("name", "DT_STRING", [], 'string_val: "private/notes"'), text)
    with ow.device(Elsewhere()):
        with pytest.raises(ow.FailedPreconditionError, match="could name any file"):
            ow.Session(graph).run("text")
        assert ow.Session(ow.load_graph("graph.pbtxt", trusted=True)).run("text") == SECRET


def test_the_command_keeps_the_rule_unless_it_is_told_to_trust():
    with ow.Graph().as_default() as graph:
        raw_ops.ReadFile("private/notes")
    ow.save_graph(graph, "model/graph.pb")
    refused = CliRunner().invoke(main, ["run", "model/graph.pb"])
    assert (refused.exit_code, "--trusted" in refused.output) == (2, True)
    assert "secret" in CliRunner().invoke(main, ["run", "model/graph.pb", "--trusted"]).output


def test_a_saved_model_keeps_the_rule_in_its_graph_and_on_a_device():
    model = ow.load_saved_model(FIXTURES / "module")
    read = model.signatures["read"]
    [path], [text] = read.inputs["path"].tensors, read.outputs["text"].tensors
    with pytest.raises(ow.FailedPreconditionError, match="outside"):
        ow.Session(model.graph).run(text, {path: "private/notes"})
    with ow.device(Elsewhere()):
        for call in read, model.read:
            with pytest.raises(ow.FailedPreconditionError, match="outside"):
                call("private/notes")
        assert model.vocabulary()["text"].item() == b"fig\nlime\n"


def test_a_trusted_model_reads_and_writes_anywhere_also_from_a_pickle():
    model = pickle.loads(pickle.dumps(ow.load_saved_model(FIXTURES / "module", trusted=True)))
    model.signatures["write"]("private/notes")
    assert model.read("private/notes")["text"].item() == b"changed"


def test_a_models_file_ops_work_in_a_trace_but_are_not_saved_in_a_new_model():
    model = ow.load_saved_model(FIXTURES / "module")
    words = ow.function(lambda: model.vocabulary())
    assert words()["text"].item() == b"fig\nlime\n"
    with pytest.raises(ow.FailedPreconditionError, match="opens a file of a loaded model"):
        ow.save_model({"words": words}, "new")
    assert not Path("new").exists()


@needs_links
def test_write_file_writes_through_a_link():
    Path("link").symlink_to("private/notes")
    raw_ops.WriteFile("link", "new")
    assert (Path("link").is_symlink(), Path("private/notes").read_bytes()) == (True, b"new")
