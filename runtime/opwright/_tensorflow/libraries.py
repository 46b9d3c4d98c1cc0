"""Loads the compiled op libraries of generated packages, and runs their ops for NumPy."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.framework import op_def_registry

from opwright._base.errors import FailedPreconditionError, NotFoundError, UnimplementedError
from opwright._ops.bound import BoundOp
from opwright._ops.registry import compiled_libraries_of, kernels
from opwright._tensors.device import Device, DeviceOp
from opwright._types.arrays import Array

_RELEASE = ".".join(tf.__version__.split(".")[:2])
_ANY_RELEASE = "{tensorflow}"


def definition_in_tensorflow(op_name: str) -> Any:
    """Returns TensorFlow's OpDef of an op, after loading its package's libraries if need be."""
    if definition := op_def_registry.get(op_name):
        return definition
    paths = [_load(op_name, pattern) for pattern in compiled_libraries_of(op_name)]
    if definition := op_def_registry.get(op_name):
        return definition
    if paths:
        advice = f"add it to the op library {' or '.join(map(str, paths))}"
    else:
        advice = "name its compiled library as `library` in the config, or use tf.load_op_library"
    if kernels.find(op_name):
        raise UnimplementedError(
            f"{op_name}: the op has only a NumPy kernel, but a tf.Tensor or ow.device sent it to "
            f"TensorFlow; call it eagerly on arrays, such as `x.numpy()`. To run it there, {advice}"
        )
    raise UnimplementedError(f"{op_name}: TensorFlow has no such op; {advice}")


def _load(op_name: str, pattern: Path) -> Path:
    """Loads a library in its form for the running release, and returns that file."""
    path = Path(str(pattern).replace(_ANY_RELEASE, _RELEASE))
    if not path.is_file():
        if releases := _releases_present(pattern):
            raise NotFoundError(
                f"{op_name}: this is TensorFlow {_RELEASE}, but its op library {pattern} is there "
                f"only for {', '.join(releases)}; install one of those, or build it for {_RELEASE}"
            )
        raise NotFoundError(f"{op_name}: its op library {path} is missing; build it")
    try:
        tf.load_library(str(path))
    except tf.errors.OpError as error:
        record = path.with_name(f"{path.name}.release")  # The build hook puts it in a wheel.
        built_for = record.read_text("utf-8").strip() if record.is_file() else _RELEASE
        blame = "" if built_for == _RELEASE else f"was built for TensorFlow {built_for}, and "
        raise FailedPreconditionError(
            f"{op_name}: its op library {path} {blame}does not load into TensorFlow "
            f"{tf.__version__}: {error.message}; `opwright kernels` says more"
        ) from None
    return path


def _releases_present(pattern: Path) -> list[str]:
    parts = str(pattern).split(_ANY_RELEASE)
    files = sorted(glob.glob("*".join(map(glob.escape, parts)))) if parts[1:] else []
    matches = (re.fullmatch(r"(\d+\.\d+)".join(map(re.escape, parts)), file) for file in files)
    return [match[1] for match in matches if match]


def library_kernel(tensorflow: Device, bound: BoundOp) -> Callable[..., Any]:
    """Returns a stand-in for a NumPy kernel, which has TensorFlow compute the arrays."""

    def kernel(*arrays: Array) -> Any:
        with context.eager_mode():  # Its caller needs values, even while tf.function traces.
            handles = list(map(tensorflow.to_device, arrays, bound.input_dtypes))
            flat = list(map(tensorflow.to_host, tensorflow.execute(op, handles)))
        outputs = [flat[at] for at in bound.output_layout]
        return outputs[0] if len(outputs) == 1 else outputs

    op = DeviceOp(bound, None, kernel)
    return kernel
