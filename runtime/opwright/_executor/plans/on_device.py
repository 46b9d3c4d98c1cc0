"""Sends the steps of a program to a device. Values stay on the host between steps."""

from __future__ import annotations

import functools
from typing import Any

from opwright._executor.plans.lower import BUILT_IN
from opwright._executor.plans.steps import Program, Step
from opwright._ops.file_ops import must_stay_on_host
from opwright._ops.kernel_call import Kernel, checking
from opwright._tensors.device import NUMPY, Device, DeviceOp, NumPyDevice, checked_execute


def offer_to_device(program: Program) -> None:
    """Lets the device merge steps. This pass comes before those that tune steps for NumPy."""
    if program.device is not None:
        program.device._take_over(program, program.device)


def place(program: Program, device: Device) -> None:
    if isinstance(device, NumPyDevice):  # It would only call each step's kernel.
        return
    for step in program.steps:
        if not step.is_placed and _is_for(step, device):
            step.kernel = _through(device, step)


def _is_for(step: Step, device: Device) -> bool:
    bound = step.bound
    if bound.spec.function_attrs or step.type in BUILT_IN:  # Their own steps are placed instead.
        return False
    if device._home is NUMPY:
        return True
    # State lives on the host, and a device cannot know what a replaced kernel does.
    has_state = any(dtype.kind == "opaque" for dtype in bound.input_dtypes + bound.output_dtypes)
    has_refs = any(arg.is_ref for arg in bound.spec.inputs + bound.spec.outputs)
    return step.kernel is None and not (has_state or has_refs or must_stay_on_host(bound))


def _through(device: Device, step: Step) -> Kernel:
    replaced, bound = step.kernel, step.bound
    # The op may have no NumPy kernel, which matters only if the device asks for it.
    own = functools.cache(lambda: replaced or checking(step.function(), bound))
    op = DeviceOp(bound, step.name, lambda *arrays: own()(*arrays))
    if device._home is NUMPY:
        return lambda *arrays: list(device.execute(op, arrays))

    def run(*arrays: Any) -> list[Any]:
        handles = list(map(device.to_device, arrays, bound.input_dtypes))
        return list(map(device.to_host, checked_execute(device, op, handles)))

    return run
