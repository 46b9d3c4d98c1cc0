"""Loaded models have TensorFlow's gradients, and TensorFlow reads what `save_model` writes."""

import importlib
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from opwright_ops import raw_ops
from oracle.exports import EXPORTERS, assert_agree, normal, served_by_tensorflow

tf = pytest.importorskip("tensorflow")
importlib.import_module("oracle.exports.keras_models")

FIXTURES = Path(__file__).parents[1] / "models/fixtures"
X = np.float32([[1, 2], [3, -4]])


def gradients(lib, model, inputs):
    with lib.GradientTape() as tape:
        outputs = model.signatures["serving_default"](**inputs)
        squares = [y * y for y in outputs.values() if y.dtype == "float32"]
    return tape.gradient(squares, list(model.trainable_variables)) if squares else []


@pytest.mark.parametrize(
    "name", ["convolutions", "normalizations", "masked_sequences", "attention"]
)
def test_a_keras_export_has_tensorflows_gradients(name, tmp_path):
    inputs = EXPORTERS[name](folder := str(tmp_path / "model"))
    wanted = gradients(tf, tf.saved_model.load(folder), tf.nest.map_structure(tf.constant, inputs))
    model = ow.load_saved_model(folder)
    for found in gradients(ow, model, inputs), ow.function(lambda: gradients(ow, model, inputs))():
        for got, want in zip(found, wanted, strict=True):
            assert (got is None) == (want is None)
            if want is not None:
                np.testing.assert_allclose(got, tf.convert_to_tensor(want), 2e-3, 2e-4)


def test_tensorflow_restores_the_objects_that_we_saved_again(tmp_path):
    model, batch = ow.load_saved_model(FIXTURES / "objects"), {"word": ["lime"], "by": (X,)}
    model.layers[0].weights.assign(X / 8)
    model.count(batch)
    ow.save_model(model, tmp_path)
    theirs = tf.saved_model.load(tmp_path)
    assert_agree(model(X, True).numpy(), theirs(X, True))
    (ids, _, named), _ = theirs.count(batch | {"word": tf.constant(["lime"])})
    assert (ids[0], named["seen"][0]) == (1, 2)
    tf.saved_model.save(theirs, tmp_path / "theirs")  # Its tables now come from functions.
    again = ow.load_saved_model(tmp_path / "theirs")
    (ids, _, named), _ = again.count(batch)
    assert (ids.item(), named["seen"].item()) == (1, 3)


def test_both_loaders_read_a_keras_model_that_we_tuned_after_tf_saved_model_save(tmp_path):
    model = ow.load_saved_model(FIXTURES / "keras_saved")
    for variable in model.trainable_variables:
        variable.assign(variable * 2)
    ow.save_model(model, folder := str(tmp_path))
    wanted = model.signatures["serving_default"](X)
    assert_agree(wanted, served_by_tensorflow(folder, {"inputs": X}))
    assert_agree(wanted, tf.saved_model.load(folder).signatures["serving_default"](tf.constant(X)))


def test_a_model_without_a_saver_is_restored_from_its_objects(tmp_path):
    root = tf.Module()
    root.served, root.other = tf.Variable(2.0), tf.Variable(3.0)
    root.serve = tf.function(lambda x: x * root.served, [tf.TensorSpec([])])
    root.add = tf.function(lambda x: x + root.other, [tf.TensorSpec([])])
    options = tf.saved_model.SaveOptions(experimental_skip_saver=True)
    tf.saved_model.save(root, tmp_path, root.serve, options)
    model = ow.load_saved_model(tmp_path)
    assert (model.signatures["serving_default"](5)["output_0"], model.add(5).item()) == (10, 8)
    model.other.assign(4.0)
    ow.save_model(model, tmp_path)
    assert tf.saved_model.load(tmp_path).add(5.0) == ow.load_saved_model(tmp_path).add(5) == 9


