"""Runs TensorFlow-style ops on NumPy: eagerly, in graphs and with gradients."""

import importlib
from typing import TYPE_CHECKING, Any

from opwright import dtypes
from opwright._base.errors import (
    AlreadyExistsError,
    ArgumentTypeError,
    CancelledError,
    DataLossError,
    DeadlineExceededError,
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    NotFoundError,
    OpwrightError,
    OutOfRangeError,
    ResourceExhaustedError,
    UnimplementedError,
)
from opwright._base.locks import new_lock
from opwright._calls.sources import constant, placeholder
from opwright._doors import old_pickles as _old_pickles
from opwright._graphs.nodes import Operation
from opwright._ops.registry import gradient, kernel, not_differentiable, shape_function
from opwright._resources.limits import wait_for
from opwright._resources.node_state import NodeState
from opwright._tensors.output_list import OutputList
from opwright._tensors.tensor import Output
from opwright._tensors.typing import DTypeLike, Input, ShapeLike
from opwright._types.arrays import Array
from opwright._types.dtypes import DType, as_dtype
from opwright._types.shapes import Shape
from opwright._wrappers import internal_ops as _internal_ops

if TYPE_CHECKING:
    from opwright import shapes, testing
    from opwright._autodiff.call import OpCall
    from opwright._autodiff.graph import gradients
    from opwright._autodiff.tape import GradientTape
    from opwright._calls.queue import FIFOQueue
    from opwright._calls.variable import Variable
    from opwright._checkpoints.variables import restore_variables, save_variables
    from opwright._devices.placement import device, device_of, handle_of
    from opwright._devices.profiler import Profiler
    from opwright._devices.wrappers import Fallback, LoggingDevice
    from opwright._functions.control_flow import cond, switch_case, while_loop
    from opwright._functions.custom_gradient import custom_gradient
    from opwright._functions.decorator import TracedFunction, function
    from opwright._graphs.function import Function
    from opwright._graphs.graph import Graph
    from opwright._graphs.scopes import control_dependencies, name_scope
    from opwright._graphs.static_values import static_sizes, static_value
    from opwright._models.graph_def import load_graph, save_graph
    from opwright._models.objects.model import SavedModel, load_saved_model
    from opwright._models.objects.signature import Signature, TensorInfo
    from opwright._models.saving.save import save_model
    from opwright._resources.paths import readable_path, writable_path
    from opwright._resources.ref import Ref
    from opwright._session.session import Session
    from opwright._tensors.device import Device, DeviceOp
    from opwright._tracing.trace import TensorSpec

    __version__: str

__all__ = [
    "AlreadyExistsError",
    "ArgumentTypeError",
    "Array",
    "CancelledError",
    "DType",
    "DTypeLike",
    "DataLossError",
    "DeadlineExceededError",
    "Device",
    "DeviceOp",
    "FIFOQueue",
    "FailedPreconditionError",
    "Fallback",
    "Function",
    "GradientTape",
    "Graph",
    "Input",
    "InternalError",
    "InvalidArgumentError",
    "LoggingDevice",
    "NodeState",
    "NotFoundError",
    "OpCall",
    "Operation",
    "OpwrightError",
    "OutOfRangeError",
    "Output",
    "OutputList",
    "Profiler",
    "Ref",
    "ResourceExhaustedError",
    "SavedModel",
    "Session",
    "Shape",
    "ShapeLike",
    "Signature",
    "TensorInfo",
    "TensorSpec",
    "TracedFunction",
    "UnimplementedError",
    "Variable",
    "as_dtype",
    "cond",
    "constant",
    "control_dependencies",
    "custom_gradient",
    "device",
    "device_of",
    "dtypes",
    "function",
    "gradient",
    "gradients",
    "handle_of",
    "kernel",
    "load_graph",
    "load_saved_model",
    "name_scope",
    "new_lock",
    "not_differentiable",
    "placeholder",
    "readable_path",
    "restore_variables",
    "save_graph",
    "save_model",
    "save_variables",
    "shape_function",
    "shapes",
    "static_sizes",
    "static_value",
    "switch_case",
    "testing",
    "wait_for",
    "while_loop",
    "writable_path",
]

# What an eager call does not need is imported on first use, from these modules.
_LAZY = {
    "Device": "_tensors.device",
    "DeviceOp": "_tensors.device",
    "FIFOQueue": "_calls.queue",
    "Fallback": "_devices.wrappers",
    "Function": "_graphs.function",
    "GradientTape": "_autodiff.tape",
    "Graph": "_graphs.graph",
    "LoggingDevice": "_devices.wrappers",
    "OpCall": "_autodiff.call",
    "Profiler": "_devices.profiler",
    "Ref": "_resources.ref",
    "SavedModel": "_models.objects.model",
    "Session": "_session.session",
    "Signature": "_models.objects.signature",
    "TensorInfo": "_models.objects.signature",
    "TensorSpec": "_tracing.trace",
    "TracedFunction": "_functions.decorator",
    "Variable": "_calls.variable",
    "cond": "_functions.control_flow",
    "control_dependencies": "_graphs.scopes",
    "custom_gradient": "_functions.custom_gradient",
    "device": "_devices.placement",
    "device_of": "_devices.placement",
    "function": "_functions.decorator",
    "gradients": "_autodiff.graph",
    "handle_of": "_devices.placement",
    "load_graph": "_models.graph_def",
    "load_saved_model": "_models.objects.model",
    "name_scope": "_graphs.scopes",
    "readable_path": "_resources.paths",
    "restore_variables": "_checkpoints.variables",
    "save_graph": "_models.graph_def",
    "save_model": "_models.saving.save",
    "save_variables": "_checkpoints.variables",
    "shapes": "shapes",
    "static_sizes": "_graphs.static_values",
    "static_value": "_graphs.static_values",
    "switch_case": "_functions.control_flow",
    "testing": "testing",
    "while_loop": "_functions.control_flow",
    "writable_path": "_resources.paths",
    # Pickles name these three, so they stay.
    "_unpickle_graph": "_models.graph_def",
    "_unpickle_tensor": "_tensors.tensor",
    "_unpickle_variable": "_calls.variable",
}

_internal_ops.define_all()
_old_pickles.install()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "__version__":  # Reading the metadata would slow every import.
            return importlib.import_module("importlib.metadata").version(__name__)
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = importlib.import_module(f"{__name__}.{_LAZY[name]}")
        return globals().setdefault(name, module if _LAZY[name] == name else getattr(module, name))

    def __dir__() -> list[str]:
        return list(__all__)
