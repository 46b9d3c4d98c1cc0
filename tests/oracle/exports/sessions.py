"""TensorFlow 1 graphs, with ref variables and dataflow loops, written from a session."""

from pathlib import Path

import numpy as np
import tensorflow as tf

from oracle.exports import EXPORTERS, normal

v1 = tf.compat.v1


def graph(x, is_frozen=False, as_text=False):
    def register(build):
        def export(folder):
            with tf.Graph().as_default(), v1.Session() as session:
                v1.set_random_seed(0)
                source = v1.placeholder(tf.as_dtype(x.dtype), [None, *x.shape[1:]], "x")
                v1.disable_control_flow_v2()
                try:
                    with v1.variable_scope("model", use_resource=False):
                        outputs = [tf.identity(y) for y in build(source, Path(folder))]
                finally:
                    v1.enable_control_flow_v2()
                session.run(v1.global_variables_initializer())
                (write_frozen if is_frozen else write)(session, source, outputs, folder, as_text)
            return {"x": x}

        EXPORTERS[build.__name__] = export

    return register


def write(session, x, outputs, folder, as_text):
    named = {f"y{i}": y for i, y in enumerate(outputs)}
    builder = v1.saved_model.Builder(folder)
    builder.add_meta_graph_and_variables(
        session,
        ["serve"],
        {"serving_default": v1.saved_model.predict_signature_def({"x": x}, named)},
        v1.get_collection("asset_filepaths"),
        main_op=tf.group(v1.tables_initializer(), v1.local_variables_initializer()),
        strip_default_attrs=True,
    )
    builder.save(as_text)


def write_frozen(session, x, outputs, folder, as_text):
    kept = [y.op.name for y in outputs]
    frozen = v1.graph_util.convert_variables_to_constants(session, session.graph_def, kept)
    with tf.Graph().as_default(), v1.Session() as session:
        x, *outputs = tf.import_graph_def(frozen, {}, [t.name for t in (x, *outputs)], "")
        write(session, x, outputs, folder, as_text)


def examples(*rows):
    kinds = {bytes: "bytes_list", float: "float_list", int: "int64_list"}
    features = [{k: {kinds[type(v[0])]: {"value": v}} for k, v in row.items()} for row in rows]
    messages = [tf.train.Example(features={"feature": feature}) for feature in features]
    return np.array([message.SerializeToString() for message in messages], object)


@graph(examples({"age": [31.0], "tags": [b"fig", b"x"], "id": [3, 4]}, {"tags": [b"lime"]}))
def wide_and_deep(x, folder):
    columns = tf.feature_column
    folder.with_suffix(".txt").write_bytes(b"fig\nlime\n")
    age = columns.numeric_column("age", default_value=20.0)
    decades = columns.bucketized_column(age, [20, 30, 40])
    tags = columns.categorical_column_with_vocabulary_file("tags", str(folder.with_suffix(".txt")))
    ids = columns.categorical_column_with_identity("id", 9, default_value=0)
    wide = [tags, ids, decades, columns.crossed_column([decades, tags], 16)]
    deep = [age, columns.embedding_column(tags, 2), columns.indicator_column(ids)]
    features = v1.parse_example(x, columns.make_parse_example_spec(wide + deep))
    with v1.variable_scope("parts", partitioner=v1.fixed_size_partitioner(2)):
        linear = v1.feature_column.linear_model(features, wide)
        dense = v1.feature_column.input_layer(features, deep)
    classes = tf.tile(tf.as_string(tf.range(2))[None], [tf.shape(x)[0], 1])
    return linear, dense, classes


def recurrence(x):
    weights = v1.get_variable("weights", [3, 3])
    states = tf.scan(lambda state, row: tf.tanh(state @ weights + row), tf.transpose(x, [1, 0, 2]))
    clipped = tf.map_fn(lambda s: tf.cond(s[0, 0] > 0, lambda: s, lambda: s * 0), states)
    return clipped, weights


@graph(normal(2, 5, 3), as_text=True)
def dataflow_gradients(x, folder):
    y, weights = recurrence(x)
    return y, *tf.gradients(y, [x, weights])


@graph(normal(2, 5, 3), is_frozen=True)
def frozen_loop(x, folder):
    return recurrence(x)


@graph(normal(2, 8, 8, 3), is_frozen=True)
def frozen_convolutions(x, folder):
    y = v1.nn.atrous_conv2d(x, v1.get_variable("filter", [3, 3, 3, 4]), 2, "SAME")
    scale, offset = v1.get_variable("scale", [4]), v1.get_variable("offset", [4])
    is_training = v1.placeholder_with_default(False, [])
    y = tf.cond(
        is_training,
        lambda: v1.nn.fused_batch_norm(y, scale, offset)[0],
        lambda: v1.nn.fused_batch_norm(y, scale, offset, offset, scale**2, is_training=False)[0],
    )
    y = v1.nn.dropout(v1.nn.lrn(tf.nn.relu6(y)), keep_prob=v1.placeholder_with_default(1.0, []))
    return v1.image.resize_bilinear(y, [5, 5], True), tf.quantization.fake_quant_with_min_max_args(
        y
    )


@graph(normal(4, 3))
def with_training_ops(x, folder):
    """What only training needs is in the graph, and its variables are in the checkpoint."""
    y = x @ v1.get_variable("weights", [3, 2])
    batch = v1.data.make_one_shot_iterator(tf.data.Dataset.range(9).map(lambda n: n * 2)).get_next()
    loss = tf.reduce_mean(y * y) * tf.cast(batch, tf.float32)
    v1.train.AdamOptimizer().minimize(loss, v1.train.get_or_create_global_step())
    v1.train.ExponentialMovingAverage(0.9).apply(v1.trainable_variables())
    v1.summary.merge([v1.summary.scalar("loss", loss), v1.summary.histogram("y", y)])
    v1.train.batch([v1.TFRecordReader().read(v1.train.string_input_producer(["a"]))[1]], 2)
    v1.py_func(print, [y], [])
    return v1.Print(y, [y]), v1.metrics.mean(y)[1]
