"""Builds the nodes that replace a stored one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from opwright import _proto
from opwright._ops.registry import require_op
from opwright._proto import AttrValue, NodeDef

Rewrites: TypeAlias = dict[str, tuple[Callable[..., Any], int]]
"""For each op, a function of the `Parts` and of the inputs' names, and how many it needs."""

INT32 = AttrValue(type=_proto.DT_INT32)
FLOAT = AttrValue(type=_proto.DT_FLOAT)
FALSE = AttrValue(b=False)


class UnknownFormError(Exception):
    """Says that a node's attrs or inputs are not those of a form that is rewritten."""


class Parts:
    """Collects the nodes that replace one, of which the last takes its name."""

    def __init__(self, original: NodeDef, in_function: bool) -> None:
        self.original = original
        self.nodes: list[NodeDef] = []
        self._in_function = in_function
        self._listed_outputs: Sequence[str] = ()

    def add(self, op: str, inputs: Sequence[str], kept: str = "", **attrs: AttrValue) -> str:
        """Adds a node, and names its first output. It takes the `kept` attrs from the original."""
        original = self.original
        name = f"{original.name}/_part_{len(self.nodes)}"
        controls = [text for text in original.input if text.startswith("^")]
        attrs |= {key: original.attr[key] for key in kept.split() if key in original.attr}
        self.nodes.append(NodeDef(name=name, op=op, input=[*inputs, *controls], attr=attrs))
        return self.output(0)

    def output(self, position: int) -> str:
        """Returns the name of an output of the latest node."""
        node = self.nodes[-1]
        output = f"{_output_name(node, position)}:0" if self._in_function else position
        return f"{node.name}:{output}"

    def give(self, outputs: dict[str, str], dtypes: Sequence[AttrValue]) -> None:
        """Adds the last node, an IdentityN. `outputs` maps the original's outputs to tensors."""
        listed = AttrValue.ListValue(type=[dtype.type for dtype in dtypes])
        self.add("IdentityN", [*outputs.values()], T=AttrValue(list=listed))
        self._listed_outputs = list(outputs)

    def renamed(self, output: str) -> str:
        """Returns what a function now calls an output of the original, such as "product:0"."""
        name, colon, position = output.partition(":")
        if name in self._listed_outputs:
            return f"output:{self._listed_outputs.index(name)}"
        return _output_name(self.nodes[-1], 0) + colon + position

    def integers(self, value: ArrayLike, *after: str) -> str:
        array = np.asarray(value)
        dims = [_proto.TensorShapeProto.Dim(size=size) for size in array.shape]
        shape = _proto.TensorShapeProto(dim=dims)
        values = array.astype(np.int32).ravel().tolist()
        tensor = _proto.TensorProto(dtype=_proto.DT_INT32, tensor_shape=shape, int_val=values)
        return self._constant(tensor, after)

    def real(self, value: float, *after: str) -> str:
        """Adds a scalar constant of the original's dtype T."""
        number = self._constant(
            _proto.TensorProto(dtype=_proto.DT_DOUBLE, double_val=[value]), after
        )
        return self.add(
            "Cast", [number], SrcT=AttrValue(type=_proto.DT_DOUBLE), DstT=self.attr("T")
        )

    def _constant(self, tensor: _proto.TensorProto, after: Sequence[str]) -> str:
        """Adds a constant after some tensors' nodes, which keeps it in the same loop as they."""
        controls = [f"^{name.partition(':')[0]}" for name in after]
        dtype = AttrValue(type=tensor.dtype)
        return self.add("Const", controls, dtype=dtype, value=AttrValue(tensor=tensor))

    def attr(self, name: str, default: AttrValue = FALSE) -> AttrValue:
        return self.original.attr.get(name, default)


def _output_name(node: NodeDef, position: int) -> str:
    return require_op(node.op).spec.outputs[position].name