def test_tensorflow_as_a_device_keeps_the_folder_rule(tmp_path):
    model = ow.load_saved_model(FIXTURES / "objects")
    assert model.read(tf.constant(model.words.asset_path.item())).item() == b"fig\nlime\n"
    with pytest.raises(ow.FailedPreconditionError, match="outside"):
        model.read(tf.constant(__file__))
    traced = tf.function(lambda path: model.read(path))
    assert traced(tf.constant(model.words.asset_path.item())) == b"fig\nlime\n"
    with pytest.raises((ow.OpwrightError, tf.errors.OpError), match="outside"):
        traced(tf.constant(__file__))
    with tf.Graph().as_default() as graph:
        tf.identity(tf.io.matching_files(__file__), "found")
    (path := tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    with ow.device("tensorflow"):
        with pytest.raises(ow.FailedPreconditionError, match="could name any file"):
            ow.Session(ow.load_graph(path)).run("found")
        assert len(ow.Session(ow.load_graph(path, trusted=True)).run("found")) == 1


def test_both_loaders_read_our_functions_with_their_state(tmp_path):
    inner = ow.load_saved_model(FIXTURES / "objects")
    scale = ow.Variable([2.0, 3.0], name="scale")
    vectors = raw_ops.MutableHashTableOfTensorsV2(
        key_dtype="int64", value_dtype="float32", value_shape=[2]
    )
    raw_ops.LookupTableInsertV2(table_handle=vectors, keys=np.int64([1]), values=[[5.0, 6.0]])

    @ow.function(
        input_signature=[ow.TensorSpec("float32", [None, 2]), ow.TensorSpec("string", [1])]
    )
    def serve(x, word):
        (ids, _, _), _ = inner.count({"word": word, "by": [x]})
        row = raw_ops.LookupTableFindV2(table_handle=vectors, keys=ids, default_value=[0.0, 0.0])
        return {"y": inner.repeated(x) * scale + row}

    ow.save_model({"serving_default": serve}, folder := str(tmp_path))
    inputs = {"x": X, "word": np.array([b"lime"], object)}
    wanted = {"y": serve(**inputs)["y"].numpy()}
    assert_agree(served_by_tensorflow(folder, inputs), wanted)
    theirs = tf.saved_model.load(folder)
    y = theirs.signatures["serving_default"](x=tf.constant(X), word=tf.constant(["lime"]))["y"]
    assert_agree(wanted["y"], y)
    assert [x.numpy().tolist() for x in theirs.variables if "scale" in x.name] == [[2, 3]]


class Unusual(tf.Module):
    def __init__(self):
        self.table = tf.Variable(normal(4, 2))
        self.free = tf.Variable([1.0], shape=[None])
        self.pair = (tf.Variable(1.0), tf.Variable(2.0))
        source = tf.lookup.KeyValueTensorInitializer(["fig"], [4])
        self.ids = tf.lookup.StaticHashTable(source, 0, experimental_is_anonymous=True)
        self.optimizer = tf.compat.v1.train.MomentumOptimizer(0.1, 0.9)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "word")])
    def find(self, word):
        return {"id": self.ids.lookup(word)}

    @tf.function(input_signature=[tf.TensorSpec([None, 2])])
    def scaled(self, x):
        @tf.custom_gradient
        def scale(z):
            def gradient(dy, variables):
                return dy * self.pair[0], [tf.reduce_sum(dy) * 7]

            return z * self.pair[1], gradient

        return scale(x)

    @tf.function(input_signature=[])
    def step(self):
        self.optimizer.apply_gradients([(tf.ones([4, 2]), self.table)])
        self.free.assign(tf.concat([self.free, [2.0]], 0))
        return self.table, self.free

    @tf.function
    def gather(self, *parts, last=1, **named):
        return tf.stack([*parts, named["b"], named["a"], last * 1.0])


