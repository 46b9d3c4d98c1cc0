"""Functions of a tf.Module, written by `tf.saved_model.save`."""

from pathlib import Path

import numpy as np
import tensorflow as tf

from oracle.exports import EXPORTERS, SENTENCES, WORDS, below, normal


def module(x, **options):
    """Makes an exporter of a function of `x`, which keeps what it creates on its first argument."""

    def register(compute):
        def export(folder):
            root = tf.Module()
            root.vocabulary = Path(folder).with_suffix(".txt")
            root.vocabulary.write_bytes(b"fig\t1.5\r\nlime\t2\n")
            spec = tf.TensorSpec([None, *x.shape[1:]], tf.as_dtype(x.dtype), "x")
            root.serve = tf.function(lambda x: listed(compute(root, x)), [spec], **options)
            tf.saved_model.save(root, folder, root.serve)
            return {"x": x}

        EXPORTERS[compute.__name__] = export

    return register


def listed(results):
    parts = tf.nest.flatten(results, expand_composites=True)
    return {f"y{i}": tf.convert_to_tensor(part) for i, part in enumerate(parts)}


def kept(root, name, make):
    if not hasattr(root, name):
        with tf.init_scope():
            setattr(root, name, make())
    return getattr(root, name)


@module(normal(4, 3))
def loops(root, x):
    rows = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    for row in x:
        if row[0] > 5:
            break
        rows = rows.write(rows.size(), row * 2 if row[1] > 0 else -row)
    branches = [lambda: x, lambda: x * x, lambda: -x]
    return [
        rows.concat(),
        tf.map_fn(tf.sort, x),
        tf.scan(tf.maximum, x, reverse=True),
        tf.foldl(tf.add, x),
        tf.vectorized_map(lambda row: tf.tensordot(row, row, 0), x),
        tf.switch_case(tf.shape(x)[0] % 3, branches),
        tf.map_fn(lambda n: tf.range(n), tf.range(tf.shape(x)[0]), fn_output_signature=RAGGED),
    ]


RAGGED = tf.RaggedTensorSpec([None], tf.int32)


@module(normal(4, 3))
def training_step(root, x):
    weights = kept(root, "weights", lambda: tf.Variable(normal(3, 3)))
    with tf.GradientTape() as tape:
        y = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, tf.tanh(y @ weights)), (0, x))[1]
        y = tf.cond(y[0, 0] > 0, lambda: y * y, lambda: tf.gather(weights, [0, 2, 2, 1]) * y)
        loss = tf.nn.sparse_softmax_cross_entropy_with_logits([0, 1, 2, 0], y)
    weights.assign_sub(0.1 * tf.convert_to_tensor(tape.gradient(loss, weights)))
    return loss, weights.read_value()


@module(normal(4, 3))
def diagnostics(root, x):
    tf.debugging.assert_shapes([(x, ("rows", 3))])
    tf.debugging.assert_less(x, 100.0)
    tf.debugging.assert_near(x, x)
    tf.print("rows:", tf.shape(x)[0])
    return tf.ensure_shape(tf.debugging.check_numerics(x, "x"), [None, 3]), tf.timestamp() > 0


@module(normal(4, 3), jit_compile=True)
def compiled(root, x):
    return tf.nn.softmax(x @ kept(root, "weights", lambda: tf.Variable(normal(3, 2))))


@module(normal(4, 3))
def generators(root, x):
    generator = kept(root, "generator", lambda: tf.random.Generator.from_seed(1))
    return [
        generator.normal(tf.shape(x)),
        generator.uniform([3], 0, 10, tf.int32),
        generator.make_seeds(2),
        tf.nn.experimental.stateless_dropout(x, 0.5, [1, 2]),
        tf.random.stateless_categorical(x, 2, [1, 2]),
    ]


@module(WORDS)
def tables(root, x):
    lookup = tf.lookup

    def from_file(dtype, column):
        return lookup.TextFileInitializer(str(root.vocabulary), tf.string, 0, dtype, column)

    def filled(table):
        table.insert(tf.constant(["fig", "kiwi"]), tf.constant([4, 5], tf.int64))
        return table

    makers = {
        "prices": lambda: lookup.StaticHashTable(from_file(tf.float32, 1), -1),
        "ids": lambda: lookup.StaticVocabularyTable(from_file(tf.int64, -1), 3),
        "mutable": lambda: filled(lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)),
        "dense": lambda: filled(
            lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, "<", ">")
        ),
    }
    asset = kept(root, "asset", lambda: tf.saved_model.Asset(root.vocabulary))
    return [kept(root, name, make).lookup(x) for name, make in makers.items()], tf.io.read_file(
        asset
    )


