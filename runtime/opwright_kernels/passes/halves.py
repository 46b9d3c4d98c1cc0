"""Runs the layers of a float16 network on float32 arrays, which hold the same values.

The kernels compute in float32 anyway, and convert before and after each op. Rounding a float32
array to the values of float16 is several times faster.
"""

from __future__ import annotations

import opwright as ow
from opwright._doors.calls import bind
from opwright._doors.ops import BoundOp, require_op
from opwright._doors.plans import Program, Step, Value, readers_of
from opwright_kernels.support.half_floats import converted, rounded_to_half

_HALF, _SINGLE = ow.as_dtype("float16"), ow.as_dtype("float32")

_PRODUCTS = frozenset(
    (
        *("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", "Einsum", "MatMul"),
        *("Conv2D", "Conv2DBackpropInput", "Conv3D", "DepthwiseConv2dNative"),
    )
)
_ROUNDING = _PRODUCTS | {
    *("Add", "AddV2", "BiasAdd", "Mul", "RealDiv", "Sub", "Square", "Sqrt", "Rsqrt"),
    *("Elu", "Erf", "Erfc", "Exp", "Sigmoid", "Softmax", "Tanh"),
    *("AvgPool", "FusedBatchNormV3", "Mean"),
}
_EXACT = {
    *("Maximum", "Minimum", "Neg", "Relu", "Relu6", "MaxPool"),
    *("ConcatV2", "ExpandDims", "Pad", "Reshape", "Squeeze", "Transpose"),
}


def widen_halves(program: Program) -> None:
    """Moves float16 products and convolutions, and the steps after them, to float32 arrays."""
    if not any(s.type in _PRODUCTS and _HALF in s.bound.input_dtypes for s in program.steps):
        return
    widening = _Widening()
    for step in program.steps:
        widening.add(step)
    program.steps = widening.steps
    program.results = [widening.aliases.get(value, value) for value in program.results]
    readers = readers_of(program)
    program.steps = [s for s in program.steps if s not in widening.casts or readers[s.outputs[0]]]


class _Widening:
    """Gives each float16 result in both forms. The casts whose form nobody reads are dropped."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.casts: set[Step] = set()
        self.aliases: dict[Value, Value] = {}
        self._wide: dict[Value, Value] = {}  # The results of widened steps.
        self._converted: dict[Value, Value] = {}  # Their other inputs.

    def add(self, step: Step) -> None:
        step.inputs = [self.aliases.get(x, x) for x in step.inputs]
        follows = any(x in self._wide for x in step.inputs)
        dtypes = step.bound.input_dtypes + step.bound.output_dtypes
        is_cast = step.type == "Cast" and not step.bound.attrs.get("Truncate")
        if _HALF not in dtypes or not step.is_plain:
            self.steps.append(step)
        elif is_cast and dtypes == (_SINGLE, _HALF):
            self._give(step, step.inputs[0], step.outputs[0])
        elif is_cast and dtypes == (_HALF, _SINGLE) and follows:
            self.aliases[step.outputs[0]] = self._wide[step.inputs[0]]
        elif step.type in _PRODUCTS or (
            follows and (step.type in _ROUNDING or step.type in _EXACT)
        ):
            self._widen(step)
        else:
            self.steps.append(step)

    def _widen(self, step: Step) -> None:
        bound, outputs = step.bound, step.outputs
        attrs = {name: _SINGLE if value is _HALF else value for name, value in bound.attrs.items()}
        step.bound = BoundOp(bound.spec, attrs)
        step.inputs = [
            self._widened(step, x) if dtype is _HALF else x
            for x, dtype in zip(step.inputs, bound.input_dtypes, strict=True)
        ]
        step.outputs = list(outputs)
        self.steps.append(step)
        for index, dtype in enumerate(bound.output_dtypes):
            if dtype is _HALF:
                step.outputs[index] = Value(outputs[index].shape)
                self._give(step, step.outputs[index], outputs[index])

    def _widened(self, step: Step, x: Value) -> Value:
        if x in self._wide:
            return self._wide[x]
        if x not in self._converted:
            self._converted[x] = wide = Value(x.shape)
            if x.constant is None:
                self._cast(step, x, _HALF, wide, _SINGLE)
            else:
                wide.constant = converted(x.constant, _SINGLE.numpy)
        return self._converted[x]

    def _give(self, step: Step, result: Value, narrow: Value) -> None:
        self._cast(step, result, _SINGLE, narrow, _HALF)
        self._wide[narrow] = result if step.type in _EXACT else Value(narrow.shape)
        if step.type not in _EXACT:
            self._cast(step, result, _SINGLE, self._wide[narrow], _SINGLE).tuned = rounded_to_half

    def _cast(self, step: Step, x: Value, source: ow.DType, y: Value, target: ow.DType) -> Step:
        bound = bind(require_op("Cast").spec, (source,), (target, False))
        self.steps.append(cast := Step(step.name, bound, step.state, [x], [y]))
        self.casts.add(cast)
        return cast