def test_unusual_objects_behave_as_in_tensorflow(tmp_path):
    original, x = Unusual(), tf.constant(X)
    numbers = [np.float32(n) for n in range(5)]
    named = {"b": numbers[2], "last": numbers[3], "a": numbers[4]}
    original.gather(*numbers[:2], **named)
    original.step()
    tf.saved_model.save(original, tmp_path, original.find)
    model = ow.load_saved_model(tmp_path)
    assert model.signatures["serving_default"](["fig"])["id"] == model.find(["fig"])["id"] == 4
    assert model.gather(*numbers[:2], **named).tolist() == [0, 1, 2, 4, 3]
    assert_agree(tuple(map(np.asarray, model.step())), original.step())
    with tf.GradientTape() as theirs:
        theirs.watch(x)
        wanted = original.scaled(x)
    with ow.GradientTape() as ours:
        ours.watch(given := ow.constant(X))
        found = model.scaled(given)
    assert_agree(
        tuple(map(np.asarray, ours.gradient(found, [given, model.pair[1]]))),
        tuple(theirs.gradient(wanted, [x, original.pair[1]])),
    )


@pytest.mark.parametrize("dtype", ["int32", "int64", "string"])
def test_tensorflow_finds_every_key_of_a_dense_table_that_we_saved(dtype, tmp_path):
    numbers = np.arange(-200, 200) * 512 + 7  # As integers, they all want the same few buckets.
    keys = tf.as_string(numbers) if dtype == "string" else tf.constant(numbers, dtype)
    root, values = tf.Module(), normal(398, 2)
    reserved = keys[:2].numpy().tolist()
    root.table = tf.lookup.experimental.DenseHashTable(dtype, "float32", [0.0] * 2, *reserved)
    root.table.insert(keys[2:], values)
    root.find = tf.function(lambda: root.table.lookup(keys[2:]), [])
    tf.saved_model.save(root, tmp_path)
    ow.save_model(ow.load_saved_model(tmp_path), tmp_path)
    assert_agree(values, tf.saved_model.load(tmp_path).find())


def test_an_inner_tensor_keeps_the_custom_gradients_before_it(tmp_path):
    root, x = tf.Module(), tf.constant(X)
    root.serve = tf.function(lambda x: tf.add(tf.nn.silu(x), 0, "inner") * 2, [tf.TensorSpec(None)])
    tf.saved_model.save(root, tmp_path, root.serve)
    inner = ow.load_saved_model(tmp_path).signatures["serving_default"].with_outputs("inner")
    with tf.GradientTape() as theirs:
        theirs.watch(x)
        wanted = tf.nn.silu(x)
    with ow.GradientTape() as ours:
        ours.watch(given := ow.constant(X))
        found = inner(given)["inner"]
    assert_agree(ours.gradient(found, given).numpy(), theirs.gradient(wanted, x))


def test_a_branch_of_tensorflow_1_within_a_module_has_its_gradient(tmp_path):
    v1, root = tf.compat.v1, tf.Module()
    with tf.Graph().as_default(), v1.Session() as session:
        x, weights = v1.placeholder(tf.float32, [2, 2]), v1.Variable(X, use_resource=True)
        v1.disable_control_flow_v2()
        try:
            y = tf.cond(x[0, 0] > 0, lambda: x @ weights, lambda: 2 * x)
        finally:
            v1.enable_control_flow_v2()
        session.run(weights.initializer)
        v1.saved_model.simple_save(session, str(tmp_path / "old"), {"x": x}, {"y": y})
        wanted = session.run(tuple(tf.gradients(y, [x, weights])), {x: X})
    root.old = tf.saved_model.load(tmp_path / "old")
    serve = root.old.signatures["serving_default"]
    root.__call__ = tf.function(lambda x: serve(x)["y"], [tf.TensorSpec([2, 2])])
    tf.saved_model.save(root, tmp_path / "new", {})
    model = ow.load_saved_model(tmp_path / "new")
    with ow.GradientTape() as tape:
        tape.watch(given := ow.constant(X))
        found = model(given)
    found = tape.gradient(found, [given, *model.trainable_variables])
    assert_agree(tuple(map(np.asarray, found)), wanted)
