"""Runs one stretch of steps: on ONNX Runtime if that gives NumPy's result, and else on NumPy."""

from __future__ import annotations

import functools
import os
from typing import Any

from opwright._base.cached import cached_property
from opwright._devices.onnx.engine import compile_model, run_model
from opwright._devices.onnx.translate import signature_of, translate
from opwright._executor.plans.on_device import place
from opwright._executor.plans.plan import Plan
from opwright._executor.plans.steps import Program, Step, Value
from opwright._ops.bound import BoundOp
from opwright._ops.spec import Arg, OpSpec
from opwright._tensors.device import Device, DeviceOp
from opwright._types.arrays import Array
from opwright._types.dtypes import DType

# A compiled model holds a copy of the weights, and serves all shapes that need the same nodes.
MAX_COMPILED_MODELS = 4
MAX_TRANSLATIONS = 32


def as_one_step(program: Program, device: Device) -> Step:
    """Returns the step that takes the place of a stretch."""
    dtypes: dict[Value, DType[Any]] = {}
    for step in program.steps:
        dtypes.update(zip(step.inputs, step.bound.input_dtypes, strict=True))
        dtypes.update(zip(step.outputs, step.bound.output_dtypes, strict=True))
    inputs, outputs = (
        tuple(Arg("x", "x", dtypes[x]) for x in values)
        for values in (program.arguments, program.results)
    )
    bound = BoundOp(OpSpec("onnxruntime", inputs, outputs, {}), {})
    first, last = program.steps[0], program.steps[-1]
    name = first.name if first is last else f"{first.name} to {last.name}"
    kernel = _Stretch(program, device, bound, name)
    return Step(
        name, bound, first.state, program.arguments, program.results, kernel, is_placed=True
    )


class _Stretch:
    """Runs a stretch as one kernel, translating and compiling it for each call's shapes.

    NumPy has the last word on whatever is unusual: shapes that an op refuses, empty tensors, a
    failure of ONNX Runtime, and results that are not finite. So errors name their node, and NaN
    and infinities are where the kernels put them.
    """

    def __init__(self, program: Program, device: Device, bound: BoundOp, name: str) -> None:
        self._program, self._device, self._bound, self._name = program, device, bound, name
        self._nodes = {step.name: step.type for step in program.steps}
        self._translate = functools.lru_cache(MAX_TRANSLATIONS)(
            functools.partial(translate, program)
        )
        self._compile = functools.lru_cache(MAX_COMPILED_MODELS)(compile_model)

    def __call__(self, *arrays: Array) -> list[Array]:
        model = self._translate(*map(signature_of, arrays))
        if model is not None and (compiled := self._compile(model, os.getpid())) is not None:
            run = functools.partial(run_model, compiled, model)
            op = DeviceOp(self._bound, self._name, run, self._nodes)
            if outputs := self._device.execute(op, arrays):
                return list(outputs)
        return self._on_numpy.run(*arrays)

    @cached_property
    def _on_numpy(self) -> Plan:
        place(self._program, self._device)
        return Plan(self._program)
