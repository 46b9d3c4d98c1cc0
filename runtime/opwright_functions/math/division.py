"""True division."""

from __future__ import annotations

from typing import Any, overload

import numpy as np

from opwright import Input, Output
from opwright_functions._arguments import tensors_alike
from opwright_functions._types import InexactT, LongIntegerT, ShortIntegerT
from opwright_ops import raw_ops


@overload
def divide(x: Input[InexactT], y: Input[InexactT], name: str | None = None) -> Output[InexactT]: ...
@overload
def divide(
    x: Input[LongIntegerT], y: Input[LongIntegerT], name: str | None = None
) -> Output[np.float64]: ...
@overload
def divide(
    x: Input[ShortIntegerT], y: Input[ShortIntegerT], name: str | None = None
) -> Output[np.float32]: ...
def divide(x: Input[Any], y: Input[Any], name: str | None = None) -> Output[Any]:
    """Divides `x` by `y`, which broadcast. Integers are not rounded, as `math.floordiv` does.

    Integers of up to 16 bits give float32, and wider ones give float64.
    """
    if isinstance(x, Output) and x.dtype.kind != "int":
        return raw_ops.RealDiv(x, y, name=name)
    x, y = tensors_alike(x, y)
    if x.dtype.kind == "int" and x.dtype == y.dtype:
        dtype = "float32" if x.dtype.numpy.itemsize <= 2 else "float64"
        x, y = x.astype(dtype), y.astype(dtype)
    return raw_ops.RealDiv(x, y, name=name)


ENDPOINTS = {divide: ["math.divide", "divide"]}
