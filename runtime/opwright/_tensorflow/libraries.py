"""Loads the compiled op libraries of generated packages, and runs their ops for NumPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.framework import op_def_registry

from opwright._base.errors import FailedPreconditionError, NotFoundError, UnimplementedError
from opwright._ops.bound import BoundOp
from opwright._ops.registry import compiled_libraries_of, kernels
from opwright._tensors.device import Device, DeviceOp
from opwright._types.arrays import Array


def definition_in_tensorflow(op_name: str) -> Any:
    """TensorFlow's OpDef of an op. Its package's libraries are loaded if TensorFlow lacks it."""
    if definition := op_def_registry.get(op_name):
        return definition
    paths = compiled_libraries_of(op_name)
    for path in paths:
        if not path.is_file():
            raise NotFoundError(f"{op_name}: its op library {path} is missing; build it")
        try:
            tf.load_library(str(path))
        except tf.errors.OpError as error:
            raise FailedPreconditionError(
                f"{op_name}: its op library {path} is incompatible with TensorFlow "
                f"{tf.__version__} in this process: {error.message}"
            ) from None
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


def library_kernel(tensorflow: Device, bound: BoundOp) -> Callable[..., Any]:
    """Stands in for a NumPy kernel: it takes and returns arrays, and TensorFlow computes."""

    def kernel(*arrays: Array) -> Any:
        with context.eager_mode():  # Its caller needs values, even while tf.function traces.
            handles = list(map(tensorflow.to_device, arrays, bound.input_dtypes))
            flat = list(map(tensorflow.to_host, tensorflow.execute(op, handles)))
        outputs = [flat[at] for at in bound.output_layout]
        return outputs[0] if len(outputs) == 1 else outputs

    op = DeviceOp(bound, None, kernel)
    return kernel
