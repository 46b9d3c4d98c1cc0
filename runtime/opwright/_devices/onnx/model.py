"""Collects the nodes of an ONNX model, as translations add them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright._types.arrays import Array

Sizes = tuple[int, ...]


class UntranslatableError(Exception):
    """Says that ONNX Runtime would not do for these shapes what the NumPy kernel does."""


def need(condition: object) -> None:
    if not condition:
        raise UntranslatableError


class Operand(NamedTuple):
    """A tensor of the model. Its value is known if it is a constant or follows from shapes."""

    name: str
    shape: Sizes
    value: Array | None = None

    @property
    def numbers(self) -> list[int]:
        """The elements of an integer operand, which are always known."""
        assert self.value is not None
        return list(self.value.ravel().tolist())

    @property
    def axes(self) -> range:
        return range(len(self.shape))


class Node(NamedTuple):
    op: str
    inputs: tuple[str, ...]
    output: str
    attrs: Mapping[str, Any]


class Model:
    """Collects an ONNX model. Finished ones are equal if one compiled model can serve both.

    Attributes:
        arguments: The dtype and rank of each of the stretch's arguments.
        constants: The arrays that are part of the model. A name always stands for the same array.
        sizes: Inputs that follow from shapes. They are fed, so that one model serves many shapes.
        watched: Outputs that are not finite if ONNX Runtime may have dropped a NaN.
        results: The stretch's results. Those whose value is not known are outputs.
        read: The names that some node reads.
    """

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.arguments: dict[str, tuple[np.dtype[Any], int]] = {}
        self.constants: dict[str, Array] = {}
        self.sizes: dict[str, Array] = {}
        self.watched: list[str] = []
        self.results: list[Operand] = []
        self.read: set[str] = set()
        self._text = ""

    def finish(self, results: list[Operand]) -> None:
        self.results = results
        self.sizes = {name: x for name, x in self.sizes.items() if name in self.read}
        fed = [(x.dtype, x.shape) for x in self.sizes.values()]
        self._text = repr((self.nodes, self.arguments, fed))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def argument(self, dtype: np.dtype[Any], rank: int) -> str:
        name = f"argument{len(self.arguments)}"
        self.arguments[name] = dtype, rank
        return name

    def node(self, op: str, *inputs: Operand | str | float | list[int], **attrs: Any) -> str:
        """Adds a node and returns its output. A float or a list of ints becomes a constant."""
        names, output = tuple(map(self._name, inputs)), f"node{len(self.nodes)}"
        self.nodes.append(Node(op, names, output, attrs))
        self.read.update(names)
        return output

    def fed(self, sizes: Sequence[int] | Array) -> str:
        """Adds an input whose value is the same for as long as the shapes are."""
        name = f"sizes{len(self.sizes)}"
        self.sizes[name] = sizes if isinstance(sizes, np.ndarray) else np.array(sizes, np.int64)
        return name

    def reshaped(self, x: Operand | str, shape: Sequence[int]) -> str:
        return self.node("Reshape", x, self.fed(shape))

    def transposed(self, x: Operand | str, order: Sequence[int]) -> str:
        if list(order) == sorted(order):
            return self.node("Identity", x)
        return self.node("Transpose", x, perm=list(order))

    def _name(self, x: Operand | str | float | list[int]) -> str:
        if isinstance(x, Operand | str):
            return x if isinstance(x, str) else x.name
        self.constants[repr(x)] = np.array(x, np.int64 if isinstance(x, list) else np.float32)
        return repr(x)


class Call(NamedTuple):
    """Gives a translation the attrs and the output shapes of its step."""

    attrs: Mapping[str, Any]
    shapes: Sequence[Sizes]  # Of the outputs, as the op's shape function gives them.
    is_tuned: bool
    bias: Sequence[str]  # Empty, or the name of the vector that a convolution is to add.

    @property
    def shape(self) -> Sizes:
        return self.shapes[0]
