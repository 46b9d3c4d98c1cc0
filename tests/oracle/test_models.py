"""Files pass between opwright and TensorFlow, in both directions."""

import importlib
import pickle
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

import opwright as ow
import opwright_ops as ops
from opwright._models.inspection import read_entries
from opwright._tensors.nest import map_leaves
from oracle.exports import EXPORTERS, as_array, assert_agree, below, normal, served_by_tensorflow

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1
for module in "keras_models", "modules", "sessions":
    importlib.import_module(f"oracle.exports.{module}")

DTYPES = "bool uint8 int16 int32 uint64 float16 bfloat16 float32 float64 complex64"


@pytest.mark.parametrize("name", EXPORTERS)
def test_exported_model_gives_tensorflows_results(name, tmp_path):
    inputs = EXPORTERS[name](folder := str(tmp_path / "model"))
    wanted = served_by_tensorflow(folder, inputs)
    model = ow.load_saved_model(folder)
    assert not [fault for entry in read_entries(Path(folder), ()) for fault in entry.faults]
    pickled = pickle.dumps(model)
    assert_agree(pickle.loads(pickled).signatures["serving_default"](**inputs), wanted)
    with ow.GradientTape():
        tensors = pickle.loads(pickled).signatures["serving_default"](**inputs)
    assert_agree(map_leaves(as_array, tensors), wanted)
    serve = pickle.loads(pickled).signatures["serving_default"]
    assert_agree(serve.with_outputs(*serve.outputs)(**inputs), wanted)
    ow.save_model(model, again := str(tmp_path / "again"))
    assert_agree(map_leaves(as_array, served_by_tensorflow(again, inputs)), wanted)
    assert_agree(model.signatures["serving_default"](**inputs), wanted)


@pytest.mark.parametrize("suffix", ["pb", "pbtxt"])
@pytest.mark.parametrize("name", ["frozen_loop", "frozen_convolutions"])
def test_tensorflow_runs_its_graph_after_we_wrote_it_again(name, suffix, tmp_path):
    inputs = EXPORTERS[name](folder := str(tmp_path / "model"))
    model = ow.load_saved_model(folder)
    ow.save_graph(model.graph, path := tmp_path / f"graph.{suffix}")
    data = path.read_bytes()
    message = (
        v1.GraphDef.FromString(data) if suffix == "pb" else text_format.Parse(data, v1.GraphDef())
    )
    fetches = {
        k: info.tensors[0] for k, info in model.signatures["serving_default"].outputs.items()
    }
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(message, name="")
        assert_agree(
            session.run(fetches, {"x:0": inputs["x"]}), served_by_tensorflow(folder, inputs)
        )


@pytest.mark.parametrize("is_lowered", [False, True])
def test_frozen_keras_model_gives_tensorflows_results(is_lowered, tmp_path):
    from tensorflow.python.framework import convert_to_constants

    inputs = EXPORTERS["masked_sequences"](folder := str(tmp_path / "model"))
    model = tf.saved_model.load(folder)
    freeze = convert_to_constants.convert_variables_to_constants_v2_as_graph
    frozen, message = freeze(model.signatures["serving_default"], is_lowered)
    session = ow.Session(ow.load_graph(message))
    got = session.run(tuple(y.name for y in frozen.outputs), {"x:0": inputs["x"]})
    assert_agree(got, tuple(frozen(tf.constant(inputs["x"]))))


def test_we_read_a_list_as_tensorflow_stores_it():
    items = tf.raw_ops.TensorListReserve(element_shape=[2], num_elements=3, element_dtype=tf.int32)
    items = tf.raw_ops.TensorListSetItem(input_handle=items, index=1, item=[4, 5])
    message = v1.GraphDef()
    node = message.node.add(name="list", op="Const", attr={"dtype": {"type": "DT_VARIANT"}})
    node.attr["value"].tensor.ParseFromString(tf.io.serialize_tensor(items).numpy())
    with ow.load_graph(message).as_default() as graph:
        stacked = ops.raw_ops.TensorListStack(
            input_handle=graph.tensor("list"), element_shape=-1, element_dtype=np.int32
        )
    assert ow.Session(graph).run(stacked).tolist() == [[0, 0], [4, 5], [0, 0]]


def tensors():
    named = {name: below(9, 3, 2).astype(ow.as_dtype(name).numpy) for name in DTYPES.split()}
    words = np.array([b"", b"\0\xff", b"long" * 99], object)
    many = {f"layer_{i}" + "/caf\u00e9" * 40: normal(i % 3) for i in range(1500)}
    return named | many | {"words": words, "no_words": words[:0], "scalar": np.array(2.5)}


@pytest.mark.parametrize("saves", [1, 2])
def test_tensorflow_reads_our_checkpoint(saves, tmp_path):
    values = tensors()
    for _ in range(saves):
        ow.save_variables(tmp_path / "ckpt", {k: ow.Variable(x) for k, x in values.items()})
    reader = tf.train.load_checkpoint(str(tmp_path / "ckpt"))
    assert reader.get_variable_to_shape_map() == {k: list(x.shape) for k, x in values.items()}
    for key, value in values.items():
        np.testing.assert_array_equal(reader.get_tensor(key), value, strict=True)


def test_we_read_tensorflows_checkpoint(tmp_path):
    values, prefix = tensors(), str(tmp_path / "ckpt")
    stored = [tf.constant(x, tf.as_dtype(x.dtype)) for x in values.values()]
    tf.raw_ops.SaveV2(
        prefix=prefix, tensor_names=[*values], shape_and_slices=[""] * len(values), tensors=stored
    )
    variables = {
        key: ow.Variable(np.full_like(x, b"" if x.dtype == object else 0))
        for key, x in values.items()
    }
    ow.restore_variables(prefix, variables)
    for key, value in values.items():
        np.testing.assert_array_equal(np.asarray(variables[key]), value, strict=True)


@pytest.mark.parametrize(("writer", "reader"), [(tf, ops), (ops, tf)], ids=["theirs", "ours"])
@pytest.mark.parametrize("cut", [1, 63, 64, 8191, 8192, 2**20])
def test_slices_are_found_under_the_same_keys(writer, reader, cut, tmp_path):
    table, prefix = below(99, cut + 2, 1).astype(np.int8), str(tmp_path / "ckpt")
    slices = [f"{cut + 2} 1 0,{cut}:-", f"{cut + 2} 1 {cut},2:0,1"]
    names = [b"a\0\xff"] * 2
    parts = [table[:cut], table[cut:]]
    writer.raw_ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=slices, tensors=parts)
    [read] = reader.raw_ops.RestoreV2(
        prefix=prefix, tensor_names=names[:1], shape_and_slices=[""], dtypes=[np.int8]
    )
    np.testing.assert_array_equal(np.asarray(read), table, strict=True)


def test_meta_graph_is_restored_by_its_own_saver_and_by_ours(tmp_path):
    prefix = str(tmp_path / "model.ckpt")
    with tf.Graph().as_default(), v1.Session() as session:
        ref, resource = (v1.Variable(normal(n), use_resource=n == 1) for n in (3, 1))
        y = tf.multiply(ref, resource, "y")
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, prefix)
        wanted = session.run(y)
    first, second = (ow.Session(ow.load_graph(f"{prefix}.meta")) for _ in range(2))
    first.run([], {"save/Const:0": prefix}, targets="save/restore_all")
    ow.restore_variables(prefix, second)
    for session in first, second:
        assert_agree(session.run("y:0"), wanted)
