"""`ow.save_model`."""

import itertools
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from models.conftest import FIXTURES, assert_close, edit, recorded
from opwright_ops import raw_ops
from processes import needs_links, python

ROWS = ow.TensorSpec("float32", [None, 2])
X = recorded("objects")["x"]


def files_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def scaling(factor):
    scale = ow.Variable(factor, name="scale")
    return {"serving_default": ow.function(lambda x: {"y": x * scale}, input_signature=[ROWS])}


def served(folder):
    return ow.load_saved_model(folder).signatures["serving_default"](x=[[1, 1]])["y"].tolist()[0]


@pytest.mark.parametrize("target", ["model", "new/place"])
@pytest.mark.parametrize("name", ["keras_words", "module", "examples_v1", "objects", "branches_v1"])
def test_a_loaded_model_is_saved_with_its_present_values(name, target, copy):
    model = pickle.loads(pickle.dumps(ow.load_saved_model(copy(name))))
    for _ in range(2):
        for variable in model.trainable_variables:
            variable.assign(variable * 2 + 1)
        ow.save_model(model, target)
        again = ow.load_saved_model(target)
        assert again.signatures.keys() == model.signatures.keys()
        assert len(again.variables) == len(model.variables) > 0
        for saved, variable in zip(again.variables, model.variables, strict=True):
            assert (saved.name, saved.tolist()) == (variable.name, variable.tolist())
    assert not [name for name in files_in(target) if name.startswith((".", "fingerprint"))]


def test_tables_assets_and_custom_gradients_are_kept(copy):
    model, batch = ow.load_saved_model(copy("objects")), {"word": ["lime"], "by": [X]}
    model.count(batch)
    ow.save_model(model, "again")
    shutil.rmtree("model")
    again = ow.load_saved_model("again")
    ids, _, named = again.count(batch)[0]
    assert (ids.tolist(), named["seen"].tolist()) == ([1], [2])
    with ow.GradientTape() as tape:
        y = again.rounded(X)
    assert_close(
        tape.gradient(y, again.layers[0].weights), recorded("objects")["rounded_by_weights"]
    )


def test_large_constants_are_kept():
    weights = np.arange(4000, dtype=np.float32).reshape(2, -1)
    constant = ow.constant(weights)
    ow.save_model({"f": ow.function(lambda x: x @ constant, input_signature=[ROWS])}, "first")
    ow.save_model(ow.load_saved_model("first"), "second")
    assert_close(ow.load_saved_model("second").signatures["f"](X)["output_0"], X @ weights)


def test_a_graph_that_can_only_restore_is_saved_too(copy):
    edit(copy("branches_v1"), lambda graph: graph.saver_def.ClearField("save_tensor_name"))
    model = ow.load_saved_model("model")
    model.variables[1].assign(4.0)
    ow.save_model(model, "again")
    assert ow.load_saved_model("again").variables[1].item() == 4
    edit(Path("model"), lambda graph: graph.ClearField("saver_def"))
    with pytest.raises(ow.FailedPreconditionError, match="no saver"):
        ow.save_model(ow.load_saved_model("model"), "again")


def test_own_functions_are_saved_with_the_state_that_they_share():
    total, scale = ow.Variable(0, trainable=False, name="a b"), ow.Variable([2.0, 3.0], name="a b")
    ids = raw_ops.HashTableV2(key_dtype="string", value_dtype="int32")
    raw_ops.LookupTableImportV2(table_handle=ids, keys=["fig"], values=[5])
    seen = raw_ops.MutableHashTableV2(key_dtype="string", value_dtype="int32")
    raw_ops.LookupTableInsertV2(table_handle=seen, keys=["kiwi"], values=[9])

    @ow.function(input_signature=[{"Word": ow.TensorSpec("string", [])}, ROWS])
    def score(batch, X):
        found = [
            raw_ops.LookupTableFindV2(table_handle=t, keys=batch["Word"], default_value=0)
            for t in (ids, seen)
        ]
        return total.assign_add(sum(found)), ow.cond(X[0, 0] > 0, lambda: X * scale, lambda: X)

    ow.save_model({"score": score, "total": ow.function(lambda: {"sum": total + 0})}, "first")
    ow.save_model(ow.load_saved_model("first"), "second")
    model = ow.load_saved_model("second")
    assert model.signatures["score"](Word="fig", X=[[1, 1]])["output_1"].tolist() == [[2, 3]]
    model.signatures["score"](Word="kiwi", X=[[1, 1]])
    assert model.signatures["total"]() == {"sum": 14}
    assert [x.tolist() for x in model.trainable_variables] == [[2, 3]]
    assert total.item() == 0


def test_a_loaded_model_can_be_a_part_of_a_new_one():
    serve = ow.load_saved_model(FIXTURES / "keras_words").signatures["serving_default"]
    head = ow.Variable([[1.0], [-1.0]])
    margin = ow.function(lambda word, size: serve(word=word, size=size)["score"] @ head)
    traced = margin.trace(ow.TensorSpec("string", [None]), ROWS)
    ow.save_model({"score": serve, "margin": traced}, "model")
    signatures, arrays = ow.load_saved_model("model").signatures, recorded("keras_words")
    score = arrays.pop("score")
    assert_close(signatures["score"](**arrays)["score"], score)
    assert_close(signatures["margin"](**arrays)["output_0"], score @ head.numpy())


