"""Ops that call functions. A kernel gets each as a callable from arrays to a list of arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright._doors.functions import (
    BRANCHES,
    CALLS,
    LOOPS,
    call_gradient,
    gradient_of,
    while_gradient,
)
from opwright.shapes import compatible, most_general
from opwright_kernels.strings import _summaries
from opwright_kernels.support.checks import require, require_rank
from opwright_kernels.support.shapes import scalar_output

Callee: TypeAlias = Callable[..., list[Array]]
DTypes: TypeAlias = Sequence[ow.DType[Any]]

ow.gradient(*CALLS, *BRANCHES, zeros=False)(call_gradient)
ow.gradient(*LOOPS, zeros=False)(while_gradient)
ow.not_differentiable("ToBool", "FakeParam", "Assert")
ow.shape_function("ToBool")(scalar_output)


@ow.kernel("ToBool")
def is_true(x: Array) -> bool:
    return bool(x) if x.ndim == 0 else 0 not in x.shape


@ow.kernel(*CALLS)
def call(args: list[Array], *, f: Callee) -> list[Array]:
    return f(*args)


@ow.shape_function(*CALLS)
def call_shape(args: list[Output], *, f: object, Tout: DTypes) -> list[Shape]:
    return _result_shapes([f], args, Tout, ())


@ow.kernel("If", "StatelessIf")
def if_(
    cond: Array, inputs: list[Array], *, then_branch: Callee, else_branch: Callee
) -> list[Array]:
    return then_branch(*inputs) if is_true(cond) else else_branch(*inputs)


@ow.shape_function("If", "StatelessIf")
def if_shape(
    cond: Output,
    inputs: list[Output],
    *,
    then_branch: object,
    else_branch: object,
    Tout: DTypes,
    output_shapes: Sequence[Shape],
) -> list[Shape]:
    return _result_shapes([then_branch, else_branch], inputs, Tout, output_shapes)


@ow.kernel("Case", "StatelessCase")
def case(branch_index: Array, inputs: list[Array], *, branches: Sequence[Callee]) -> list[Array]:
    require_rank(branch_index, "branch_index", 0)
    index = int(branch_index)
    return branches[index if 0 <= index < len(branches) else -1](*inputs)


@ow.shape_function("Case", "StatelessCase")
def case_shape(
    branch_index: Output,
    inputs: list[Output],
    *,
    branches: Sequence[object],
    Tout: DTypes,
    output_shapes: Sequence[Shape],
) -> list[Shape]:
    require_rank(branch_index, "branch_index", 0)
    return _result_shapes(branches, inputs, Tout, output_shapes)


@ow.kernel(*LOOPS)
def while_(values: list[Array], *, cond: Callee, body: Callee) -> list[Array]:
    while is_true(*cond(*values)):
        values = body(*values)
    return values


@ow.shape_function(*LOOPS)
def while_shape(
    values: list[Output], *, body: object, T: DTypes, output_shapes: Sequence[Shape]
) -> list[Shape]:
    later = _result_shapes([body], values, T, output_shapes)
    return later if output_shapes else list(map(most_general, later, (x.shape for x in values)))


@ow.kernel("For")
def for_(start: Array, limit: Array, delta: Array, values: list[Array], *, body: Callee) -> Any:
    _check_range(start, limit, delta)
    first, last, step = int(start), int(limit), int(delta)
    require(first == last or (last - first) * step > 0, f"{first} never gets to {last} by {step}")
    for number in range(first, last, step or 1):
        values = body(np.array(number, np.int32), *values)
    return values


@ow.shape_function("For")
def for_shape(start: Output, limit: Output, delta: Output, values: list[Output]) -> list[Shape]:
    _check_range(start, limit, delta)
    return [None] * len(values)


def _check_range(*scalars: Output | Array) -> None:
    for scalar, name in zip(scalars, ("start", "limit", "delta"), strict=True):
        require_rank(scalar, name, 0)


@ow.kernel("SymbolicGradient")
def symbolic_gradient(inputs: list[Array], *, f: Any) -> Any:
    return f.derived(gradient_of)(*inputs)


@ow.shape_function("SymbolicGradient")
def symbolic_gradient_shape(inputs: list[Output], *, Tout: DTypes) -> list[Shape]:
    require(len(inputs) >= len(Tout), f"input needs {len(Tout)} arguments and then gradients")
    return [None if x.dtype.kind == "opaque" else x.shape for x in inputs[: len(Tout)]]


def _result_shapes(
    functions: Sequence[object], inputs: list[Output], dtypes: DTypes, given: Sequence[Shape]
) -> list[Shape]:
    """Returns what is known of the result shapes, whichever of the functions is called."""
    options: list[list[Shape]] = []
    for function in functions:
        options.append([None] * len(dtypes))
        if isinstance(function, ow.Function):
            pairs = zip(inputs, function.arguments, strict=True)
            if all(compatible(x.shape, argument.shape) for x, argument in pairs):
                options[-1] = [y.shape for y in function.results]
    require(len(given) in (0, len(dtypes)), f"output_shapes must be empty or hold {len(dtypes)}")
    return list(given or map(most_general, *options))


@ow.kernel("FakeParam")
def fake_param(*, dtype: ow.DType[Any], shape: Shape) -> Array:
    blank = np.array(b"", object) if dtype.kind == "string" else np.zeros((), dtype)
    return np.broadcast_to(blank, [size or 0 for size in shape or ()])


@ow.shape_function("FakeParam")
def fake_param_shape(*, shape: Shape) -> Shape:
    return shape


@ow.kernel("Assert")
def assert_(condition: Array, data: list[Array], *, summarize: int) -> None:
    assert_shape(condition, data)
    if not condition:
        shown = b" ".join(b"[%b]" % _summaries.start(x, summarize) for x in data)
        raise ValueError(f"assertion failed: {shown.decode('utf-8', 'backslashreplace')}")


@ow.shape_function("Assert")
def assert_shape(condition: Output | Array, data: object) -> None:
    require_rank(condition, "condition", 0)
