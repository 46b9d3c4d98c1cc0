"""Runs TensorFlow-style ops on NumPy: eagerly, in graphs and with gradients."""

import importlib
from typing import TYPE_CHECKING, Any

from opwright._doors import old_pickles as _old_pickles
from opwright._wrappers import internal_ops as _internal_ops

if TYPE_CHECKING:
    from opwright import dtypes as dtypes
    from opwright import shapes as shapes
    from opwright import testing as testing
    from opwright._autodiff.call import OpCall as OpCall
    from opwright._autodiff.graph import gradients as gradients
    from opwright._autodiff.tape import GradientTape as GradientTape
    from opwright._base.errors import AlreadyExistsError as AlreadyExistsError
    from opwright._base.errors import ArgumentTypeError as ArgumentTypeError
    from opwright._base.errors import CancelledError as CancelledError
    from opwright._base.errors import DataLossError as DataLossError
    from opwright._base.errors import DeadlineExceededError as DeadlineExceededError
    from opwright._base.errors import FailedPreconditionError as FailedPreconditionError
    from opwright._base.errors import InternalError as InternalError
    from opwright._base.errors import InvalidArgumentError as InvalidArgumentError
    from opwright._base.errors import NotFoundError as NotFoundError
    from opwright._base.errors import OpwrightError as OpwrightError
    from opwright._base.errors import OutOfRangeError as OutOfRangeError
    from opwright._base.errors import ResourceExhaustedError as ResourceExhaustedError
    from opwright._base.errors import UnimplementedError as UnimplementedError
    from opwright._base.locks import new_lock as new_lock
    from opwright._calls.queue import FIFOQueue as FIFOQueue
    from opwright._calls.sources import constant as constant
    from opwright._calls.sources import placeholder as placeholder
    from opwright._calls.variable import Variable as Variable
    from opwright._checkpoints.variables import restore_variables as restore_variables
    from opwright._checkpoints.variables import save_variables as save_variables
    from opwright._devices.placement import device as device
    from opwright._devices.placement import device_of as device_of
    from opwright._devices.placement import handle_of as handle_of
    from opwright._devices.profiler import Profiler as Profiler
    from opwright._devices.wrappers import Fallback as Fallback
    from opwright._devices.wrappers import LoggingDevice as LoggingDevice
    from opwright._functions.control_flow import cond as cond
    from opwright._functions.control_flow import switch_case as switch_case
    from opwright._functions.control_flow import while_loop as while_loop
    from opwright._functions.custom_gradient import custom_gradient as custom_gradient
    from opwright._functions.decorator import TracedFunction as TracedFunction
    from opwright._functions.decorator import function as function
    from opwright._graphs.function import Function as Function
    from opwright._graphs.graph import Graph as Graph
    from opwright._graphs.nodes import Operation as Operation
    from opwright._graphs.scopes import control_dependencies as control_dependencies
    from opwright._graphs.scopes import name_scope as name_scope
    from opwright._graphs.static_values import static_sizes as static_sizes
    from opwright._graphs.static_values import static_value as static_value
    from opwright._models.graph_def import load_graph as load_graph
    from opwright._models.graph_def import save_graph as save_graph
    from opwright._models.objects.model import SavedModel as SavedModel
    from opwright._models.objects.model import load_saved_model as load_saved_model
    from opwright._models.objects.signature import Signature as Signature
    from opwright._models.objects.signature import TensorInfo as TensorInfo
    from opwright._models.saving.save import save_model as save_model
    from opwright._ops.registry import gradient as gradient
    from opwright._ops.registry import kernel as kernel
    from opwright._ops.registry import not_differentiable as not_differentiable
    from opwright._ops.registry import shape_function as shape_function
    from opwright._resources.limits import wait_for as wait_for
    from opwright._resources.node_state import NodeState as NodeState
    from opwright._resources.paths import readable_path as readable_path
    from opwright._resources.paths import writable_path as writable_path
    from opwright._resources.ref import Ref as Ref
    from opwright._session.session import Session as Session
    from opwright._tensors.device import Device as Device
    from opwright._tensors.device import DeviceOp as DeviceOp
    from opwright._tensors.output_list import OutputList as OutputList
    from opwright._tensors.tensor import Output as Output
    from opwright._tensors.typing import DTypeLike as DTypeLike
    from opwright._tensors.typing import Input as Input
    from opwright._tensors.typing import ShapeLike as ShapeLike
    from opwright._tracing.trace import TensorSpec as TensorSpec
    from opwright._types.arrays import Array as Array
    from opwright._types.dtypes import DType as DType
    from opwright._types.dtypes import as_dtype as as_dtype
    from opwright._types.shapes import Shape as Shape

    __version__: str

# The same names by their modules, each of which is imported on first use. Those that begin with `_`
# are not public, but pickles refer to them.
_NAMES = {
    "_autodiff.call": "OpCall",
    "_autodiff.graph": "gradients",
    "_autodiff.tape": "GradientTape",
    "_base.errors": """
        AlreadyExistsError ArgumentTypeError CancelledError DataLossError DeadlineExceededError
        FailedPreconditionError InternalError InvalidArgumentError NotFoundError OpwrightError
        OutOfRangeError ResourceExhaustedError UnimplementedError
    """,
    "_base.locks": "new_lock",
    "_calls.queue": "FIFOQueue",
    "_calls.sources": "constant placeholder",
    "_calls.variable": "Variable _unpickle_variable",
    "_checkpoints.variables": "restore_variables save_variables",
    "_devices.placement": "device device_of handle_of",
    "_devices.profiler": "Profiler",
    "_devices.wrappers": "Fallback LoggingDevice",
    "_functions.control_flow": "cond switch_case while_loop",
    "_functions.custom_gradient": "custom_gradient",
    "_functions.decorator": "TracedFunction function",
    "_graphs.function": "Function",
    "_graphs.graph": "Graph",
    "_graphs.nodes": "Operation",
    "_graphs.scopes": "control_dependencies name_scope",
    "_graphs.static_values": "static_sizes static_value",
    "_models.graph_def": "load_graph save_graph _unpickle_graph",
    "_models.objects.model": "SavedModel load_saved_model",
    "_models.objects.signature": "Signature TensorInfo",
    "_models.saving.save": "save_model",
    "_ops.registry": "gradient kernel not_differentiable shape_function",
    "_resources.limits": "wait_for",
    "_resources.node_state": "NodeState",
    "_resources.paths": "readable_path writable_path",
    "_resources.ref": "Ref",
    "_session.session": "Session",
    "_tensors.device": "Device DeviceOp",
    "_tensors.output_list": "OutputList",
    "_tensors.tensor": "Output _unpickle_tensor",
    "_tensors.typing": "DTypeLike Input ShapeLike",
    "_tracing.trace": "TensorSpec",
    "_types.arrays": "Array",
    "_types.dtypes": "DType as_dtype",
    "_types.shapes": "Shape",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
_SUBMODULES = ("dtypes", "shapes", "testing")

_internal_ops.define_all()
_old_pickles.install()

if not TYPE_CHECKING:
    __all__ = sorted(name for name in (*_HOMES, *_SUBMODULES) if not name.startswith("_"))

    def __getattr__(name: str) -> Any:
        if name == "__version__":  # Reading the metadata would slow every import.
            return importlib.import_module("importlib.metadata").version(__name__)
        if name not in _HOMES and name not in _SUBMODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = importlib.import_module(f"{__name__}.{_HOMES.get(name, name)}")
        return globals().setdefault(name, getattr(module, name) if name in _HOMES else module)

    def __dir__() -> list[str]:
        return list(__all__)
