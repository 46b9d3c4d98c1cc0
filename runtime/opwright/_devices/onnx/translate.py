"""Translates a stretch for the shapes of one call."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from opwright._base.errors import OpwrightError
from opwright._devices.onnx.model import Call, Model, Operand, UntranslatableError, need
from opwright._devices.onnx.translations import TRANSLATIONS
from opwright._executor.kernels import make_kernel
from opwright._executor.plans.steps import Program, Readers, Step, Value, readers_of
from opwright._graphs.shape_functions import infer_shapes
from opwright._tensors.tensor import EagerTensor
from opwright._types.arrays import Array

# The convolutions that take a bias, each with the axis of its filter for the output's channels.
_BIASED = {"Conv3D": -1, "Conv2DBackpropInput": -2, "Conv3DBackpropInputV2": -2}


class Signature(NamedTuple):
    """Holds what a translation may know of an argument: dtype, shape and, for sizes, the value."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    integers: bytes | None


def signature_of(array: Array) -> Signature:
    integers = array.tobytes() if array.dtype.kind == "i" else None
    return Signature(array.dtype, array.shape, integers)


def translate(stretch: Program, *signatures: Signature) -> Model | None:
    """Returns the model for some arguments, or None if they are for NumPy to run or to refuse."""
    model = Model()
    operands: dict[Value, Operand] = {}
    for x, (dtype, shape, integers) in zip(stretch.arguments, signatures, strict=True):
        value = None if integers is None else np.frombuffer(integers, dtype).reshape(shape)
        operands[x] = Operand(model.argument(dtype, len(shape)), shape, value)
    for x in dict.fromkeys(x for step in stretch.steps for x in step.inputs):
        if x.constant is not None:
            operands[x] = Operand(f"constant{len(operands)}", x.constant.shape, x.constant)
            model.constants[operands[x].name] = x.constant
    readers = readers_of(stretch)
    for step in stretch.steps:
        if step.outputs[0] in operands:  # A convolution has added this bias.
            continue
        adder = _bias_adder(step, readers)
        bias = [operands[adder.inputs[1]].name] if adder else []
        try:
            outputs = _outputs(model, step, [operands[x] for x in step.inputs], bias)
        except (UntranslatableError, OpwrightError, ValueError, IndexError):
            return None
        operands.update(zip((adder or step).outputs, outputs, strict=False))
    model.finish([operands[y] for y in stretch.results])
    return model


def _bias_adder(step: Step, readers: Readers) -> Step | None:
    """Finds the one reader of a convolution, if it adds a constant for each channel.

    ONNX Runtime fuses the two by itself only for a plain 2-D convolution.
    """
    adder, *others = readers[step.outputs[0]] or [None]
    if step.type not in _BIASED or others or not adder or adder.type not in ("AddV2", "BiasAdd"):
        return None
    filter, bias = step.inputs[1].constant, adder.inputs[1].constant
    if filter is None or bias is None or filter.ndim < 2:
        return None
    return adder if bias.shape == (filter.shape[_BIASED[step.type]],) else None


def _outputs(model: Model, step: Step, inputs: list[Operand], bias: list[str]) -> list[Operand]:
    bound = step.bound
    # Neither a shape function nor `Shape` reads a float, so any array of that shape will do.
    arrays = [
        np.broadcast_to(np.zeros((), dtype.numpy), x.shape) if x.value is None else x.value
        for x, dtype in zip(inputs, bound.input_dtypes, strict=True)
    ]
    if bound.output_dtypes[0].kind == "int":
        return [Operand(model.fed(y), y.shape, y) for y in make_kernel(bound, step.state)(*arrays)]
    shapes: list[Any] = infer_shapes(bound, list(map(EagerTensor, arrays, bound.input_dtypes)))
    need(all(x.size or x.dtype.kind == "i" for x in arrays))  # ONNX gives 0 other meanings.
    need(shapes[0] is not None and all(shapes[0]))
    names = TRANSLATIONS[step.type](
        model, Call(bound.attrs, shapes, step.tuned is not None, bias), *inputs
    )
    return list(map(Operand, [names] if isinstance(names, str) else names, shapes))
