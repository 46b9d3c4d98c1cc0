"""Turns what a caller gives a model into tensors."""

from __future__ import annotations

from typing import Any

from opwright._calls.sources import constant
from opwright._models.state.runner import eagerly
from opwright._tensors.convert import Priority, claim, to_tensor
from opwright._tensors.tensor import Tensor
from opwright._types.dtypes import DType


def as_input(value: object, dtype: DType[Any]) -> Tensor:
    """Casts arrays, lists and numbers as a feed does. A tensor must have the dtype already."""
    if claim(value)[0] is not Priority.TENSOR:
        with eagerly():
            value = constant(value, dtype)
    return to_tensor(value, dtype)
