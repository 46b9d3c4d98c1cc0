"""Works out what is known of a tensor's value before the graph is run."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright._base.errors import ArgumentTypeError, InvalidArgumentError, OpwrightError, located
from opwright._base.public import public
from opwright._graphs.nodes import GraphTensor
from opwright._graphs.shape_functions import current_inference
from opwright._ops.folding import may_be_folded, run_ahead
from opwright._tensors.convert import as_tensor
from opwright._tensors.tensor import EagerTensor, Output
from opwright._types.arrays import Array
from opwright._types.shapes import Shape

_UNKNOWN = -(2**31) + 12345  # Stands for an unknown size while shapes are folded.
_MAX_FOLDED_SIZE = 256
_MAX_FOLDED_NODES = 64
# These only move the elements of the given inputs around, so unknown ones can pass through.
_MOVERS = {"ConcatV2": slice(-1), "Pack": slice(None)} | dict.fromkeys(
    ("Cast", "ExpandDims", "GatherV2", "Reshape", "Slice", "Squeeze", "StridedSlice", "Unpack"),
    slice(1),
)


@public
def static_value(tensor: Output[Any]) -> Array | None:
    """Returns a tensor's value if it is known without running the graph, or else None.

    Constants are known, and so are small tensors of numbers that standard ops compute from
    constants and known shapes.
    """
    value, is_whole = _Folder().fold(_as_output(tensor, "static_value"), wants_whole=True)
    return value if is_whole else None


@public
def static_sizes(tensor: Output[Any]) -> Shape:
    """Reads an integer vector as a shape, with None for each element that is not known yet."""
    tensor = _as_output(tensor, "static_sizes")
    if tensor.ndim not in (None, 1):
        raise InvalidArgumentError(
            f"sizes must be given as a vector, not with shape {tensor.shape}"
        )
    if tensor.dtype.kind != "int":
        raise ArgumentTypeError(f"sizes must be integers, not {tensor.dtype}")
    value, is_whole = _Folder().fold(tensor)
    if value is None:
        return None
    return tuple(size if is_whole or size != _UNKNOWN else None for size in value.tolist())


def value_to_check(tensor: Output[Any]) -> Array | None:
    """Returns a static value without noting it as relied on, so a feed may still replace it."""
    value, is_whole = _Folder().peek(tensor)
    return value if is_whole else None


def agrees(assumed: Array | None, value: Array | None) -> bool:
    """Tells whether a value equals the assumed one in all the elements that were known."""
    if value is None or assumed is None or value.shape != assumed.shape:
        return False
    return bool(((assumed == value) | _unknown_in(assumed)).all())


def _unknown_in(value: Array) -> Any:
    return value.dtype in (np.int32, np.int64) and value == _UNKNOWN


def _as_output(value: object, caller: str) -> Output[Any]:
    try:
        return value if isinstance(value, Output) else as_tensor(value)
    except OpwrightError as error:
        raise located(error, caller) from None


class _Folder:
    """Works out values, within a budget of nodes so that long chains stay cheap."""

    def __init__(self) -> None:
        self._budget = _MAX_FOLDED_NODES
        self._used: list[tuple[GraphTensor, Array]] = []
        self._inference = current_inference.get()
        self._fed = self._inference.fed if self._inference else None

    def fold(self, tensor: Output[Any], wants_whole: bool = False) -> tuple[Array | None, bool]:
        """Returns the value, which may hold _UNKNOWN, and whether it is free of them.

        The graphs are told which values the answer rests on, since a feed could replace those.
        """
        value, is_whole = self.peek(tensor)
        if (is_whole or not wants_whole) and self._fed is None:
            for source, known in self._used:
                source._op.graph._assumptions.note(source, known, self._inference)
        return value, is_whole

    def peek(self, tensor: Any) -> tuple[Array | None, bool]:
        if isinstance(tensor, EagerTensor):
            return tensor._array, True
        start = len(self._used)
        value, is_whole = self._known(tensor) if isinstance(tensor, GraphTensor) else (None, False)
        is_index = tensor.dtype.name in ("int32", "int64")
        if value is not None and (is_whole or is_index):
            self._used.append((tensor, value))
            return value, is_whole or not (value == _UNKNOWN).any()
        del self._used[start:]
        if is_index and _is_small(tensor.shape):
            return np.full(tensor.shape, _UNKNOWN, tensor.dtype), 0 in tensor.shape
        return None, False

    def _known(self, tensor: GraphTensor) -> tuple[Array | None, bool]:
        node = tensor._op
        if self._fed and tensor in self._fed:
            return self._fed[tensor], self._fed[tensor] is not None
        if node.type == "Const":
            return node._bound.attrs["value"].array, True
        if (origin := node.graph._origin(tensor)) is not None:
            return self.peek(origin)
        self._budget -= 1
        if self._budget <= 0 or not _is_small(tensor.shape):
            return None, False
        return self._fold_node(node, tensor.index)

    def _fold_node(self, node: Any, index: int) -> tuple[Array | None, bool]:
        if node.type in ("Shape", "ShapeN", "Size", "Rank"):
            return _measured(node.type, node.inputs[index].shape, node.outputs[index].dtype)
        if node.type == "Identity":
            return self.peek(node.inputs[0])
        if not may_be_folded(node._bound):
            return None, False
        movable = range(len(node.inputs))[_MOVERS.get(node.type, slice(0))]
        values, is_whole = [], True
        for position, tensor in enumerate(node.inputs):
            value, is_known = self.peek(tensor)
            if value is None or not (is_known or position in movable):
                return None, False
            values.append(value)
            is_whole &= is_known
        outputs = run_ahead(node._bound, values)
        return (None, False) if outputs is None else (outputs[index], is_whole)


def _is_small(shape: Any) -> bool:
    return shape is not None and None not in shape and math.prod(shape) <= _MAX_FOLDED_SIZE


def _measured(op_name: str, shape: Any, dtype: Any) -> tuple[Array | None, bool]:
    if shape is None or (op_name == "Size" and None in shape):
        return None, False
    if op_name in ("Rank", "Size"):
        sizes = len(shape) if op_name == "Rank" else math.prod(shape)
        return np.array(sizes).astype(dtype), True
    known = np.array([_UNKNOWN if size is None else size for size in shape])
    return known.astype(dtype), None not in shape
