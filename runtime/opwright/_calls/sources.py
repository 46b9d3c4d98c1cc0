"""Constants and placeholders."""

from __future__ import annotations

from typing import Any, TypeVar, overload

import numpy as np

from opwright._base.errors import OpwrightError, located
from opwright._base.public import public
from opwright._ops.registry import call_op
from opwright._tensors.context import current, current_graph
from opwright._tensors.convert import Priority, as_tensor, claim, to_tensor
from opwright._tensors.tensor import EagerTensor, Output
from opwright._tensors.typing import DTypeLike, ShapeLike
from opwright._types.arrays import fitted, read_array
from opwright._types.dtypes import as_dtype

T = TypeVar("T", bound=np.generic)


@overload
def constant(value: object, dtype: DTypeLike[T], *, name: str | None = None) -> Output[T]: ...
@overload
def constant(
    value: Output[T] | np.ndarray[Any, np.dtype[T]], dtype: None = None, *, name: str | None = None
) -> Output[T]: ...
@overload
def constant(
    value: object, dtype: str | None = None, *, name: str | None = None
) -> Output[Any]: ...
@public
def constant(value: object, dtype: object = None, *, name: str | None = None) -> Output[Any]:
    """Makes a tensor from a copy of a value; in a graph, a Const node.

    Without a dtype, arrays keep theirs, and Python numbers become float32 or int32 (int64 if they
    need it). With one, the values must fit it: 1.5 or 2**31 as int32 is an error.
    """
    try:
        if dtype is None:
            tensor = as_tensor(value)
        elif (priority := claim(value)[0]) is Priority.TENSOR:
            tensor = to_tensor(value, as_dtype(dtype))
        else:
            is_array = priority is Priority.ARRAY and not isinstance(value, list | tuple)
            array = fitted(read_array(value) if is_array else value, as_dtype(dtype))
            tensor = EagerTensor(array, as_dtype(dtype))
    except OpwrightError as error:
        raise located(error, "constant") from None
    if current.get().graph is None or not isinstance(tensor, EagerTensor):
        return tensor
    node: Output[Any] = call_op("Const", value=tensor, dtype=tensor.dtype, name=name)
    return node


@overload
def placeholder(
    dtype: DTypeLike[T], shape: ShapeLike = None, name: str | None = None
) -> Output[T]: ...
@overload
def placeholder(dtype: str, shape: ShapeLike = None, name: str | None = None) -> Output[Any]: ...
@public
def placeholder(dtype: object, shape: ShapeLike = None, name: str | None = None) -> Output[Any]:
    """Adds an input to the current graph, to be fed when it is run."""
    current_graph("placeholder")
    tensor: Output[Any] = call_op("Placeholder", dtype=dtype, shape=shape, name=name)
    return tensor
