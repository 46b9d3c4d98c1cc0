"""Branches and loops over Python callables, eagerly and in graphs."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from opwright._base.errors import ArgumentTypeError, InvalidArgumentError, OpwrightError, located
from opwright._base.public import public
from opwright._functions.control_nodes import add_branches, add_loop, results_like
from opwright._graphs.nodes import graph_for
from opwright._tensors import nest as _nest
from opwright._tensors.context import current
from opwright._tensors.convert import as_tensor, to_tensor
from opwright._tensors.device import Device, DeviceTensor
from opwright._tensors.tensor import Tensor
from opwright._tensors.typing import Input
from opwright._types.dtypes import BOOL, INT32, DType
from opwright._types.shapes import compatible

R = TypeVar("R")


@public
def cond(
    pred: Input[np.bool_],
    true_fn: Callable[[], R],
    false_fn: Callable[[], R],
    *,
    name: str | None = None,
) -> R:
    """Returns what `true_fn` returns if the scalar `pred` is true, else what `false_fn` returns.

    In a graph both are traced, and must return tensors of the same dtypes, nested alike; a run
    computes only the one that it takes.
    """
    _require_callables("cond", true_fn, false_fn)
    with _all_or_nothing(pred):
        selector = _scalar(pred, BOOL, "cond: pred")
        if graph := graph_for(current.get(), [selector]):
            return cast(R, add_branches(graph, "If", selector, [true_fn, false_fn], name or "cond"))
    if device := _symbolic_on(selector):
        return cast(R, _switch_on(device, selector, [false_fn, true_fn], "cond"))
    return cast(R, _as_tensors(true_fn() if selector else false_fn()))


@public
def switch_case(
    branch_index: Input[np.int32],
    branch_fns: Sequence[Callable[[], R]],
    default: Callable[[], R] | None = None,
    *,
    name: str | None = None,
) -> R:
    """Returns what `branch_fns[branch_index]` returns; otherwise it is like `cond`.

    An index that is negative or too large selects `default`, or without one the last branch.
    """
    if not isinstance(branch_fns, Sequence) or not (branch_fns or default):
        raise ArgumentTypeError("switch_case: branch_fns must be a list of one or more functions")
    branches = [*branch_fns] if default is None else [*branch_fns, default]
    _require_callables("switch_case", *branches)
    with _all_or_nothing(branch_index):
        selector = _scalar(branch_index, INT32, "switch_case: branch_index")
        if graph := graph_for(current.get(), [selector]):
            return cast(R, add_branches(graph, "Case", selector, branches, name or "switch_case"))
    if device := _symbolic_on(selector):
        return cast(R, _switch_on(device, selector, branches, "switch_case"))
    index = int(selector)
    return cast(R, _as_tensors(branches[index if 0 <= index < len(branches) else -1]()))


@public
def while_loop(
    cond: Callable[..., Input[np.bool_]],
    body: Callable[..., Any],
    loop_vars: Any,
    *,
    name: str | None = None,
) -> Any:
    """Replaces `loop_vars` by `body(*loop_vars)` while `cond(*loop_vars)`, and returns the last.

    `loop_vars` is a list or a tuple, whose items may be nested; anything else is the only argument.
    Dtypes must stay the same. Shapes may change: a graph then traces `body` again, with the sizes
    that change unknown.
    """
    _require_callables("while_loop", cond, body)
    leaves, structure = _nest.flatten(loop_vars)
    is_spread = isinstance(loop_vars, list | tuple)

    def apply(function: Callable[..., Any], tensors: Sequence[Tensor]) -> Any:
        nested = _nest.pack(structure, tensors)
        return function(*nested) if is_spread else function(nested)

    def goes_on(*tensors: Tensor) -> Tensor:
        return _scalar(apply(cond, tensors), BOOL, "while_loop: what cond returned")

    def step(*tensors: Tensor) -> list[Tensor]:
        returned = apply(body, tensors)
        if is_spread and len(loop_vars) == 1 and not isinstance(returned, list | tuple):
            returned = [returned]
        try:
            found = _nest.flatten_like(structure, returned)
            return [to_tensor(y, x._dtype) for x, y in zip(tensors, found, strict=True)]
        except OpwrightError as error:
            raise located(error, "while_loop: what body returned for loop_vars") from None

    with _all_or_nothing(*leaves):
        try:
            values = [as_tensor(leaf) for leaf in leaves]
        except OpwrightError as error:
            raise located(error, "while_loop: loop_vars") from None
        if graph := graph_for(current.get(), values):
            return _nest.pack(structure, add_loop(graph, goes_on, step, values, name or "while"))
    while not (device := _symbolic_on(flag := goes_on(*values))) and flag:
        values = step(*values)
    if device:
        values = device._loop(lambda xs: [goes_on(*xs)], lambda xs: step(*xs), values)
    return _nest.pack(structure, values)


def _symbolic_on(tensor: Tensor) -> Device | None:
    """Returns a tensor's device if the tensor has no value there yet, as inside `tf.function`."""
    if isinstance(tensor, DeviceTensor) and tensor._device._is_symbolic(tensor._handle):
        return tensor._device
    return None


def _switch_on(
    device: Device, selector: Tensor, branches: Sequence[Callable[[], Any]], caller: str
) -> Any:
    """Lets a device trace the branches, which it takes as functions with flat results."""
    returned = []

    def flat_results(branch: Callable[[], Any], arguments: object) -> list[Tensor]:
        returned.append(_as_tensors(branch()))
        try:
            return results_like(returned[0], returned[-1])
        except OpwrightError as error:
            raise located(error, f"{caller}: all branches must return the same") from None

    results = iter(device._switch(selector, [partial(flat_results, f) for f in branches], ()))
    return _nest.map_leaves(lambda leaf: None if leaf is None else next(results), returned[0])


def _require_callables(caller: str, *functions: object) -> None:
    for function in functions:
        if not callable(function):
            raise ArgumentTypeError(f"{caller} takes functions, not {function!r}; use a lambda")


def _all_or_nothing(*inputs: Any) -> contextlib.AbstractContextManager[None]:
    """Restores the inputs' graph if the block fails. Even reading a variable adds a node."""
    graph = graph_for(current.get(), [getattr(x, "handle", x) for x in inputs])
    return graph._all_or_nothing() if graph else contextlib.nullcontext()


def _scalar(value: object, dtype: DType[Any], what: str) -> Tensor:
    try:
        tensor = to_tensor(value, dtype)
    except OpwrightError as error:
        raise located(error, what) from None
    if not compatible(tensor.shape, ()):
        raise InvalidArgumentError(f"{what} must be a scalar, not of shape {tensor.shape}")
    return tensor


def _as_tensors(nest: object) -> Any:
    return _nest.map_leaves(lambda leaf: None if leaf is None else as_tensor(leaf), nest)
