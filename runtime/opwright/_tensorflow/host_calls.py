"""Makes a `tf.function` call back into NumPy for an op on state that lives on the host.

Running such an op while tracing would bake its first result into every call.
"""

from __future__ import annotations

import contextvars
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry
from tensorflow.python.saved_model import save_context

from opwright._base.errors import FailedPreconditionError, UnimplementedError
from opwright._graphs.shape_functions import infer_shapes
from opwright._ops.bound import BoundOp
from opwright._ops.registry import kernels
from opwright._tensorflow.device import DEVICE
from opwright._tensorflow.gradients import with_our_gradient
from opwright._tensors.context import PLAIN, changed
from opwright._tensors.device import DeviceTensor
from opwright._tensors.tensor import EagerTensor, Tensor
from opwright._types.arrays import Array
from opwright._types.dtypes import RESOURCE, VARIANT


def needs_host(bound: BoundOp) -> bool:
    """Tells whether TensorFlow's own kernel cannot stand in for ours, as it can for a random op."""
    name, dtypes = bound.spec.name, bound.input_dtypes + bound.output_dtypes
    if bound.spec.function_attrs or RESOURCE in dtypes or VARIANT in dtypes:
        return True
    is_shared = kernels.is_standard(name) and op_def_registry.get(name)
    return bool(kernels.find(name)) and not is_shared


def add_host_call(
    bound: BoundOp, inputs: Sequence[Tensor], run: Callable[[list[Tensor]], list[Tensor]]
) -> list[Tensor]:
    """Adds a node that has `run` compute the op on host tensors in each call of the function."""
    _require_possible(bound)
    traced = [index for index, x in enumerate(inputs) if isinstance(x, DeviceTensor)]
    fixed = {index: x for index, x in enumerate(inputs) if index not in traced}
    with changed(**PLAIN._asdict()):
        context = contextvars.copy_context()  # It has the limits of the run.

    def compute(*arrays: Array) -> list[Array]:
        values = dict(fixed)
        for index, array in zip(traced, arrays, strict=True):
            dtype = bound.input_dtypes[index]
            values[index] = EagerTensor(np.array(array, dtype.numpy), dtype)
        outputs = context.copy().run(run, [values[index] for index in sorted(values)])
        return [y.numpy() for y in outputs]

    def add_node(*handles: Any) -> list[Any]:
        dtypes = [tf.as_dtype(dtype._number) for dtype in bound.output_dtypes]
        called = tf.numpy_function(compute, list(handles), dtypes, name="opwright_host_call")
        outputs = list(called) if dtypes else []
        for output, shape in zip(outputs, infer_shapes(bound, inputs), strict=True):
            output.set_shape(shape)
        return outputs

    outputs = with_our_gradient(DEVICE, bound, inputs, add_node)
    return list(map(DEVICE._wrap, outputs, bound.output_dtypes))


def _require_possible(bound: BoundOp) -> None:
    name = bound.spec.name
    if any(dtype.kind == "opaque" for dtype in bound.output_dtypes):
        raise FailedPreconditionError(
            f"{name}: inside tf.function, state would be made once and not in each call; make the "
            "variable, queue or table outside the function, or under tf.init_scope()"
        )
    if save_context.in_save_context():
        raise UnimplementedError(
            f"{name}: TensorFlow cannot save a function that uses opwright's state or kernels; "
            "use TensorFlow's, such as a tf.Variable, or save with ow.save_model"
        )
