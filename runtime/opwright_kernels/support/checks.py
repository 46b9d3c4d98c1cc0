"""Checks on arguments, for kernels and shape functions alike.

They raise ValueError, to which the runtime adds the op and the node. An unknown size passes.
"""

from collections.abc import Iterable
from typing import Any

from opwright import Array, Output

Shaped = Array | Output[Any]


def require(holds: Any, message: str) -> None:
    if not holds:
        raise ValueError(message)


def require_rank(x: Shaped, name: str, *ranks: int) -> None:
    if x.ndim is not None and x.ndim not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise ValueError(f"{name} must have rank {wanted}, but its shape is {x.shape}")


def require_min_rank(x: Shaped, name: str, rank: int) -> None:
    if x.ndim is not None and x.ndim < rank:
        raise ValueError(f"{name} must have rank {rank} or more, but its shape is {x.shape}")


def scalar(x: Array, name: str) -> Any:
    """Returns the Python value of an input that must be a scalar."""
    if x.ndim:
        require_rank(x, name, 0)
    return x.item()


def sizes(x: Array, name: str) -> tuple[int, ...]:
    """Returns the value of an input that is a shape."""
    require_rank(x, name, 1)
    values = tuple(x.tolist())
    if min(values, default=0) < 0:
        raise ValueError(f"{name} must not hold a negative size, but is {list(values)}")
    return values


def axis_of(axis: int, rank: int, name: str = "axis") -> int:
    """Returns an axis counted from the front."""
    if not -rank <= axis < rank:
        raise ValueError(f"{name} is {axis}, but must be in [{-rank}, {rank})")
    return int(axis) % rank


def axes_of(axes: Iterable[int], rank: int, name: str = "axis") -> tuple[int, ...]:
    """Returns distinct axes counted from the front."""
    found = tuple([axis_of(axis, rank, name) for axis in axes])
    if len(set(found)) < len(found):
        raise ValueError(f"{name} names an axis twice: {list(found)}")
    return found


def require_indices(indices: Array, size: int, name: str = "indices") -> None:
    """Refuses what is outside [0, size), negative indices too, which NumPy would wrap around."""
    if indices.size and not 0 <= int(indices.min()) <= int(indices.max()) < size:
        culprit = indices.min() if indices.min() < 0 else indices.max()
        raise ValueError(f"{name} holds {culprit}, which is not in [0, {size})")


def single(x: Array, name: str) -> Any:
    """Returns the Python value of an input that must have one element, whatever its rank."""
    if x.size != 1:
        raise ValueError(f"{name} must have one element, but its shape is {x.shape}")
    return x.item()
