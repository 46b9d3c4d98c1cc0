"""Defines the device "onnxruntime", which keeps arrays and leaves untranslated ops to NumPy."""

from __future__ import annotations

from opwright._devices.onnx.partition import merge_stretches
from opwright._devices.onnx.stretch import as_one_step
from opwright._executor.plans.steps import Program
from opwright._tensors.device import NUMPY, Device, NumPyDevice


class OnnxRuntimeDevice(NumPyDevice):
    @property
    def _home(self) -> Device:
        return NUMPY

    def _take_over(self, program: Program, outermost: Device) -> None:
        merge_stretches(program, lambda stretch: as_one_step(stretch, outermost))


DEVICE = OnnxRuntimeDevice()