@module(SENTENCES)
def ragged_text(root, x):
    words = tf.strings.split(tf.strings.regex_replace(tf.strings.lower(x), "[[:punct:]]", ""))
    ids = tf.strings.to_hash_bucket_fast(words, 6)
    table = kept(root, "table", lambda: tf.Variable(normal(6, 2)))
    return [
        tf.reduce_sum(tf.gather(table, ids), 1),
        tf.nn.safe_embedding_lookup_sparse(table, ids.to_sparse(), combiner="sqrtn"),
        tf.strings.ngrams(words, 2),
        tf.concat([ids, ids[:, :1]], 1).to_tensor(-1),
        tf.gather(words, [2, 0]),
        tf.strings.reduce_join(words, 1, separator="_"),
        tf.strings.unicode_decode(x, "UTF-8"),
        tf.strings.format("{} rows", tf.size(x)),
    ]


@module(normal(4, 3))
def sparse_algebra(root, x):
    sparse = tf.sparse.from_dense(tf.nn.relu(x))
    return [
        tf.sparse.sparse_dense_matmul(sparse, x, adjoint_b=True),
        tf.sparse.softmax(sparse),
        tf.sparse.reduce_sum(tf.sparse.transpose(sparse), 1),
        tf.sparse.to_dense(tf.sparse.concat(1, [sparse, sparse * 2.0])),
        tf.sets.intersection(tf.cast(x, tf.int32), tf.cast(x * 2, tf.int32)),
        tf.math.bincount(tf.cast(abs(x) * 2, tf.int32), axis=-1),
        tf.math.confusion_matrix(tf.argmax(x, 1), tf.argmin(x, 1)),
    ]


@module(below(256, 2, 16, 16, 3).astype(np.uint8))
def detection(root, x):
    decoded = tf.map_fn(lambda image: tf.io.decode_image(tf.io.encode_png(image)), x)
    images = tf.image.convert_image_dtype(tf.ensure_shape(decoded, x.shape), tf.float32)
    corners, scores = images[0, :, 0, :2], images[0, :, 1, 0]
    boxes = tf.concat([corners / 2, corners / 2 + 0.5], 1)
    best = tf.image.non_max_suppression(boxes, scores, 4)
    return [
        tf.image.crop_and_resize(images, tf.gather(boxes, best), best * 0, [3, 3]),
        tf.image.combined_non_max_suppression(boxes[None, :, None], scores[None, :, None], 3, 3),
        tf.image.non_max_suppression_padded(boxes, scores, 4, pad_to_max_output_size=True),
        tf.image.per_image_standardization(tf.image.resize_with_pad(images, 9, 12)),
        tf.image.adjust_hue(tf.image.central_crop(images, 0.5), 0.2),
        tf.image.ssim(images, images * images, 1.0),
        tf.image.sobel_edges(images),
        tf.image.draw_bounding_boxes(images[:1], boxes[None], [[1.0, 0, 0]]),
    ]


@module(normal(2, 400))
def speech(root, x):
    frames = tf.signal.stft(x, 64, 32)
    mel = abs(frames) @ tf.signal.linear_to_mel_weight_matrix(8, 33)
    features = tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(mel + 1e-3))
    paths, _ = tf.nn.ctc_greedy_decoder(tf.transpose(features, [1, 0, 2]), [11, 9])
    return features, tf.signal.inverse_stft(frames, 64, 32), paths


@module(normal(4, 3))
def statistics(root, x):
    covariance = tf.matmul(x, x, True) + tf.eye(3)
    return [
        tf.linalg.cholesky_solve(tf.linalg.cholesky(covariance), tf.transpose(x)),
        tf.linalg.pinv(x),
        tf.linalg.expm(covariance / 9),
        tf.linalg.lstsq(x, x * x),
        tf.linalg.logdet(covariance),
        tf.searchsorted(tf.sort(x), x),
        tf.unique_with_counts(tf.argmax(x, 1)),
        tf.repeat(x, [1, 0, 2, 1], 0),
    ]
