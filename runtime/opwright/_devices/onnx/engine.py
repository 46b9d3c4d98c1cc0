"""Compiles and runs a model with ONNX Runtime. Importing this module turns its telemetry off."""

from __future__ import annotations

import ctypes
import os
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import threadpoolctl
from onnx import helper, numpy_helper

from opwright._devices.onnx.model import Model
from opwright._types.arrays import Array

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read once, when ONNX Runtime starts.

import onnxruntime

onnxruntime.disable_telemetry_events()  # Windows' own tracing heeds only this.

_OPSET, _FORMAT_VERSION = 21, 10
_FATAL_ONLY = 4  # A failure is not logged, since NumPy then takes over and says what is wrong.
_LIVING: weakref.WeakSet[onnxruntime.InferenceSession] = weakref.WeakSet()


def _keep_forever() -> None:
    """Stops a forked child from freeing its parent's models, which would wait for their threads."""
    for compiled in _LIVING:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(compiled))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_forever)


def compile_model(model: Model, process: int) -> onnxruntime.InferenceSession | None:
    """Compiles a model for arguments of any sizes, or returns None if ONNX Runtime cannot.

    The result has threads, so it serves only the process with the given id, and no forked child.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = _blas_threads()
    options.log_severity_level = _FATAL_ONLY
    # Its threads would go on spinning after a run, on the cores that NumPy needs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    proto = _proto(model).SerializeToString()
    try:
        compiled = onnxruntime.InferenceSession(
            proto, options, providers=["CPUExecutionProvider"], enable_fallback=0
        )
    except Exception:  # Its errors have no base class of their own.
        return None
    _LIVING.add(compiled)
    return compiled


def run_model(compiled: onnxruntime.InferenceSession, model: Model, *arrays: Array) -> list[Array]:
    """Returns the stretch's results, or none at all if the run fails or one is not finite."""
    named = zip(model.arguments, arrays, strict=True)
    try:
        outputs = compiled.run(None, {k: x for k, x in named if k in model.read} | model.sizes)
    except Exception:
        return []
    if not all(np.isfinite(y).all() for y in outputs):
        return []
    computed = iter(outputs)
    return [next(computed) if y.value is None else y.value for y in model.results]


def _blas_threads() -> int:
    """Returns how many threads NumPy's matrix products may use, or 0 if its BLAS does not say."""
    pools = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
    return min((int(pool["num_threads"]) for pool in pools), default=0)


def _proto(model: Model) -> onnx.ModelProto:
    inputs: dict[str, tuple[np.dtype[Any], Sequence[int | str]]] = {
        name: (dtype, [f"{name}_{axis}" for axis in range(rank)])
        for name, (dtype, rank) in model.arguments.items()
        if name in model.read
    }
    inputs |= {name: (x.dtype, x.shape) for name, x in model.sizes.items()}
    outputs = [y.name for y in model.results if y.value is None] + model.watched
    graph = helper.make_graph(
        [helper.make_node(n.op, n.inputs, [n.output], **n.attrs) for n in model.nodes],
        "stretch",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape)
            for name, (dtype, shape) in inputs.items()
        ],
        list(map(helper.make_empty_tensor_value_info, outputs)),
        [numpy_helper.from_array(x, k) for k, x in model.constants.items() if k in model.read],
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_FORMAT_VERSION)
