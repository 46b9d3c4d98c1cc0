"""Makes the frozen models to time, with seeded random weights."""

from pathlib import Path
from typing import Any

import numpy as np

NAMES = ("transformer", "lstm", "mobilenet_v2", "resnet50")


def _build(keras: Any, name: str) -> Any:
    layers = keras.layers
    if name == "lstm":
        stack = [layers.LSTM(256, return_sequences=True) for _ in range(2)]
        return keras.Sequential([keras.Input((100, 256)), *stack])
    if name == "transformer":
        tokens = state = keras.Input((128, 256))
        for _ in range(4):
            attended = layers.MultiHeadAttention(num_heads=8, key_dim=32)(state, state)
            state = layers.LayerNormalization()(state + attended)
            mixed = layers.Dense(256)(layers.Dense(1024, "gelu")(state))
            state = layers.LayerNormalization()(state + mixed)
        return keras.Model(tokens, state)
    application = {"mobilenet_v2": "MobileNetV2", "resnet50": "ResNet50"}[name]
    return getattr(keras.applications, application)(weights=None, classifier_activation=None)


def freeze(name: str, path: Path) -> None:
    import keras
    import tensorflow as tf
    from tensorflow.python.framework import convert_to_constants

    keras.utils.set_random_seed(0)
    model = _build(keras, name)
    shape = model.input_shape[1:]
    # One training pass gives the batch norms statistics under which the signal survives.
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(np.random.default_rng(0).normal(size=(4, *shape)), training=True)
    traced = tf.function(model).get_concrete_function(tf.TensorSpec((1, *shape)))
    frozen = convert_to_constants.convert_variables_to_constants_v2(
        traced, lower_control_flow=False
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(frozen.graph.as_graph_def().SerializeToString())
