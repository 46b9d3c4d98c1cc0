"""`ow.device`, the names of devices, and where a tensor lives."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any, Literal

from opwright._base.checks import require_type
from opwright._base.errors import NotFoundError, needing_extra
from opwright._base.public import public
from opwright._tensors.context import changed
from opwright._tensors.device import NUMPY, Device, DeviceTensor, handle_on
from opwright._tensors.tensor import Output

DeviceLike = Device | Literal["numpy", "onnxruntime", "tensorflow"]

# A row has the module that holds a device as `DEVICE`, the extra that installs what it needs, the
# packages in that extra, and their title.
_NAMED = {
    "onnxruntime": (
        "opwright._devices.onnx.device",
        "onnx",
        "onnx onnxruntime threadpoolctl",
        "ONNX Runtime",
    ),
    "tensorflow": ("opwright._tensorflow.device", "tensorflow", "tensorflow", "TensorFlow"),
}


def as_device(spelling: DeviceLike) -> Device:
    """Returns the device for a name, importing it on first use."""
    if isinstance(spelling, Device):
        return spelling
    if spelling == "numpy":
        return NUMPY
    if not isinstance(spelling, str) or spelling not in _NAMED:
        names = ", ".join(f'"{name}"' for name in ("numpy", *_NAMED))
        raise NotFoundError(f"{spelling!r} is no device; give {names} or an ow.Device")
    module, *needs = _NAMED[spelling]
    with needing_extra(*needs):
        found: Device = importlib.import_module(module).DEVICE
    return found


@public
@contextlib.contextmanager
def device(where: DeviceLike) -> Iterator[Device]:
    """Sends this thread's eager ops and session runs to a device, within the block."""
    with changed(device=(chosen := as_device(where))):
        yield chosen


@public
def device_of(tensor: Output[Any]) -> Device:
    """Returns the device that an eager tensor lives on."""
    return tensor._device if isinstance(tensor, DeviceTensor) else NUMPY


@public
def handle_of(tensor: Output[Any]) -> Any:
    """Returns what a tensor's device keeps it as: for TensorFlow, a `tf.Tensor`."""
    require_type(tensor, Output, "the argument of handle_of", "a tensor")
    return handle_on(device_of(tensor), tensor)
