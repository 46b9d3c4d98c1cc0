"""Reads a request for gradients and arranges the answer, for tapes and graphs alike."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from typing import Any, Literal

from opwright._base.errors import ArgumentTypeError, InvalidArgumentError
from opwright._ops.registry import call_op
from opwright._tensors import nest as _nest
from opwright._tensors.tensor import Output

Unconnected = Literal["none", "zero"]


def tensors_in(structure: Any, name: str) -> list[Output[Any]]:
    found = _nest.flatten(structure)[0]
    for item in found:
        if not isinstance(item, Output):
            raise ArgumentTypeError(
                f"{name} must be tensors or variables, not {reprlib.repr(item)}; "
                "make the tensor with ow.constant before it is used"
            )
    return found


def identity_of(source: Output[Any]) -> Output[Any]:
    """Returns the tensor that a source's gradient flows to, which for a variable is its handle."""
    return getattr(source, "handle", source)


def upstream_for(targets: Any, given: Any) -> list[Any]:
    """Returns one output gradient or None for each target. A gradient may be a list of numbers."""
    if given is None:
        return [None] * len(_nest.flatten(targets)[0])
    if isinstance(targets, Output):
        is_wrapped = isinstance(given, list | tuple) and len(given) == 1
        return list(given) if is_wrapped and isinstance(given[0], Output) else [given]
    if isinstance(targets, dict) and isinstance(given, dict) and targets.keys() == given.keys():
        return [dy for key in targets for dy in upstream_for(targets[key], given[key])]
    if not isinstance(given, list | tuple) or len(given) != len(targets):
        raise InvalidArgumentError(f"give one output gradient for each of {len(targets)} targets")
    return [dy for pair in zip(targets, given, strict=True) for dy in upstream_for(*pair)]


def answer(sources: Any, found: Sequence[Output[Any] | None], unconnected: Unconnected) -> Any:
    """Arranges the gradients as the sources are arranged."""
    if unconnected not in ("none", "zero"):
        raise InvalidArgumentError(f'unconnected must be "none" or "zero", not {unconnected!r}')
    rest = iter(found)

    def gradient_of(source: Output[Any]) -> Any:
        gradient = next(rest)
        is_zero = gradient is None and unconnected == "zero"
        return call_op("ZerosLike", source) if is_zero else gradient

    is_single = isinstance(sources, Output)
    return gradient_of(sources) if is_single else _nest.map_leaves(gradient_of, sources)
