"""What each release stored with `make.py` opens whole. Mend the code, and never those files."""

import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from opwright_ops import raw_ops
from processes import opwright

HERE = Path(__file__).parent
each_release = pytest.mark.parametrize("release", ["release_0_1", "release_0_2"])
holds_posix_paths = pytest.mark.skipif(sys.platform == "win32", reason="holds POSIX paths")


@pytest.fixture(params=["as stored", "stored again"])
def unpickle(request):
    def load(release, name):
        loaded = pickle.loads((HERE / release / f"{name}.pickle").read_bytes())
        return loaded if request.param == "as stored" else pickle.loads(pickle.dumps(loaded))

    return load


@each_release
def test_values(release, unpickle):
    stored = unpickle(release, "values")
    assert [(x.dtype.name, x.tolist()) for x in stored["tensors"]] == [
        (dtype, [1, 0]) for dtype in ("int64", "bfloat16", "complex64")
    ]
    assert stored["strings"].tolist() == [b"a", "\u00e9".encode()]
    assert (stored["variable"].name, stored["variable"].trainable) == ("steps", False)
    assert stored["variable"].assign_add([1, 1]).tolist() == [2, 3]
    assert stored["gradient"].tolist() == [[0, 0], [0, 0], [1, 1], [0, 0]]
    assert type(stored["parts"]) is ow.OutputList
    assert [x.tolist() for x in stored["parts"]] == [[1], [2]]
    assert (stored["result"].values.tolist(), stored["result"].indices.tolist()) == ([4], [1])
    assert raw_ops.TensorListStack(stored["list"], -1, "int32").tolist() == [5, 6]
    assert raw_ops.OptionalGetValue(stored["optional"], ["int32"], [[]])[0] == 7
    assert stored["spec"] == ow.TensorSpec("int32", [None])
    assert (type(stored["error"]), str(stored["error"])) == (ow.NotFoundError, "gone")
    assert stored["function"](2.0)["y"] == 6


@each_release
def test_a_session_goes_on_where_it_was(release, unpickle):
    session = unpickle(release, "values")["session"]
    assert session.run(["y", "first", "any"], {"x": 3}) == [13, 7, 7]
    found = session.run(["fixed", "mutable", "dense", "old"])
    assert [x.tolist() for x in found] == [[5]] * 4
    fresh = ow.Session(session.graph)
    fresh.run("draw")
    assert session.run("draw").tolist() == fresh.run("draw").tolist()


@each_release
@pytest.mark.parametrize("name", ["graph.pb", "graph.pbtxt"])
def test_a_graph_runs_with_its_checkpoint(release, name):
    session = ow.Session(ow.load_graph(HERE / release / name))
    ow.restore_variables(HERE / release / "step", session)
    assert session.run("y", {"x": 3}) == 13


@each_release
@holds_posix_paths
def test_a_pickled_model_keeps_its_state_and_the_folder_rule(release, unpickle):
    stored = unpickle(release, "models")
    assert stored["signature"](step=1) == {"calls": 5}
    assert stored["served"].signatures["count"](step=1) == {"calls": 6}
    with pytest.raises(ow.FailedPreconditionError, match="outside"):
        stored["served"].signatures["read"](path=__file__)


def assert_is_as_tuned(model):
    assert model([[1, 2]], shifted=True).tolist() == [[1, -1]]
    (ids, _, named), _ = model.count({"word": ["lime"], "by": ([[1.0, 2.0]],)})
    assert (ids.tolist(), named["seen"].tolist()) == ([1], [2])


@holds_posix_paths
def test_a_pickled_model_keeps_its_objects(unpickle):
    stored = unpickle("release_0_2", "models")
    assert_is_as_tuned(stored["tuned"])
    assert stored["layer"].weights is stored["tuned"].layers[0].weights
    assert stored["method"]({"word": ["lime"], "by": ([[1.0, 2.0]],)})[0][2]["seen"] == 3
    assert (stored["extremes"].low, stored["extremes"].high) == (1, 2)


def test_saved_models(tmp_path):
    model = ow.load_saved_model(HERE / "release_0_2/new_model")
    np.testing.assert_equal(model.signatures["serving_default"]("fig"), {"y": [20, 30]})
    assert [x.name for x in model.trainable_variables] == ["scale"]
    folder = shutil.copytree(HERE / "release_0_2/tuned_model", tmp_path / "model")
    ow.save_model(ow.load_saved_model(folder), folder)
    assert_is_as_tuned(ow.load_saved_model(folder))


@each_release
def test_a_config_with_every_key_of_its_release(release, tmp_path):
    if release == "release_0_2":
        pytest.importorskip("clang")
    project = shutil.copytree(HERE / "project", tmp_path / "project")
    shutil.copy(HERE / release / "config.toml", project / "pyproject.toml")
    (project / "stable_kernels/data").mkdir(parents=True)
    for name in "trim.py", "data/trim.py":
        (project / "stable_kernels" / name).touch()
    for verb in "generate", "docs":
        opwright(verb, cwd=project)
    assert "missing-" not in opwright("lint", cwd=project).stdout

    def text(pattern):
        return "".join(path.read_text("utf-8") for path in project.glob(pattern))

    wrappers = text("stable_ops/_ops/*.py")
    assert "# From our own template.\n" in wrappers
    assert "def trim(\n" in wrappers  # It would fit on a line of the default length.
    assert "TrimV2" not in wrappers
    assert "trim" in text("stable_ops/data/__init__.py")
    assert "trim_v2" in text("stubs/**/*.pyi")
    assert "data.trim" in text("docs/**/*.md")
    if release == "release_0_1":
        assert "stable_kernels.trim" in text("stable_ops/__init__.py")
    else:
        assert "stable_kernels.data.trim" in text("stable_ops/__init__.py")
        assert all(word in text("compiled_ops/**/*.py") for word in ("def bound(", "_bound.so"))
