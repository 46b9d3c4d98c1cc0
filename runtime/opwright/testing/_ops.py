"""Checks an op's kernel, shape function and gradient against its definition and each other."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import opwright as ow
from opwright._autodiff.backward import RecordedCall, gradient_function
from opwright._executor.execute import execute
from opwright._ops.bound import BoundOp
from opwright._ops.registry import no_gradient
from opwright._tensors import nest as _nest
from opwright._tensors.context import changed
from opwright._tensors.convert import as_tensor
from opwright._tensors.tensor import Output
from opwright._types.shapes import compatible
from opwright.testing._gradients import check_gradient, is_inexact

# What a graph may know of an input. The first three are fed.
_KNOWLEDGE: dict[str, Callable[[Output], Output]] = {
    "known shapes": lambda x: ow.placeholder(x.dtype, x.shape),
    "unknown sizes": lambda x: ow.placeholder(x.dtype, [None] * (x.ndim or 0)),
    "unknown ranks": lambda x: ow.placeholder(x.dtype),
    "known values": ow.constant,
}


def check_op(
    wrapper: Callable[..., Any], /, *args: Any, gradient_order: int = 1, **kwargs: Any
) -> None:
    """Calls a wrapper with sample arguments, and checks the op behind it.

    The kernel must give what the definition says, and the same eagerly and in a graph. The shape
    function must not contradict it, whether a graph knows the inputs' values, shapes, ranks or
    nothing. The gradient, unless the op is declared to have none or `gradient_order` is 0, must
    equal a numeric one, and be the same in a graph.
    """
    calls = _Calls()
    try:
        with changed(recorders=(calls,)):
            wrapper(*args, **kwargs)
        step = calls.steps[-1]
        for knowledge in _KNOWLEDGE:
            _check_in_graph(step, knowledge)
        if gradient_order and gradient_function(step.bound) is not no_gradient:
            _check_gradients(step, gradient_order)
    except ow.OpwrightError as error:
        raise AssertionError(str(error)) from error


class _Calls:
    def __init__(self) -> None:
        self.steps: list[RecordedCall] = []

    def record(self, op: BoundOp, inputs: Sequence[Output], outputs: Sequence[Output]) -> None:
        self.steps.append(RecordedCall(op, inputs, outputs))

    def watch_variable(self, variable: Any) -> None:
        pass


def _check_in_graph(step: RecordedCall, knowledge: str) -> None:
    name = step.bound.spec.name
    with ow.Graph().as_default() as graph:
        inputs = [as_tensor(_KNOWLEDGE[knowledge](x)) for x in step.inputs]
        outputs, _ = execute(step.bound, inputs, None)
    for index, (static, eager) in enumerate(zip(outputs, step.outputs, strict=True)):
        if not compatible(static.shape, eager.shape):
            raise AssertionError(
                f"{name}: with {knowledge}, the shape function gives {static.shape} for output "
                f"{index}, but the kernel gives {eager.shape}"
            )
    if knowledge == "known shapes" and not step.bound.spec.is_stateful:
        feeds = {x.name: value.numpy() for x, value in zip(inputs, step.inputs, strict=True)}
        _compare(name, ow.Session(graph).run(list(outputs), feeds), step.outputs)


def _compare(what: str, in_graph: Sequence[Any], eager: Sequence[Output]) -> None:
    for index, (got, want) in enumerate(zip(in_graph, eager, strict=True)):
        message = f"{what}: result {index} in a graph differs from the eager one"
        if is_inexact(want):
            got, wanted = (np.asarray(x).astype(np.complex128) for x in (got, want))
            noise = 1e-9 if want.numpy().real.itemsize == 8 else 1e-4
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
            np.testing.assert_allclose(
                got, wanted, noise, noise * scale, True, message, strict=True
            )
        elif want.dtype.kind != "opaque":
            np.testing.assert_array_equal(got, want.numpy(), message)


def _check_gradients(step: RecordedCall, order: int) -> None:
    free = [index for index, x in enumerate(step.inputs) if is_inexact(x)]

    def function(*tensors: Output) -> list[Output]:
        given = dict(zip(free, tensors, strict=True))
        inputs = [as_tensor(given.get(index, x)) for index, x in enumerate(step.inputs)]
        return [y for y in execute(step.bound, inputs, None)[0] if is_inexact(y)]

    if free and any(map(is_inexact, step.outputs)):
        inputs = [step.inputs[index] for index in free]
        try:
            check_gradient(function, inputs, order=order)
        except AssertionError as error:
            raise AssertionError(f"{step.bound.spec.name}: {error}") from None
        check_graph_gradients(function, inputs)


def check_graph_gradients(function: Callable[..., Any], inputs: Sequence[Any]) -> None:
    """Checks that `ow.gradients`, on inputs of unknown sizes, gives what a tape gives."""
    xs = [as_tensor(x) for x in inputs]
    with ow.GradientTape() as tape:
        tape.watch(xs)
        ys = _nest.flatten(function(*xs))[0]
    random = np.random.default_rng(0)
    upstream = [np.asarray(random.normal(size=y.shape)).astype(y.dtype) for y in ys]
    eager = tape.gradient(ys, xs, upstream, unconnected="zero")
    if ys:
        with ow.Graph().as_default() as graph:
            fed = [_KNOWLEDGE["unknown sizes"](x) for x in xs]
            symbolic = ow.gradients(
                _nest.flatten(function(*fed))[0], fed, upstream, unconnected="zero"
            )
        feeds = {x.name: value.numpy() for x, value in zip(fed, xs, strict=True)}
        _compare("the gradient", ow.Session(graph).run(symbolic, feeds), eager)
