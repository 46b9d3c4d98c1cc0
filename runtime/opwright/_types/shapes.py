"""What is known of a tensor's shape before it is computed."""

from typing import TypeAlias

Shape: TypeAlias = tuple[int | None, ...] | None
"""None is an unknown rank, and a None within the tuple is an unknown size."""


def compatible(first: Shape, second: Shape) -> bool:
    if first is None or second is None:
        return True
    return len(first) == len(second) and all(
        a is None or b is None or a == b for a, b in zip(first, second, strict=True)
    )


def is_known(shape: Shape) -> bool:
    return shape is not None and None not in shape


def most_general(first: Shape, *others: Shape) -> Shape:
    """Returns what is known of a tensor that has any one of the shapes."""
    if first is None or any(other is None or len(other) != len(first) for other in others):
        return None
    return tuple(
        size if all(other and other[axis] == size for other in others) else None
        for axis, size in enumerate(first)
    )


def most_specific(first: Shape, second: Shape) -> Shape:
    """Returns what is known of a tensor that has both shapes. The first wins a conflict."""
    if first is None or second is None or len(first) != len(second):
        return second if first is None else first
    return tuple(b if a is None else a for a, b in zip(first, second, strict=True))
