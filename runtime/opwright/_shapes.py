"""What is known of a tensor's shape before it is computed."""

from typing import TypeAlias

Shape: TypeAlias = tuple[int | None, ...] | None
"""None is an unknown rank, and a None within the tuple is an unknown size."""


def compatible(first: Shape, second: Shape) -> bool:
    """Whether one array could have both shapes."""
    if first is None or second is None:
        return True
    return len(first) == len(second) and all(
        a is None or b is None or a == b for a, b in zip(first, second, strict=True)
    )


def is_known(shape: Shape) -> bool:
    """Whether the rank and every size are known."""
    return shape is not None and None not in shape
