"""Differentiates While, with a loop that runs backwards over what each iteration has saved."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

from opwright._autodiff.backward import DIFFERENTIABLE, gradient_function
from opwright._autodiff.call import OpCall
from opwright._base.errors import UnimplementedError
from opwright._calls.sources import constant
from opwright._functions.backward import (
    Backward,
    Gradients,
    Site,
    building,
    copy_of,
    differentiating,
    empty_list,
    extended,
    passed_on,
    zeros_like,
)
from opwright._functions.control_flow import while_loop
from opwright._functions.gradients import repeated_gradient
from opwright._graphs.function import Function
from opwright._graphs.nodes import GraphTensor
from opwright._ops.registry import call_op, no_gradient
from opwright._tensors.tensor import Tensor
from opwright._tracing.body import Body
from opwright._types.dtypes import INT32, RESOURCE, VARIANT


def while_gradient(op: OpCall, *dys: Tensor | None) -> Gradients:
    if not isinstance(op.outputs[0], GraphTensor):
        return repeated_gradient(op, dys)
    site = Site(op, dys)
    with differentiating(site.node.graph, site.function("body")):
        found = _loop_gradients(site, copy_of(site.function("body")))
    return [found.get(position) for position in range(len(op.inputs))]


def _loop_gradients(site: Site, body: Function) -> dict[int, Any]:
    pairs = enumerate(zip(body.arguments, body.results, strict=True))
    constants = {x: site.inputs[i] for i, (x, y) in pairs if passed_on(y) is x}
    active = _active(body, site)
    carried = [i for i in active if body.arguments[i] not in constants]
    if any(body.arguments[i]._dtype is RESOURCE for i in carried):
        raise UnimplementedError("a variable's handle changes from one iteration to the next")
    seeds = {i: body.results[i]._dtype for i in carried}
    backward = Backward(body, seeds, active, constants, with_zeros=carried)
    if not backward.dtypes:
        return site.dys
    gradients = {
        i: site.dys[i] if i in site.dys else zeros_like(_last_value(site, i, carried), dtype)
        for i, dtype in backward.dtypes.items()
    }
    count, *lists = _save_each_iteration(site, body, backward.saved)

    def step(count: Tensor, gradients: dict[int, Tensor], lists: list[Tensor]) -> Any:
        popped = [
            call_op("TensorListPopBack", handle, -1, element_dtype=tensor._dtype)
            for handle, tensor in zip(lists, backward.saved, strict=True)
        ]
        found = backward.inline([gradients[i] for i in carried], [item for _, item in popped])
        earlier = {
            i: found[i] if i in seeds else call_op("AddN", [total, found[i]])
            for i, total in gradients.items()
        }
        return count - 1, earlier, [handle for handle, _ in popped]

    start, name = (count, gradients, lists), f"{site.node.name}_gradient"
    _, totals, _ = while_loop(lambda count, *_: count > 0, step, start, name=name)
    return {**site.dys, **totals}


def _last_value(site: Site, index: int, carried: Sequence[int]) -> Tensor:
    value: Tensor = site.node._outputs[index] if index in carried else site.inputs[index]
    return value


def _active(body: Function, site: Site) -> list[int]:
    """Returns the loop variables that lie between a wanted input and an output with a gradient."""
    reach = {x: 1 << i for i, x in enumerate(body.arguments) if x._dtype in DIFFERENTIABLE}
    for node in body._nodes:
        mask = functools.reduce(operator.or_, (reach.get(x, 0) for x in node._inputs), 0)
        if mask and gradient_function(node._bound) is not no_gradient:
            reach.update((y, mask) for y in node._outputs if y._dtype in DIFFERENTIABLE)
    sources = [reach.get(y, 0) for y in body.results]  # For each result, its arguments as bits.
    wanted = sum(1 << i for i, is_needed in enumerate(site.needs) if is_needed)
    given = sum(1 << i for i in site.dys)
    before = None
    while before != (wanted, given):
        before = wanted, given
        for index, mask in enumerate(sources):
            wanted |= bool(mask & wanted) << index
            given |= mask if given >> index & 1 else 0
    return [index for index in range(len(sources)) if (wanted & given) >> index & 1]


def _save_each_iteration(
    site: Site, body: Function, saved: Sequence[GraphTensor]
) -> Sequence[GraphTensor]:
    """Extends the loop to also output its number of iterations, and a list for each tensor."""
    with building(site.node.graph):
        starts: list[Any] = [constant(0), *(empty_list(tensor._dtype) for tensor in saved)]
    assert isinstance(body.graph, Body)
    count = body.graph.add_argument(INT32, (), "count")
    lists = [body.graph.add_argument(VARIANT, (), "saved") for _ in saved]
    with building(body.graph):
        results = [call_op("AddV2", count, 1)]
        results += [call_op("TensorListPushBack", *pair) for pair in zip(lists, saved, strict=True)]
    grown = extended(body, [count, *lists], results)
    attrs = {
        "T": tuple(x._dtype for x in grown.arguments),
        "body": grown,
        "cond": copy_of(site.function("cond"), *starts),
    }
    return site.grow(attrs, [()] * len(starts), starts)
