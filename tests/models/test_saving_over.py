"""A save replaces only what it owns, and a loaded model does not change with its folder."""

import os
import pickle
import shutil
import stat
import sys
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from models.conftest import FIXTURES, assert_close, recorded
from models.test_model_folders import WORDS, link_away
from models.test_saving import scaling
from opwright._checkpoints.reader import Checkpoint
from opwright._resources.limits import limited
from opwright_ops import raw_ops
from processes import needs_links

needs_modes = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")


def contents(folder="model"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def words_in(folder):
    return ow.load_saved_model(folder).signatures["vocabulary"]()


@pytest.mark.parametrize("is_pickled", [False, True])
def test_a_model_keeps_its_assets_when_its_folder_changes(is_pickled, copy):
    old = ow.load_saved_model(copy("module"))
    shutil.copytree("model", "other")
    Path("other/assets/words.txt").write_bytes(b"kiwi\n")
    ow.save_model(ow.load_saved_model("other"), "model")
    old = pickle.loads(pickle.dumps(old)) if is_pickled else old
    assert (old.signatures["vocabulary"](), words_in("model")) == (WORDS, {"text": b"kiwi\n"})
    ow.save_model(old, "model")
    assert words_in("model") == WORDS
    shutil.rmtree("model")
    ow.save_model(old, "again")
    assert old.signatures["vocabulary"]() == words_in("again") == WORDS


def test_a_users_kernel_is_not_led_to_an_asset_that_has_changed(copy):
    model = ow.load_saved_model(copy("module"))
    with limited(files=model.graph._functions.access):
        path = ow.readable_path(model.words.asset_path.item())
        path.write_bytes(b"kiwi\n")
        with pytest.raises(ow.FailedPreconditionError, match="has changed"):
            ow.readable_path(path)


def test_an_asset_may_be_a_folder(copy):
    (folder := copy("module") / "assets/words.txt").unlink()
    (folder / "inner").mkdir(parents=True)
    (folder / "inner/a").write_bytes(b"a")
    model = ow.load_saved_model("model")
    shutil.rmtree("model")
    assert model.signatures["read"](str(folder / "inner/a")) == {"text": b"a"}
    ow.save_model(model, "again")
    assert Path("again/assets/words.txt/inner/a").read_bytes() == b"a"


def test_a_model_that_never_had_its_asset_is_not_saved(copy):
    (copy("module") / "assets/words.txt").unlink()
    with pytest.raises(ow.NotFoundError, match=r"when the model was loaded: .*words\.txt"):
        ow.save_model(ow.load_saved_model("model"), "again")
    assert not Path("again").exists()


@pytest.mark.parametrize("is_same_graph", [False, True])
def test_users_files_stay(is_same_graph, copy):
    model = ow.load_saved_model(copy("module"))
    names = "README", "saved_model.pbtxt", "assets/mine", "assets.extra/warmup"
    names += tuple(f"variables/{x}" for x in ("variables.index.bak", "variables.md", ".a.partial"))
    mine = {Path("model", name): name.encode() for name in names}
    for path, data in mine.items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    ow.save_model(model if is_same_graph else scaling(2.0), "model")
    assert mine.items() <= contents().items()
    assert Path("model/assets/words.txt").exists() == is_same_graph


def test_an_asset_does_not_replace_a_users_file(copy):
    (copy("keras_words") / "assets").mkdir(exist_ok=True)
    Path("model/assets/words.txt").write_bytes(b"mine")
    before = contents()
    with pytest.raises(ow.AlreadyExistsError, match=r"words\.txt\" is no part of the model"):
        ow.save_model(ow.load_saved_model(FIXTURES / "module"), "model")
    assert contents() == before


@pytest.mark.parametrize("is_linked", [False, pytest.param(True, marks=needs_links)])
def test_the_graphs_and_state_of_other_tags_stay(is_linked, copy):
    prefix = str(copy("examples_v1") / "variables/variables")
    table = ow.Variable(np.zeros((130, 1), np.float32))
    ow.restore_variables(prefix, {"table": table})
    ow.save_variables(prefix, {"table": table, "momentum": ow.Variable(7.0)})
    if is_linked:
        link_away("**/*", "store/{}/blob")
    model = ow.load_saved_model("model")
    for variable in model.trainable_variables:
        variable.assign(variable * 2)
    ow.save_model(model, "model")
    assert ow.load_saved_model("model", ["train", "gpu"]).tags == {"train", "gpu"}
    assert raw_ops.RestoreV2(prefix, ["momentum"], [""], ["float32"])[0] == 7
    arrays = recorded("examples_v1")
    serve = ow.load_saved_model("model").signatures["serving_default"]
    assert_close(serve(arrays["examples"])["y"], arrays["y"] * 2)


def test_another_model_does_not_replace_the_graphs_of_other_tags(copy):
    before = contents(copy("examples_v1"))
    with pytest.raises(
        ow.AlreadyExistsError, match=r"tags \['gpu', 'train'\], which would be lost"
    ):
        ow.save_model(scaling(2.0), "model")
    assert contents() == before


def test_another_model_takes_none_of_the_earlier_checkpoint(copy):
    ow.save_model(scaling(2.0), copy("module"))
    assert Checkpoint("model/variables/variables").names == [b"scale"]


@needs_modes
@pytest.mark.parametrize("name", ["module", "objects"], ids=["same graph", "other graph"])
def test_a_private_model_stays_private_at_every_moment(name, copy, monkeypatch):
    def is_readable_by_all(path):
        return all(os.stat(x).st_mode & stat.S_IROTH for x in [path, *path.parents[:-2]])

    def checking(descriptor):
        assert not list(filter(is_readable_by_all, contents()))

    for path in contents(copy("module")):
        path.chmod(0o640)
    monkeypatch.setattr(os, "fsync", checking)
    ow.save_model(ow.load_saved_model(FIXTURES / name), "model")
    assert {stat.S_IMODE(path.stat().st_mode) for path in contents()} == {0o640}


@needs_modes
def test_a_private_graph_and_checkpoint_stay_private():
    for _ in range(2):
        for path in contents("."):
            path.chmod(0o600)
        ow.save_graph(ow.Graph(), "graph.pb")
        ow.save_variables("step", [ow.Variable(1.0)])
    assert {stat.S_IMODE(path.stat().st_mode) for path in contents(".")} == {0o600}


@needs_links
@pytest.mark.parametrize("store", ["blobs/{}", "store/{}/blob"])
def test_a_model_of_links_is_whole_after_a_save_and_its_store_unchanged(store, copy):
    copy("module")
    link_away("**/*", store)
    before = contents(store.partition("/")[0])
    ow.save_model(ow.load_saved_model("model"), "model")
    assert (words_in("model"), contents(store.partition("/")[0])) == (WORDS, before)


def test_a_folder_of_versions_takes_no_model_of_its_own():
    shutil.copytree(FIXTURES / "module", "served/9")
    with pytest.raises(ow.AlreadyExistsError, match=r'save to "served.10"'):
        ow.save_model(ow.load_saved_model("served"), "served")
    assert os.listdir("served") == ["9"]


def test_a_model_that_a_killed_save_left_can_be_saved_again_and_again():
    shutil.copytree(FIXTURES / "module", "model/.earlier_model")
    model = ow.load_saved_model("model")
    for _ in range(2):
        ow.save_model(model, "model")
    assert words_in("model") == WORDS


CHANGES = {
    "offset": lambda model: setattr(model, "offset", ow.Variable([9.0, 9.0])),
    "head": lambda model: setattr(model, "head", [ow.Variable(9.0)]),
    r"layers\[0\].weights": lambda model: setattr(model.layers[0], "weights", ow.Variable(9.0)),
    r"named\[...\]": lambda model: model.named.update({"a.b/c": ow.Variable(9)}),
    r"layers\[...\]": lambda model: model.layers.pop(),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_to_the_objects_is_not_dropped_in_silence(name):
    CHANGES[name](model := ow.load_saved_model(FIXTURES / "objects"))
    with pytest.raises(ow.FailedPreconditionError, match=f'"{name}" was set after loading'):
        ow.save_model(model, "model")
    assert not Path("model").exists()
    if "[" in name:
        with pytest.raises(ow.FailedPreconditionError, match="was set after loading"):
            pickle.dumps(model)


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_new_signature_is_not_dropped_in_silence(is_replaced):
    model = pickle.loads(pickle.dumps(ow.load_saved_model(FIXTURES / "keras_words")))
    ow.save_model(model, "unchanged")
    if is_replaced:
        model.signatures = {}
    model.signatures["twice"] = ow.function(lambda x: x * 2).trace(ow.TensorSpec("int32", []))
    with pytest.raises(ow.FailedPreconditionError, match=r"pass dict\(model.signatures\)"):
        ow.save_model(model, "model")
    ow.save_model(dict(model.signatures), "model")
    assert ow.load_saved_model("model").signatures["twice"](4) == {"output_0": 8}


def test_a_note_an_alias_and_a_frozen_variable_do_not_stop_a_save_and_are_pickled():
    model = ow.load_saved_model(FIXTURES / "objects")
    model.note, model.first = "tuned", model.layers[0]
    model.layers[0].weights.trainable = False
    ow.save_model(model, "model")
    twin = pickle.loads(pickle.dumps(model))
    assert (twin.note, twin.first.weights.trainable) == ("tuned", False)


@pytest.mark.parametrize("path", ["model/saved_model.pb", "step.meta"])
def test_a_bare_graph_does_not_replace_a_file_that_holds_more(path, copy):
    copy("module")
    Path("step.meta").write_text('graph_def { node { name: "a" op: "NoOp" } } saver_def {}')
    before = contents(".")
    with pytest.raises(ow.AlreadyExistsError, match="holds more than a graph"):
        ow.save_graph(ow.load_graph("step.meta"), path)
    assert contents(".") == before


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_replaced_by_a_file():
    os.mkfifo("pipe")
    with pytest.raises(ow.FailedPreconditionError, match="not a file"):
        ow.save_graph(ow.Graph(), "pipe")
    assert Path("pipe").is_fifo()
