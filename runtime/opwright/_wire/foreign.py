"""Recognises the model files of other tools, so that an error can name them and the next step."""

from __future__ import annotations

import re
from pathlib import Path

HEAD_SIZE = 512

_FROM_KERAS = (
    "opwright does not read those. Where TensorFlow is installed, make a SavedModel of it once "
    "with keras.saving.load_model(file, compile=False).export(folder), or with the package "
    "tf_keras if it is from Keras 2. Without TensorFlow, Keras 3 itself runs it on JAX"
)
_UNPACK = "an archive; unpack it, and load the model inside"
_ONNX = "an ONNX model; run it with ONNX Runtime, or get the SavedModel that it was made from"
# How each format begins. The first that matches counts.
_BEGINNINGS = {
    rb"\x89HDF\r\n": f"an HDF5 file, as Keras writes; {_FROM_KERAS}",
    rb"PK\x03\x04.{26}(metadata|config)\.json": f"a Keras model; {_FROM_KERAS}",
    rb"PK\x03\x04.{26}[^\0]*data\.pkl": "a PyTorch file; load it with PyTorch",
    rb"\x93NUMPY|PK\x03\x04.{26}[^\0]*\.npy": "a file of NumPy arrays, and holds no graph",
    rb"PK(\x03\x04|\x05\x06)|\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar[ \0]": _UNPACK,
    rb"....TFL3": (
        "a TensorFlow Lite model; opwright does not read those. Run it with LiteRT (pip install "
        "ai-edge-litert), which needs no TensorFlow, or get the SavedModel that it was made from"
    ),
    rb'....\0\0\0\0\{"': "a safetensors file, which holds weights and no graph",
    # Its first field is its version. A SavedModel's is too, but that is 1.
    rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]": _ONNX,
    rb'\s*\{\s*"(format|modelTopology|weightsManifest)"': (
        "a TensorFlow.js model; get the SavedModel that it was made from"
    ),
    rb"version https://git-lfs": "only a Git LFS pointer; fetch it with `git lfs pull`",
}
_CHECKPOINT = r"\.(index|data-\d{5}-of-\d{5})"


def other_format(path: Path, head: bytes) -> str | None:
    """Says what a file of another tool is, from its first HEAD_SIZE bytes, or returns None."""
    if re.fullmatch(_CHECKPOINT, path.suffix):
        return (
            f'"{path}" is part of a checkpoint, which holds no graph; load its model or its .meta '
            "file, and read the checkpoint with restore_variables"
        )
    kinds = (kind for start, kind in _BEGINNINGS.items() if re.match(start, head, re.DOTALL))
    return next((f'"{path}" is {kind}' for kind in kinds), None)
