"""The protocol of a device, and the tensors that live on one."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opwright._base.errors import InternalError, OpwrightError, located
from opwright._base.public import public
from opwright._ops.bound import BoundOp
from opwright._ops.callbacks import UseOfOp
from opwright._tensors.context import changed
from opwright._tensors.tensor import EagerTensor, Output, Tensor
from opwright._types.arrays import Array
from opwright._types.dtypes import DType
from opwright._types.shapes import Shape

FlatFunction = Callable[[Sequence[Tensor]], list[Tensor]]


@public
class DeviceOp(UseOfOp):
    """An op that a device is asked to execute. List inputs and outputs count item by item.

    Attributes:
        name: The name that the caller or the graph gave it, if any.
        nodes: If it runs several nodes as one, as "onnxruntime" does, the op of each by its name.
    """

    def __init__(
        self,
        bound: BoundOp,
        name: str | None,
        kernel: Callable[..., Sequence[Array]],
        nodes: Mapping[str, str] | None = None,
    ) -> None:
        self._bound = bound
        self._kernel = kernel
        self.name = name
        self.nodes = nodes or {}

    @property
    def input_dtypes(self) -> Sequence[DType[Any]]:
        """The dtype of each input."""
        return self._bound.input_dtypes

    @property
    def output_dtypes(self) -> Sequence[DType[Any]]:
        """The dtype that each output must have."""
        return self._bound.output_dtypes

    def run_on_numpy(self, arrays: Sequence[Array]) -> Sequence[Array]:
        """Runs the op's NumPy kernel."""
        return self._kernel(*arrays)


@public
class Device(abc.ABC):
    """A place where ops run. It keeps each tensor as a handle, which can be any object."""

    @abc.abstractmethod
    def to_device(self, array: Array, dtype: DType[Any]) -> Any:
        """Returns a handle for the value of a read-only array."""

    @abc.abstractmethod
    def to_host(self, handle: Any) -> Array:
        """Returns a handle's value, as an array that the device will not write to."""

    @abc.abstractmethod
    def execute(self, op: DeviceOp, inputs: Sequence[Any]) -> Sequence[Any]:
        """Runs an op on handles, and returns a handle for each output."""

    def shape_of(self, handle: Any) -> Shape:
        """Returns a handle's shape. Override this if the device knows it without a copy."""
        return tuple(self.to_host(handle).shape)

    @property
    def _home(self) -> Device:
        """The device that results live on, which for a wrapper is the one that it wraps."""
        return self

    def _wrap(self, handle: Any, dtype: DType[Any]) -> Tensor:
        return DeviceTensor(self, handle, dtype)

    def _take_over(self, program: Any, outermost: Device) -> None:  # noqa: B027
        """Merges the steps of a session's program that the device runs as one. Most merge none."""

    def _is_symbolic(self, handle: Any) -> bool:
        """Tells whether a handle has no value yet, so that only the device can branch on it."""
        return False

    def _is_watched(self, handle: Any) -> bool:
        """Tells whether a tape of the device's own follows a handle."""
        return False

    def _switch(
        self, choice: Tensor, branches: Sequence[FlatFunction], arguments: Sequence[Tensor]
    ) -> list[Tensor]:
        """Runs the chosen branch of a function, or the last one if the choice is out of range."""
        index = int(choice.item())
        return branches[index if 0 <= index < len(branches) else -1](arguments)

    def _loop(
        self, condition: FlatFunction, body: FlatFunction, values: Sequence[Tensor]
    ) -> list[Tensor]:
        while condition(values)[0]:
            values = body(values)
        return list(values)

    def __repr__(self) -> str:
        return type(self).__name__


class NumPyDevice(Device):
    """Runs ops on NumPy, which is the default. Its handles are arrays."""

    def to_device(self, array: Array, dtype: DType[Any]) -> Array:
        return array

    def to_host(self, handle: Array) -> Array:
        return handle

    def execute(self, op: DeviceOp, inputs: Sequence[Array]) -> Sequence[Array]:
        return op.run_on_numpy(inputs)

    def _wrap(self, handle: Array, dtype: DType[Any]) -> Tensor:
        return EagerTensor(handle, dtype)


NUMPY = NumPyDevice()


class DeviceTensor(Tensor):
    """A tensor that lives on a device other than NumPy."""

    __slots__ = ("_device", "_handle")

    def __init__(self, device: Device, handle: Any, dtype: DType[Any]) -> None:
        self._device = device
        self._handle = handle
        self._dtype = dtype

    @property
    def shape(self) -> Shape:
        return self._device.shape_of(self._handle)

    def numpy(self) -> Array:
        array = np.asarray(self._device.to_host(self._handle)).view()
        if array.dtype != self._dtype.numpy:
            raise InternalError(
                f"{self._device!r}.to_host gave {array.dtype} for a tensor of {self._dtype}; "
                "execute must give each output its dtype in op.output_dtypes"
            )
        array.setflags(write=False)
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        return EagerTensor(self.numpy(), self._dtype).__reduce__()

    def __repr__(self) -> str:
        return f"Output(shape={self.shape}, dtype={self._dtype}, device={self._device!r})"


def handle_on(device: Device, tensor: Output[Any]) -> Any:
    """Returns a tensor's handle on a device, copying the tensor there unless it lives there."""
    if isinstance(tensor, DeviceTensor) and tensor._device is device:
        return tensor._handle
    return device.to_device(tensor.numpy(), tensor.dtype)


def checked_execute(target: Device, op: DeviceOp, handles: Sequence[Any]) -> Sequence[Any]:
    try:
        with changed(device=None, recorders=()):  # A device may itself call ops.
            results = target.execute(op, handles)
    except OpwrightError:
        raise
    except Exception as error:
        raise located(error, f"{op.type} on {target!r}") from error
    if not isinstance(results, list | tuple) or len(results) != len(op.output_dtypes):
        raise InternalError(
            f"{op.type} on {target!r}: execute must return a list of "
            f"{len(op.output_dtypes)} handles, one for each output"
        )
    return results
