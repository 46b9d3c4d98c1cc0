"""Multiplies a recurrent layer's inputs by its weights for many time steps at once.

A loop reads one element of a list in each turn, and a product with so few rows spends its time on
reading the weights.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable

import numpy as np

from opwright import Array
from opwright._doors.ops import BoundOp, parse_spec
from opwright._doors.plans import Program
from opwright_kernels.state._tensor_list import TensorList

_ROWS = 128  # Of one product. An element with more than a quarter of them gains nothing.
ELEMENT_MATMUL = "_ElementMatMul"
_SPEC = f"""{ELEMENT_MATMUL}
    input element: T
    input weights: T
    input list: variant
    input index: int32
    output product: T
    attr T: type"""


def batch_time_steps(program: Program) -> None:
    """Batches each `MatMul` of an element of a list that the program hands on unchanged."""
    unchanged = set(program.arguments).intersection(program.results)
    reads = {
        step.outputs[0]: step.inputs[:2]
        for step in program.steps
        if step.type == "TensorListGetItem" and step.is_plain and step.inputs[0] in unchanged
    }
    for step in program.steps if reads else ():
        attrs = step.bound.attrs
        if step.type != "MatMul" or not step.is_plain or step.inputs[0] not in reads:
            continue
        if not attrs["transpose_a"] and attrs["T"].name in ("float32", "float64"):
            step.tuned = _Products(step.function())
            step.bound = BoundOp(parse_spec(_SPEC), {"T": attrs["T"]})
            step.inputs += reads[step.inputs[0]]


class _Products:
    """Keeps, while a list lives, its elements' products with the first weights that they meet."""

    def __init__(self, multiply: Callable[[Array, Array], Array]) -> None:
        self._multiply = multiply
        self._known: weakref.WeakKeyDictionary[TensorList, tuple[Array, dict[int, Array]]]
        self._known = weakref.WeakKeyDictionary()

    def __call__(self, element: Array, weights: Array, handle: Array, index: Array) -> Array:
        items, at = handle.item(), int(index)
        if type(items) is TensorList and element.ndim == 2 and 0 < len(element) <= _ROWS // 4:
            known = self._known.get(items) or self._known.setdefault(items, (weights, {}))
            first_weights, products = known
            if first_weights is weights:
                if at not in products:
                    products |= self._block(items, at, element, weights)
                return products[at]
        return self._multiply(element, weights)

    def _block(
        self, items: TensorList, at: int, element: Array, weights: Array
    ) -> dict[int, Array]:
        """Returns the products of the element and of its neighbors that are set and as large."""
        count = _ROWS // len(element)
        start = at - at % count
        near = {i: items.get(i) for i in range(start, min(start + count, items.length))}
        alike = {i: x for i, x in near.items() if x is not None and x.shape == element.shape}
        alike[at] = element
        product = self._multiply(np.concatenate(list(alike.values())), weights)
        return dict(
            zip(alike, product.reshape(len(alike), len(element), product.shape[1]), strict=True)
        )
