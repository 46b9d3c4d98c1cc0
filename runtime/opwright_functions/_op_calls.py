"""Lets a function that stands in an op's place be called with that op's own arguments too."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import opwright as ow
from opwright_functions._arguments import shaped
from opwright_ops import raw_ops

Function = TypeVar("Function", bound=Callable[..., Any])

# Outside raw_ops, these keywords of the ops are always spelled as in TensorFlow's functions.
_SPELLINGS = {"keep_dims": "keepdims", "dimension": "axis", "DstT": "dtype"}


def or_op(op: str, when: Callable[..., bool] | None = None) -> Callable[[Function], Function]:
    """Hands a call to the op if only the op can take it. TensorFlow refuses all such calls.

    That is a call with a keyword that the op has and the function lacks, such as `seed2`, or one
    for whose positional arguments `when` holds.
    """

    def decorate(function: Function) -> Function:
        own = frozenset(_keywords(function))

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if when is None or not when(*args):
                if not kwargs:  # Passing none on is quicker than passing an empty dict.
                    return function(*args)
                if own.issuperset(kwargs):
                    return function(*args, **kwargs)
            wrapper = raw_ops.lookup(op)
            keywords = {_SPELLINGS.get(each, each): each for each in _keywords(wrapper)}
            if not kwargs.keys() <= keywords.keys():
                return function(*args, **kwargs)  # Python names the keyword that is wrong.
            return wrapper(*args, **{keywords[each]: value for each, value in kwargs.items()})

        return cast(Function, call)

    return decorate


def starts_with_floats(*args: object) -> bool:
    """Tells whether scores come before the classes, which is the order of the ops."""
    if not args:
        return False
    first = shaped(args[0])
    return ow.as_dtype(first.dtype).kind == "float" and first.shape != (0,)


def _keywords(function: Callable[..., Any]) -> tuple[str, ...]:
    code = function.__code__
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
