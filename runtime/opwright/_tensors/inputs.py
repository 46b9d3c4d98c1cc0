"""Converts all the inputs of one call, and infers the attrs that they determine."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from opwright._base.errors import ArgumentTypeError, InvalidArgumentError, OpwrightError, located
from opwright._ops.bound import BoundOp
from opwright._ops.spec import Arg, OpSpec
from opwright._tensors.convert import Claim, Priority, choose_dtype, to_tensor
from opwright._tensors.tensor import Output, Tensor
from opwright._types.arrays import Array, wrong_dtype
from opwright._types.dtypes import DType

_MAX_CACHED_INPUTS = 32

# Inputs with the same slot have the same dtype: a type attr, or one item of a list(type) attr.
_Slot = tuple[str, int | None]
InputDtypes = tuple[DType[Any] | tuple[DType[Any], ...], ...]
"""The dtype of each input; for a list input, a tuple of them."""
Kind = DType[Any] | Claim
"""All that decides an input's dtype: a tensor's own, or the claim of a value to be converted."""
Lengths = tuple[int, ...]
"""Those of the list inputs."""


def flattened(
    spec: OpSpec, positions: Sequence[int], inputs: Sequence[Any]
) -> tuple[Sequence[Any], Lengths]:
    """Splices the items of the list inputs into the inputs, and returns those and the lengths."""
    flat = list(inputs)
    lengths: Lengths = ()
    for position in positions:
        items = inputs[position]
        if type(items) is not list:
            _require_list(spec, spec.inputs[position], items)
        start = position + len(flat) - len(inputs)
        flat[start : start + 1] = items
        lengths += (len(items),)
    return flat, lengths


def _require_list(spec: OpSpec, arg: Arg, value: Any) -> None:
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return
    given = "tensor" if isinstance(value, Output) else type(value).__name__
    advice = "call list() on it" if isinstance(value, Iterator) else "put it in a list"
    raise ArgumentTypeError(
        f'{spec.name}: input "{arg.parameter}" takes a list of tensors, not one {given}; {advice}'
    )


def in_input(error: Exception, spec: OpSpec, lengths: Lengths, index: int) -> Exception:
    """Returns an error restated with the name of the flat input that it is about."""
    arg, position = _places(spec, lengths)[index]
    item = f"[{position}]" if arg.is_list else ""
    return located(error, f'{spec.name}: input "{arg.parameter}"{item}')


def convert_inputs(
    bound: BoundOp,
    lengths: Lengths,
    values: Sequence[Any],
    indices: list[int],
    lent: list[Array] | None = None,
) -> list[Tensor]:
    """Converts those of the flat inputs that are not tensors yet, which `indices` names."""
    tensors = list(values)
    try:
        for index in indices:
            tensors[index] = to_tensor(values[index], bound.input_dtypes[index], lent)
    except OpwrightError as error:
        raise in_input(error, bound.spec, lengths, index) from None
    return tensors


def _counts(spec: OpSpec, lengths: Lengths) -> list[tuple[Arg, int]]:
    rest = iter(lengths)
    return [(arg, next(rest) if arg.is_list else 1) for arg in spec.inputs]


def _places(spec: OpSpec, lengths: Lengths) -> list[tuple[Arg, int]]:
    """Returns the argument that each flat input belongs to, and its position in that."""
    return [(arg, position) for arg, count in _counts(spec, lengths) for position in range(count)]


def choose_dtypes(spec: OpSpec, lengths: Lengths, kinds: Sequence[Kind]) -> InputDtypes:
    """Returns the dtype of each input, and raises if a tensor among them has another one."""
    choose = _cached_dtypes if len(kinds) <= _MAX_CACHED_INPUTS else _dtypes
    return choose(spec, lengths, tuple(kinds))


def _dtypes(spec: OpSpec, lengths: Lengths, kinds: tuple[Kind, ...]) -> InputDtypes:
    places = _places(spec, lengths)
    claims = [(Priority.TENSOR, kind) if isinstance(kind, DType) else kind for kind in kinds]
    rivals: dict[_Slot, list[Claim]] = {}
    for (arg, position), found in zip(places, claims, strict=True):
        if arg.dtype is None:
            rivals.setdefault(_slot(arg, position), []).append(found)
    chosen = {slot: _choose(spec, slot, found) for slot, found in rivals.items()}
    dtypes = [arg.dtype or chosen[_slot(arg, position)] for arg, position in places]
    for index, (kind, dtype) in enumerate(zip(kinds, dtypes, strict=True)):
        if isinstance(kind, DType) and kind is not dtype:
            raise in_input(wrong_dtype(kind, dtype), spec, lengths, index)
    rest = iter(dtypes)
    return tuple(
        tuple(itertools.islice(rest, count)) if arg.is_list else next(rest)
        for arg, count in _counts(spec, lengths)
    )


_cached_dtypes = functools.lru_cache(4096)(_dtypes)


def _slot(arg: Arg, position: int) -> _Slot:
    return (arg.type_list_attr, position) if arg.type_list_attr else (str(arg.type_attr), None)


def _choose(spec: OpSpec, slot: _Slot, claims: list[Claim]) -> DType[Any]:
    name, position = slot
    attr = spec.attrs[name]
    default = attr.api_default
    if position is not None:
        default = default[position] if isinstance(default, tuple) and default[position:] else None
    return choose_dtype(claims, default, attr.allowed)


def infer_attrs(spec: OpSpec, input_dtypes: InputDtypes) -> dict[str, Any]:
    """Returns the values of the attrs that a call's inputs determine."""
    values: dict[str, Any] = {}
    for arg, found in zip(spec.inputs, input_dtypes, strict=True):
        where = f'{spec.name}: input "{arg.parameter}"'
        dtypes = found if isinstance(found, tuple) else (found,)
        if name := arg.number_attr or arg.type_list_attr:
            value = len(dtypes) if arg.number_attr else dtypes
            if len(dtypes) < (minimum := spec.attrs[name].minimum or 0):
                raise InvalidArgumentError(
                    f"{where} needs {minimum} or more items, not {len(dtypes)}"
                )
            if values.setdefault(name, value) != value:
                other = next(a for a in spec.inputs if name in (a.number_attr, a.type_list_attr))
                raise InvalidArgumentError(f'{where} must be as long as "{other.parameter}"')
        if (name := arg.type_attr or arg.type_list_attr) and (allowed := spec.attrs[name].allowed):
            for dtype in (dtype for dtype in dtypes if dtype not in allowed):
                choices = ", ".join(map(str, allowed))
                raise ArgumentTypeError(f"{where} has dtype {dtype}; cast it to one of {choices}")
        if arg.type_attr and dtypes:
            values[arg.type_attr] = dtypes[0]
    return values