def test_an_own_custom_gradient_is_not_replaced_in_silence():
    clipped = ow.custom_gradient(lambda x: (x * x, lambda dy: 0 * dy))
    ow.save_model({"f": ow.function(clipped, input_signature=[ROWS])}, "model")
    with ow.GradientTape() as tape:
        tape.watch(x := ow.constant(X))
        y = ow.load_saved_model("model").signatures["f"](x)["output_0"]
    with pytest.raises(ow.UnimplementedError, match="was Python code"):
        tape.gradient(y, x)


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        ({}, "takes a loaded model or a dict"),
        (ow.function(abs), "takes a loaded model or a dict"),
        ({"f": abs}, 'signature "f": .* wrap it with ow.function'),
        ({"f": ow.function(lambda x: x)}, "give it an input_signature"),
        ({"f": ow.function(lambda: None)}, "must return tensors"),
        ({"f": ow.function(lambda: {"a": [1, 2]})}, "single tensors"),
        ({"f": ow.function(ow.FIFOQueue(["int32"]).size)}, "only variables and tables"),
    ],
)
def test_what_cannot_be_saved_is_explained_before_anything_is_written(model, complaint):
    with pytest.raises(ow.OpwrightError, match=complaint):
        ow.save_model(model, "model")
    assert not Path("model").exists()


def test_what_is_no_place_for_a_model_is_refused():
    Path("README").touch()
    Path("work/assets").mkdir(parents=True)
    with pytest.raises(ow.AlreadyExistsError, match="no model to replace"):
        ow.save_model(scaling(2.0), "work")
    with pytest.raises(ow.FailedPreconditionError, match="cannot write"):
        ow.save_model(scaling(2.0), "README")


@needs_links
@pytest.mark.parametrize("factor", [3.0, [3.0, 3.0]], ids=["same graph", "other graph"])
@pytest.mark.parametrize("linked", ["variables", "variables/*"])
def test_a_save_does_not_write_through_links(linked, factor):
    for folder in "model", "store":
        ow.save_model(scaling(2.0), folder)
    for path in list(Path("model").glob(linked)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        path.symlink_to(Path("store", *path.parts[1:]).resolve())
    ow.save_model(scaling(factor), "model")
    assert (served("model"), served("store")) == ([3, 3], [2, 2])


class Killed(BaseException):
    pass


@pytest.mark.parametrize("factor", [3.0, [3.0, 3.0]], ids=["same graph", "other graph"])
def test_a_save_that_is_killed_at_any_step_leaves_a_whole_model(factor, monkeypatch):
    def dying(change, steps, last):
        def run(*args, **kwargs):
            if next(steps) >= last:  # A dead process cleans nothing up either.
                raise Killed
            return change(*args, **kwargs)

        return run

    earlier, later, found = scaling(2.0), scaling(factor), []
    for last in itertools.count():
        ow.save_model(earlier, "model")
        assert files_in("model") == ["saved_model.pb", "variables"]
        try:
            with monkeypatch.context() as patch:
                steps = itertools.count()
                for name in "replace", "unlink", "rmdir", "fsync":
                    patch.setattr(os, name, dying(getattr(os, name), steps, last))
                ow.save_model(later, "model")
            break
        except Killed:
            found.append(served("model")[0])
    assert found == sorted(found)
    assert set(found) == {2, 3}


def test_saves_and_loads_at_once_never_see_a_mixture():
    def work(number):
        ow.save_model(scaling([number, number] if number % 2 else number), "model")
        return served("model")

    with ThreadPoolExecutor(4) as pool:
        assert all(a == b for a, b in pool.map(work, np.arange(12.0).tolist()))


def test_the_example_tunes_a_keras_export():
    inputs = {"word": ["fig", "lime", "kiwi"], "size": np.ones((3, 2))}
    np.savez("examples", **inputs, labels=[1, 0, 1])
    example = Path(__file__).parents[2] / "examples/tune_model.py"
    python(example, FIXTURES / "keras_words", "examples.npz", "tuned")
    score = ow.load_saved_model("tuned").serve(inputs)["score"]
    assert np.all(score.numpy()[range(3), [1, 0, 1]] > 0.9)


def test_a_dense_table_is_exported_in_tensorflows_buckets():
    table = raw_ops.MutableDenseHashTableV2(
        empty_key=np.int64(0), deleted_key=np.int64(-1), value_dtype="int32"
    )
    raw_ops.LookupTableInsertV2(table_handle=table, keys=np.int64([1, 17, 33]), values=[4, 5, 6])
    keys, values = raw_ops.LookupTableExportV2(table_handle=table, Tkeys="int64", Tvalues="int32")
    assert keys.tolist() == [[0], [1], [17], [0], [33]] + [[0]] * 11
    assert values[:5, 0].tolist() == [0, 4, 5, 0, 6]
    size = ow.function(lambda: raw_ops.LookupTableSizeV2(table_handle=table))
    ow.save_model({"size": size}, "model")
    assert ow.load_saved_model("model").signatures["size"]() == {"output_0": 3}
