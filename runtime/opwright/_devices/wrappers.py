"""Devices that pass ops on to another device, where the results then live."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import Any

from opwright._base.public import public
from opwright._devices.placement import DeviceLike, as_device
from opwright._ops.registry import kernels
from opwright._tensors.device import NUMPY, Device, DeviceOp
from opwright._types.arrays import Array
from opwright._types.dtypes import DType
from opwright._types.shapes import Shape


class Wrapper(Device):
    """Passes every request on to another device. Subclasses add their own work around that."""

    def __init__(self, inner: DeviceLike = "numpy") -> None:
        self._inner = as_device(inner)

    def to_device(self, array: Array, dtype: DType[Any]) -> Any:
        return self._inner.to_device(array, dtype)

    def to_host(self, handle: Any) -> Array:
        return self._inner.to_host(handle)

    def execute(self, op: DeviceOp, inputs: Sequence[Any]) -> Sequence[Any]:
        return self._inner.execute(op, inputs)

    def shape_of(self, handle: Any) -> Shape:
        return self._inner.shape_of(handle)

    @property
    def _home(self) -> Device:
        return self._inner._home

    def _take_over(self, program: Any, outermost: Device) -> None:
        self._inner._take_over(program, outermost)


@public
class LoggingDevice(Wrapper):
    """Runs ops on another device, and logs each with its dtypes and shapes.

    Args:
        inner: The device that does the work.
        log: Gets each line. By default they go to the logger "opwright", at the level INFO.
    """

    def __init__(
        self, inner: DeviceLike = "numpy", *, log: Callable[[str], object] | None = None
    ) -> None:
        super().__init__(inner)
        self._log = log or logging.getLogger("opwright").info

    def execute(self, op: DeviceOp, inputs: Sequence[Any]) -> Sequence[Any]:
        name = f"{op.name} = " if op.name else ""
        call = f"{name}{op.type}({self._describe(op.input_dtypes, inputs)})"
        try:
            outputs = super().execute(op, inputs)
        except Exception:
            self._log(f"{call} failed")
            raise
        self._log(f"{call} -> {self._describe(op.output_dtypes, outputs) or '()'}")
        return outputs

    def _describe(self, dtypes: Sequence[DType[Any]], handles: Sequence[Any]) -> str:
        def one(dtype: DType[Any], handle: Any) -> str:
            has_shape = hasattr(handle, "shape") or self._home is not NUMPY
            shape = self.shape_of(handle) if has_shape else None
            return f"{dtype}{'' if shape is None else list(shape)}"

        return ", ".join(map(one, dtypes, handles))


@public
class Fallback(Wrapper):
    """Runs ops on NumPy, and only those that have no NumPy kernel on another device."""

    def __init__(self, other: DeviceLike) -> None:
        super().__init__(NUMPY)
        self._other = as_device(other)

    def execute(self, op: DeviceOp, inputs: Sequence[Array]) -> Sequence[Array]:
        if op.type.startswith("_") or kernels.find(op.type):  # A session's own steps have a "_".
            return super().execute(op, inputs)
        handles = list(map(self._other.to_device, inputs, op.input_dtypes))
        return [self._other.to_host(handle) for handle in self._other.execute(op, handles)]
