"""Lets a Python function state its own gradient."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

from opwright._autodiff.backward import zeros_for
from opwright._autodiff.call import OpCall
from opwright._base.errors import ArgumentTypeError, InvalidArgumentError, OpwrightError, located
from opwright._base.public import public
from opwright._executor.execute import execute
from opwright._ops.bound import BoundOp, bind_by_name
from opwright._tensors import nest as _nest
from opwright._tensors.context import changed, current
from opwright._tensors.convert import as_tensor
from opwright._tensors.tensor import Tensor
from opwright._types.dtypes import RESOURCE

P = ParamSpec("P")
R = TypeVar("R")


class _ResourceUses:
    """Notes the handles that ops take. Any variable counts, since it may become trainable later."""

    def __init__(self) -> None:
        self.handles: dict[int, Tensor] = {}

    def record(self, op: BoundOp, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
        self.handles |= {id(x): x for x in inputs if x._dtype is RESOURCE}
        if op.spec.name == "ReadVariableOp" and not inputs:  # A tf.Variable, known by its value.
            self.handles[id(outputs[0])] = outputs[0]

    def watch_variable(self, variable: Any) -> None:
        pass


@public
def custom_gradient(function: Callable[P, tuple[R, Callable[..., Any]]]) -> Callable[P, R]:
    """Decorates a function that returns its result and a function for its gradient.

    Positional arguments become tensors. The gradient function gets a gradient for each tensor of
    the result, and returns a gradient or None for each positional argument.
    """

    name = getattr(function, "__name__", type(function).__name__)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            xs = [as_tensor(arg) for arg in args]
        except OpwrightError as error:
            raise located(error, f"the positional arguments of {name} must be tensors") from None
        named = [x for x in _nest.flatten(kwargs)[0] if isinstance(x, Tensor)]
        uses = _ResourceUses()  # The gradient would silently leave these out.
        with changed(recorders=(*current.get().recorders, uses)):
            returned = function(*xs, **kwargs)  # type: ignore[arg-type]
        if not (isinstance(returned, tuple) and len(returned) == 2 and callable(returned[1])):
            raise ArgumentTypeError(f"{name} must return (result, gradient function)")
        leaves, structure = _nest.flatten(returned[0])
        ys = [as_tensor(y) for y in leaves]

        # One IdentityN takes in everything, so that its gradient can go around the function's ops.
        inputs = [*ys, *xs, *named, *uses.handles.values()]
        bound = bind_by_name("IdentityN", T=tuple(x.dtype for x in inputs))
        bound.own_gradient = functools.partial(_detour, name, returned[1], len(ys), len(xs))
        return _nest.pack(structure, execute(bound, inputs, None)[0])

    return call


def _detour(
    name: str, gradient: Callable[..., Any], results: int, arguments: int, op: OpCall, *dys: Any
) -> list[Any]:
    """Maps the results' gradients straight to the arguments, as the IdentityN's gradient."""
    if any(op.needs[results + arguments :]):
        raise InvalidArgumentError(
            f"{name} reads a variable or a keyword argument that needs a gradient; "
            "pass it as a positional argument"
        )
    pairs = zip(op.outputs[:results], dys, strict=False)
    found = gradient(*(zeros_for(y) if dy is None else dy for y, dy in pairs))
    dxs = list(found) if isinstance(found, list | tuple) else [found]
    if len(dxs) != arguments:
        raise InvalidArgumentError(f"{name} gave {len(dxs)} gradients for {arguments} arguments")
    return [None] * results + dxs + [None] * (len(dys) - results - arguments)
