"""The table of the ops that ONNX Runtime runs, each with the nodes that stand for it.

An op belongs here only if those nodes agree with its kernel to rounding, also in the tails. So
Erfc and Elu, which ONNX Runtime could only compute by a subtraction from 1, are left out. The
op's shape function has checked the arguments before a translation sees them.
"""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

from onnx import TensorProto

from opwright._devices.onnx import windows
from opwright._devices.onnx.model import Call, Model, Operand, need

Translation = Callable[..., str | Sequence[str]]
"""Takes the model, the call and the inputs, and returns the name of each output."""

_ELEMENT_TYPES = {"float16": TensorProto.FLOAT16, "float32": TensorProto.FLOAT}
_MAX_TERMS = 4096  # Of a sum in float32. ONNX Runtime adds them one by one, so the error grows.


def _same_as(op: str) -> Translation:
    return lambda model, call, *inputs: model.node(op, *inputs)


def _reduction(op: str) -> Translation:
    def translate(model: Model, call: Call, x: Operand, axes: Operand) -> str:
        chosen = sorted({x.axes[axis] for axis in axes.numbers})
        if not chosen:
            return model.node("Identity", x)
        attrs = {"keepdims": int(call.attrs["keep_dims"])}
        if op in ("ReduceMax", "ReduceMin"):  # They drop NaN.
            model.watched.append(model.node("ReduceSum", x))
        elif math.prod(x.shape[axis] for axis in chosen) > _MAX_TERMS:
            wide = model.node("Cast", x, to=TensorProto.DOUBLE)
            return model.node("Cast", model.node(op, wide, chosen, **attrs), to=TensorProto.FLOAT)
        return model.node(op, x, chosen, **attrs)

    return translate


def _sigmoid(model: Model, call: Call, x: Operand) -> str:
    """Spells out the formula, because ONNX Runtime's Sigmoid loses all digits below -16."""
    return model.node("Div", 1.0, model.node("Add", model.node("Exp", model.node("Neg", x)), 1.0))


def _division(model: Model, call: Call, x: Operand, y: Operand) -> str:
    """Refuses a lone number that adds axes, as ONNX Runtime rewrites 1 / y * z and loses them."""
    need(math.prod(x.shape) > 1 or len(x.shape) <= len(y.shape))
    return model.node("Div", x, y)


def _squared_difference(model: Model, call: Call, x: Operand, y: Operand) -> str:
    difference = model.node("Sub", x, y)
    return model.node("Mul", difference, difference)


def _batch_norm(model: Model, call: Call, x: Operand, *statistics: Operand) -> list[str]:
    need(all(each.shape == x.shape[-1:] for each in statistics))
    gamma, beta, mean, variance = statistics
    deviation = model.node("Sqrt", model.node("Add", variance, call.attrs["epsilon"]))
    scaled = model.node("Mul", model.node("Sub", x, mean), model.node("Div", gamma, deviation))
    return [model.node("Add", scaled, beta)]


def _matmul(model: Model, call: Call, a: Operand, b: Operand) -> str:
    def operand(x: Operand, *flags: str) -> str:
        is_swapped = any(map(call.attrs.get, flags))
        return model.transposed(x, [*x.axes[:-2], *x.axes[:-3:-1]]) if is_swapped else x.name

    factors = operand(a, "transpose_a", "adj_x"), operand(b, "transpose_b", "adj_y")
    return model.node("MatMul", *factors)


def _einsum(model: Model, call: Call, *operands: Operand) -> str:
    """Writes a plain contraction as a matrix product, which takes half the time of Einsum."""
    *inputs, wanted = re.split(",|->", call.attrs["equation"].replace(" ", ""))
    letters = Counter("".join([*inputs, wanted]))
    has_diagonal = any(len(set(each)) < len(each) for each in inputs)  # Dots count as one too.
    if len(operands) != 2 or has_diagonal or min(letters.values(), default=0) < 2:
        return model.node("Einsum", *operands, equation=call.attrs["equation"])
    (a, b), (left, right) = operands, inputs
    sizes = dict(zip(left + right, a.shape + b.shape, strict=True))
    need(tuple(map(sizes.get, left)) == a.shape)
    batch = [c for c in wanted if letters[c] == 3]
    rows, columns = ([c for c in wanted if c not in other] for other in (right, left))
    summed = [c for c in left if c not in wanted]

    def matrices(x: Operand, axes: str, *groups: list[str]) -> str:
        moved = model.transposed(x, [axes.index(c) for group in groups for c in group])
        return model.reshaped(moved, [math.prod(sizes[c] for c in group) for group in groups])

    factors = matrices(a, left, batch, rows, summed), matrices(b, right, batch, summed, columns)
    order = batch + rows + columns
    product = model.reshaped(model.node("MatMul", *factors), [sizes[c] for c in order])
    return model.transposed(product, list(map(order.index, wanted)))


