"""A graph from a MetaGraphDef keeps its variables where its saver says."""

import pickle
import threading
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import opwright as ow
from models.graph_text import FLOAT, const, node
from opwright_codegen.__main__ import main
from opwright_ops import raw_ops

STRING = "type: DT_STRING"
SAVER = 'saver_def { filename_tensor_name: "prefix:0" restore_op_name: "restore" }'


def variable(name, size=2):
    return node(name, "VariableV2", dtype=FLOAT, shape=f"shape {{ dim {{ size: {size} }} }}")


def read(name, key, part="", dtype="DT_FLOAT"):
    texts = const(f"{name}/key", "DT_STRING", [1], f'string_val: "{key}"')
    texts += const(f"{name}/part", "DT_STRING", [1], f'string_val: "{part}"')
    dtypes = f"list {{ type: {dtype} }}"
    return texts + node(name, "RestoreV2", "prefix", f"{name}/key", f"{name}/part", dtypes=dtypes)


def restoring(name, key, part=""):
    assign = node(f"{name}/set", "Assign", name, f"{name}/stored", T=FLOAT)
    return variable(name) + read(f"{name}/stored", key, part) + assign


def meta_session(nodes, *steps):
    nodes += const("prefix", "DT_STRING", [], 'string_val: "none"')
    nodes += node("restore", "NoOp", *(f"^{step}/set" for step in steps))
    Path("model.meta").write_text(f"graph_def {{ {nodes} }} {SAVER}", "utf-8")
    return ow.Session(ow.load_graph("model.meta"))


def store(**values):
    ow.save_variables("model", {key: ow.Variable(value) for key, value in values.items()})


def values(session, *names):
    return [x.tolist() for x in session.run(list(names))]


def test_renamed_keys_are_followed_also_after_pickling():
    session = meta_session(restoring("a", "b") + restoring("b", "a"), "a", "b")
    store(a=[1.0, 2.0], b=[3.0, 4.0])
    for each in (session, pickle.loads(pickle.dumps(session))):
        ow.restore_variables("model", each)
        assert values(each, "a", "b") == [[3, 4], [1, 2]]


def test_partitions_come_from_one_tensor_and_go_back_into_one():
    parts = restoring("low", "w", "4 0,2") + restoring("high", "w", "4 2,2")
    session = meta_session(parts + variable("unsaved"), "low", "high")
    store(w=[1.0, 2.0, 3.0, 4.0])
    ow.restore_variables("model", session)
    assert values(session, "low", "high") == [[1, 2], [3, 4]]
    ow.save_variables("again", session)
    ow.restore_variables("again", {"w": (whole := ow.Variable(np.zeros(4, np.float32)))})
    assert whole.tolist() == [1, 2, 3, 4]


def test_a_checkpoint_with_the_names_of_the_nodes_is_still_read():
    session = meta_session(restoring("a", "other") + variable("b"), "a")
    store(a=[1.0, 2.0], b=[3.0, 4.0])
    ow.restore_variables("model", session)
    assert values(session, "a", "b") == [[1, 2], [3, 4]]


def test_a_missing_key_is_named_and_nothing_changes():
    session = meta_session(restoring("a", "a") + restoring("b", "gone"), "a", "b")
    store(a=[1.0, 2.0])
    with pytest.raises(ow.NotFoundError, match='"gone"'):
        ow.restore_variables("model", session)
    with pytest.raises(ow.FailedPreconditionError, match="has no value"):
        session.run("a")


def table_session(can_save=True):
    types = {"Tin": STRING, "Tout": FLOAT}
    nodes = node("table", "MutableHashTableV2", key_dtype=STRING, value_dtype=FLOAT)
    nodes += read("keys", "keys", dtype="DT_STRING") + read("values", "values")
    nodes += node("table/set", "LookupTableImportV2", "table", "keys", "values", **types)
    nodes += node("size", "LookupTableSizeV2", "table") + restoring("a", "a")
    if can_save:
        nodes += node("all", "LookupTableExportV2", "table", Tkeys=STRING, Tvalues=FLOAT)
        nodes += const("names", "DT_STRING", [3], 'string_val: ["a", "keys", "values"]')
        nodes += const("parts", "DT_STRING", [3], 'string_val: ["", "", ""]')
        inputs = "prefix", "names", "parts", "a", "all:0", "all:1"
        nodes += node("save", "SaveV2", *inputs, dtypes=f"list {{ {FLOAT} {STRING} {FLOAT} }}")
    store(a=[3.0, 4.0], keys=["x", "y"], values=[1.0, 2.0])
    return meta_session(nodes, "table", "a")


@pytest.mark.parametrize("prefix", ["model", "../beyond_the_folder"])
def test_tables_are_saved_and_restored_too(prefix, monkeypatch):
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    ow.restore_variables("model", session := table_session())
    ow.save_variables(prefix, session)
    ow.restore_variables(prefix, fresh := ow.Session(session.graph))
    assert values(fresh, "a", "size") == [[3, 4], 2]


def test_a_restore_that_lacks_a_table_is_refused_and_changes_nothing():
    ow.restore_variables("model", session := table_session())
    store(a=[5.0, 6.0], keys=["x"])
    with pytest.raises(ow.NotFoundError, match='no tensor "values"'):
        ow.restore_variables("model", session)
    assert values(session, "a", "size") == [[3, 4], 2]


def test_a_save_that_would_lack_a_table_is_refused():
    ow.restore_variables("model", session := table_session(can_save=False))
    with pytest.raises(ow.FailedPreconditionError, match="has no node that saves it"):
        ow.save_variables("model", session)
    without_saver = ow.Session(ow.load_graph(session.graph.to_graph_def()))
    ow.restore_variables("model", without_saver)
    with pytest.raises(ow.AlreadyExistsError, match=r'holds "keys", .* would erase'):
        ow.save_variables("model", without_saver)
    assert raw_ops.RestoreV2("model", ["values"], [""], ["float32"])[0].tolist() == [1, 2]


def test_the_command_restores_the_checkpoint_beside_the_file():
    meta_session(restoring("a", "b") + node("y", "Neg", "a", T=FLOAT), "a")
    store(b=[1.0, 2.0])
    result = CliRunner().invoke(main, ["run", "model.meta", "--fetch", "y"])
    assert "[-1. -2.]" in result.output


def test_saves_and_restores_at_once_never_meet_half_a_checkpoint():
    def work(number):
        target = {"w": ow.Variable(np.zeros(500, np.float32))}
        for _ in range(15):
            store(w=np.full(500, number, np.float32))
            ow.restore_variables("model", target)
            [read] = raw_ops.RestoreV2("model", ["w"], [""], [np.float32])
            seen.append((len(set(target["w"].tolist())), len(set(read.tolist()))))

    seen = []
    threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == [(1, 1)] * 60
    assert len(list(Path().glob("model.*"))) <= 3  # The index, a shard, and perhaps an empty one.
