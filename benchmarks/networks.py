"""Builds the Keras models to time, with seeded random weights, and exports them as SavedModels."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

VOCABULARY = 20_000


def _transformer(keras: Any) -> Any:
    layers = keras.layers
    tokens = state = keras.Input((128, 256))
    for _ in range(4):
        attended = layers.MultiHeadAttention(num_heads=8, key_dim=32)(state, state)
        state = layers.LayerNormalization()(state + attended)
        mixed = layers.Dense(256)(layers.Dense(1024, "gelu")(state))
        state = layers.LayerNormalization()(state + mixed)
    return keras.Model(tokens, state)


def _lstm(keras: Any) -> Any:
    stack = [keras.layers.LSTM(256, return_sequences=True) for _ in range(2)]
    return keras.Sequential([keras.Input((100, 256)), *stack])


def _application(name: str) -> Callable[[Any], Any]:
    return lambda keras: getattr(keras.applications, name)(weights=None, classifier_activation=None)


def _mel_gru(keras: Any) -> Any:
    """Spots keywords in two seconds of sound."""
    layers = keras.layers
    mel = layers.MelSpectrogram(512, 160, 400, sampling_rate=16_000, num_mel_bins=64)
    stack = [mel, layers.Permute((2, 1)), layers.Rescaling(0.05), layers.GRU(128), layers.Dense(12)]
    return keras.Sequential([keras.Input((32_000,)), *stack])


def _bilstm(keras: Any) -> Any:
    """Classifies texts of 100 tokens, of which 0 is padding."""
    layers = keras.layers
    embedding = layers.Embedding(VOCABULARY, 128, mask_zero=True)
    stack = [embedding, layers.Bidirectional(layers.LSTM(64)), layers.Dense(64, "relu")]
    return keras.Sequential([keras.Input((100,), dtype="int32"), *stack, layers.Dense(4)])


def _mixed_float16(keras: Any) -> Any:
    layers, half = keras.layers, {"dtype": "mixed_float16"}
    stack = []
    for width in (32, 64, 128):
        stack.append(layers.Conv2D(width, 3, padding="same", **half))
        stack += [layers.BatchNormalization(**half), layers.ReLU(**half), layers.MaxPool2D(**half)]
    stack += [layers.Flatten(**half), layers.Dense(256, "relu", **half), layers.Dense(10)]
    return keras.Sequential([keras.Input((64, 64, 3)), *stack])


def _unet(keras: Any) -> Any:
    layers = keras.layers

    def block(x: Any, width: int) -> Any:
        for _ in range(2):
            x = layers.Conv2D(width, 3, padding="same", activation="relu")(x)
        return x

    image = x = keras.Input((128, 128, 3))
    skips = []
    for width in (16, 32, 64):
        skips.append(block(x, width))
        x = layers.MaxPool2D()(skips[-1])
    x = block(x, 128)
    for skip in reversed(skips):
        x = layers.Conv2DTranspose(skip.shape[-1], 3, strides=2, padding="same")(x)
        x = block(layers.Concatenate()([x, skip]), skip.shape[-1])
    return keras.Model(image, layers.Conv2D(3, 1, activation="softmax")(x))


def _volumes(keras: Any) -> Any:
    """Labels each voxel of a scan, as a small 3-D U-Net."""
    layers = keras.layers

    def block(x: Any, width: int) -> Any:
        for _ in range(2):
            x = layers.Conv3D(width, 3, padding="same")(x)
            x = layers.ReLU()(layers.BatchNormalization()(x))
        return x

    scan = keras.Input((32, 32, 32, 1))
    fine = block(scan, 16)
    coarse = block(layers.MaxPool3D()(fine), 32)
    enlarged = layers.Conv3DTranspose(16, 2, strides=2)(coarse)
    x = block(layers.Concatenate()([enlarged, fine]), 16)
    return keras.Model(scan, layers.Conv3D(3, 1, activation="softmax")(x))


def _dilated(keras: Any) -> Any:
    """Labels each position of a long sequence, by residual blocks of wide dilated filters."""
    layers = keras.layers
    sequence = keras.Input((5_000, 4))
    x = layers.Conv1D(32, 1)(sequence)
    for size, rate in ((11, 1), (11, 4), (21, 10), (41, 25)):
        y = x
        for _ in range(2):
            y = layers.ReLU()(layers.BatchNormalization()(y))
            y = layers.Conv1D(32, size, padding="same", dilation_rate=rate)(y)
        x = x + y
    return keras.Model(sequence, layers.Conv1D(3, 1, activation="softmax")(x))


class Network(NamedTuple):
    title: str
    build: Callable[[Any], Any]
    batch: int
    is_recurrent: bool = False
    tolerance: float = 1e-3


NETWORKS = {
    "lstm": Network("LSTM", _lstm, 1, is_recurrent=True),
    "mel_gru": Network("Mel spectrogram and GRU", _mel_gru, 1, is_recurrent=True),
    "bilstm": Network("Text BiLSTM", _bilstm, 8, is_recurrent=True),
    "transformer": Network("Transformer", _transformer, 1),
    "mobilenet_v2": Network("MobileNetV2", _application("MobileNetV2"), 1),
    "resnet50": Network("ResNet50", _application("ResNet50"), 1),
    "mixed_float16": Network("`mixed_float16` CNN", _mixed_float16, 8, tolerance=5e-3),
    "unet": Network("U-Net", _unet, 1),
    "unet_3d": Network("3-D U-Net", _volumes, 1),
    "dilated_1d": Network("Dilated 1-D CNN", _dilated, 1),
}


def _sample(model: Any, batch: int) -> Any:
    random, shape = np.random.default_rng(0), (batch, *model.input_shape[1:])
    if model.inputs[0].dtype == "int32":
        return random.integers(VOCABULARY, size=shape).astype(np.int32)
    return random.normal(size=shape).astype(np.float32)


def export(network: Network, folder: Path) -> None:
    """Writes a SavedModel as Keras exports it, and beside it an input `x` in inputs.npz."""
    import keras
    import tensorflow as tf

    keras.utils.set_random_seed(0)
    model = network.build(keras)
    # One training pass gives the batch norms statistics under which the signal survives.
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(_sample(model, 4), training=True)
    x = _sample(model, network.batch)
    spec = tf.TensorSpec((None, *x.shape[1:]), x.dtype, "x")
    model.export(str(folder), verbose=False, input_signature=[spec])
    np.savez(folder / "inputs.npz", x=x)
