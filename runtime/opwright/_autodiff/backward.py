"""Walks recorded calls backwards, applying each op's gradient function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from opwright._autodiff.call import OpCall
from opwright._base.errors import InternalError, InvalidArgumentError, NotFoundError, located
from opwright._ops.bound import BoundOp
from opwright._ops.registry import call_op, gradients, no_gradient
from opwright._tensors.convert import to_tensor
from opwright._tensors.tensor import EagerTensor, Output
from opwright._types.dtypes import BY_NAME
from opwright._types.shapes import compatible

DIFFERENTIABLE = frozenset(d for d in BY_NAME.values() if d.kind in ("float", "complex", "opaque"))
"""The dtypes that have gradients. That of a variable's handle is the gradient of its value."""


class RecordedCall(NamedTuple):
    """One call of an op, eager or in a graph."""

    bound: BoundOp
    inputs: Sequence[Output]
    outputs: Sequence[Output]


def gradient_function(bound: BoundOp) -> Callable[..., Any] | None:
    return bound.own_gradient or gradients.find(bound.spec.name)


def backpropagate(
    steps: list[RecordedCall],
    targets: Sequence[Output],
    upstream: Sequence[Any],
    sources: Sequence[Output],
) -> list[Output | None]:
    """Returns the gradient of the targets for each source, or None where there is no path.

    `steps` are in the order of execution. The list is emptied on the way, so that each value is
    freed once its gradient is known. A None in `upstream` stands for ones.
    """
    wanted = {id(source) for source in sources}
    dependent = _dependent_on(sources, steps)
    terms: dict[int, list[Output]] = {}
    for target, given in zip(targets, upstream, strict=True):
        if id(target) in dependent:
            terms.setdefault(id(target), []).append(_seed(target, given))
    while steps:
        step = steps.pop()
        if terms.keys().isdisjoint(map(id, step.outputs)):
            continue
        dys, needs = [], []
        for y in step.outputs:
            dys.append(_take(terms, id(y), id(y) in wanted))
        for x in step.inputs:
            needs.append(id(x) in dependent)
        if True in needs:
            _differentiate(step, dys, needs, terms)
    return [_take(terms, id(source), keep=True) for source in sources]


def _dependent_on(sources: Sequence[Output], steps: list[RecordedCall]) -> set[int]:
    """Returns the ids of the tensors through which a gradient can flow to the sources."""
    dependent = {id(source) for source in sources if source.dtype in DIFFERENTIABLE}
    for _, inputs, outputs in steps:
        if not dependent.isdisjoint(map(id, inputs)):
            for y in outputs:
                if y.dtype in DIFFERENTIABLE:
                    dependent.add(id(y))
    return dependent


def _seed(target: Output, given: Any) -> Output:
    if given is None:
        ones: Output = call_op("OnesLike", target)
        return ones
    try:
        return _like(target, given)
    except InvalidArgumentError as error:
        raise located(error, "an output gradient") from None


def _like(x: Output, gradient: Any) -> Output:
    """Converts a gradient, which must have the dtype and the shape of its tensor."""
    if (
        type(x) is type(gradient) is EagerTensor
        and x._dtype is gradient._dtype
        and x._array.shape == gradient._array.shape
    ):
        return gradient
    if x.dtype.kind == "opaque" and isinstance(gradient, Output):
        return gradient
    tensor = to_tensor(gradient, x.dtype)
    if tensor.shape != x.shape and not compatible(tensor.shape, x.shape):
        raise InvalidArgumentError(f"has shape {tensor.shape}, but must have {x.shape}")
    return tensor


def _take(terms: dict[int, list[Output]], key: int, keep: bool) -> Output | None:
    """Returns the sum of a tensor's gradient terms, and forgets them unless `keep` is set."""
    if (found := terms.pop(key, None)) is None:
        return None
    total: Output = found[0] if len(found) == 1 else call_op("AddN", found)
    if keep:
        terms[key] = [total]
    return total


def _differentiate(
    step: RecordedCall, dys: list[Output | None], needs: list[bool], terms: dict[int, list[Output]]
) -> None:
    """Calls a step's gradient function, and adds the results to the terms of its inputs."""
    name = step.bound.spec.name
    if (function := gradient_function(step.bound)) is None:
        raise NotFoundError(
            f'{name} has no gradient; register one with @ow.gradient("{name}"), declare '
            f'ow.not_differentiable("{name}"), or keep it off the path with stop_gradient'
        )
    if function is no_gradient:
        return
    if len(dys) > 1 and _wants_zeros(step.bound):
        dys = [zeros_for(y) if dy is None else dy for y, dy in zip(step.outputs, dys, strict=True)]
    try:
        found = function(OpCall(step.bound, step.inputs, step.outputs, needs), *dys)
    except Exception as error:
        raise located(error, f"the gradient of {name}") from error
    dxs = found if isinstance(found, (list, tuple)) else [found]
    if len(dxs) != len(needs):
        raise InternalError(
            f"the gradient of {name} returned {len(dxs)} values for {len(needs)} inputs; "
            "return None for each input that has no gradient"
        )
    try:
        for index, x in enumerate(step.inputs):
            if needs[index] and (dx := dxs[index]) is not None:
                terms.setdefault(id(x), []).append(_like(x, dx))
    except InvalidArgumentError as error:
        raise InternalError(f"the gradient of {name} for input {index} {error}") from None


def _wants_zeros(bound: BoundOp) -> bool:
    entry = None if bound.own_gradient else gradients.entry(bound.spec.name)
    return entry is not None and entry.wants_zeros


def zeros_for(x: Output) -> Output | None:
    """Returns a gradient of zeros for a tensor, or None if its dtype has no such gradient."""
    has_zeros = x.dtype in DIFFERENTIABLE and x.dtype.name != "resource"
    return call_op("ZerosLike", x) if has_zeros else None
