"""Sorts items topologically without recursion, since a graph may be a chain of a million nodes."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def depth_first(
    items: Iterable[Item],
    sources_of: Callable[[Item], Iterable[Item]],
    cycle_error: Callable[[list[Item]], Exception] | None = None,
) -> list[Item]:
    """Returns the items and all their sources, each after its own sources and else in order.

    `cycle_error` gets the items of a cycle, each of which needs the next. Without it, the edge that
    closes a cycle is ignored.
    """
    placed: dict[Item, None] = {}
    for item in items:
        path = {} if item in placed else {item: iter(sources_of(item))}
        while path:
            last, sources = next(reversed(path.items()))
            for source in sources:
                if source in path:
                    if cycle_error:
                        raise cycle_error([*path][[*path].index(source) :])
                elif source not in placed:
                    path[source] = iter(sources_of(source))
                    break
            else:
                path.popitem()
                placed[last] = None
    return list(placed)
