"""Stands in for ops that no imported package defines, so that the rest of a graph can run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from opwright._models.attrs import FunctionNamer, StoredAttrs, bind_stored, describe_attr
from opwright._ops.bound import BoundOp
from opwright._ops.spec import Arg, OpSpec
from opwright._types.dtypes import VARIANT, DType

Uses = Mapping[tuple[str, int], DType[Any] | None]
"""The outputs that other nodes read, by name and position, and as which dtype if that is known."""


def stand_in(
    op: str,
    attrs: StoredAttrs,
    input_dtypes: Sequence[DType[Any]],
    uses: Uses,
    name_function: FunctionNamer,
) -> BoundOp:
    """Returns an op that takes a node's inputs and attrs, and has the outputs that are read."""
    described = {n: describe_attr(n, value) for n, value in attrs.items() if not n.startswith("_")}
    values = dict(bind_stored(OpSpec(op, (), (), described), attrs, name_function).attrs)
    hints = [values.get(name) for name in ("dtype", "out_type", "T")]
    likely = next((hint for hint in hints if isinstance(hint, DType)), VARIANT)
    lengths: dict[str, int] = {}
    for name, position in uses or [("", 0)]:
        lengths[name] = max(lengths.get(name, 0), position + 1)
    outputs = []
    for name, length in lengths.items():
        dtypes = tuple(uses.get((name, position)) or likely for position in range(length))
        if name:  # Within a function, outputs go by name. The attr is not one that is exported.
            values[f"_{name}_dtypes"] = dtypes
            outputs.append(Arg(name, name, type_list_attr=f"_{name}_dtypes"))
        else:
            outputs += _numbered("output", dtypes)
    return BoundOp(OpSpec(op, _numbered("input", input_dtypes), tuple(outputs), described), values)


def _numbered(noun: str, dtypes: Sequence[DType[Any]]) -> tuple[Arg, ...]:
    return tuple(Arg(f"{noun}_{i}", f"{noun}_{i}", dtype) for i, dtype in enumerate(dtypes))
