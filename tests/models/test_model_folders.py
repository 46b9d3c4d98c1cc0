"""Models where people keep them: behind links, and a level away from the path that is given."""

import os
import pickle
import shutil
from pathlib import Path

import pytest

import opwright as ow
from models.conftest import FIXTURES
from processes import needs_links

WORDS = {"text": b"fig\nlime\n"}


def link_away(pattern, store):
    """Moves the model's files that match into a store, where "{}" stands for a file's number."""
    for number, path in enumerate([x for x in Path("model").glob(pattern) if not x.is_symlink()]):
        if path.is_file():
            (target := Path(store.format(number))).parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(os.path.relpath(path.rename(target), path.parent))


@needs_links
@pytest.mark.parametrize("store", ["blobs/{}", "objects/{0}/{0}/file"])
def test_all_files_may_be_links_into_a_store(store, copy):
    copy("module")
    link_away("**/*", store)
    model = ow.load_saved_model("model")
    assert pickle.loads(pickle.dumps(model)).signatures["vocabulary"]() == WORDS
    assert model.vocabulary()["text"].item() == WORDS["text"]
    ow.save_model(model, "plain")
    assert not any(path.is_symlink() for path in Path("plain").rglob("*"))
    assert ow.load_saved_model("plain").signatures["vocabulary"]() == WORDS


@needs_links
def test_only_the_large_files_may_be_links(copy):
    copy("objects")
    link_away("variables/*data*", "blobs/data{}")
    link_away("assets/*", "blobs/asset{}")
    assert ow.load_saved_model("model").named["a.b/c"].item() == 7


@needs_links
@pytest.mark.parametrize("path", ["blobs/secret", "model/variables/variables.index", "model/extra"])
def test_links_give_the_models_ops_nothing_more_to_read(path, copy):
    copy("module")
    link_away("**/*", "blobs/{}")
    Path("blobs/secret").write_bytes(b"secret")
    Path("model/extra").symlink_to("../blobs/secret")
    with pytest.raises(ow.FailedPreconditionError, match="outside the model's folder"):
        ow.load_saved_model("model").signatures["read"](path=path)


@needs_links
@pytest.mark.parametrize("stores", [{}, {"*.pb": "a/{}"}, {"*.pb": "a/{}", "*/*.index": "b/{}"}])
def test_an_asset_cannot_lead_elsewhere(stores, copy):
    copy("module")
    for pattern, store in (stores | {"assets/*": "private/{}"}).items():
        link_away(pattern, store)
    Path("model/variables/variables.data-spare").symlink_to("../../private/0")
    with pytest.raises(ow.FailedPreconditionError, match="outside the model's folder"):
        ow.load_saved_model("model")


@needs_links
@pytest.mark.parametrize("pattern", ["*.pb", "**/*"])
def test_the_folder_that_a_model_lies_in_is_no_store(pattern, copy):
    copy("module")
    link_away("assets/*", "notes")
    link_away(pattern, "blob{}")
    with pytest.raises(ow.FailedPreconditionError, match="outside the model's folder"):
        ow.load_saved_model("model")
    assert ow.load_saved_model("model", trusted=True).signatures["vocabulary"]() == WORDS


@needs_links
def test_the_folder_itself_may_be_a_link():
    Path("latest").symlink_to(FIXTURES / "module")
    assert ow.load_saved_model("latest").signatures["vocabulary"]() == WORDS


def test_the_graph_file_stands_for_its_folder():
    assert "count" in ow.load_saved_model(FIXTURES / "module/saved_model.pb").signatures


def test_of_a_folder_of_versions_the_highest_whole_one_is_taken():
    for version, name in ("9", "keras_words"), ("10", "module"), ("old", "keras_words"):
        shutil.copytree(FIXTURES / name, f"served/{version}")
    Path("served/11").mkdir()
    assert "count" in ow.load_saved_model("served").signatures


@pytest.mark.parametrize(
    "path", [".", "a", "a/model/variables", "a/model/variables/variables.index"]
)
def test_a_path_above_or_below_a_model_names_it(path):
    shutil.copytree(FIXTURES / "module", "a/model")
    with pytest.raises(ow.NotFoundError, match=r'did you mean "[^"]*a.model"\?'):
        ow.load_saved_model(path)


@pytest.mark.parametrize(
    ("names", "path", "advice"),
    [
        (["step-9.meta", "step-10.meta", "step-10.index"], "a", r'"a.step-10.meta" to load_graph'),
        (["step.meta", "step.index"], "a/step", r'"a.step.meta" to load_graph'),
        (["step.index"], "a", "part of a checkpoint"),
        (["step.index"], "a/step", "part of a checkpoint"),
        (["frozen.pb"], "a", r'"a.frozen.pb" with load_graph'),
    ],
)
def test_a_folder_with_something_else_in_it_says_what(names, path, advice):
    Path("a").mkdir()
    for name in names:
        Path("a", name).touch()
    with pytest.raises(ow.NotFoundError, match=advice):
        ow.load_saved_model(path)
