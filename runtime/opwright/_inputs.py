"""Converts all the inputs of one call, and infers the attrs that they determine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opwright._arrays import Array
from opwright._convert import Claim, choose_dtype, claim, to_tensor
from opwright._dtypes import DType
from opwright._errors import ArgumentTypeError, InvalidArgumentError, OpwrightError, located
from opwright._spec import Arg, OpSpec
from opwright._tensor import Tensor

# Inputs with the same slot have the same dtype: a type attr, or one item of a list(type) attr.
_Slot = tuple[str, int | None]
Signature = tuple[DType[Any] | tuple[DType[Any], ...], ...]
"""The dtype of each input; for a list input, a tuple of them."""


def convert_inputs(
    spec: OpSpec, inputs: Sequence[Any], lent: list[Array] | None
) -> tuple[list[Tensor], Signature]:
    """Returns the inputs as a flat list of tensors, and their signature."""
    groups = [_items(spec, arg, value) for arg, value in zip(spec.inputs, inputs, strict=True)]
    claims: dict[_Slot, list[Claim]] = {}
    tensors: list[Tensor] = []
    signature: list[Any] = []
    try:
        for arg, items in zip(spec.inputs, groups, strict=True):
            for position, item in enumerate(items):
                if arg.dtype is None:
                    claims.setdefault(_slot(arg, position), []).append(claim(item))
        chosen = {slot: _choose(spec, slot, found) for slot, found in claims.items()}
        for arg, items in zip(spec.inputs, groups, strict=True):
            dtypes = [arg.dtype or chosen[_slot(arg, i)] for i in range(len(items))]
            for position, item in enumerate(items):
                tensors.append(to_tensor(item, dtypes[position], lent))
            signature.append(tuple(dtypes) if arg.is_list else dtypes[0])
    except OpwrightError as error:
        item = f"[{position}]" if arg.is_list else ""
        raise located(error, f'{spec.name}: input "{arg.parameter}"{item}') from None
    return tensors, tuple(signature)


def _items(spec: OpSpec, arg: Arg, value: Any) -> Sequence[Any]:
    if not arg.is_list:
        return (value,)
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return value
    raise ArgumentTypeError(
        f'{spec.name}: input "{arg.parameter}" takes a list of tensors, '
        f"not one {type(value).__name__}; put it in a list"
    )


def _slot(arg: Arg, position: int) -> _Slot:
    return (arg.types_attr, position) if arg.types_attr else (str(arg.type_attr), None)


def _choose(spec: OpSpec, slot: _Slot, claims: list[Claim]) -> DType[Any]:
    name, position = slot
    attr = spec.attrs[name]
    default = attr.call_default
    if position is not None:
        default = default[position] if isinstance(default, tuple) and default[position:] else None
    return choose_dtype(claims, default, attr.allowed)


def infer_attrs(spec: OpSpec, signature: Signature) -> dict[str, Any]:
    """The values of the attrs that a call's inputs determine."""
    values: dict[str, Any] = {}
    for arg, found in zip(spec.inputs, signature, strict=True):
        where = f'{spec.name}: input "{arg.parameter}"'
        dtypes = found if isinstance(found, tuple) else (found,)
        if name := arg.length_attr or arg.types_attr:
            value = len(dtypes) if arg.length_attr else dtypes
            if len(dtypes) < (minimum := spec.attrs[name].minimum or 0):
                raise InvalidArgumentError(
                    f"{where} needs {minimum} or more items, not {len(dtypes)}"
                )
            if values.setdefault(name, value) != value:
                other = next(a for a in spec.inputs if name in (a.length_attr, a.types_attr))
                raise InvalidArgumentError(f'{where} must be as long as "{other.parameter}"')
        if (name := arg.type_attr or arg.types_attr) and (allowed := spec.attrs[name].allowed):
            for dtype in (dtype for dtype in dtypes if dtype not in allowed):
                choices = ", ".join(map(str, allowed))
                raise ArgumentTypeError(f"{where} has dtype {dtype}; cast it to one of {choices}")
        if arg.type_attr and dtypes:
            values[arg.type_attr] = dtypes[0]
    return values
