"""Keras 3 models, written by `model.export`."""

import keras
import numpy as np
from keras import layers, ops

from oracle.exports import EXPORTERS, SENTENCES, WORDS, below, normal

IMAGES, SERIES, TOKENS = normal(2, 12, 10, 4), normal(3, 6, 4), below(5, 3, 6).astype(np.int32)
PHOTOS = below(256, 2, 12, 10, 3).astype(np.float32)


def model(x, name=None):
    """Makes an exporter of a function from a Keras input to its outputs."""

    def register(build):
        def export(folder):
            keras.utils.set_random_seed(0)
            dtype = "string" if x.dtype == object else x.dtype.name
            source = keras.Input(x.shape[1:], dtype=dtype, name="x")
            built = keras.Model(source, build(source))
            built(ops.convert_to_tensor(x, dtype))
            built.export(folder, verbose=False)
            return {"x": x}

        EXPORTERS[name or build.__name__] = export

    return register


def each(x, *parts):
    return {f"{i}_{type(part).__name__}": part(x) for i, part in enumerate(parts)}


@model(IMAGES)
def convolutions(x):
    return each(
        x,
        layers.Conv2D(3, 3, 2, "same", activation="relu"),
        layers.Conv2D(3, 2, dilation_rate=2),
        layers.Conv2D(4, 3, groups=2),
        layers.SeparableConv2D(3, 3, dilation_rate=2, padding="same"),
        layers.DepthwiseConv2D(3, 2, depth_multiplier=2),
        layers.Conv2DTranspose(2, 3, 2, "same"),
        layers.Conv2DTranspose(2, 3, dilation_rate=2),
        layers.MaxPooling2D(3, 2, "same"),
        layers.AveragePooling2D(3, 2, "same"),
        layers.MaxPooling2D(data_format="channels_first"),
        layers.Conv2D(3, 2, data_format="channels_first"),
        layers.GlobalMaxPooling2D(),
        layers.UpSampling2D(),
        layers.UpSampling2D(interpolation="bilinear"),
        layers.ZeroPadding2D(),
        layers.Cropping2D(1),
    )


@model(normal(2, 4, 5, 6, 2))
def volumes(x):
    pools = layers.MaxPooling3D(), layers.AveragePooling3D(2, padding="same"), layers.UpSampling3D()
    convolutions = layers.Conv3D(2, 2), layers.Conv3DTranspose(2, 2, 2), layers.ConvLSTM2D(2, 2)
    return each(x, *pools, *convolutions, layers.TimeDistributed(layers.Conv2D(2, 2)))


@model(IMAGES)
def normalizations(x):
    return each(
        x,
        layers.BatchNormalization(),
        layers.LayerNormalization(),
        layers.GroupNormalization(2),
        layers.UnitNormalization(),
        layers.RMSNormalization(),
        layers.SpectralNormalization(layers.Dense(2)),
        layers.PReLU(),
        layers.SpatialDropout2D(0.5),
    )


@model(SERIES)
def activations(x):
    names = """celu elu exponential gelu glu hard_shrink hard_sigmoid hard_silu hard_tanh leaky_relu
    log_sigmoid log_softmax mish relu6 selu silu soft_shrink softplus softsign sparsemax"""
    return each(x, *map(layers.Activation, names.split()))


@model(SERIES)
def recurrent(x):
    return each(
        x,
        layers.LSTM(3, return_sequences=True),
        layers.GRU(3, go_backwards=True),
        layers.GRU(3, reset_after=False, unroll=True),
        layers.SimpleRNN(3),
        layers.Bidirectional(layers.LSTM(2, return_sequences=True)),
        layers.RNN([layers.LSTMCell(2), layers.GRUCell(2)]),
        layers.Conv1D(2, 3, padding="causal", dilation_rate=2),
        layers.Conv1DTranspose(2, 3),
        layers.SeparableConv1D(2, 3),
    )


@model(TOKENS)
def masked_sequences(x):
    embedded = layers.Embedding(5, 4, mask_zero=True)(x)
    both_ways = layers.Bidirectional(layers.GRU(2, return_sequences=True))
    return each(embedded, layers.LSTM(3), both_ways, layers.GlobalAveragePooling1D())


