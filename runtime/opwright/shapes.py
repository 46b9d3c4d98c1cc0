"""Helpers for shape functions, which compare shapes that are only partly known."""

from collections.abc import Sized

from opwright._base.checks import require_type
from opwright._types import shapes as _unchecked
from opwright._types.shapes import Shape

__all__ = ["compatible", "is_known", "most_general"]


def compatible(first: Shape, second: Shape) -> bool:
    """Tells whether one array could have both shapes."""
    _require_shapes(first, second)
    return _unchecked.compatible(first, second)


def is_known(shape: Shape) -> bool:
    """Tells whether the rank and every size are known."""
    _require_shapes(shape)
    return _unchecked.is_known(shape)


def most_general(first: Shape, *others: Shape) -> Shape:
    """Returns what is known of a tensor that has any one of the shapes."""
    _require_shapes(first, *others)
    return _unchecked.most_general(first, *others)


def _require_shapes(*shapes: object) -> None:
    for shape in shapes:
        if type(shape) is not tuple and shape is not None:
            require_type(shape, Sized, "a shape", "a tuple of sizes or None")
