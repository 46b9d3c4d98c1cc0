"""Arithmetic on shapes that are known only in part."""

import itertools
import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import opwright as ow
from opwright import Output, Shape
from opwright_kernels.support.checks import Shaped, axis_of, require_rank, single

Size: TypeAlias = int | None


def like_first(first: Output, *_: Any) -> Shape:
    """Gives the output shape of an op whose output is shaped like its first input."""
    return first.shape


def scalar_output(*_: Any) -> Shape:
    """Gives the output shape of an op with one scalar output."""
    return ()


def no_outputs(*_: Any) -> None:
    """Serves as the shape function of an op without outputs."""


def broadcast_inputs(*inputs: Output) -> Shape:
    """Gives the output shape of an elementwise op."""
    return broadcast(*(x.shape for x in inputs))


def with_rank(x: Shaped, name: str, rank: int) -> tuple[Size, ...]:
    """Returns the shape of a tensor that must have a certain rank."""
    require_rank(x, name, rank)
    return (None,) * rank if x.shape is None else x.shape


def unknown_sizes(rank: int | None) -> Shape:
    return None if rank is None else (None,) * rank


def merge_sizes(*sizes: Size, what: str = "sizes") -> Size:
    """Returns what is known of sizes that must be equal."""
    known = {size for size in sizes if size is not None}
    if len(known) > 1:
        raise ValueError(f"{what} must be equal, but are {' and '.join(map(str, sizes))}")
    return known.pop() if known else None


def merge(*shapes: Shape, what: str = "shapes") -> Shape:
    """Returns what is known of shapes that must be equal."""
    known = [shape for shape in shapes if shape is not None]
    try:
        return tuple(merge_sizes(*sizes) for sizes in zip(*known, strict=True)) if known else None
    except ValueError:
        raise ValueError(f"{what} must be equal, but are {' and '.join(map(str, known))}") from None


def broadcast(*shapes: Shape) -> Shape:
    known = [shape for shape in shapes if shape is not None]
    if len(known) < len(shapes):
        return None
    if len(set(known)) == 1:
        return known[0]
    result = []
    for sizes in itertools.zip_longest(*map(reversed, known), fillvalue=1):
        larger = set(sizes) - {1, None}
        if len(larger) > 1:
            raise ValueError(f"the shapes {' and '.join(map(str, known))} do not broadcast")
        result.append(larger.pop() if larger else None if None in sizes else 1)
    return tuple(reversed(result))


def joined(*shapes: Iterable[Size] | None) -> Shape:
    """Returns the shapes one after another; of unknown rank if any is."""
    known = [shape for shape in shapes if shape is not None]
    return tuple(itertools.chain(*known)) if len(known) == len(shapes) else None


def part(shape: Shape, start: int | None = None, stop: int | None = None) -> Shape:
    """Returns `shape[start:stop]`, where the rank may be unknown."""
    return None if shape is None else shape[start:stop]


def product(sizes: Iterable[Size] | None) -> Size:
    if sizes is None:
        return None
    factors = list(sizes)
    return None if None in factors else math.prod(size or 0 for size in factors)


def total(sizes: Iterable[Size]) -> Size:
    terms = list(sizes)
    return None if None in terms else sum(size or 0 for size in terms)


def lenient_sizes(x: Output) -> Shape:
    """Does what `static_sizes` does, for the ops that let a scalar stand for a vector of one."""
    if x.ndim != 0:
        return ow.static_sizes(x)
    return (None if (value := ow.static_value(x)) is None else value.item(),)


def replaced(shape: Shape, axis: int, *sizes: Size) -> Shape:
    """Returns a shape with other sizes, or none, in the place of an axis that counts from the
    front.
    """
    return None if shape is None else (*shape[:axis], *sizes, *shape[axis + 1 :])


def slice_shape(data: Shaped, ids: Shaped, name: str) -> Shape:
    """Returns the shape of data without that of some ids, with which it must start."""
    if ids.ndim is None:
        return None
    what = f"the start of data's shape and the shape of {name}"
    merge(part(data.shape, 0, ids.ndim), ids.shape, what=what)
    return part(data.shape, ids.ndim)


def static_axis(axis: Output, rank: int | None) -> int | None:
    """Returns the value of an input that is one axis, counted from the front, if that is known."""
    given = ow.static_value(axis)
    return None if given is None or rank is None else axis_of(single(given, "axis"), rank)