@model(TOKENS)
def attention(x):
    x = layers.Embedding(5, 8, mask_zero=True)(x)
    return {
        "heads": layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True),
        "groups": layers.GroupQueryAttention(4, 4, 2)(x, x),
        "dot": layers.Attention(use_scale=True)([x, x]),
        "additive": layers.AdditiveAttention()([x, x]),
        "cosine": layers.Dot(2, normalize=True)([x, x]),
    }


@model(SERIES)
def low_precision(x):
    quantized = layers.Dense(3)
    quantized.build(x.shape)
    quantized.quantize("int8")
    kinds = "mixed_float16", "mixed_bfloat16", "float64"
    recurrent = [layers.LSTM(2, dtype=kind) for kind in kinds]
    return each(x, quantized, *recurrent, *[layers.Conv1D(2, 2, dtype=kind) for kind in kinds])


@model(WORDS[:, None])
def string_features(x):
    modes = "int", "one_hot", "multi_hot", "count"
    lookups = [layers.StringLookup(vocabulary=["fig", "lime"], output_mode=m) for m in modes]
    spread = layers.StringLookup(vocabulary=["fig"], num_oov_indices=3, mask_token="")
    hashes = layers.Hashing(7), layers.Hashing(7, salt=[1, 2], output_mode="one_hot")
    inverse = layers.StringLookup(vocabulary=["a", "b"], invert=True)(lookups[0](x))
    crossed = layers.HashedCrossing(11)((x, x))
    return each(x, *lookups, spread, *hashes) | {"inverse": inverse, "crossed": crossed}


@model(below(9, 4, 3))
def integer_features(x):
    adapted = layers.IntegerLookup(output_mode="tf_idf")
    adapted.adapt(below(6, 8, 2))
    lookup = layers.IntegerLookup(vocabulary=[3, 1], num_oov_indices=2)
    encodings = [layers.CategoryEncoding(9, mode) for mode in ("one_hot", "multi_hot", "count")]
    return each(x, adapted, lookup, layers.Hashing(5), *encodings)


@model(normal(5, 3))
def number_features(x):
    adapted = layers.Normalization(), layers.Discretization(num_bins=4)
    for layer in adapted:
        layer.adapt(normal(20, 3))
    return each(x, *adapted, layers.Discretization([0.0, 1.0], output_mode="count"))


@model(SENTENCES[:, None])
def text_vectorization(x):
    parts = [
        layers.TextVectorization(output_sequence_length=5),
        layers.TextVectorization(ngrams=2, output_mode="tf_idf"),
        layers.TextVectorization(split="character", output_mode="multi_hot"),
    ]
    for layer in parts:
        layer.adapt(["the quick fox", "the lait"])
    return each(x, *parts)


@model(PHOTOS)
def image_preprocessing(x):
    methods = "bilinear", "nearest", "bicubic", "lanczos3"
    return each(
        x,
        *[layers.Resizing(7, 15, method) for method in methods],
        layers.Resizing(5, 5, antialias=True, crop_to_aspect_ratio=True),
        layers.Resizing(8, 5, pad_to_aspect_ratio=True),
        layers.CenterCrop(4, 4),
        layers.Rescaling(1 / 255),
        layers.RandomFlip(),
        layers.RandomRotation(0.1),
        layers.RandomCrop(4, 4),
        layers.AutoContrast(),
    )


@model(normal(2, 600))
def spectrograms(x):
    mel = layers.MelSpectrogram(128, 64, num_mel_bins=8)(x)
    return {"mel": mel, "stft": layers.STFTSpectrogram(frame_length=64)(x[..., None])}


@model(SERIES)
def array_functions(x):
    names = "argsort cumsum cumprod flip median sort std tril var logsumexp round sign trace"
    results = {name: getattr(ops, name)(x) for name in names.split()}
    order = ops.argsort(x, 1)
    return results | {"taken": ops.take_along_axis(x, order, 1), "top": ops.top_k(x, 2)[0]}


for network in "MobileNetV3Small", "EfficientNetV2B0", "ConvNeXtTiny", "ResNet50V2":

    @model(below(256, 1, 32, 32, 3).astype(np.float32), network)
    def _(x, network=network):
        return getattr(keras.applications, network)(
            weights=None, include_top=False, input_tensor=x
        ).output
