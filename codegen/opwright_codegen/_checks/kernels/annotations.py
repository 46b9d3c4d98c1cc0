"""Tells whether an annotation rules a value out. One that cannot be tested admits all."""

import types
from typing import Any, Literal, Union, get_args, get_origin

_PROMOTIONS: dict[type, tuple[type, ...]] = {float: (float, int), complex: (complex, float, int)}


def alternatives(annotation: Any) -> list[Any]:
    """Returns the members of a union, with aliases replaced by what they stand for."""
    origin = get_origin(annotation) or annotation
    if type(origin).__name__ == "TypeAliasType":  # typing_extensions has one of its own.
        return alternatives(origin.__value__)
    if origin in (Union, types.UnionType):
        return [each for member in get_args(annotation) for each in alternatives(member)]
    return [annotation]


def class_of(annotation: Any) -> type | None:
    origin = get_origin(annotation) or annotation
    return origin if isinstance(origin, type) and origin is not Any else None


def admits(annotation: Any, value: object) -> bool:
    return any(_admits(each, value) for each in alternatives(annotation))


def _admits(annotation: Any, value: object) -> bool:
    arguments = [each for each in get_args(annotation) if each is not ...]
    if get_origin(annotation) is Literal:
        return any(type(each) is type(value) for each in arguments)
    if (cls := class_of(annotation)) is None:
        return True
    try:
        if not isinstance(value, _PROMOTIONS.get(cls, cls)):
            return False
    except TypeError:  # A protocol that cannot be tested.
        return True
    if isinstance(value, tuple | list) and arguments:
        return all(any(admits(each, item) for each in arguments) for item in value)
    return True
