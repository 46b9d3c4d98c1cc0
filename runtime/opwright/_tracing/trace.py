"""Makes a graph function by calling a Python function on stand-ins for its arguments."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from opwright._base.errors import OpwrightError, located
from opwright._base.public import public
from opwright._calls.variable import BY_HANDLE, Variable
from opwright._graphs.function import Function
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import Operation
from opwright._tensors import nest as _nest
from opwright._tensors.attrs import as_shape
from opwright._tensors.context import PLAIN, changed
from opwright._tensors.convert import as_tensor
from opwright._tensors.tensor import Tensor
from opwright._tensors.typing import ShapeLike
from opwright._tracing.body import Body
from opwright._types.dtypes import DType, as_dtype
from opwright._types.shapes import Shape


@public
@dataclass(frozen=True, init=False)
class TensorSpec:
    """The dtype and the shape of an argument, given as for `ow.placeholder`."""

    dtype: DType[Any]
    shape: Shape
    name: str | None

    def __init__(self, dtype: object, shape: ShapeLike = None, name: str | None = None) -> None:
        vars(self).update(dtype=as_dtype(dtype), shape=as_shape(shape), name=name)


def spec_of(tensor: Tensor, name: str | None = None) -> TensorSpec:
    return TensorSpec(tensor._dtype, tensor.shape, name)


def trace(
    name: str, python: Callable[..., Any], specs: Sequence[TensorSpec], *outers: Graph | None
) -> Function:
    """Traces a function of flat tensors, which may read the tensors of the outer graphs.

    Among its nested results None stays None, and a node is run by each call and gives None.
    """
    body = Body(outers)
    arguments = [body.add_argument(x.dtype, x.shape, x.name or "input") for x in specs]
    with changed(**PLAIN._replace(graph=body)._asdict()):
        leaves, structure = _nest.flatten(python(*arguments))
        body.required += [leaf for leaf in leaves if isinstance(leaf, Operation)]
        present = [leaf is not None and not isinstance(leaf, Operation) for leaf in leaves]
        try:
            for node in body.required:
                body._own_node(node)
            tensors = [as_tensor(leaf) for leaf, flag in zip(leaves, present, strict=True) if flag]
            results = list(map(body._edge, tensors))
        except OpwrightError as error:
            raise located(error, f"what {name} returned") from None
    del leaves, tensors  # A constant that they keep alive would be captured.
    captures = body.captures()
    function = Function(
        re.sub("[^A-Za-z0-9_]+", "_", name).strip("_") or "function",
        body,
        [*arguments, *captures.values()],
        results,
        list(dict.fromkeys(filter(None, [*body.required, body.last_stateful]))),
        list(captures),
        arrange=functools.partial(_arranged, structure, present),
    )
    function._set_variables(variables_among(function.captures))
    return function


def variables_among(tensors: Iterable[Tensor]) -> list[Variable[Any]]:
    found = (BY_HANDLE.get(id(x)) for x in tensors if x._dtype.kind == "opaque")
    return [variable for variable in found if variable is not None]


def _arranged(structure: _nest.Structure, present: list[bool], results: Sequence[Any]) -> Any:
    rest = iter(results)
    return _nest.pack(structure, [next(rest) if flag else None for flag in present])