def _cast(model: Model, call: Call, x: Operand) -> str:
    need(not call.attrs["Truncate"])
    if call.is_tuned:  # The pass `widen_halves` rounds to float16 with a tuned cast to float32.
        rounded = model.node("Cast", x, to=TensorProto.FLOAT16)
        return model.node("Cast", rounded, to=TensorProto.FLOAT)
    return model.node("Cast", x, to=_ELEMENT_TYPES[call.attrs["DstT"].name])


def _squeeze(model: Model, call: Call, x: Operand) -> str:
    axes = call.attrs["squeeze_dims"] or [axis for axis in x.axes if x.shape[axis] == 1]
    chosen = sorted({x.axes[axis] for axis in axes})
    return model.node("Squeeze", x, chosen) if chosen else model.node("Identity", x)


def _pack(model: Model, call: Call, *items: Operand) -> str:
    axis = call.attrs["axis"]
    return model.node("Concat", *(model.node("Unsqueeze", x, [axis]) for x in items), axis=axis)


def _split(model: Model, call: Call, x: Operand, axis: Operand) -> list[str]:
    edges = itertools.accumulate((shape[axis.numbers[0]] for shape in call.shapes), initial=0)
    return [
        model.node("Slice", x, model.fed([start]), model.fed([stop]), axis.numbers)
        for start, stop in itertools.pairwise(edges)
    ]


def _pad(model: Model, call: Call, x: Operand, margins: Operand, *filling: Operand) -> str:
    need(not any(each.shape for each in filling))
    # The margins are a constant, so that ONNX Runtime can make them the next convolution's own.
    pads = margins.numbers[::2] + margins.numbers[1::2]
    return model.node("Pad", x, pads, *filling) if pads else model.node("Identity", x)


# A stretch of these alone stays on NumPy, where most of them are views and cost nothing.
MOVES: dict[str, Translation] = {
    "BatchToSpaceND": windows.batch_to_space,
    "Cast": _cast,
    "ConcatV2": lambda model, call, *xs: model.node("Concat", *xs[:-1], axis=xs[-1].numbers[0]),
    "ExpandDims": lambda model, call, x, axis: model.node("Unsqueeze", x, axis.numbers),
    "Pack": _pack,
    "Pad": _pad,
    "PadV2": _pad,
    "Reshape": lambda model, call, x, shape: model.reshaped(x, call.shape),
    "SpaceToBatchND": windows.space_to_batch,
    "Split": lambda model, call, axis, x: _split(model, call, x, axis),
    "SplitV": lambda model, call, x, sizes, axis: _split(model, call, x, axis),
    "Squeeze": _squeeze,
    "Transpose": lambda model, call, x, order: model.transposed(
        x, [x.axes[axis] for axis in order.numbers]
    ),
}

TRANSLATIONS: dict[str, Translation] = {
    **MOVES,
    **{op: _same_as(op) for op in ("Abs", "Add", "Erf", "Exp", "Log", "Mul", "Neg", "Relu")},
    **{op: _same_as(op) for op in ("Softplus", "Sqrt", "Sub", "Tanh", "Softmax", "LogSoftmax")},
    **dict.fromkeys(("AddV2", "BiasAdd"), _same_as("Add")),
    "AddN": _same_as("Sum"),
    "Maximum": _same_as("Max"),
    "Minimum": _same_as("Min"),
    "RealDiv": _division,
    "LeakyRelu": lambda model, call, x: model.node("LeakyRelu", x, alpha=call.attrs["alpha"]),
    "Relu6": lambda model, call, x: model.node("Clip", x, 0.0, 6.0),
    "Rsqrt": lambda model, call, x: model.node("Div", 1.0, model.node("Sqrt", x)),
    "Sigmoid": _sigmoid,
    "Square": lambda model, call, x: model.node("Mul", x, x),
    "SquaredDifference": _squared_difference,
    **{op: _reduction(f"Reduce{op}") for op in ("Max", "Mean", "Min", "Sum")},
    **dict.fromkeys(("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"), _batch_norm),
    **dict.fromkeys(("MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"), _matmul),
    "Einsum": _einsum,
    "Conv2D": windows.convolution,
    "Conv3D": windows.volume_convolution,
    "DepthwiseConv2dNative": windows.depthwise_convolution,
    "Conv2DBackpropInput": windows.transposed_convolution,
    "Conv3DBackpropInputV2": windows.transposed_convolution,
    **dict.fromkeys(("MaxPool", "MaxPool3D"), windows.max_pool),
    **dict.fromkeys(("AvgPool", "AvgPool3D"), windows.average_pool),
}
