"""Eager calls under a device. Functions are played back op by op, so a device never meets one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from opwright._bound import BoundOp
from opwright._context import changed
from opwright._devices.device import Device, DeviceTensor
from opwright._devices.placement import choose_device, run_on
from opwright._functions.function import Function
from opwright._tensor import EagerTensor, Tensor


def execute_on_device(bound: BoundOp, inputs: Sequence[Tensor], name: str | None) -> list[Tensor]:
    op_name, attrs = bound.spec.name, bound.attrs
    kind = op_name.removeprefix("Stateless").removeprefix("Stateful")
    if kind not in ("PartitionedCall", "If", "Case", "While"):
        return run_on(choose_device(op_name, inputs), bound, inputs, name)
    device = choose_device(op_name, [x for x in inputs if isinstance(x, DeviceTensor)])
    home = device._home

    def player(function: Function) -> Callable[[Sequence[Tensor]], list[Tensor]]:
        return functools.partial(_play, device, function)

    if kind == "If":
        branches = [player(attrs["else_branch"]), player(attrs["then_branch"])]
        return home._switch(inputs[0], branches, inputs[1:])
    if kind == "Case":
        return home._switch(inputs[0], list(map(player, attrs["branches"])), inputs[1:])
    if kind == "While":
        return home._loop(player(attrs["cond"]), player(attrs["body"]), inputs)
    return _play(device, attrs["f"], inputs)


def _play(device: Device, function: Function, arguments: Sequence[Tensor]) -> list[Tensor]:
    values: dict[Tensor, Tensor] = dict(zip(function.arguments, arguments, strict=True))
    with changed(device=device):
        for node in function.graph.operations:
            if node.type == "Const":
                values[node._outputs[0]] = EagerTensor(*node._bound.attrs["value"])
            elif not (node._outputs and node._outputs[0] in values):
                outputs = execute_on_device(node._bound, [values[x] for x in node._inputs], node.name)
                values.update(zip(node._outputs, outputs, strict=True))
    return [values[result] for result in function.results]
